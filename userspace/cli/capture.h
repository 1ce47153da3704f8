/* Asking another program. */
#pragma once

#include "base/buffer.h"

/* Appends its standard output, and a NUL. Any exit status but 0 is an error. */
int capture(char *const *argv, struct buffer *out);
/* The child calls `prepare` first, and fails if that does. */
int capture_prepared(char *const *argv, int (*prepare)(const void *data), const void *data,
		     struct buffer *out);
