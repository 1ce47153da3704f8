/* Bytes that someone else owns. They need not be UTF-8, nor end in a NUL. */
#pragma once

#include <stdbool.h>
#include <string.h>

#define BOM "\xef\xbb\xbf"

struct text {
	const char *bytes;
	size_t size;
};

static inline struct text text_of(const char *string)
{
	return (struct text){ string, string ? strlen(string) : 0 };
}

/* The bytes of a value that has no padding, as a key. */
#define text_of_value(pointer) ((struct text){ (const char *)(pointer), sizeof(*(pointer)) })

/* Takes at most `size` bytes off the text's start. */
static inline struct text text_take(struct text *text, size_t size)
{
	struct text taken = { text->bytes, size < text->size ? size : text->size };

	if (taken.size)
		*text = (struct text){ text->bytes + taken.size, text->size - taken.size };
	return taken;
}

static inline bool text_equal(struct text one, struct text other)
{
	return one.size == other.size && (!one.size || !memcmp(one.bytes, other.bytes, one.size));
}

static inline bool text_is_ascii(struct text text)
{
	unsigned char bits = 0;

	for (size_t i = 0; i < text.size; i++)
		bits |= (unsigned char)text.bytes[i];
	return bits < 0x80;
}

static inline bool starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool text_starts_with(struct text text, const char *prefix)
{
	return text.size >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

static inline bool text_has(struct text text, const char *part)
{
	return text.size && memmem(text.bytes, text.size, part, strlen(part));
}

/* The size of the BOM at the text's start: 0 if it has none. */
static inline size_t bom_size(struct text text)
{
	return text_starts_with(text, BOM) ? strlen(BOM) : 0;
}

/* Cuts blanks and line ends off both ends, in place. */
static inline char *string_trim(char *string)
{
	static const char blanks[] = " \t\r\n";
	size_t size = strlen(string);

	while (size && strchr(blanks, string[size - 1]))
		string[--size] = 0;
	return string + strspn(string, blanks);
}

/* Takes all up to the first separator off `rest`, or returns false if nothing is left. */
static inline bool text_next_part(struct text *rest, char separator, struct text *part)
{
	const char *end;

	if (!rest->size)
		return false;
	end = memchr(rest->bytes, separator, rest->size);
	*part = (struct text){ rest->bytes, end ? (size_t)(end - rest->bytes) : rest->size };
	rest->bytes += part->size + (end != NULL);
	rest->size -= part->size + (end != NULL);
	return true;
}
