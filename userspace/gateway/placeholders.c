#include "gateway/placeholders.h"

#include <ctype.h>

#include "gateway/base64.h"
#include "gateway/spelling.h"
#include "policy/credential.h"

static void put(struct buffer *out, struct text text)
{
	if (out)
		buffer_add(out, text);
}

/* Takes the word off the text, if that starts with it. In a query, any byte may be encoded. */
static bool take_word(struct text *text, const char *word, bool in_query)
{
	struct text rest = *text;

	for (; *word; word++) {
		struct text taken = text_take(&rest, 1);
		char digits[3];

		if (!taken.size)
			return false;
		if (taken.bytes[0] == *word)
			continue;
		if (!in_query || taken.bytes[0] != '%' || rest.size < 2)
			return false;
		snprintf(digits, sizeof(digits), "%02x", (u8)*word);
		if (strncasecmp(text_take(&rest, 2).bytes, digits, 2) != 0)
			return false;
	}
	*text = rest;
	return true;
}

static struct substitution *take_placeholder(struct substitutions substitutions, struct text *text,
					     bool in_query)
{
	struct substitution *longest = NULL;
	struct text name = *text;

	if (!take_word(&name, PLACEHOLDER_PREFIX, in_query))
		return NULL;
	for (size_t i = 0; i < substitutions.count; i++) {
		struct text rest = name;

		if (take_word(&rest, substitutions.list[i].env, in_query) &&
		    rest.size < text->size) {
			longest = &substitutions.list[i];
			*text = rest;
		}
	}
	return longest;
}

/* The value's start would complete the escape, and come back in a form that nobody looks for. */
static bool follows_open_escape(const char *start, const char *place)
{
	return (place - start >= 1 && place[-1] == '%') ||
	       (place - start >= 2 && place[-2] == '%' && isxdigit((u8)place[-1]));
}

/* Returns the last value that it wrote, if any. */
static struct value *substitute(struct substitutions substitutions, struct text text, bool in_query,
				struct buffer *out)
{
	const char *start = text.bytes, *copied = start;
	struct value *last = NULL;

	while (text.size) {
		const char *place = text.bytes;
		struct substitution *found = NULL;

		if ((*place == PLACEHOLDER_PREFIX[0] || *place == '%') &&
		    !(in_query && follows_open_escape(start, place)))
			found = take_placeholder(substitutions, &text, in_query);
		if (!found) {
			text_take(&text, 1);
			continue;
		}
		found->count++;
		if (!found->value || !out)
			continue;
		last = found->value;
		buffer_append(out, copied, (size_t)(place - copied));
		if (in_query)
			percent_encode(value_text(last), out);
		else
			buffer_add(out, value_text(last));
		copied = text.bytes;
	}
	if (start)
		put(out, (struct text){ copied, (size_t)(text.bytes - copied) });
	return last;
}

void substitute_in_target(struct substitutions substitutions, struct text target,
			  struct buffer *out)
{
	const char *query = target.size ? memchr(target.bytes, '?', target.size) : NULL;

	put(out, text_take(&target, query ? (size_t)(query - target.bytes) : target.size));
	substitute(substitutions, target, true, out);
}

static bool take_caseless(struct text *text, const char *word)
{
	return text->size >= strlen(word) && strncasecmp(text->bytes, word, strlen(word)) == 0 &&
	       text_take(text, strlen(word)).size;
}

/* These say where a request goes, what it does or how it is read, and were judged as they are. */
static bool is_structural(struct text name)
{
	static const char *const names[] = {
		"host",	   "transfer-encoding", "te",	  "trailer",
		"upgrade", "connection",	"expect", "keep-alive",
	};
	static const char *const families[] = {
		"content-",    "x-http-method", "x-method-",
		"x-original-", "x-rewrite-",	"x-forwarded-",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (name.size == strlen(names[i]) && take_caseless(&name, names[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (take_caseless(&name, families[i]))
			return true;
	return false;
}

/* Returns false, having done nothing, for a value that is not "Basic BASE64". */
static bool substitute_in_basic(struct substitutions substitutions, struct text value,
				struct buffer *out)
{
	_cleanup_(buffer_wipe) struct buffer given = { 0 }, real = { 0 };
	struct text token = value;
	struct value *last;
	size_t start;

	if (!take_caseless(&token, "basic "))
		return false;
	while (take_caseless(&token, " "))
		;
	/* A bare placeholder, which may stand for the whole token, is base64url by chance. */
	if (memmem(token.bytes, token.size, PLACEHOLDER_PREFIX, strlen(PLACEHOLDER_PREFIX)) ||
	    !base64_decode(token, &given))
		return false;
	last = substitute(substitutions, buffer_text(&given), false, out ? &real : NULL);
	if (!last) {
		put(out, value);
		return true;
	}
	buffer_append(out, value.bytes, value.size - token.size);
	start = out->size;
	base64_encode(buffer_text(&real), out);
	value_note_wrapping(last, (struct text){ out->bytes + start, out->size - start }, token);
	return true;
}

void substitute_in_header(struct substitutions substitutions, const struct http_header *header,
			  struct buffer *out)
{
	if (is_structural(header->name))
		put(out, header->value);
	else if (!substitute_in_basic(substitutions, header->value, out))
		substitute(substitutions, header->value, false, out);
}
