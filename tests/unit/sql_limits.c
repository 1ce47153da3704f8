/* Texts that are too deep or too large are refused, and large ordinary ones are not. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sql/limits.h"
#include "sql/tokens.h"
#include "support/scrub_kit.h"
#include "support/sql_kit.h"

#define DEEP "1000 levels deep"
#define LONG "100000 tokens"

static void repeat(struct buffer *out, const char *part, size_t count)
{
	for (struct text text = text_of(part); count; count--)
		buffer_add(out, text);
}

/* `expected` is all of the last statement's effects, or part of its fault. */
static void gives(struct text sql, const char *expected)
{
	const struct sql_statement *last;
	SCRIPT(script);
	BUFFER(got);

	sql_parse(sql, &script);
	last = script.statements[script.count - 1];
	describe_effects(last, &got);
	if (last->fault ? !strstr(last->fault, expected) : strcmp(got.bytes, expected) != 0)
		fail_msg("%.70s\n  gives: %.200s\n    not: %s", sql.bytes, got.bytes, expected);
}

static void nest(const char *start, const char *open, const char *middle, const char *close,
		 size_t count, const char *expected)
{
	BUFFER(sql);

	repeat(&sql, start, 1);
	repeat(&sql, open, count);
	repeat(&sql, middle, 1);
	repeat(&sql, close, count);
	gives(buffer_text(&sql), expected);
}

static void chain(const char *start, const char *link, const char *end, size_t count,
		  const char *expected)
{
	nest(start, link, end, "", count, expected);
}

static void depth_is_bounded(void **state)
{
	(void)state;
	chain("SELECT 1", "+1", " FROM t", 990, "select t");
	chain("SELECT 1", "+1", "", 1001, DEEP);
	chain("SELECT 1", "+1", "", 100000, DEEP);
	chain("TABLE t", " UNION ALL SELECT 1, 2", "", 990, "select t");
	chain("TABLE t", " UNION ALL SELECT 1, 2", "", 1001, DEEP);
	chain("SELECT FROM t", " JOIN t ON a OR b", "", 300, "select t");
	chain("SELECT FROM t", " JOIN t ON a OR b", "", 1001, DEEP);
	nest("SELECT ", "f(a OR b AND ", "(TABLE t)", ")", 190, "select t");
	nest("SELECT ", "(", "1", ")", 251, DEEP);
	nest("SELECT ", "ARRAY[1, ", "1", "]", 251, DEEP);
}

static void what_looks_like_a_list_hides_no_depth(void **state)
{
	(void)state;
	chain("SELECT 1", " + t.or", "", 1001, DEEP);
	chain("SELECT 1", " + join(1) + 1", "", 1001, DEEP);
	chain("SELECT 1", " BETWEEN 1 AND 2 ISNULL", "", 1001, DEEP);
	chain("SELECT 1", " + CASE WHEN a OR b THEN 1 END", "", 1001, DEEP);
	chain("SELECT 1", " case UNION SELECT 1 end UNION SELECT 1", "", 501, DEEP);
	nest("", "CREATE PROCEDURE p() BEGIN ATOMIC SELECT 1, 1;", "SELECT", "; END", 251, DEEP);
}

static void long_lists_are_flat(void **state)
{
	(void)state;
	chain("DELETE FROM t WHERE a = 1", " OR a = 1 AND b", "", 1500, "delete t");
	chain("SELECT CASE", " WHEN a = 1 THEN 2", " END FROM t", 1500, "select t");
	chain("", "SELECT 1 UNION SELECT 1;", "TABLE t", 1500, "select t");
	chain("SELECT 1", ",1", "", SQL_MAX_PARSED_TOKENS / 2, LONG);
}

static void a_source_counts_once_for_each_column(void **state)
{
	(void)state;
	nest("SELECT ", "(WITH c AS (UPDATE t SET (a, b) = ", "1", ") SELECT)", 3,
	     "update+unbounded t");
	nest("SELECT ", "(WITH c AS (UPDATE t SET (a, b) = ", "1", ") SELECT)", 40, LONG);
	nest("UPDATE t SET c = 1, (a", ", a", ") = (SELECT 1", ", 1", 1000, LONG);
}

