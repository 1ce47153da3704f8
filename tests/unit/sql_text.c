/* What a statement tells besides its effects: its text, its handling and the settings it needs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <dlfcn.h>

#include "sql/limits.h"
#include "support/sql_kit.h"

static struct sql_script script;

/* It lasts until the next call. */
static const struct sql_statement *last_of(const char *sql)
{
	sql_script_free(&script);
	sql_parse(text_of(sql), &script);
	assert_true(script.count);
	return script.statements[script.count - 1];
}

static void shows(const char *sql, const char *expected)
{
	assert_string_equal(last_of(sql)->sql, expected);
}

static void fails(const char *sql, const char *expected)
{
	_cleanup_(freep) char *fault = xasprintf("PostgreSQL 15 cannot parse it: %s", expected);

	assert_string_equal(last_of(sql)->fault, fault);
	assert_int_equal(script.count, 1);
}

static void no_constant_is_shown(void **state)
{
	(void)state;
	shows("SELECT 1;  SELECT -1.5e3, 'a''b', E'\\'', U&'c', $x$d$x$, B'1', X'f', N'e', true, $1 ;",
	      "SELECT -?, ?, ?, ?, ?, ?, ?, N?, ?, $1");
	shows("/* a */ SELECT/* b /* c */ */\"d\" IS NOT TRUE, U&\"e\" -- f",
	      "SELECT \"d\" IS NOT TRUE, U&\"e\"");
	shows("CREATE ROLE r PASSWORD 'a'", "CREATE ROLE r PASSWORD ?");
	shows("DO $$ a; $$", "DO ?");
	shows("COPY t TO PROGRAM 'a' (DELIMITER 'b')", "COPY t TO PROGRAM ? (DELIMITER ?)");
	shows("SET app.key = a, \"b\"", "SET app.key = ?, ?");
	shows("ALTER ROLE r SET app.key TO a", "ALTER ROLE r SET app.key TO ?");
	shows("ALTER FUNCTION f SET app.key = a", "ALTER FUNCTION f SET app.key = ?");
	shows("CREATE OR REPLACE PROCEDURE p() SET app.key = a, b LANGUAGE sql AS 'c'",
	      "CREATE OR REPLACE PROCEDURE p() SET app.key = ?, ? LANGUAGE sql AS ?");
	shows("ALTER ROLE r RENAME TO q", "ALTER ROLE r RENAME TO q");
	shows("UPDATE t SET a = b", "UPDATE t SET a = b");
}

static void text_that_does_not_parse_shows_what_is_sure(void **state)
{
	(void)state;
	shows("DROP TABEL t, 1", "DROP TABEL t, ?");
	shows("ALTER ROLE r PASSWORD my-own!secret", "ALTER ROLE r PASSWORD ...");
	shows("CREATE SUBSCRIPTION s CONNECTION \"password=secret\"",
	      "CREATE SUBSCRIPTION s CONNECTION ...");
	shows("SELECT 'é', 'it's a secret', 'of mine'", "SELECT ? ...");
	shows("SET app.key = my own-secret", "SET app.key = ? ?-?");
	shows("SELECT 'a, 'secret', 'b", "SELECT ? ...");
	shows("SELECT a, 'secret", "SELECT a, ...");
	shows("SELECT a, E'secret \\u12'", "SELECT a, ...");
	shows("SELECT 1 /* secret", "SELECT ? ...");
}

static void a_fault_quotes_nothing(void **state)
{
	(void)state;
	fails("SELECT 1; SELECT 'é' 'secret'", "syntax error at byte 23");
	fails("SELECT 1 +", "syntax error at byte 11");
	fails("SELECT 'secret", "unterminated quoted string at byte 8");
	fails("SELECT 123secret", "trailing junk after numeric literal at byte 8");
	fails("SELECT E'\\xff'", "invalid byte sequence for encoding");
	fails("CREATE ROLE r secret", "unrecognized role option at byte 15");
}

/* A server reads one string here, and the library would read two with other ends. */
static void a_string_cannot_go_on_after_a_comment(void **state)
{
	(void)state;
	fails("SELECT E'a' -- b\n'\\' /* '; DROP TABLE t; -- */", "syntax error at byte 18");
	shows("SELECT E'a'\n'\\''; DROP TABLE t", "DROP TABLE t");
}

