/* The content of an agent's files once they call `reins hook`. `program` is reins' path, in UTF-8.
 */
#pragma once

#include "base/buffer.h"

/* `old` may be empty, and `events` ends in NULL. Settings that have the hook stay byte for byte. */
int hook_settings_merge(struct text old, const char *const *events, const char *program,
			struct buffer *out);
/* pi has extensions instead. It fails if `old` is someone else's. */
int hook_extension_make(struct text old, const char *program, struct buffer *out);
