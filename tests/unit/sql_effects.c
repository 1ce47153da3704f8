/* What statements do, and to which tables. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sql/walk.h"
#include "support/sql_kit.h"

static void does(const char *sql, const char *expected)
{
	SCRIPT(script);
	BUFFER(got);

	sql_parse(text_of(sql), &script);
	for (size_t i = 0; i < script.count; i++) {
		buffer_add(&got, text_of(i ? "; " : ""));
		describe_effects(script.statements[i], &got);
	}
	if (!text_equal(buffer_text(&got), text_of(expected)))
		fail_msg("%s\n   does: %s\n    not: %s", sql, got.bytes ?: "", expected);
}

static void queries_read_every_table_that_they_name(void **state)
{
	(void)state;
	does("; -- nothing", "");
	does("SELECT 1; ; TABLE t; VALUES (1)", "select; select t; select");
	does("SELECT (SELECT 1 FROM a) FROM b JOIN c ON x IN (TABLE d)",
	     "select b, select c, select d, select a");
	does("SELECT FROM f((TABLE a)), LATERAL (TABLE b) x UNION TABLE c",
	     "select a, select b, select c");
	does("SELECT f() OVER (ORDER BY (TABLE a)) LIMIT (TABLE b)", "select a, select b");
	does("SELECT FROM t TABLESAMPLE system (1), t", "select t");
	does("SELECT FROM t x FOR UPDATE OF x", "select t, update t");
	does("SELECT FROM (TABLE t) x WHERE a IN (TABLE u) FOR SHARE",
	     "select t, update t, select u");
	does("SELECT * INTO n FROM t", "select t, create n");
	does("SELECT FROM t WHERE a NOT /* b */ IN (1)", "select t");
}

static void names_are_as_the_server_reads_them(void **state)
{
	(void)state;
	does("DROP TABLE Users, \"Users\", s.\"a.b\", db.S.t",
	     "drop users, drop Users, drop s.a.b, drop s.t");
	does("TRUNCATE U&\"\\0075sers\", U&\"!0061\" /**/ UESCAPE '!', db.s.t",
	     "truncate users, truncate a, truncate s.t");
	does("TABLE aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaabc",
	     "select aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa");
}

static void a_cte_is_no_table_and_hides_none(void **state)
{
	(void)state;
	does("WITH c AS (TABLE t) TABLE c", "select t");
	does("WITH t AS (TABLE t) TABLE t", "select t");
	does("WITH a AS (TABLE b), b AS (TABLE a) TABLE b", "select b");
	does("WITH RECURSIVE a AS (TABLE b), b AS (TABLE a) TABLE b", "select");
	does("WITH t AS (SELECT) TABLE public.t", "select public.t");
	does("SELECT FROM (WITH t AS (SELECT) TABLE t) x, t", "select t");
	does("(WITH t AS (SELECT) TABLE t) UNION TABLE t", "select t");
	does("WITH t AS (SELECT) SELECT (TABLE t) UNION TABLE t", "select");
	does("WITH t AS (SELECT) DELETE FROM t USING t u WHERE a", "delete t");
	does("WITH t AS (SELECT) INSERT INTO t TABLE t", "insert t");
	does("WITH t AS (SELECT) SELECT INTO t", "create t");
	does("WITH \"É\" AS (SELECT) TABLE É", "select É");
}

