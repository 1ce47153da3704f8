/*
 * The input is a target, a header's name and its value, a line each. A real value goes only where
 * it may, breaks no head, and is gone again once the same bytes have been scrubbed.
 */
#include "gateway/placeholders.h"
#include "gateway/base64.h"
#include "support/fuzz.h"
#include "support/scrub_kit.h"

#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }
/* It is in both values, and no escape changes it. */
#define MARK "Qx7Vb9Zk"

static struct substitution list[] = { { .env = "KEY" }, { .env = "KEY_2" }, { .env = "KEY_FAR" } };
static const struct substitutions substitutions = { list, ARRAY_SIZE(list) };

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	require(value_learn("KEY", text_of("1a" MARK " &#/+=%"), &list[0].value) == 0);
	require(value_learn("KEY_2", text_of("\\\":" MARK), &list[1].value) == 0);
	return 0;
}

static struct text take_line(struct text *input)
{
	const char *end = input->size ? memchr(input->bytes, '\n', input->size) : NULL;
	struct text line = text_take(input, end ? (size_t)(end - input->bytes) : input->size);

	text_take(input, 1);
	return line;
}

static size_t count_of(struct text text, char byte)
{
	size_t count = 0;

	for (size_t i = 0; i < text.size; i++)
		count += text.bytes[i] == byte;
	return count;
}

/* Of the placeholders that have a value, since the last call. */
static size_t take_count(void)
{
	size_t count = list[0].count + list[1].count;

	list[0].count = list[1].count = 0;
	return count;
}

static bool shows_mark(struct text text)
{
	BUFFER(decoded);

	if (text_contains(text, text_of(MARK)))
		return true;
	text_take(&text, strlen("Basic"));
	while (text_starts_with(text, " "))
		text_take(&text, 1);
	return base64_decode(text, &decoded) && text_contains(buffer_text(&decoded), text_of(MARK));
}

static void check(struct text given, struct text sent, size_t count, const char *separators)
{
	BUFFER(echo);

	require(take_count() == count);
	require(count || text_equal(given, sent));
	require(count_of(sent, '\0') == count_of(given, '\0'));
	for (; *separators; separators++)
		require(count_of(sent, *separators) <= count_of(given, *separators));
	if (shows_mark(given))
		return;
	require(shows_mark(sent) == (count > 0));
	scrub_text(given, &echo);
	if (!text_equal(given, buffer_text(&echo))) /* the fuzzer has learnt a value */
		return;
	echo.size = 0;
	scrub_text(sent, &echo);
	require(!shows_mark(buffer_text(&echo)));
}

static void check_target(struct text target)
{
	const char *query = target.size ? memchr(target.bytes, '?', target.size) : NULL;
	size_t path = query ? (size_t)(query - target.bytes) : target.size, count;
	BUFFER(sent);

	substitute_in_target(substitutions, target, NULL);
	count = take_count();
	substitute_in_target(substitutions, target, &sent);
	require(sent.size >= path && (!path || memcmp(sent.bytes, target.bytes, path) == 0));
	check(target, buffer_text(&sent), count, "\r\n &#=");
}

static void check_header(const struct http_header *header)
{
	_cleanup_(freep) char *name = text_to_string(header->name);
	BUFFER(sent);
	size_t count;

	substitute_in_header(substitutions, header, NULL);
	count = take_count();
	substitute_in_header(substitutions, header, &sent);
	if (strlen(name) == header->name.size)
		require(!count || (strcasecmp(name, "Host") && strcasecmp(name, "Content-Length") &&
				   strcasecmp(name, "Transfer-Encoding")));
	check(header->value, buffer_text(&sent), count, "\r\n");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct text input = { (const char *)bytes, size };
	struct http_header header;

	check_target(take_line(&input));
	header.name = take_line(&input);
	header.value = take_line(&input);
	check_header(&header);
	return 0;
}
