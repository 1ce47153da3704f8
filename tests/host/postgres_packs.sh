# shellcheck shell=bash
# The PostgreSQL packs before a real server: clients work as ever, and what is denied has no effect.
# shellcheck source=tests/harness/session.sh
source "$TOP/tests/harness/session.sh"

# reading_passes_under PACK: with what psql, pg_dump, drivers, ORMs and pools send of their own.
reading_passes_under() {
	govern "include: $1"
	PGOPTIONS='-c role=app' directly pgbench -qi -I tgp 2>said
	psql -X -v ON_ERROR_STOP=1 >said <<-'END'
		\d
		\d+ customers
		\dt+ \di \dn+ \df \dp \du \dx \l \dconfig
		SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ COMMITTED;
		SET TIME ZONE 'UTC'; SET extra_float_digits = 3; SET NAMES 'utf8'; SET ROLE app;
		SELECT set_config('search_path', 'public', false), current_schema(), version();
		SHOW standard_conforming_strings; SHOW TRANSACTION ISOLATION LEVEL;
		BEGIN READ ONLY; SAVEPOINT a; SET CONSTRAINTS ALL IMMEDIATE;
		DECLARE c NO SCROLL CURSOR WITH HOLD FOR TABLE orders; MOVE c; FETCH 2 FROM c;
		ROLLBACK TO a; RELEASE a; COMMIT;
		PREPARE p (int) AS SELECT * FROM orders WHERE id = $1; EXECUTE p (1); DEALLOCATE p;
		EXPLAIN ANALYZE TABLE orders; EXPLAIN DELETE FROM orders; LISTEN news;
		SELECT pg_advisory_unlock_all(); CLOSE ALL; UNLISTEN *; RESET ALL; DISCARD ALL;
	END
	file_has said customers_pkey
	pg_dump >dump
	file_has dump Édith
}

# denied_by RULE STATEMENT...
denied_by() {
	local statement
	for statement in "${@:2}"; do
		! psql -X -v VERBOSITY=verbose -c "$statement" >said 2>&1 || fail "$statement ran"
		file_has said "42501: reins denied this statement, by the rule $1."
	done
}

test_postgres_readonly_lets_clients_read_and_changes_nothing() {
	reading_passes_under postgres-readonly
	pgbench -nS -M prepared -t 5 >said
	file_has said 'processed: 5/5'
	lacks "$(<events)" deny
	denied_by postgres-readonly/rows 'DELETE FROM orders WHERE id = 1' 'TRUNCATE orders'
	denied_by postgres-readonly/schema 'DROP TABLE orders' 'SELECT * INTO copied FROM orders'
	denied_by postgres-readonly/procedural "DO 'BEGIN DELETE FROM orders; END'"
	same "$(sql "SELECT count(*), to_regclass('copied') FROM orders")" '3|'
}

test_postgres_safe_lets_clients_work_and_keeps_the_tables() {
	reading_passes_under postgres-safe
	pgbench -n -M extended -t 5 >said
	file_has said 'processed: 5/5'
	psql -Xqc 'ALTER TABLE orders ADD note text; CREATE INDEX ON orders (note)' \
		-c 'DELETE FROM orders WHERE id = 1'
	lacks "$(<events)" deny
	denied_by postgres-safe/drop 'DROP TABLE orders' 'TRUNCATE orders' 'ALTER TABLE orders DROP total'
	denied_by postgres-safe/unbounded 'DELETE FROM orders' 'UPDATE orders SET total = 0'
	denied_by postgres-safe/grant 'GRANT ALL ON orders TO PUBLIC'
	denied_by postgres-safe/procedural "DO 'BEGIN DELETE FROM orders; END'"
	same "$(sql "SELECT sum(total), has_table_privilege('public', 'orders', 'select') FROM orders")" '50|f'
	! psql -Xc 'SELEKT 1' 2>said || fail 'it ran'
	file_has said 'cannot be checked against the rule postgres-safe/drop: '
	lacks "$(<said)" TRUNCATE
}
