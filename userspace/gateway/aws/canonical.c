#include "gateway/aws/canonical.h"

#include <sys/param.h>

#include "gateway/head.h"
#include "gateway/respelling.h"
#include "gateway/values.h"
#include "policy/spelling.h"

/* The path begins at `start`, with a slash. */
static void drop_last_part(struct buffer *out, size_t start)
{
	if (out->size == start)
		return;
	out->size = (size_t)((char *)memrchr(out->bytes, '/', out->size) - out->bytes);
	out->bytes[out->size] = 0;
}

void canonical_path(struct text path, bool is_s3, struct buffer *out)
{
	bool ends_in_slash = path.size && path.bytes[path.size - 1] == '/';
	size_t start = out->size;
	struct text part;

	if (is_s3) {
		buffer_add(out, path);
		return;
	}
	while (text_next_part(&path, '/', &part)) {
		if (is_word(part, "..")) {
			drop_last_part(out, start);
		} else if (part.size && !is_word(part, ".")) {
			buffer_append(out, "/", 1);
			percent_encode(part, out);
		}
	}
	buffer_append(out, "/", ends_in_slash || out->size == start);
}

static void respell(struct text text, struct buffer *out)
{
	for (size_t i = 0; i < text.size; i++) {
		int escaped = escape_at(text, i);
		char byte = (char)(escaped >= 0 ? escaped : text.bytes[i]);

		if (escaped >= 0)
			i += 2;
		else if (byte == '+')
			byte = ' ';
		percent_encode(text_of_value(&byte), out);
	}
}

static bool is_of_signature(struct text name)
{
	static const char *const names[] = {
		"x-amz-algorithm", "x-amz-credential",	  "x-amz-date",		  "x-amz-expires",
		"x-amz-signature", "x-amz-signedheaders", "x-amz-security-token",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_word(name, names[i]))
			return true;
	return false;
}

void query_respell(struct text query, struct buffer *out)
{
	_cleanup_(buffer_wipe) struct buffer name = { 0 };
	size_t start = out->size;
	struct text pair;

	while (text_next_part(&query, '&', &pair)) {
		bool has_value = text_holds(pair, '=');

		name.size = 0;
		respell(text_take_until(&pair, "="), &name);
		if ((!name.size && !has_value) || is_of_signature(buffer_text(&name)))
			continue;
		buffer_append(out, "&", out->size > start);
		buffer_add(out, buffer_text(&name));
		buffer_append(out, "=", has_value);
		respell(pair, out);
	}
}

static int compare_texts(struct text one, struct text other,
			 int (*compare)(const char *, const char *, size_t))
{
	size_t size = MIN(one.size, other.size);

	return (size ? compare(one.bytes, other.bytes, size) : 0)
		       ?: (one.size > other.size) - (one.size < other.size);
}

static int compare_pairs(const void *first, const void *second)
{
	const struct http_header *one = first, *other = second;

	return compare_texts(one->name, other->name, strncmp)
		       ?: compare_texts(one->value, other->value, strncmp);
}

void canonical_query(struct text query, struct buffer *out)
{
	_cleanup_(freep) struct http_header *pairs = NULL;
	struct http_header pair;
	size_t count = 0;

	while (text_next_part(&query, '&', &pair.value)) {
		pair.name = text_take_until(&pair.value, "=");
		array_push(pairs, count, pair);
	}
	if (count)
		qsort(pairs, count, sizeof(*pairs), compare_pairs);
	for (size_t i = 0; i < count; i++) {
		buffer_append(out, "&", i > 0);
		buffer_add(out, pairs[i].name);
		buffer_append(out, "=", 1);
		buffer_add(out, pairs[i].value);
	}
}

/* Those of one name stay in the order in which they stand in their head. */
static int compare_headers(const void *first, const void *second)
{
	const struct http_header *one = first, *other = second;

	return compare_texts(one->name, other->name, strncasecmp)
		       ?: (one->name.bytes > other->name.bytes ? 1 : -1);
}

static void add_words(struct text value, struct buffer *out)
{
	size_t start = out->size;

	while (value.size) {
		struct text word = text_take_until(&value, " \t");

		buffer_append(out, " ", word.size && out->size > start);
		buffer_add(out, word);
	}
}

void canonical_headers(struct http_header *headers, size_t count, struct buffer *out,
		       struct buffer *names)
{
	if (count)
		qsort(headers, count, sizeof(*headers), compare_headers);
	for (size_t i = 0; i < count; i++) {
		struct text name = headers[i].name;

		if (!i || !text_equal_caseless(name, headers[i - 1].name)) {
			buffer_append(names, ";", i > 0);
			letters_fold(name, names);
			letters_fold(name, out);
			buffer_append(out, ":", 1);
		}
		add_words(headers[i].value, out);
		buffer_append(out,
			      i + 1 < count && text_equal_caseless(name, headers[i + 1].name)
				      ? ","
				      : "\n",
			      1);
	}
}
