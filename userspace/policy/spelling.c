#include "policy/spelling.h"

static int hex_digit(char byte)
{
	byte = ascii_lower(byte);
	if (byte >= '0' && byte <= '9')
		return byte - '0';
	return byte >= 'a' && byte <= 'f' ? byte - 'a' + 10 : -1;
}

int escape_at(struct text text, size_t offset)
{
	int high, low;

	if (offset + 2 >= text.size || text.bytes[offset] != '%')
		return -1;
	high = hex_digit(text.bytes[offset + 1]);
	low = hex_digit(text.bytes[offset + 2]);
	return high < 0 || low < 0 ? -1 : high << 4 | low;
}

void escapes_decode(struct text text, struct buffer *out)
{
	char *bytes = buffer_reserve(out, text.size);
	size_t size = 0;

	for (size_t i = 0; i < text.size; i++) {
		int byte = escape_at(text, i);

		bytes[size++] = (char)(byte < 0 ? text.bytes[i] : byte);
		i += byte < 0 ? 0 : 2;
	}
	buffer_commit(out, size);
}

char letter_take(struct text *text)
{
	/* Unicode's case mappings take these to ASCII, so Go and Java let them pass for it. */
	static const struct {
		const char *spelling;
		char letter;
	} lookalikes[] = {
		{ "\u0130", 'i' }, { "\u0131", 'i' }, { "\u017f", 's' }, { "\u212a", 'k' }
	};
	char byte = text->bytes[0];

	for (size_t i = 0; byte & 0x80 && i < ARRAY_SIZE(lookalikes); i++) {
		if (text_starts_with(*text, lookalikes[i].spelling)) {
			*text = text_after(*text, strlen(lookalikes[i].spelling));
			return lookalikes[i].letter;
		}
	}
	*text = text_after(*text, 1);
	return ascii_lower(byte);
}

void letters_fold(struct text text, struct buffer *out)
{
	char *bytes = buffer_reserve(out, text.size);
	size_t size = 0;

	while (text.size)
		bytes[size++] = letter_take(&text);
	buffer_commit(out, size);
}

char *method_in_upper_case(struct text method)
{
	struct buffer out = { 0 };

	letters_fold(method, &out);
	for (size_t i = 0; i < out.size; i++)
		if (out.bytes[i] >= 'a' && out.bytes[i] <= 'z')
			out.bytes[i] -= 'a' - 'A';
	return out.bytes;
}

struct text text_take_until(struct text *text, const char *stops)
{
	struct text taken = { text->bytes, 0 };

	if (!stops[1] && text->size) {
		const char *stop = memchr(text->bytes, *stops, text->size);

		taken.size = stop ? (size_t)(stop - text->bytes) : text->size;
	}
	while (taken.size < text->size && !is_one_of(text->bytes[taken.size], stops))
		taken.size++;
	*text = text_after(*text, taken.size + (taken.size < text->size));
	return taken;
}

struct text text_trim(struct text text)
{
	while (text.size && is_one_of(text.bytes[0], " \t\r\n"))
		text = text_after(text, 1);
	while (text.size && is_one_of(text.bytes[text.size - 1], " \t\r\n"))
		text.size--;
	return text;
}

bool text_is_word(struct text text, const char *word)
{
	for (size_t i = 0; i < text.size; i++)
		if (!word[i] || ascii_lower(text.bytes[i]) != word[i])
			return false;
	return !word[text.size];
}
