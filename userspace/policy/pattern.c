#include "policy/pattern.h"

#include "base/error.h"

/* Braces and commas, and what can hide one. */
#define BRACE_SYNTAX "{},\\["

static int class_member(const char **rest)
{
	u8 byte;

	if (**rest == '\\')
		++*rest;
	byte = (u8)(*rest)[0];
	if (!byte)
		return fail(-EINVAL, "'[' is not closed; write '\\[' for the character itself");
	if (byte >= 0x80)
		return fail(-EINVAL, "'[...]' takes only ASCII; write other characters as '{a,b}'");
	++*rest;
	return byte;
}

static int read_class(const char **rest, struct byte_set *set)
{
	bool negated = **rest == '!' || **rest == '^';

	*rest += negated;
	/* A bracket that comes first is a member. */
	do {
		int low, high;

		if (starts_with(*rest, "[:"))
			return fail(-EINVAL, "named classes are not supported; write a range such "
					     "as '[0-9]'");
		low = high = class_member(rest);
		if (low >= 0 && **rest == '-' && (*rest)[1] != ']') {
			++*rest;
			high = class_member(rest);
		}
		if (high < 0)
			return high;
		if (high < low)
			return fail(-EINVAL, "the range '%c-%c' runs backwards", low, high);
		for (int byte = low; byte <= high; byte++)
			byte_set_add(set, (unsigned)byte);
	} while (**rest != ']');
	++*rest;
	return negated ? PIECE_UNLISTED : PIECE_LISTED;
}

int pattern_next(const char **rest, struct piece *piece)
{
	size_t stars;

	*piece = (struct piece){ .byte = (u8)(*rest)[0] };
	if (!piece->byte)
		return PIECE_END;
	++*rest;
	switch (piece->byte) {
	case '*':
		stars = strspn(*rest, "*");
		*rest += stars;
		return stars ? PIECE_STARS : PIECE_STAR;
	case '?':
		return PIECE_UNLISTED;
	case '[':
		return read_class(rest, &piece->set);
	case '\\':
		if (!**rest)
			return fail(-EINVAL, "the pattern ends in a backslash; double it");
		piece->byte = (u8)(*rest)[0];
		++*rest;
		return PIECE_BYTE;
	default:
		return PIECE_BYTE;
	}
}

/* Finds the outermost braces that hold a comma, or NULL. Others stand for themselves. */
static int find_group(const char *pattern, const char **group)
{
	u16 opens[MAX_PATTERN];
	size_t depth = 0, shallowest = SIZE_MAX;
	struct piece piece;

	*group = NULL;
	for (const char *rest = pattern; (rest = strpbrk(rest, BRACE_SYNTAX));) {
		const char *at = rest;
		int kind = pattern_next(&rest, &piece);

		if (kind < 0)
			return kind;
		if (*at == '{') {
			opens[depth++] = (u16)(at - pattern);
		} else if (*at == '}' && depth) {
			depth--;
		} else if (*at == ',' && depth && depth < shallowest) {
			shallowest = depth;
			*group = pattern + opens[depth - 1];
		}
	}
	if (depth)
		return fail(-EINVAL, "'{' is not closed; write '\\{' for the character itself");
	return 0;
}

/* The first of `stops` that is not within further braces, in a well-formed group. */
static const char *skip_to(const char *rest, const char *stops)
{
	struct piece piece;

	for (int depth = 0;; (void)pattern_next(&rest, &piece)) {
		rest += strcspn(rest, BRACE_SYNTAX);
		if (!depth && strchr(stops, *rest))
			return rest;
		depth += (*rest == '{') - (*rest == '}');
	}
}

static void split_group(const char *pattern, const char *group, struct strings *out)
{
	const char *close = skip_to(group + 1, "}");

	for (const char *start = group + 1, *end; start <= close; start = end + 1) {
		struct buffer choice = { 0 };

		end = skip_to(start, ",}");
		buffer_append(&choice, pattern, (size_t)(group - pattern));
		buffer_append(&choice, start, (size_t)(end - start));
		buffer_append(&choice, close + 1, strlen(close + 1));
		strings_take(out, choice.bytes);
	}
}

int pattern_expand(const char *pattern, struct strings *out)
{
	_cleanup_(strings_free) struct strings queue = { 0 };
	size_t finished = 0;

	if (strlen(pattern) > MAX_PATTERN)
		return fail(-E2BIG, "the pattern is longer than %d bytes", MAX_PATTERN);
	strings_take(&queue, xstrdup(pattern));
	for (size_t next = 0; next < queue.count; next++) {
		const char *group;
		int err = find_group(queue.list[next], &group);

		if (err < 0)
			return err;
		if (finished + queue.count - next > MAX_ALTERNATIVES)
			return fail(-E2BIG, "the braces make more than %d patterns",
				    MAX_ALTERNATIVES);
		if (group) {
			split_group(queue.list[next], group, &queue);
		} else {
			strings_take(out, take_ptr(&queue.list[next]));
			finished++;
		}
	}
	return 0;
}

void pattern_escape(struct buffer *out, const char *text)
{
	for (;;) {
		size_t plain = strcspn(text, "\\*?[]{},$");

		buffer_append(out, text, plain);
		if (!text[plain])
			return;
		buffer_printf(out, "\\%c", text[plain]);
		text += plain + 1;
	}
}

const char *pattern_literal_part(const char *pattern, struct buffer *out)
{
	size_t length = strlen(pattern), size = 0, whole = 0;
	char *literal = buffer_reserve(out, length);
	const char *wild = pattern;

	/* Most patterns are plain paths. */
	if (!strpbrk(pattern, "*?[\\")) {
		buffer_append(out, pattern, length);
		return pattern + length;
	}
	for (const char *rest = pattern;;) {
		const char *at = rest;
		struct piece piece;
		int kind = pattern_next(&rest, &piece);

		if (kind == PIECE_END || (kind == PIECE_BYTE && piece.byte == '/')) {
			whole = size;
			wild = at;
		}
		if (kind != PIECE_BYTE)
			break;
		literal[size++] = (char)piece.byte;
	}
	buffer_commit(out, whole);
	return wild;
}
