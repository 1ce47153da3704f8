#include "sql/tokens.h"

char *error_fault(const PgQueryError *error)
{
	const char *message = error->message;
	const char *near = strstr(message, " at or near ");
	size_t size = strcspn(message, "\":");

	if (near && (size_t)(near - message) < size)
		size = near - message;
	while (size && message[size - 1] == ' ')
		size--;
	if (error->cursorpos <= 0 || (!near && strstr(message, " at end of input")))
		return xasprintf("PostgreSQL " PG_MAJORVERSION " cannot parse it: %.*s", (int)size,
				 message);
	return xasprintf("PostgreSQL " PG_MAJORVERSION " cannot parse it: %.*s at character %d",
			 (int)size, message, error->cursorpos);
}

/* The library counts characters of UTF-8 by their first byte. */
size_t error_offset(const PgQueryError *error, const char *text)
{
	size_t offset = 0;

	for (int i = 1; i < error->cursorpos && text[offset]; i++) {
		u8 first = text[offset];
		size_t size =
			first < 0xc0 || first >= 0xf8 ? 1 : 2 + (first >= 0xe0) + (first >= 0xf0);

		offset += strnlen(text + offset, size);
	}
	return offset;
}

bool token_is_string(const struct token *token)
{
	return token->type == TOKEN(SCONST) || token->type == TOKEN(USCONST) ||
	       token->type == TOKEN(BCONST) || token->type == TOKEN(XCONST);
}

/* The ends that the library gives are wrong for U&'...', so each is found from the next start. */
static void keep(const PgQuery__ScanResult *scan, size_t size, struct tokens *out)
{
	out->items = xcalloc(scan->n_tokens + 1, sizeof(*out->items));
	for (size_t i = 0; i < scan->n_tokens; i++) {
		const PgQuery__ScanToken *token = scan->tokens[i];
		u32 end = i + 1 < scan->n_tokens ? (size_t)scan->tokens[i + 1]->start : size;

		if (token->token == TOKEN(SQL_COMMENT) || token->token == TOKEN(C_COMMENT))
			continue;
		while (end > (u32)token->start && strchr(" \t\n\r\f", out->text[end - 1]))
			end--;
		out->items[out->count++] =
			(struct token){ token->start, end, token->token, token->keyword_kind };
	}
}

static char *scan(const char *text, struct tokens *out, size_t *error_at)
{
	PgQueryScanResult result = pg_query_scan(text);
	char *fault = NULL;

	if (result.error) {
		fault = error_fault(result.error);
		*error_at = error_offset(result.error, text);
	} else {
		ProtobufCMessage *message = xchecked(
			protobuf_c_message_unpack(&pg_query__scan_result__descriptor, NULL,
						  result.pbuf.len, (const u8 *)result.pbuf.data));

		keep((const PgQuery__ScanResult *)message, strlen(text), out);
		protobuf_c_message_free_unpacked(message, NULL);
	}
	pg_query_free_scan_result(result);
	return fault;
}

char *tokens_scan(const char *text, struct tokens *out)
{
	size_t size = 0;
	char *fault;

	*out = (struct tokens){ .text = text };
	fault = scan(text, out, &size);
	/* A bad escape is within a string, and then the second error is at that string's start. */
	for (int tries = 0; fault && !out->items && tries < 2; tries++) {
		_cleanup_(freep) char *before = xstrndup(text, size);

		free(scan(before, out, &size));
	}
	return fault;
}

void tokens_free(struct tokens *tokens)
{
	free(tokens->items);
	*tokens = (struct tokens){ 0 };
}

static bool escapes_a_quote(const char *at, const char *end)
{
	while ((at = memchr(at, '\\', end - at)) && at + 1 < end) {
		if (at[1] == '\'')
			return true;
		at += 2;
	}
	return false;
}

bool tokens_need_standard_strings(const struct tokens *tokens)
{
	for (size_t i = 0; i < tokens->count; i++) {
		const char *start = tokens->text + tokens->items[i].start;

		if (*start == '\'' && escapes_a_quote(start, tokens->text + tokens->items[i].end))
			return true;
	}
	return false;
}