static void a_long_text_is_cut_between_characters(void **state)
{
	(void)state;
	for (int padding = 1; padding <= 2; padding++) {
		const char *shown;
		BUFFER(sql);

		buffer_printf(&sql, "SELECT %.*s", padding, "aa");
		while (sql.size < 2 * SQL_MAX_SHOWN)
			buffer_add(&sql, text_of("é"));
		shown = last_of(sql.bytes)->sql;
		assert_in_range(strlen(shown), SQL_MAX_SHOWN - 1, SQL_MAX_SHOWN);
		assert_string_equal(shown + strlen(shown) - strlen("é ..."), "é ...");
	}
}

static void the_kind_is_the_gravest(void **state)
{
	(void)state;
	assert_int_equal(last_of("INSERT INTO t TABLE u")->kind, SQL_INSERT);
	assert_int_equal(last_of("WITH d AS (DELETE FROM t) TABLE u")->kind, SQL_UNBOUNDED);
	assert_int_equal(last_of("ALTER TABLE t DROP a")->kind, SQL_DROP);
	assert_int_equal(last_of("PREPARE p AS DELETE FROM t")->kind, SQL_OTHER);
}

static void handles(const char *sql, enum sql_handling handling, const char *name)
{
	const struct sql_statement *statement = last_of(sql);

	assert_int_equal(statement->handling, handling);
	assert_string_equal(statement->name ?: "(all)", name ?: "(all)");
	assert_int_equal(!!statement->inner,
			 handling == HANDLING_PREPARE || handling == HANDLING_DECLARE);
}

static void prepared_statements_and_cursors_are_named(void **state)
{
	(void)state;
	handles("PREPARE P (int) AS TABLE t", HANDLING_PREPARE, "p");
	handles("EXECUTE \"P\" (1)", HANDLING_EXECUTE, "P");
	handles("EXPLAIN ANALYZE CREATE TABLE n AS EXECUTE p", HANDLING_EXECUTE, "p");
	handles("DEALLOCATE p", HANDLING_DEALLOCATE, "p");
	handles("DEALLOCATE ALL", HANDLING_DEALLOCATE, NULL);
	handles("DECLARE c CURSOR FOR TABLE t", HANDLING_DECLARE, "c");
	handles("EXPLAIN ANALYZE DECLARE c CURSOR FOR TABLE t", HANDLING_NONE, NULL);
	handles("FETCH 2 c", HANDLING_FETCH, "c");
	handles("MOVE ALL IN c", HANDLING_FETCH, "c");
	handles("CLOSE c", HANDLING_CLOSE, "c");
	handles("CLOSE ALL", HANDLING_CLOSE, NULL);
	handles("DISCARD ALL", HANDLING_DISCARD, NULL);
	handles("DISCARD PLANS", HANDLING_NONE, NULL);
	handles("CREATE PROCEDURE f() BEGIN ATOMIC PREPARE p AS SELECT; DISCARD ALL; END",
		HANDLING_NONE, NULL);
}

/* The first statement, or what it prepares, is run by the second. */
static void runs(const char *sql, const char *expected, enum sql_handling handling)
{
	const struct sql_statement *caller = last_of(sql), *first = script.statements[0];
	struct sql_statement *joined = sql_statement_join(caller, first->inner ?: first);
	BUFFER(got);

	describe_effects(joined, &got);
	assert_string_equal(got.bytes, expected);
	assert_string_equal(joined->sql, caller->sql);
	assert_int_equal(joined->handling, handling);
	sql_statement_release(joined);
}

static void execute_does_what_was_prepared(void **state)
{
	struct sql_statement *unknown = sql_statement_unknown("", "why"), *joined;

	(void)state;
	runs("PREPARE p AS DELETE FROM t; EXECUTE p", "delete+unbounded t", HANDLING_NONE);
	runs("PREPARE p AS DELETE FROM t; EXPLAIN ANALYZE EXECUTE p", "delete+unbounded t",
	     HANDLING_NONE);
	runs("PREPARE p AS DELETE FROM t; EXPLAIN EXECUTE p", "select, select t", HANDLING_NONE);
	runs("PREPARE p AS TABLE t; CREATE TABLE n AS EXECUTE p", "create n, select t",
	     HANDLING_NONE);
	runs("DECLARE c CURSOR FOR TABLE t; FETCH c", "select t", HANDLING_NONE);
	runs("DEALLOCATE q; EXECUTE p", "other", HANDLING_DEALLOCATE);
	runs("DEALLOCATE q; EXPLAIN EXECUTE p", "select", HANDLING_NONE);
	joined = sql_statement_join(last_of("EXECUTE p"), unknown);
	assert_string_equal(joined->fault, "why");
	sql_statement_release(joined);
	sql_statement_release(unknown);
}

