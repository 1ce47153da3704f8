#include "sql/parse.h"

#include "sql/redact.h"
#include "sql/thin.h"
#include "sql/walk.h"
#include "sql/weight.h"

/* It bounds the memory of a script that is kept. */
enum {
	MAX_KEPT_TOKENS = 512,
};

static void add_unknown(struct sql_script *script, const struct tokens *tokens, bool is_whole,
			const char *fault)
{
	_cleanup_(freep) char *shown = redact_faulty(tokens, is_whole);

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

static void parse_thinned(const struct tokens *tokens, const struct tokens *thinned,
			  struct sql_script *out)
{
	_cleanup_(freep) char *text = thin_text(thinned);
	PgQueryProtobufParseResult result = pg_query_parse_protobuf(text);

	if (result.error) {
		_cleanup_(freep) char *fault =
			error_fault(result.error, error_offset(result.error, text));

		add_unknown(out, tokens, true, fault);
	} else {
		ProtobufCMessage *tree = xchecked(protobuf_c_message_unpack(
			DESCRIPTOR(parse_result), NULL, result.parse_tree.len,
			(const u8 *)result.parse_tree.data));

		add_statements(out, tokens, (const PgQuery__ParseResult *)tree);
		protobuf_c_message_free_unpacked(tree, NULL);
	}
	pg_query_free_protobuf_parse_result(result);
}

static void parse(const struct tokens *tokens, struct sql_script *out)
{
	_cleanup_(tokens_free) struct tokens thinned = { 0 };
	const char *fault;

	thin_rows(tokens, &thinned);
	fault = weight_fault(&thinned);
	if (fault)
		add_unknown(out, tokens, true, fault);
	else
		parse_thinned(tokens, &thinned, out);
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

/*
 * In the statements that start with these words, the grammar looks at no constant's value but that
 * of FLOAT(n), and the walk at none but those of set_config().
 */
static bool may_turn_on_a_value(const struct tokens *tokens, size_t at)
{
	const struct token *token = &tokens->items[at];
	u16 type = token->type;

	if (at && token[-1].type != ';')
		return type == TOKEN(FLOAT_P) || token_is_set_config(tokens, token);
	return type != TOKEN(SELECT) && type != TOKEN(INSERT) && type != TOKEN(UPDATE) &&
	       type != TOKEN(DELETE_P) && type != TOKEN(MERGE) && type != TOKEN(WITH) &&
	       type != TOKEN(EXECUTE) && type != TOKEN(BEGIN_P) && type != TOKEN(COMMIT) &&
	       type != TOKEN(END_P);
}

static enum likeness likeness_of(const struct tokens *tokens, const struct sql_script *script)
{
	/* A fault's place moves with the lengths of constants. */
	if (tokens->count > MAX_KEPT_TOKENS || (script->count && script->statements[0]->fault))
		return LIKE_NONE;
	for (size_t i = 0; i < tokens->count; i++)
		if (may_turn_on_a_value(tokens, i))
			return LIKE_SAME_TEXT;
	return LIKE_SAME_SHAPE;
}

enum likeness sql_parse_afresh(struct text sql, struct sql_script *out)
{
	_cleanup_(tokens_free) struct tokens tokens = { 0 };
	_cleanup_(freep) char *fault = tokens_scan(sql, &tokens);

	*out = (struct sql_script){ 0 };
	if (fault)
		add_unknown(out, &tokens, false, fault);
	else
		parse(&tokens, out);
	note_needs(out, tokens_need_standard_strings(&tokens), !text_is_ascii(sql));
	return likeness_of(&tokens, out);
}
