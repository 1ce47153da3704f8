#include "sql/tokens.h"

#include "sql/descriptor.h"
#include <strings.h>

#include "sql/limits.h"

/* The library takes 150 bytes for each token, so it gets a long text piece by piece. */
enum {
	FIRST_PIECE = 64 << 10,
	MAX_PIECE_GROWTH = 2 << 20,
	MAX_UNBROKEN_TOKENS = 8 * SQL_MAX_DEPTH,
};

struct piece {
	PgQuery__ScanResult *scan; /* of its first `size` bytes; NULL if none are sound */
	size_t size;
	char *fault;
};

/* The library counts characters of UTF-8, and tells their size by the first byte. */
size_t error_offset(const PgQueryError *error, const char *text)
{
	size_t offset = 0;

	for (int i = 1; i < error->cursorpos && text[offset]; i++) {
		u8 first = text[offset];
		bool is_single = first < 0xc0 || first >= 0xf8;

		offset += is_single ? 1
				    : strnlen(text + offset, 2 + (first >= 0xe0) + (first >= 0xf0));
	}
	return offset;
}

char *error_fault(const PgQueryError *error, size_t offset)
{
	const char *message = error->message;
	const char *place = strstr(message, " at or near ") ?: strstr(message, " at end of input");
	size_t size = strcspn(message, "\":");
	char where[40] = "";

	if (place && (size_t)(place - message) < size)
		size = place - message;
	while (size && message[size - 1] == ' ')
		size--;
	if (error->cursorpos > 0)
		snprintf(where, sizeof(where), " at byte %zu", offset + 1);
	return xasprintf("PostgreSQL " PG_MAJORVERSION " cannot parse it: %.*s%s", (int)size,
			 message, where);
}

static void piece_free(struct piece *piece)
{
	if (piece->scan)
		protobuf_c_message_free_unpacked(&piece->scan->base, NULL);
	free(piece->fault);
}

/*
 * After an error it scans what came before. That fails too if the error was a bad escape within a
 * string, and then the second error is at the string's start.
 */
static struct piece scan_piece(struct text text, size_t start, size_t size)
{
	_cleanup_(freep) char *copy = xstrndup(text.bytes + start, size);
	struct piece piece = { .size = size };

	for (int tries = 0; !piece.scan && tries < 3; tries++) {
		PgQueryScanResult result = pg_query_scan(copy);

		if (result.error) {
			piece.size = error_offset(result.error, copy);
			piece.fault = piece.fault ?: error_fault(result.error, start + piece.size);
			copy[piece.size] = 0;
		} else {
			piece.scan = xchecked(protobuf_c_message_unpack(
				DESCRIPTOR(scan_result), NULL, result.pbuf.len,
				(const u8 *)result.pbuf.data));
		}
		pg_query_free_scan_result(result);
	}
	return piece;
}

static bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f';
}

/*
 * The tokens that no more text could change: those before the last that is punctuation or follows a
 * space. The scanner never looks past such a token's first byte to end an earlier one.
 */
static size_t count_settled(const PgQuery__ScanResult *scan, const char *text)
{
	size_t count = scan->n_tokens ? scan->n_tokens - 1 : 0;

	for (; count; count--) {
		const char *start = text + scan->tokens[count]->start;

		if (strchr(",;()[]", *start) || is_space(start[-1]))
			break;
	}
	return count;
}

/* The library's end of a U&'...' is wrong, so each end is found from the next start. */
static void keep(const struct piece *piece, size_t count, size_t start, struct tokens *out)
{
	PgQuery__ScanToken *const *scanned = piece->scan->tokens;

	for (size_t i = 0; i < count; i++) {
		struct token token = { start + scanned[i]->start, start + piece->size,
				       scanned[i]->token, scanned[i]->keyword_kind };

		if (token.type == TOKEN(SQL_COMMENT) || token.type == TOKEN(C_COMMENT))
			continue;
		if (i + 1 < piece->scan->n_tokens)
			token.end = start + scanned[i + 1]->start;
		while (token.end > token.start && is_space(out->text.bytes[token.end - 1]))
			token.end--;
		array_push(out->items, out->count, token);
	}
}

