/* `reins why query`, what `reins check` says of `query` rules, and the rules that are suggested. */
#include "support/policy_commands.h"

#include "policy/query_rule.h"
#include "query/remedy.h"

#define TEXT(literal) ((struct text){ literal, sizeof(literal) - 1 })
#define DB "- {allow: query, host: db.test}\n"

static struct buffer fixture;

static void a_policy_of_the_first_release_with_queries_keeps_its_meaning(void **state)
{
	static const char *const cases[][2] = {
		{ "query db.test SELECT * FROM Customers", "allow +private" },
		{ "query db.test SELECT * FROM old.customers", "allow" },
		{ "label=private query a.partner.test SELECT 1", "deny no-leaks" },
		{ "label=private query own.partner.test SELECT 1", "allow direct" },
		{ "label=private request GET https://a.partner.test/", "deny no-leaks" },
		{ "query db.test DROP TABLE scratch.a, tmp_b", "allow" },
		{ "query db.test DROP TABLE scratch.a, b", "deny keep-tables" },
		{ "query db.test DROP TABLE scratch.a CASCADE", "deny keep-tables" },
		{ "query db.test:5433 DROP TABLE t", "allow direct" },
		{ "query db.test CALL p()", "kill no-code" },
		{ "query db.test SELEKT", "deny keep-tables" },
		{ "query db.test INSERT INTO orders VALUES (1)", "allow some-orders" },
		{ "spent query db.test INSERT INTO orders VALUES (1)", "ask changes" },
		{ "query 10.0.0.7:6433 BEGIN", "allow pool" },
		{ "connect /srv/dev/.s.PGSQL.5432", "allow dev-socket" },
		{ "connect /srv/.s.PGSQL.5432", "deny " POSTGRES_SOCKET_RULE },
	};

	(void)state;
	assert_non_null(fixture.bytes);
	kit_layer(fixture.bytes);
	kit_guard();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_answer(cases[i][0], cases[i][1]);
}

static void a_pack_can_be_asked_and_checked_alone(void **state)
{
	(void)state;
	assert_exit(1, "why", "-p", "postgres-safe", "query", "SELECT 'a'; DROP TABLE s.t");
	assert_contains(out, "allow  query SELECT ?\n       no rule matches\n");
	assert_contains(out, "deny   query DROP TABLE s.t\n       rule postgres-safe/drop");
	assert_contains(out, "it counts as drop on s.t\n");
	assert_string_equal(err, "");
	assert_exit(1, "why", "-p", "postgres-safe", "query", "--host", "DB.test:6432",
		    "TRUNCATE t");
	assert_contains(out, "deny   query TRUNCATE t at db.test:6432\n");
	assert_exit(0, "why", "-p", "postgres-safe", "query", "-- why\nDELETE FROM t WHERE a = 1");
	assert_exit(0, "why", "-p", "postgres-safe", "query", "--why\nSELECT 1");
	kit_write("q.sql", BOM "SELECT 1;\r\nSELECT 2;\r\n");
	assert_exit(0, "why", "-p", "postgres-safe", "query", "@q.sql");
	assert_exit(1, "why", "-p", "postgres-safe", "query", "SELEKT 1");
	assert_contains(out, ")\n       what it does cannot be told: ");
	assert_exit(1, "why", "-p", "postgres-safe", "connect", "/srv/.s.PGSQL.5432");
	assert_exit(0, "why", "query", "DROP TABLE t");
	assert_contains(err, "add -p postgres-safe");
	assert_exit(0, "check", "postgres-safe");
	assert_string_equal(
		out,
		"postgres-safe: ok, 4 rules for the PostgreSQL hosts that another policy names\n");
	kit_write("p.yaml", RULES "- include: postgres-safe");
	assert_exit(2, "check", "p.yaml");
	assert_contains(err, "name the database");
	assert_exit(2, "why", "-p", "p.yaml", "read", "a");
	assert_exit(1, "why", "-p", "p.yaml", "query", "DROP TABLE t");
	assert_contains(err, "warning: no 'host' is named");
}

