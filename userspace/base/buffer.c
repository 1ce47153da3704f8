#include "base/buffer.h"

#include <stdarg.h>
#include <sys/param.h>

enum {
	FIRST_CAPACITY = 64,
};

char *buffer_reserve(struct buffer *buffer, size_t size)
{
	size_t needed = buffer->size + size + 1;

	if (needed > buffer->capacity) {
		buffer->capacity = MAX(needed, MAX(2 * buffer->capacity, FIRST_CAPACITY));
		buffer->bytes = xreallocarray(buffer->bytes, buffer->capacity, 1);
	}
	return buffer->bytes + buffer->size;
}

void buffer_commit(struct buffer *buffer, size_t size)
{
	buffer->size += size;
	buffer->bytes[buffer->size] = 0;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
	char *room = buffer_reserve(buffer, size);

	if (size)
		memcpy(room, bytes, size);
	buffer_commit(buffer, size);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	size_t size;

	va_start(arguments, format);
	size = (size_t)vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	va_start(arguments, format);
	(void)vsnprintf(buffer_reserve(buffer, size), size + 1, format, arguments);
	va_end(arguments);
	buffer_commit(buffer, size);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

void buffer_wipe(struct buffer *buffer)
{
	if (buffer->bytes)
		explicit_bzero(buffer->bytes, buffer->size);
	buffer_free(buffer);
}