static char *scan(struct text text, struct tokens *out)
{
	size_t start = 0, size = FIRST_PIECE, scanned = 0;

	while (start < text.size) {
		bool is_last = size >= text.size - start;
		_cleanup_(piece_free) struct piece piece =
			scan_piece(text, start, is_last ? text.size - start : size);
		size_t count = piece.scan ? piece.scan->n_tokens : 0;
		size_t settled =
			is_last || !count ? count : count_settled(piece.scan, text.bytes + start);

		if (settled)
			keep(&piece, settled, start, out);
		scanned += settled;
		if (scanned > SQL_MAX_SCANNED_TOKENS)
			return xstrdup("it has more than " SQL_LIMIT(
				SQL_MAX_SCANNED_TOKENS) " tokens; split it, or use COPY");
		if (is_last)
			return take_ptr(&piece.fault);
		if (count - settled > MAX_UNBROKEN_TOKENS)
			return xstrdup(SQL_TOO_DEEP);
		if (settled) {
			start += piece.scan->tokens[settled]->start;
			size = FIRST_PIECE;
		} else {
			size += size < MAX_PIECE_GROWTH ? size : MAX_PIECE_GROWTH;
		}
	}
	return NULL;
}

/* It cannot tell what is within a string, and so counts too many. */
static u64 count_rescans(struct text text)
{
	static const bool is_operator[256] = {
		['~'] = true, ['!'] = true, ['@'] = true, ['#'] = true, ['^'] = true, ['&'] = true,
		['|'] = true, ['`'] = true, ['?'] = true, ['+'] = true, ['-'] = true, ['*'] = true,
		['/'] = true, ['%'] = true, ['<'] = true, ['>'] = true, ['='] = true,
	};
	u64 rescans = 0, restarts = 0;

	for (size_t i = 0; i < text.size; i++) {
		char c = text.bytes[i];

		restarts = is_operator[(u8)c] ? restarts + (c == '+' || c == '-' || c == '/') : 0;
		rescans += restarts;
	}
	return rescans;
}

char *tokens_scan(struct text text, struct tokens *out)
{
	*out = (struct tokens){ .text = text };
	if (text.size > SQL_MAX_BYTES)
		return xstrdup("it is longer than " SQL_LIMIT(
			SQL_MAX_BYTES) " bytes; split it, or use COPY");
	if (text.size && memchr(text.bytes, 0, text.size))
		return xstrdup("it holds a NUL byte, which SQL cannot");
	if (count_rescans(text) > SQL_MAX_RESCANS)
		return xstrdup("its runs of +, - and / would take the scanner more than " SQL_LIMIT(
			SQL_MAX_RESCANS) " steps; break them up, or pass them as parameters");
	return scan(text, out);
}

void tokens_free(struct tokens *tokens)
{
	free(tokens->items);
	*tokens = (struct tokens){ 0 };
}

bool token_is_string(const struct token *token)
{
	return token->type == TOKEN(SCONST) || token->type == TOKEN(USCONST) ||
	       token->type == TOKEN(BCONST) || token->type == TOKEN(XCONST);
}

bool token_is_constant(const struct token *token)
{
	return token->type == TOKEN(ICONST) || token->type == TOKEN(FCONST) ||
	       token_is_string(token);
}

bool token_is_set_config(const struct tokens *tokens, const struct token *token)
{
	static const char name[] = "set_config";
	struct text text = token_text(tokens, token);

	return token->type == TOKEN(IDENT) &&
	       (text_equal(text, text_of("\"set_config\"")) ||
		(text.size == strlen(name) && !strncasecmp(text.bytes, name, text.size)));
}

static bool escapes_a_quote(struct text string)
{
	for (size_t i = 0; i + 1 < string.size; i += string.bytes[i] == '\\' ? 2 : 1)
		if (string.bytes[i] == '\\' && string.bytes[i + 1] == '\'')
			return true;
	return false;
}

bool tokens_need_standard_strings(const struct tokens *tokens)
{
	for (size_t i = 0; i < tokens->count; i++) {
		struct text text = token_text(tokens, &tokens->items[i]);

		if (text_starts_with(text, "'") && escapes_a_quote(text))
			return true;
	}
	return false;
}
