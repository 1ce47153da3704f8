/*
 * The server's scanner leaves its first state only at a quote, a dollar sign, or the start of a
 * comment. This one follows it through plain '...' and "...", and gives up on all the others: on
 * comments, on prefixed and dollar-quoted strings, and on a backslash. No mark can occur in a text
 * that it takes, so a shape tells where the constants were and of which type.
 */
#include "sql/shape.h"

#include "types.h"

enum {
	MARK_INTEGER = 1,
	MARK_DECIMAL,
	MARK_STRING,
	MARK_WIDE_STRING, /* not all ASCII */
	/* With more, a number may not fit an int, and is then another token. */
	MAX_INTEGER_DIGITS = 9,
};

enum class {
	OTHER,
	PLAIN,
	LETTER,
	DIGIT,
	QUOTE,
	NAME_QUOTE,
	DOLLAR,
	COMMENT_START
};

static const u8 classes[256] = {
	['a' ... 'z'] = LETTER, ['A' ... 'Z'] = LETTER, ['_'] = LETTER, ['0' ... '9'] = DIGIT,
	['\''] = QUOTE,		['"'] = NAME_QUOTE,	['$'] = DOLLAR, ['-'] = COMMENT_START,
	['/'] = COMMENT_START,	[' '] = PLAIN,		['\t'] = PLAIN, ['\n'] = PLAIN,
	['\r'] = PLAIN,		['(' ... ','] = PLAIN,	['.'] = PLAIN,	[':' ... '@'] = PLAIN,
	['['] = PLAIN,		[']'] = PLAIN,		['!'] = PLAIN,	['%'] = PLAIN,
	['|'] = PLAIN,		['~'] = PLAIN,
};

struct cursor {
	const u8 *at;
	const u8 *end;
	char *out;
};

static u8 next(const struct cursor *cursor)
{
	return cursor->at < cursor->end ? *cursor->at : ' ';
}

static void copy(struct cursor *cursor)
{
	*cursor->out++ = (char)*cursor->at++;
}

/* What follows could otherwise be part of the same token, or turn it into a prefix. */
static bool ends_word(const struct cursor *cursor)
{
	return classes[next(cursor)] == PLAIN || classes[next(cursor)] == COMMENT_START;
}

static bool take_word(struct cursor *cursor)
{
	do
		copy(cursor);
	while (classes[next(cursor)] == LETTER || classes[next(cursor)] == DIGIT);
	return ends_word(cursor);
}

static size_t skip_digits(struct cursor *cursor)
{
	const u8 *start = cursor->at;

	while (classes[next(cursor)] == DIGIT)
		cursor->at++;
	return cursor->at - start;
}

static bool take_number(struct cursor *cursor)
{
	bool is_padded = next(cursor) == '0';
	size_t digits = skip_digits(cursor);
	bool has_point = next(cursor) == '.';

	if (has_point) {
		cursor->at++;
		if (!skip_digits(cursor))
			return false;
	} else if (digits == MAX_INTEGER_DIGITS + 1 || (digits > MAX_INTEGER_DIGITS && is_padded)) {
		return false;
	}
	*cursor->out++ = has_point || digits > MAX_INTEGER_DIGITS ? MARK_DECIMAL : MARK_INTEGER;
	return ends_word(cursor) && next(cursor) != '.';
}

static bool take_string(struct cursor *cursor)
{
	u8 bits = 0;

	do {
		for (cursor->at++; next(cursor) != '\''; bits |= *cursor->at++)
			if (cursor->at == cursor->end || *cursor->at == '\\' || !*cursor->at)
				return false;
		cursor->at++;
	} while (next(cursor) == '\'');
	*cursor->out++ = bits < 0x80 ? MARK_STRING : MARK_WIDE_STRING;
	return true;
}

static bool take_quoted_name(struct cursor *cursor)
{
	do {
		copy(cursor);
		if (cursor->at == cursor->end || *cursor->at < ' ')
			return false;
	} while (*cursor->at != '"');
	copy(cursor);
	return true;
}

static bool take_parameter(struct cursor *cursor)
{
	copy(cursor);
	if (classes[next(cursor)] != DIGIT)
		return false;
	while (classes[next(cursor)] == DIGIT)
		copy(cursor);
	return ends_word(cursor);
}

static bool take_token(struct cursor *cursor)
{
	u8 first = *cursor->at;

	switch (classes[first]) {
	case LETTER:
		return take_word(cursor);
	case PLAIN:
		copy(cursor);
		return first != '.' || classes[next(cursor)] != DIGIT;
	case DIGIT:
		return take_number(cursor);
	case QUOTE:
		return take_string(cursor);
	case NAME_QUOTE:
		return take_quoted_name(cursor);
	case DOLLAR:
		return take_parameter(cursor);
	case COMMENT_START:
		copy(cursor);
		return next(cursor) != (first == '-' ? '-' : '*');
	default:
		return false;
	}
}

bool shape_of(struct text sql, char *out, size_t *size)
{
	struct cursor cursor = { (const u8 *)sql.bytes, (const u8 *)sql.bytes + sql.size, out };

	while (cursor.at < cursor.end)
		if (!take_token(&cursor))
			return false;
	*size = cursor.out - out;
	return true;
}