static void changes_are_found_at_any_depth(void **state)
{
	(void)state;
	does("INSERT INTO t VALUES (1)", "insert t");
	does("INSERT INTO t TABLE u RETURNING a", "insert t, select t, select u");
	does("INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING", "insert t");
	does("INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET a = (TABLE u)",
	     "insert t, update t, select u");
	does("UPDATE t SET (a, b) = (TABLE u) FROM v WHERE a RETURNING a",
	     "update t, select t, select u, select v");
	does("WITH d AS (DELETE FROM t RETURNING *) TABLE d", "delete+unbounded t, select t");
	does("SELECT (WITH a AS (WITH b AS (UPDATE t SET x = 1) SELECT) SELECT)",
	     "update+unbounded t");
	does("CREATE TABLE n AS WITH d AS (DELETE FROM t) SELECT", "create n, delete+unbounded t");
	does("MERGE INTO t USING s ON t.a = s.a WHEN MATCHED AND b THEN DELETE WHEN MATCHED THEN UPDATE SET a = (TABLE u) WHEN NOT MATCHED THEN INSERT VALUES (1)",
	     "delete t, update t, select u, insert t, select s");
	does("MERGE INTO t USING s ON a WHEN MATCHED THEN DO NOTHING", "select t, select s");
	does("TRUNCATE t CASCADE", "truncate t, truncate *");
}

static void a_condition_without_a_column_bounds_nothing(void **state)
{
	(void)state;
	does("DELETE FROM t", "delete+unbounded t");
	does("DELETE FROM t WHERE true", "delete+unbounded t");
	does("UPDATE t SET a = b WHERE 1 = 1 AND now() > $1", "update+unbounded t");
	does("DELETE FROM t WHERE EXISTS (SELECT * FROM u)", "select u, delete+unbounded t");
	does("WITH c AS (SELECT a) DELETE FROM t RETURNING a", "delete+unbounded t, select t");
	does("DELETE FROM t WHERE id = 1", "delete t");
	does("DELETE FROM t WHERE CURRENT OF c", "delete t");
	does("MERGE INTO t USING s ON true WHEN MATCHED THEN DELETE",
	     "delete+unbounded t, select s");
	does("MERGE INTO t USING s ON true WHEN MATCHED AND a THEN DELETE WHEN MATCHED THEN UPDATE SET a = b",
	     "delete t, update+unbounded t, select s");
	does("ALTER TABLE t ALTER a TYPE int USING NULL", "alter t, update+unbounded t");
	does("ALTER TABLE t ALTER a TYPE int USING a::int, ALTER b TYPE text", "alter t");
}

static void explain_runs_its_statement_only_with_analyze(void **state)
{
	(void)state;
	does("EXPLAIN ANALYZE DELETE FROM t", "delete+unbounded t");
	does("EXPLAIN ANALYSE VERBOSE DELETE FROM t", "delete+unbounded t");
	does("EXPLAIN (ANALYSE) DELETE FROM t", "delete+unbounded t");
	does("EXPLAIN (COSTS off, \"analyze\" 1) DELETE FROM t", "delete+unbounded t");
	does("EXPLAIN (ANALYZE 'ON') DELETE FROM t", "delete+unbounded t");
	does("EXPLAIN (ANALYZE off, ANALYZE) DELETE FROM t", "delete+unbounded t");
	does("EXPLAIN VERBOSE DELETE FROM t", "select t");
	does("EXPLAIN (ANALYZE 0) DELETE FROM t", "select t");
	does("EXPLAIN (ANALYZE false) DELETE FROM t", "select t");
	does("EXPLAIN (ANALYZE 'OFF') DELETE FROM t", "select t");
	does("EXPLAIN ANALYZE CREATE TABLE n AS TABLE t", "create n, select t");
}

static void copy_reads_or_inserts(void **state)
{
	(void)state;
	does("COPY t TO STDOUT", "select+copy t");
	does("COPY t (a) FROM STDIN", "insert+copy t");
	does("COPY (SELECT 1) TO STDOUT", "select+copy");
	does("COPY (DELETE FROM t RETURNING *) TO STDOUT", "delete+unbounded t, select+copy t");
	does("COPY t TO PROGRAM 'x'", "select+copy t, procedural *");
	does("COPY t FROM '/x'", "insert+copy t, procedural *");
}

