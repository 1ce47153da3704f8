#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Has a hold stopped the run's first process? */
bool first_process_is_held(uint32_t run);
/* Says once what the run's oldest open question is, and how to answer it. */
void announce_question(uint32_t run);
/* The same, for the oldest that this process has put to people, if there is one. */
void announce_question_of(uint32_t run, pid_t pid);
