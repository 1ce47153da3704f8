#include "gateway/mime.h"

#include <ctype.h>

#include "gateway/base64.h"
#include "policy/media.h"
#include "policy/spelling.h"

static size_t offset_of(struct text text, const char *part)
{
	const char *found = text.size ? memmem(text.bytes, text.size, part, strlen(part)) : NULL;

	return found ? (size_t)(found - text.bytes) : text.size;
}

/* Takes the separator too, and returns what came before it. */
static struct text take_until(struct text *text, const char *separator)
{
	struct text before = text_take(text, offset_of(*text, separator));

	text_take(text, strlen(separator));
	return before;
}

static bool is_header_name(struct text name)
{
	for (size_t i = 0; i < name.size; i++)
		if (!isgraph((u8)name.bytes[i]))
			return false;
	return name.size;
}

/* Some servers end a line at a bare CR, and would see a header after it. */
static struct text take_line(struct text *text)
{
	size_t size = 0;
	struct text line;

	while (size < text->size && text->bytes[size] != '\r' && text->bytes[size] != '\n')
		size++;
	line = text_take(text, size);
	text_take(text, text_starts_with(*text, "\r\n") ? 2 : 1);
	return line;
}

bool mime_take_header(struct text *rest, struct http_header *out)
{
	struct text whole = *rest, line = take_line(rest);
	struct text name = text_take(&line, offset_of(line, ":"));

	if (!name.size && !line.size)
		return false;
	while (text_starts_with(*rest, " ") || text_starts_with(*rest, "\t"))
		take_line(rest);
	whole.size -= rest->size;
	*out = (struct http_header){ .value = text_trim(whole) };
	if (line.size && is_header_name(text_trim(name)))
		*out = (struct http_header){ text_trim(name),
					     text_trim(text_after(whole, name.size + 1)) };
	return true;
}

struct text mime_type(struct text value)
{
	return text_trim(text_take_until(&value, ";"));
}

struct text mime_parameter(struct text value, const char *name)
{
	struct parameter parameter;

	text_take_until(&value, ";");
	while (parameter_take(&value, &parameter) > 0)
		if (text_is_word(parameter.name, name))
			return parameter.value;
	return text_of("");
}

static bool is_boundary(struct text line, struct text boundary)
{
	if (!text_equal(text_take(&line, 2), text_of("--")) ||
	    !text_equal(text_take(&line, boundary.size), boundary))
		return false;
	line = text_trim(line);
	return !line.size || text_equal(line, text_of("--"));
}

struct text mime_take_part(struct text *rest, struct text boundary)
{
	struct text part = { rest->bytes, 0 };

	while (rest->size) {
		struct text line = take_line(rest);

		if (is_boundary(line, boundary))
			break;
		part.size = (size_t)(line.bytes + line.size - part.bytes);
	}
	return part;
}

/* In a header's word, '_' is a space. */
static void decode_quoted(struct text text, bool in_word, struct buffer *out)
{
	while (text.size) {
		char byte = text_take(&text, 1).bytes[0];

		if (byte == '=' &&
		    (text_starts_with(text, "\r\n") || text_starts_with(text, "\n"))) {
			take_line(&text);
			continue;
		}
		if (byte == '=' && text.size >= 2 && isxdigit((u8)text.bytes[0]) &&
		    isxdigit((u8)text.bytes[1])) {
			byte = (char)strtol((char[]){ text.bytes[0], text.bytes[1], 0 }, NULL, 16);
			text_take(&text, 2);
		} else if (byte == '_' && in_word) {
			byte = ' ';
		}
		buffer_append(out, &byte, 1);
	}
}

bool mime_decode_body(struct text encoding, struct text body, struct buffer *out)
{
	if (text_is_word(encoding, "base64"))
		return base64_decode(body, out);
	if (!text_is_word(encoding, "quoted-printable"))
		return false;
	decode_quoted(body, false, out);
	return true;
}

/* The text is what follows "=?". */
static bool take_encoded_word(struct text *text, struct buffer *out)
{
	enum {
		LONGEST_WORD = 1000, /* 75 by the standard, which mailers exceed */
	};
	struct text rest = *text, word = text_take(&rest, LONGEST_WORD);
	size_t size = word.size;
	struct text charset = take_until(&word, "?"), encoding = take_until(&word, "?"), data;

	if (!is_header_name(charset) || offset_of(charset, "@") < charset.size ||
	    offset_of(word, "?=") == word.size)
		return false;
	data = take_until(&word, "?=");
	if (text_is_word(encoding, "q"))
		decode_quoted(data, true, out);
	else if (!text_is_word(encoding, "b") || !base64_decode(data, out))
		return false;
	text_take(text, size - word.size);
	return true;
}

void mime_decode_words(struct text value, struct buffer *out)
{
	for (bool follows_word = false; value.size;) {
		struct text plain = text_take(&value, offset_of(value, "=?"));

		if (!follows_word || text_trim(plain).size)
			buffer_add(out, plain);
		plain = text_take(&value, strlen("=?"));
		follows_word = take_encoded_word(&value, out);
		if (!follows_word)
			buffer_add(out, plain);
	}
}