static void definitions_count_the_tables_that_they_name(void **state)
{
	(void)state;
	does("CREATE TABLE n (a int REFERENCES t, LIKE u) INHERITS (p)",
	     "create n, select t, select u, alter p");
	does("CREATE INDEX ON t (a)", "create t");
	does("CREATE VIEW v AS SELECT 1", "create v");
	does("CREATE OR REPLACE VIEW v AS TABLE t", "create v, alter v, select t");
	does("CREATE RECURSIVE VIEW v (a) AS TABLE v", "create v");
	does("CREATE SCHEMA s CREATE TABLE n () CREATE VIEW v AS TABLE t GRANT ALL ON n TO r",
	     "create, create s.n, create s.v, select t, grant n");
	does("CREATE DOMAIN d int CHECK ((TABLE t))", "select t, create");
	does("CREATE PUBLICATION p FOR ALL TABLES", "select *, create");
	does("ALTER PUBLICATION p ADD TABLE t, TABLES IN SCHEMA s", "select t, select s.*, alter");
	does("ALTER TABLE t ADD a int, DROP CONSTRAINT c", "alter t");
	does("ALTER TABLE t DROP a CASCADE", "alter t, drop *, drop t");
	does("ALTER TABLE t DETACH PARTITION p", "alter t, alter p, drop t");
	does("ALTER TYPE y ADD ATTRIBUTE a int CASCADE", "alter y, alter *");
	does("ALTER TABLE s.t RENAME TO u", "alter s.t, alter s.u");
	does("ALTER TABLE t RENAME a TO b", "alter t");
	does("ALTER TABLE t SET SCHEMA s", "alter t, alter s.t");
	does("ALTER SCHEMA s RENAME TO z", "alter s.*, alter z.*");
}

static void a_drop_may_reach_tables_that_it_does_not_name(void **state)
{
	(void)state;
	does("DROP VIEW v; DROP INDEX s.i; DROP FUNCTION f(int)", "drop v; drop s.i; drop");
	does("DROP TRIGGER g ON s.t", "drop s.t");
	does("DROP TABLE t CASCADE; DROP TYPE y CASCADE", "drop t, drop *; drop *");
	does("DROP SCHEMA s; DROP SCHEMA s CASCADE", "drop s.*; drop s.*, drop *");
	does("DROP OWNED BY r; DROP DATABASE d; DROP EXTENSION e", "drop *; drop *; drop *");
	does("ALTER DOMAIN d DROP CONSTRAINT c CASCADE", "drop *, alter");
}

static void roles_and_policies_are_grants(void **state)
{
	(void)state;
	does("GRANT ALL ON t TO r; REVOKE a FROM r", "grant t; grant");
	does("GRANT ALL ON ALL TABLES IN SCHEMA s TO r", "grant s.*");
	does("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO r", "grant *");
	does("CREATE USER r; ALTER ROLE r RENAME TO q; ALTER ROLE r SET a = 1; DROP ROLE r",
	     "grant; grant; grant; grant");
	does("CREATE POLICY p ON t USING ((TABLE u)); DROP POLICY p ON t",
	     "grant t, select u; grant t");
	does("ALTER TABLE t OWNER TO r; ALTER TABLE t DISABLE ROW LEVEL SECURITY",
	     "alter t, grant t; alter t, grant t");
	does("ALTER SCHEMA s OWNER TO r; REASSIGN OWNED BY r TO q", "grant, alter; grant *");
}

static void code_that_runs_unseen_is_procedural(void **state)
{
	(void)state;
	does("DO $$ x $$; CALL p(); LOAD 'x'", "procedural *; procedural *; procedural *");
	does("CREATE FUNCTION f() RETURNS int AS 'x' LANGUAGE sql", "create, procedural *");
	does("CREATE PROCEDURE p() BEGIN ATOMIC DELETE FROM t; END",
	     "delete+unbounded t, create, procedural *");
	does("CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION f()", "create t, procedural *");
	does("CREATE RULE r AS ON INSERT TO t DO (DELETE FROM u; TABLE v)",
	     "create t, delete+unbounded u, select v, procedural *");
	does("CREATE EXTENSION e; CREATE COLLATION c FROM d", "create, procedural *; create");
	does("CREATE FOREIGN TABLE n () SERVER s", "create n, procedural *");
	does("ALTER FOREIGN TABLE t OPTIONS (SET program 'x')", "alter t, procedural *");
	does("ALTER SYSTEM SET archive_command = 'x'", "alter, procedural *");
}

