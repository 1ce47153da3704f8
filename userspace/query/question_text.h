/* An open question on a terminal. All that an agent chose is escaped. */
#pragma once

#include <stdio.h>

#include "query/question.h"

#define TRUNCATED_WARNING "There is more to it than was recorded."
#define MASKED_WARNING "*** hides what looked like a secret."

/* All of it, as `reins pending` has it. */
void print_question(const Question *details, const struct event *event, FILE *out);
/* A few lines, for the terminal of its run. `sudo` goes before the commands that they name. */
void print_question_notice(const struct event *event, const char *sudo, FILE *out);
/* As describe_target(), but with no SQL, which a question shows line by line. */
void describe_held_target(struct buffer *out, const struct event *event);