static void size_is_bounded(void **state)
{
	BUFFER(sql);

	(void)state;
	gives((struct text){ "SELECT 1\0; DROP TABLE t", 23 }, "NUL");
	chain("SELECT 1", "+", "1", 20000, "67108864 steps");
	chain("SELECT 1", "/*", "", 20000, "67108864 steps");
	chain("SELECT 1", ",,,,,,,,,,", "", SQL_MAX_SCANNED_TOKENS / 10, "3000000 tokens");
	chain("SELECT 1", "                ", "", SQL_MAX_BYTES / 16, "16777216 bytes");
	repeat(&sql, "SELECT '", 1);
	repeat(&sql, "0123456789", 120000);
	repeat(&sql, "'", 1);
	chain(sql.bytes, " || a", " FROM t", 10, "select t");
	chain(sql.bytes, " || a", "", 990, "1073741824");
}

static void tables_and_ctes_are_bounded(void **state)
{
	BUFFER(sql);

	(void)state;
	repeat(&sql, "DROP TABLE t", 1);
	for (int i = 0; i < SQL_MAX_EFFECTS; i++)
		buffer_printf(&sql, ", t%d", i);
	gives(buffer_text(&sql), "1000 things");
	chain("WITH c AS (SELECT)", ", c AS (SELECT)", " TABLE t", SQL_MAX_CTES - 1, "select t");
	chain("WITH c AS (SELECT)", ", c AS (SELECT)", " TABLE t", SQL_MAX_CTES, "1000 CTEs");
}

static void rows_of_plain_values_do_not_count(void **state)
{
	const char *insert = "INSERT INTO t VALUES (1)";
	const char *row =
		",\n(-12345, 'a name, with (some) text; and more of it', NULL, now(), $1::date)";

	(void)state;
	chain(insert, row, "; DROP TABLE u", 30000, "drop u");
	nest(insert, row, ", ((SELECT 1 FROM u)), ((TABLE v))", row, 500,
	     "insert t, select u, select v");
	nest(insert, row, ", ((WITH d AS (UPDATE u SET a = 1) VALUES (1)))", row, 500,
	     "insert t, update+unbounded u");
	nest(insert, row, ", (\v)", row, 500, "syntax error");
	chain("SELECT FROM t values (a", ", a", "), (u JOIN v USING (a))", 12000,
	      "select t, select u, select v");
}

/* Against the library's scanner on the whole text. */
static void pieces_give_the_same_tokens(void **state)
{
	static const char *const parts[] = {
		"a ",
		"1.5e+3,",
		"'b, ''c'\n 'd' ",
		"E'\\', ' ",
		"$q$ e, $ $q$",
		"U&\"f, g\"",
		"U&'h'||",
		"/* i, /* j */ k */",
		"-- l, m\n",
		"+-+#(",
		"+-+(",
		"é;",
		"$1)",
		"n::o.p[",
	};
	_cleanup_(tokens_free) struct tokens tokens = { 0 };
	PgQuery__ScanResult *whole;
	PgQueryScanResult result;
	size_t count = 0;
	u64 seed = 1;
	BUFFER(sql);

	(void)state;
	while (sql.size < 2 << 20)
		repeat(&sql, parts[random_below(&seed, ARRAY_SIZE(parts))], 1);
	assert_null(tokens_scan(buffer_text(&sql), &tokens));
	result = pg_query_scan(sql.bytes);
	assert_null(result.error);
	whole = pg_query__scan_result__unpack(NULL, result.pbuf.len, (const u8 *)result.pbuf.data);
	for (size_t i = 0; i < whole->n_tokens; i++) {
		const PgQuery__ScanToken *token = whole->tokens[i];

		if (token->token == TOKEN(SQL_COMMENT) || token->token == TOKEN(C_COMMENT))
			continue;
		assert_true(count < tokens.count);
		assert_int_equal(tokens.items[count].start, token->start);
		assert_int_equal(tokens.items[count++].type, token->token);
	}
	assert_int_equal(count, tokens.count);
	pg_query__scan_result__free_unpacked(whole, NULL);
	pg_query_free_scan_result(result);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(depth_is_bounded),
		cmocka_unit_test(what_looks_like_a_list_hides_no_depth),
		cmocka_unit_test(long_lists_are_flat),
		cmocka_unit_test(a_source_counts_once_for_each_column),
		cmocka_unit_test(size_is_bounded),
		cmocka_unit_test(tables_and_ctes_are_bounded),
		cmocka_unit_test(rows_of_plain_values_do_not_count),
		cmocka_unit_test(pieces_give_the_same_tokens),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
