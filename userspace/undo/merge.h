/* Takes one change out of a text that has changed again since. */
#pragma once

#include "base/buffer.h"

static inline bool is_unmergeable(struct text text)
{
	return text.size && memchr(text.bytes, 0, text.size);
}

/*
 * Appends `present` as it would be had `before` never become `after`. Returns 0, or 1 if the
 * changes overlap or one of the three is no text, or a negative errno.
 */
int merge_back(struct text before, struct text after, struct text present, struct buffer *out);