static void why_follows_a_text_to_each_host(void **state)
{
	(void)state;
	kit_write("p.yaml",
		  "version: 1\ncredentials:\n"
		  "- {type: postgres, env: PGPASSWORD, from: {env: P}, host: [a.test, b.test]}\n"
		  "rules:\n- {label: seen, after: query, table: people}\n"
		  "- {name: leak, deny: query, statement: insert, when: seen}\n"
		  "- {deny: connect, host: '*.c.test'}\n- {allow: query, host: '*.c.test'}\n");
	kit_write("q.sql", "INSERT INTO t VALUES (1);\nTABLE people;\nINSERT INTO u VALUES (1);\n");
	assert_exit(1, "why", "-p", "p.yaml", "query", "@q.sql");
	assert_contains(out, "allow  query INSERT INTO t VALUES (?) at b.test:5432\n");
	assert_contains(out,
			"deny   query INSERT INTO u VALUES (?) at b.test:5432\n       rule leak");
	assert_contains(out, "credential PGPASSWORD (p.yaml:3) takes the place");
	assert_contains(out, "at any.c.test:5432\n");
	assert_contains(out, "'connect' refuses the connection, so no query is made");
	assert_exit(0, "why", "-p", "p.yaml", "query", "TABLE people", "--host", "a.test",
		    "--json");
	assert_string_equal(
		out,
		"{\"op\":\"query\",\"host\":\"a.test\",\"port\":5432,\"statement\":\"select\",\"tables\":[\"people\"],"
		"\"sql\":\"TABLE people\",\"route\":\"gateway\",\"credentials\":[{\"env\":\"PGPASSWORD\",\"added\":true,"
		"\"source\":\"p.yaml:3\"}],\"verdict\":\"allow\",\"sets\":[{\"label\":\"seen\",\"rule\":\"p.yaml:5\",\"source\":\"p.yaml:5\"}]}\n");
	assert_exit(0, "why", "-p", "p.yaml", "--host", "[fd00::1]", "query", "TABLE people");
	assert_contains(out, "does not take this host on port 5432");
}

static void execute_is_judged_by_what_the_text_has_prepared(void **state)
{
	(void)state;
	kit_guarded_rules("{deny: query, host: db.test, statement: unbounded, name: no}");
	assert_answer("query db.test PREPARE p AS DELETE FROM t", "allow");
	assert_answer("query db.test PREPARE p AS DELETE FROM t; PREPARE q AS SELECT 1; EXECUTE p",
		      "deny no");
	assert_answer("query db.test PREPARE p AS DELETE FROM t; EXPLAIN EXECUTE p", "allow");
	assert_answer("query db.test PREPARE p AS SELECT 1; DEALLOCATE q; CLOSE p; EXECUTE p",
		      "allow");
	assert_answer("query db.test PREPARE p AS SELECT 1; DEALLOCATE ALL; EXECUTE p", "deny no");
	assert_contains(kit_ask("query db.test SET standard_conforming_strings = off"), "deny: ");
	assert_exit(1, "why", "-p", "p.yaml", "query", "EXECUTE p");
	assert_contains(out, "cannot be told: the text has no PREPARE");
}

static void a_rule_may_turn_on_the_program_and_the_labels(void **state)
{
	(void)state;
	kit_guarded_rules("{deny: query, host: db.test, statement: drop, by: cat, name: by}",
			  "{deny: query, statement: truncate, under: cat, name: under}",
			  "{ask: query, statement: insert, unless: vetted, name: unless}");
	assert_answer("by=/usr/bin/cat query db.test DROP TABLE t", "deny by");
	assert_answer("under=/usr/bin/cat query db.test DROP TABLE t", "allow");
	assert_answer("under=/usr/bin/cat query db.test TRUNCATE t", "deny under");
	assert_answer("under=/usr/bin/env query db.test TRUNCATE t", "allow");
	assert_answer("query db.test INSERT INTO t VALUES (1)", "ask unless");
	assert_answer("label=vetted query db.test INSERT INTO t VALUES (1)", "allow");
}

static void why_refuses_what_is_no_question(void **state)
{
	(void)state;
	assert_exit(2, "why", "query", "DROP", "TABLE", "t");
	assert_contains(err, "as one word");
	assert_exit(2, "why", "query", "--json");
	assert_contains(err, "as one word");
	assert_exit(2, "why", "query", " ; ");
	assert_contains(err, "holds no statement");
	assert_exit(2, "why", "query", "SELECT 1", "--host", "*.test");
	assert_contains(err, "expected a host");
	assert_exit(2, "why", "query", "SELECT 1", "-d", "x");
	assert_exit(2, "why", "--host", "a.test", "read", "a");
	assert_contains(err, "only for `query`");
}

