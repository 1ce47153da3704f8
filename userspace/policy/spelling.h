/* Percent-escapes and letter case, which patterns and requests must read alike. */
#pragma once

#include "base/buffer.h"

/* The byte that "%2f" at this offset stands for, or -1 if no escape starts there. */
int escape_at(struct text text, size_t offset);
/* Appends the text with each escape decoded. A stray '%' stands for itself. */
void escapes_decode(struct text text, struct buffer *out);

/* Takes a character off the text, and returns it in lower case; other bytes come one by one. */
char letter_take(struct text *text);
void letters_fold(struct text text, struct buffer *out);
/* The caller frees it. */
char *method_in_upper_case(struct text method);

/* Takes off the text up to the first of `stops`, and that byte too. */
struct text text_take_until(struct text *text, const char *stops);
/* Without the blanks at its ends. */
struct text text_trim(struct text text);
/* `word` is in lower case. */
bool text_is_word(struct text text, const char *word);

static inline struct text text_after(struct text text, size_t size)
{
	return size ? (struct text){ text.bytes + size, text.size - size } : text;
}

static inline bool text_holds(struct text text, char byte)
{
	return text.size && memchr(text.bytes, byte, text.size);
}

static inline bool is_one_of(char byte, const char *bytes)
{
	while (*bytes && *bytes != byte)
		bytes++;
	return *bytes;
}

static inline char ascii_lower(char byte)
{
	return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}
