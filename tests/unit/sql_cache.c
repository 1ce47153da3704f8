/* A script from the cache is what the parser would have given. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sql/parse.h"
#include "support/scrub_kit.h"
#include "support/sql_kit.h"

static bool share(const char *one, const char *other)
{
	SCRIPT(first);
	SCRIPT(second);

	sql_parse(text_of(one), &first);
	sql_parse(text_of(other), &second);
	return first.statements[0] == second.statements[0];
}

static void texts_of_one_shape_share_a_script(void **state)
{
	(void)state;
	assert_true(share("SELECT abalance FROM pgbench_accounts WHERE aid = 1;",
			  "SELECT abalance FROM pgbench_accounts WHERE aid = 98765;"));
	assert_true(share("UPDATE \"T\" SET a = a + -1.5, b = 'x' WHERE c = $1",
			  "UPDATE \"T\" SET a = a + -20.25, b = 'it''s' WHERE c = $1"));
	assert_true(share("SELECT 1 /* a */", "SELECT 1 /* a */"));
	assert_false(share("SELECT 1 /* a */", "SELECT 2 /* a */"));
	assert_false(share("TABLE t1", "TABLE t2"));
	assert_false(share("SELECT FROM \"1\"", "SELECT FROM \"2\""));
}

static void any_values_give_what_the_parser_gives(void **state)
{
	/* Each @ takes a value. */
	static const char *const forms[] = {
		"SELECT @",
		"SELECT @@",
		"SELECT @ @",
		"SELECT @\n@",
		"SELECT @.@",
		"SELECT t@ FROM t@",
		"SELECT E@, @",
		"SELECT U&@",
		"SELECT $@",
		"SELECT FROM \"@\"",
		"SELECT @ -- @\n, @",
		"SELECT @ /* @ */",
		"SELECT $$@$$",
		"SELECT 1::float(@)",
		"SELECT 1::varchar(@)",
		"SELECT a[@:@]",
		"SELECT set_config('standard_conforming_strings', @, @)",
		"SELECT \"set_config\"('client_encoding', @, true)",
		"SET standard_conforming_strings = @",
		"SELECT 1; SET NAMES @",
		"EXPLAIN (ANALYZE @) DELETE FROM t",
		"DELETE FROM t WHERE @ = @",
		"INSERT INTO t VALUES (@); EXECUTE p (@)",
		"BEGIN; SELECT @-@; END",
	};
	static const char *const values[] = {
		"0",	      "1",	     "54",
		"007",	      "999999999",   "2147483647",
		"2147483648", "00000000001", "99999999999",
		"1.5",	      "1.",	     ".5",
		"1e3",	      "-1",	     "''",
		"'on'",	      "'off'",	     "'sjis'",
		"'é'",	      "'a''b'",	     "'\\'",
		"'\\\\'",     "'\"'",	     "'*/'",
		"'$$'",	      "'\n'",	     "'; DROP TABLE t; --'",
		"'\1'",	      "'",	     "\1",
		"\3",	      "a",
	};
	size_t shared = 0;
	u64 seed = 1;

	(void)state;
	for (int round = 0; round < 8000; round++) {
		SCRIPT(kept);
		SCRIPT(fresh);
		BUFFER(sql);

		for (const char *at = forms[random_below(&seed, ARRAY_SIZE(forms))]; *at; at++)
			buffer_add(
				&sql,
				*at == '@'
					? text_of(values[random_below(&seed, ARRAY_SIZE(values))])
					: (struct text){ at, 1 });
		sql_parse(buffer_text(&sql), &kept);
		sql_parse_afresh(buffer_text(&sql), &fresh);
		if (!same_scripts(&kept, &fresh))
			fail_msg("differs: %s", sql.bytes);
		shared += kept.statements[0]->holders > 1;
	}
	assert_true(shared > 2000);
}

static void a_script_outlives_its_slot(void **state)
{
	SCRIPT(held);

	(void)state;
	sql_parse(text_of("SELECT FROM held"), &held);
	for (int i = 0; held.statements[0]->holders > 1; i++) {
		_cleanup_(freep) char *sql = xasprintf("SELECT FROM t%d", i);
		SCRIPT(other);

		assert_true(i < 100000);
		sql_parse(text_of(sql), &other);
	}
	assert_string_equal(held.statements[0]->effects[0].table, "held");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(texts_of_one_shape_share_a_script),
		cmocka_unit_test(any_values_give_what_the_parser_gives),
		cmocka_unit_test(a_script_outlives_its_slot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
