/* SQL without its constants and comments, for events. */
#pragma once

#include "sql/tokens.h"

/* Of the tokens from `first` up to `end`. The caller frees it. */
char *redact(const struct tokens *tokens, size_t first, size_t end);
/*
 * Of a text that did not parse, up to its first string, PASSWORD or CONNECTION. A stray quote may
 * be the cause, and then the words that follow are the inside of a string. `is_whole` says that the
 * tokens are all of the text.
 */
char *redact_faulty(const struct tokens *tokens, bool is_whole);