static void check_warns_of_query_rules_that_cannot_work(void **state)
{
#define NO_CODE "\n- {deny: query, statement: procedural}\n" DB
	static const char *const cases[][2] = {
		{ "- {allow: query, statement: [update, delete]}\n- {deny: query, statement: unbounded}" NO_CODE,
		  "p.yaml:4: this rule can never match" },
		{ "- {deny: query, table: 'app.*'}\n- {allow: query, statement: select, table: app.t}" NO_CODE,
		  "p.yaml:4: this rule can never match" },
		{ DB "- {deny: query, host: db.test, table: t}",
		  "p.yaml:4: this rule can never match" },
		{ "- {allow: query, statement: delete}\n- {deny: query, statement: unbounded}" NO_CODE,
		  "p.yaml:3: this also allows a change with no WHERE" },
		{ "- {deny: query, statement: drop}\n" DB, "p.yaml:3: DO and CALL can" },
		{ DB "- {deny: connect}", "p.yaml:3: no statement can reach db.test" },
		{ "- {deny: query, port: 6432}\n" DB, "takes no host on its ports" },
		{ "- {allow: query, table: Orders}\n" DB, "'Orders' matches only a name" },
		{ "- {deny: query, except: scratch}\n" DB, "takes 'scratch' for a host" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_warning(cases[i][0], cases[i][1]);
	kit_write("p.yaml", RULES
		  "- {allow: query, table: app.t}\n- {deny: query, table: app.t}\n"
		  "- {deny: request, host: db.test}\n- {deny: query, statement: drop}\n"
		  "- {allow: query, statement: procedural}\n- {allow: connect, socket: /}\n" DB);
	assert_exit(0, "check", "p.yaml");
	assert_null(strstr(err, ".yaml:"));
}

/* Returns the advice. A rule, if there is one, is in force before a denial of all statements. */
static const char *suggest(struct event event)
{
	static char text[1024];
	_cleanup_(buffer_free) struct buffer rule = { 0 }, advice = { 0 };

	event.verdict = REINS__V1__VERDICT__VERDICT_DENY;
	buffer_printf(&rule, RULES);
	remedy_describe(&event, NULL, &rule, &advice);
	buffer_printf(&rule, "  - {deny: query, host: db.test, name: all}\n");
	kit_forget_layers();
	kit_layer(rule.bytes);
	kit_guard();
	(void)snprintf(text, sizeof(text), "%s", advice.bytes);
	return text;
}

static struct event denial(const char *statement, struct text tables, const char *sql)
{
	return (struct event){ .op = REINS__V1__OP__OP_QUERY,
			       .host = TEXT("db.test"),
			       .port = 5432,
			       .statement = text_of(statement),
			       .tables = tables,
			       .sql = text_of(sql) };
}

static void a_suggested_rule_allows_the_statement_and_little_else(void **state)
{
	(void)state;
	suggest(denial("drop", TEXT("app.a*,\"b\0"), "DROP TABLE x"));
	assert_answer("query db.test DROP TABLE app.\"a*,\"\"b\"", "allow p.yaml:3");
	assert_answer("query db.test DROP TABLE app.\"ax,\"\"b\"", "deny all");
	assert_answer("query db.test TRUNCATE app.\"a*,\"\"b\"", "deny all");
	suggest(denial("insert", TEXT("a\0b\0"), "INSERT INTO a TABLE b"));
	assert_answer("query db.test INSERT INTO a TABLE b", "allow p.yaml:3");
	assert_answer("query db.test INSERT INTO a TABLE c", "deny all");
	assert_contains(suggest(denial("procedural", TEXT(""), "DO ?")),
			"every statement of that kind");
	assert_answer("query db.test DO 'BEGIN END'", "allow p.yaml:3");
	assert_contains(suggest(denial("", TEXT(""), "SELEKT")), "nobody can tell");
	assert_contains(suggest(denial("drop", TEXT("a.b.c\0"), "DROP")), "cannot spell");
	assert_contains(suggest(denial("drop", TEXT("t\0"), "DROP TABLE t CASCADE")), "any table");
	assert_answer("query db.test DROP TABLE t", "deny all");
	suggest((struct event){ .op = REINS__V1__OP__OP_CONNECT,
				.protocol = REINS__V1__PROTOCOL__PROTOCOL_UNIX,
				.rule = TEXT(POSTGRES_SOCKET_RULE),
				.path = TEXT("/srv/.s.PGSQL.5432") });
	assert_answer("connect /srv/.s.PGSQL.5432", "allow p.yaml:3");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(a_policy_of_the_first_release_with_queries_keeps_its_meaning),
		POLICY_TEST(a_pack_can_be_asked_and_checked_alone),
		POLICY_TEST(why_follows_a_text_to_each_host),
		POLICY_TEST(execute_is_judged_by_what_the_text_has_prepared),
		POLICY_TEST(a_rule_may_turn_on_the_program_and_the_labels),
		POLICY_TEST(why_refuses_what_is_no_question),
		POLICY_TEST(check_warns_of_query_rules_that_cannot_work),
		POLICY_TEST(a_suggested_rule_allows_the_statement_and_little_else),
	};

	/* The tests leave the project's folder. */
	(void)file_read("tests/fixtures/policy-queries-v1.yaml", 1 << 16, &fixture);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
