#include "gateway/placeholders.h"

#include <ctype.h>
#include <sys/param.h>

#include "gateway/base64.h"
#include "gateway/respelling.h"
#include "policy/credential.h"
#include "policy/media.h"
#include "policy/overrides.h"
#include "policy/spelling.h"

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
		if (rest.size && rest.bytes[0] == *word)
			text_take(&rest, 1);
		else if (in_query && rest.size && escape_at(rest, 0) == *word)
			text_take(&rest, strlen("%00"));
		else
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

/* These say where a request goes, what it does or how it is read, and were judged as they are. */
static bool is_structural(const struct http_header *header)
{
	static const char *const names[] = {
		"host",	   "transfer-encoding", "te",	  "trailer",
		"upgrade", "connection",	"expect", "keep-alive",
	};
	static const char *const families[] = { "content-", "x-http-method", "x-method-" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (header_is(header, names[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		struct http_header start = *header;

		start.name.size = MIN(start.name.size, strlen(families[i]));
		if (header_is(&start, families[i]))
			return true;
	}
	return header_overrides_target(header);
}

/* Returns false, having done nothing, for a value that is not "Basic BASE64". */
static bool substitute_in_basic(struct substitutions substitutions, struct text value,
				struct buffer *out)
{
	_cleanup_(buffer_wipe) struct buffer given = { 0 }, real = { 0 };
	struct text token = value;
	struct value *last;
	size_t start;

	if (!text_is_word(text_take_until(&token, " "), "basic") || !token.size)
		return false;
	while (text_starts_with(token, " "))
		text_take(&token, 1);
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
	if (is_structural(header))
		put(out, header->value);
	else if (!substitute_in_basic(substitutions, header->value, out))
		substitute(substitutions, header->value, false, out);
}