static void only_what_is_harmless_is_other(void **state)
{
	(void)state;
	does("BEGIN; SAVEPOINT a; SET a = 1; RESET ALL; SHOW a; LISTEN a; COMMIT",
	     "other; other; other; other; other; other; other");
	does("SET CONSTRAINTS c DEFERRED; NOTIFY a; DISCARD ALL", "other; other; other");
	does("VACUUM FULL t; ANALYZE; REINDEX TABLE t; CLUSTER; CHECKPOINT",
	     "alter t; alter *; alter t; alter *; alter");
	does("REFRESH MATERIALIZED VIEW m WITH NO DATA", "alter m, truncate m");
	does("COMMENT ON COLUMN s.t.a IS 'x'; COMMENT ON COLUMN a IS 'x'", "alter s.t; alter");
	does("LOCK t; LOCK t IN ACCESS SHARE MODE", "update t; select t");
	does("PREPARE TRANSACTION 'x'; COMMIT PREPARED 'x'", "alter; alter");
	does("CREATE GLOBAL TEMP TABLE n ()", "create n");
}

static void no_type_of_statement_is_unknown(void **state)
{
	const ProtobufCMessageDescriptor *node = &pg_query__node__descriptor;
	BUFFER(unknown);

	(void)state;
	for (unsigned i = 0; i < node->n_fields; i++) {
		const ProtobufCMessageDescriptor *type = node->fields[i].descriptor;

		if (strstr(type->short_name, "Stmt") && !node_type_of(type))
			buffer_printf(&unknown, "%s ", type->short_name);
	}
	/* The grammar for SQL makes none of these within a statement. */
	assert_string_equal(unknown.bytes, "RawStmt PLAssignStmt SetOperationStmt ");
}

static void an_unknown_node_is_a_fault(void **state)
{
	PgQuery__Var var = PG_QUERY__VAR__INIT;
	PgQuery__SelectStmt select = PG_QUERY__SELECT_STMT__INIT;
	PgQuery__Node where = PG_QUERY__NODE__INIT, root = PG_QUERY__NODE__INIT;
	struct sql_statement *statement;

	(void)state;
	where.node_case = PG_QUERY__NODE__NODE_VAR;
	where.var = &var;
	select.where_clause = &where;
	root.node_case = PG_QUERY__NODE__NODE_SELECT_STMT;
	root.select_stmt = &select;
	statement = walk_statement(&root, "");
	assert_string_equal(statement->fault, "reins does not know what a Var does");
	assert_int_equal(statement->effect_count, 0);
	sql_statement_release(statement);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(queries_read_every_table_that_they_name),
		cmocka_unit_test(names_are_as_the_server_reads_them),
		cmocka_unit_test(a_cte_is_no_table_and_hides_none),
		cmocka_unit_test(changes_are_found_at_any_depth),
		cmocka_unit_test(a_condition_without_a_column_bounds_nothing),
		cmocka_unit_test(explain_runs_its_statement_only_with_analyze),
		cmocka_unit_test(copy_reads_or_inserts),
		cmocka_unit_test(definitions_count_the_tables_that_they_name),
		cmocka_unit_test(a_drop_may_reach_tables_that_it_does_not_name),
		cmocka_unit_test(roles_and_policies_are_grants),
		cmocka_unit_test(code_that_runs_unseen_is_procedural),
		cmocka_unit_test(only_what_is_harmless_is_other),
		cmocka_unit_test(no_type_of_statement_is_unknown),
		cmocka_unit_test(an_unknown_node_is_a_fault),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
