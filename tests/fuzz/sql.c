/*
 * The input is SQL. The cache gives what the parser gives, also for the same text with other
 * digits. What is shown of it holds no constant, and a DROP after it is never missed.
 */
#include "sql/limits.h"
#include "sql/parse.h"
#include "sql/tokens.h"
#include "support/fuzz.h"
#include "support/sql_kit.h"

static void require_no_constant(const char *shown)
{
	_cleanup_(tokens_free) struct tokens tokens = { 0 };

	require(strlen(shown) <= SQL_MAX_SHOWN);
	free(tokens_scan(text_of(shown), &tokens));
	for (size_t i = 0; i < tokens.count; i++)
		require(!token_is_constant(&tokens.items[i]));
}

/* Returns whether it parsed. */
static bool check(struct text sql)
{
	SCRIPT(kept);
	SCRIPT(fresh);

	sql_parse(sql, &kept);
	sql_parse_afresh(sql, &fresh);
	require(same_scripts(&kept, &fresh));
	for (size_t i = 0; i < fresh.count; i++) {
		const struct sql_statement *statement = fresh.statements[i];

		require(!statement->fault != !statement->effect_count);
		require(!statement->fault || !strstr(statement->fault, "does not know"));
		require(!statement->fault || !strpbrk(statement->fault, "'\"$"));
		require_no_constant(statement->sql);
	}
	return !fresh.count || !fresh.statements[0]->fault;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(buffer_free) struct buffer sql = { 0 };
	const struct sql_statement *last;
	SCRIPT(script);

	if (!check((struct text){ (const char *)bytes, size }))
		return 0;
	buffer_append(&sql, bytes, size);
	buffer_printf(&sql, "\n;DROP TABLE t");
	sql_parse(buffer_text(&sql), &script);
	last = script.statements[script.count - 1];
	require(last->kind == SQL_DROP && !strcmp(last->sql, "DROP TABLE t"));
	for (size_t i = 0; i < size; i++)
		if (bytes[i] >= '0' && bytes[i] <= '9')
			sql.bytes[i] = bytes[i] == '0' ? '9' : '0';
	check((struct text){ sql.bytes, size });
	return 0;
}
