# shellcheck shell=bash
# Sessions of psql, pgbench and psycopg with a real server, through the gateway.
# shellcheck source=tests/harness/session.sh
source "$TOP/tests/harness/session.sh"

# same_as_direct COMMAND...
same_as_direct() {
	directly "$@" >direct 2>&1 || fail "$(<direct)"
	"$@" >governed 2>&1 || fail "$(<governed)"
	diff direct governed
}

test_psycopg_gets_the_results_of_a_direct_connection() {
	govern "$SAFE"
	same_as_direct "$TOP/tests/gateway/pg_workload.py" 1000
	file_has governed "notification 'extra'"
	file_has governed "cancelled '57014'"
	lacks "$(<events)" deny
}

test_psql_and_pg_dump_get_the_results_of_a_direct_connection() {
	govern "$SAFE"
	seq 20000 >object
	cat >script.sql <<-'END'
		\set ON_ERROR_STOP on
		\d customers
		BEGIN;
		\copy orders FROM PROGRAM 'echo 4,3,40' (FORMAT csv)
		\copy orders TO STDOUT
		\set FETCH_COUNT 2
		SELECT name, sum(total) FROM customers JOIN orders ON customer = customers.id GROUP BY 1 ORDER BY 1;
		PREPARE one (int) AS SELECT name FROM customers WHERE id = $1 \; EXECUTE one (3);
		\set QUIET on
		\lo_import object
		\lo_export :LASTOID exported
		\lo_unlink :LASTOID
		ROLLBACK;
	END
	same_as_direct psql -Xf script.sql
	cmp object exported
	file_has events 'allow db.test PGPASSWORD: update UPDATE pg_catalog.pg_largeobject'
	same_as_direct bash -o pipefail -c 'pg_dump | grep -v restrict'
	file_has governed Édith
}

test_pgbench_keeps_its_books_in_every_mode() {
	local mode
	govern 'deny: query, statement: drop'
	pgbench -qi -I tgp 2>said
	for mode in simple extended prepared; do
		pgbench -n -M "$mode" -c 3 -t 20 >said
		file_has said 'processed: 60/60'
	done
	same "$(sql 'SELECT count(*), sum(delta) - (SELECT sum(abalance) FROM pgbench_accounts) FROM pgbench_history')" '180|0'
	same "$(grep -c 'allow db.test PGPASSWORD: update UPDATE pgbench_tellers' events)" 180
}

test_no_spelling_drops_or_empties_a_table() {
	local spellings=$TOP/tests/gateway/pg_spellings count
	govern "$SAFE"
	count=$(wc -l <"$spellings.sql")
	same "$("$spellings.py")" $((2 * count))
	same "$(grep -c '^0 deny' events)" $((2 * count))
	shop_is_intact
}

test_half_a_transaction_is_never_committed() {
	govern "name: keep, $SAFE"
	psql -X -v VERBOSITY=verbose >said 2>&1 <<-END
		BEGIN;
		UPDATE orders SET total = 0 WHERE id = 1;
		TRUNCATE customers;
		UPDATE orders SET total = 0 WHERE id = 2;
		COMMIT;
		SELECT 'still' || ' usable';
	END
	file_has said $'ERROR:  42501: reins denied this statement, by the rule keep. Keep it.\nERROR:  25P02'
	file_has said $'\nROLLBACK\n'
	file_has said 'still usable'
	shop_is_intact
}

test_ctrl_c_in_psql_withdraws_its_question() {
	local psql
	govern 'ask: query, statement: delete'
	psql -Xc 'DELETE FROM orders' 2>said &
	psql=$!
	eventually file_has events 'ask db.test: unbounded DELETE FROM orders'
	kill -INT "$psql"
	exits 1 wait "$psql"
	file_has said 'ERROR:  canceling statement due to user request'
	file_has events withdrawn
	shop_is_intact
}

test_an_idle_session_and_a_long_statement_are_not_timed_out() {
	BOUNDS=idle_time=1 govern "$SAFE"
	same "$(psql -XAt -c '\! sleep 0.1' -c "SELECT 'awake', pg_sleep(0.1)")" 'awake|'
}
