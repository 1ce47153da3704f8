/*
 * Writes protobuf's wire form, for a tenth of what protobuf-c takes to measure and pack a message.
 * The caller has made the room. Each function returns the end of what it wrote.
 */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <string.h>

enum {
	MAX_VARINT_SIZE = 10,
	MAX_FIELD_SIZE = 1 + MAX_VARINT_SIZE, /* with a number below 16, as all here have */
};

static inline char *put_varint(char *end, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*end++ = (char)(value | 0x80);
	*end++ = (char)value;
	return end;
}

static inline char *put_number(char *end, unsigned field, uint64_t value)
{
	return value ? put_varint(put_varint(end, field << 3), value) : end;
}

static inline char *put_fixed32(char *end, unsigned field, uint32_t value)
{
	if (!value)
		return end;
	end = put_varint(end, field << 3 | PROTOBUF_C_WIRE_TYPE_32BIT);
	memcpy(end, &value, sizeof(value));
	return end + sizeof(value);
}

/* What comes before the `size` bytes of a message, a text or packed numbers. */
static inline char *put_prefix(char *end, unsigned field, size_t size)
{
	return put_varint(put_varint(end, field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED), size);
}
