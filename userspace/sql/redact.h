/* SQL without its constants and comments, for events. */
#pragma once

#include "sql/tokens.h"

/* Of the tokens from `first` up to `end`. The caller frees it. */
char *redact(const struct tokens *tokens, size_t first, size_t end);
/*
 * Of a text that went wrong at the byte `error_at`. After a string, a stray quote may be the cause,
 * and the words that follow may be the inside of another; those are left out.
 */
char *redact_faulty(const struct tokens *tokens, size_t error_at, bool is_whole);
