#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Has a hold stopped the run's first process? */
bool first_process_is_held(uint32_t run);
/* Says once what the run's oldest open question is, and how to answer it. */
void announce_question(uint32_t run);
