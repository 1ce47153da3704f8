#include "sql/limits.h"
#include "sql/redact.h"
#include "sql/walk.h"

static void add_unknown(struct sql_script *script, const struct tokens *tokens, size_t error_at,
			bool is_whole, const char *fault)
{
	_cleanup_(freep) char *shown = redact_faulty(tokens, error_at, is_whole);

	array_push(script->statements, script->count, sql_statement_unknown(shown, fault));
}

static void add_statements(struct sql_script *script, const struct tokens *tokens,
			   const PgQuery__ParseResult *tree)
{
	size_t next = 0;

	for (size_t i = 0; i < tree->n_stmts; i++) {
		const PgQuery__RawStmt *raw = tree->stmts[i];
		u32 start = raw->stmt_location;
		u32 end = raw->stmt_len ? start + raw->stmt_len : UINT32_MAX;
		_cleanup_(freep) char *shown = NULL;
		size_t first;

		while (next < tokens->count &&
		       (tokens->items[next].start < start || tokens->items[next].type == ';'))
			next++;
		first = next;
		while (next < tokens->count && tokens->items[next].start < end)
			next++;
		shown = redact(tokens, first, next);
		array_push(script->statements, script->count, walk_statement(raw->stmt, shown));
	}
}

static void parse(const char *text, const struct tokens *tokens, struct sql_script *out)
{
	PgQueryProtobufParseResult result = pg_query_parse_protobuf(text);

	if (result.error) {
		_cleanup_(freep) char *fault = error_fault(result.error);

		add_unknown(out, tokens, error_offset(result.error, text), true, fault);
	} else {
		ProtobufCMessage *tree = xchecked(protobuf_c_message_unpack(
			&pg_query__parse_result__descriptor, NULL, result.parse_tree.len,
			(const u8 *)result.parse_tree.data));

		add_statements(out, tokens, (const PgQuery__ParseResult *)tree);
		protobuf_c_message_free_unpacked(tree, NULL);
	}
	pg_query_free_protobuf_parse_result(result);
}

static bool is_ascii(struct text text)
{
	u8 bits = 0;

	for (size_t i = 0; i < text.size; i++)
		bits |= (u8)text.bytes[i];
	return bits < 0x80;
}

/* The server reads the whole text at once, so what one statement needs, all do. */
static void note_needs(struct sql_script *script, bool standard_strings, bool utf8)
{
	for (size_t i = 0; i < script->count; i++) {
		for (struct sql_statement *part = script->statements[i]; part; part = part->inner) {
			part->needs_standard_strings = standard_strings;
			part->needs_utf8 = utf8;
		}
	}
}

void sql_parse(struct text sql, struct sql_script *out)
{
	_cleanup_(tokens_free) struct tokens tokens = { 0 };
	_cleanup_(freep) char *text = text_to_string(sql);
	_cleanup_(freep) char *fault = tokens_scan(text, &tokens);

	*out = (struct sql_script){ 0 };
	if (fault)
		add_unknown(out, &tokens, 0, false, fault);
	else
		parse(text, &tokens, out);
	note_needs(out, tokens_need_standard_strings(&tokens), !is_ascii(sql));
}