static void only_a_backslash_before_a_quote_needs_standard_strings(void **state)
{
	(void)state;
	assert_true(last_of("SELECT 'a\\'; SELECT 1")->needs_standard_strings);
	assert_true(last_of("SELECT N'a\\\\\\''b'")->needs_standard_strings);
	assert_true(last_of("SELECT 'a'\n'\\'")->needs_standard_strings);
	assert_true(last_of("PREPARE p AS SELECT '\\'")->inner->needs_standard_strings);
	assert_false(last_of("SELECT '\\d', 'a\\\\', E'\\'', $$\\'$$, \"\\'\" -- '\\'")
			     ->needs_standard_strings);
}

static void any_byte_past_ascii_needs_utf8(void **state)
{
	(void)state;
	assert_true(last_of("SELECT 1 /* é */; SELECT 2")->needs_utf8);
	assert_false(last_of("SELECT U&'\\00e9'")->needs_utf8);
}

static void settings_that_change_the_reading_are_told(void **state)
{
	static const char *const misread[] = {
		"SET standard_conforming_strings = off",
		"SET LOCAL \"Standard_Conforming_Strings\" TO 0",
		"SET standard_conforming_strings = 'F'",
		"SET NAMES 'Shift_JIS'",
		"SET client_encoding = gbk",
		"SELECT pg_catalog.set_config('client_encoding', 'windows-950'::text, false)",
		"ALTER ROLE r SET standard_conforming_strings = no",
		"ALTER DATABASE d SET client_encoding = 'SHIFT_JIS_2004'",
		"ALTER SYSTEM SET standard_conforming_strings = false",
	};
	static const char *const harmless[] = {
		"SET standard_conforming_strings = on",
		"SET standard_conforming_strings = 1",
		"RESET standard_conforming_strings",
		"SET NAMES 'UTF8'",
		"SET client_encoding = 'EUC_JP'",
		"SET enable_seqscan = off",
		"SELECT set_config('search_path', 'sjis', false)",
		"ALTER FUNCTION f SET standard_conforming_strings = off",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(misread); i++)
		if (!last_of(misread[i])->misreading)
			fail_msg("not told: %s", misread[i]);
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		if (last_of(harmless[i])->misreading)
			fail_msg("told: %s", harmless[i]);
	assert_non_null(sql_setting_misreading("CLIENT_ENCODING", "Ms-Kanji"));
	assert_null(sql_setting_misreading("client_encoding", "win1252"));
}

/* The parser's library exports the same names. See LDLIBS in the Makefile. */
static void one_copy_of_protobuf_c_serves_all(void **state)
{
	Dl_info library;

	(void)state;
	assert_true(dladdr(dlsym(RTLD_DEFAULT, "protobuf_c_message_pack"), &library));
	assert_non_null(strstr(library.dli_fname, "libprotobuf-c"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_constant_is_shown),
		cmocka_unit_test(text_that_does_not_parse_shows_what_is_sure),
		cmocka_unit_test(a_fault_quotes_nothing),
		cmocka_unit_test(a_string_cannot_go_on_after_a_comment),
		cmocka_unit_test(a_long_text_is_cut_between_characters),
		cmocka_unit_test(the_kind_is_the_gravest),
		cmocka_unit_test(prepared_statements_and_cursors_are_named),
		cmocka_unit_test(execute_does_what_was_prepared),
		cmocka_unit_test(only_a_backslash_before_a_quote_needs_standard_strings),
		cmocka_unit_test(any_byte_past_ascii_needs_utf8),
		cmocka_unit_test(settings_that_change_the_reading_are_told),
		cmocka_unit_test(one_copy_of_protobuf_c_serves_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
