/* Bytes that grow. A zeroed buffer is empty; one that holds anything is followed by a NUL. */
#pragma once

#include "base/memory.h"
#include "base/text.h"

struct buffer {
	char *bytes;
	size_t size;
	size_t capacity;
};

/* Returns room for `size` more bytes and a NUL, which buffer_commit() then adds. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_commit(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
_printf_(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
/* Also fits _cleanup_. */
void buffer_free(struct buffer *buffer);
/* Likewise, for one that may hold a secret. */
void buffer_wipe(struct buffer *buffer);

static inline void buffer_add(struct buffer *buffer, struct text text)
{
	buffer_append(buffer, text.bytes, text.size);
}

/* The caller frees it. */
static inline char *text_to_string(struct text text)
{
	return xstrndup(text.size ? text.bytes : "", text.size);
}

static inline struct text buffer_text(const struct buffer *buffer)
{
	return (struct text){ buffer->bytes, buffer->size };
}
