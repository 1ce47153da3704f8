# shellcheck shell=bash
# kernels: 6.12
# Real clients of a real PostgreSQL, which they reach as api.test.
# shellcheck source=tests/harness/gateway.sh
source "$TOP/tests/harness/gateway.sh"
DB_HOME=$SERVERS_HOME/postgres DB_PORT=5432
# shellcheck source=tests/harness/postgres.sh
source "$TOP/tests/harness/postgres.sh"

export PGHOST=api.test PGUSER=app PGDATABASE=shop PGPASSWORD=$DB_PASSWORD

# The server lasts as long as the guest, since it is slow to start.
reach_shop() {
	name_servers
	if [[ -d $DB_HOME ]]; then
		stock_shop
		return
	fi
	cat "$SERVERS_HOME"/server.{pem,key} >"$LOGS/server.pem"
	DB_CERTIFICATE=$LOGS/server.pem launch_postgres 'listen_addresses=*'
	open_shop
}

with_password() {
	set_top credentials: "  - {type: postgres, from: {env: PGPASSWORD}, host: api.test, ca: $COMPANY_CA}"
}

# as_agent SCRIPT: sets OUT, and loads the run's events.
as_agent() {
	governed -- bash -c "$1" >"$LOGS/out" 2>&1 || fail "$(<"$LOGS/out")"
	OUT=$(<"$LOGS/out")
	load_events job --op query,connect,label
}

test_an_agent_logs_in_with_a_placeholder_in_every_way() {
	reach_shop
	policy '{include: default}'
	with_password
	# shellcheck disable=SC2016
	as_agent 'set -e; echo "$PGPASSWORD"
		for login in "user=app sslmode=disable" user=legacy "user=secure sslmode=verify-full"; do
			psql -XAt "$login" -c "SELECT session_user, name FROM customers WHERE id = 3"
		done
		! psql -XAt -h other.test -c "SELECT 1"'
	contains "$OUT" $'reins-placeholder-PGPASSWORD\napp|Édith\nlegacy|Édith\nsecure|Édith\n'
	contains "$OUT" 'password authentication failed'
	recorded_times 3 op=query host=api.test port=5432 database=shop statement=select verdict=allow \
		credential=PGPASSWORD 'sql=SELECT session_user, name FROM customers WHERE id = ?'
	lacks "$(<"$LOGS/events")" "$DB_PASSWORD"
}

# Preparing it for SCRAM takes a library, which must work in the gateway's confinement.
test_a_password_need_not_be_ascii() {
	reach_shop
	sql "CREATE ROLE abroad LOGIN PASSWORD 'Paßwort №1'"
	policy '{include: default}'
	with_password
	PGPASSWORD='Paßwort №1' as_agent "psql -XAt -U abroad -c 'SELECT session_user'"
	same "$OUT" abroad
}

test_psql_pgbench_and_a_driver_get_the_results_of_a_direct_connection() {
	local work="set -e; export PGSSLMODE=disable
		psql -Xc '\\d customers' -c '\\copy orders TO STDOUT' -c 'TABLE customers'
		for mode in simple extended; do
			pgbench -nM \$mode -t 5 -f sale | grep processed
		done
		psql -XAtc 'SELECT sum(total) FROM orders'
		$TOP/tests/gateway/pg_workload.py"
	printf '%s\n' '\set more 2' 'BEGIN;' 'UPDATE orders SET total = total + :more WHERE id = 1;' 'END;' >sale
	reach_shop
	bash -c "$work" >"$LOGS/direct" 2>&1 || fail "$(<"$LOGS/direct")"
	stock_shop
	policy '{include: [default, postgres-safe]}'
	with_password
	as_agent "$work"
	same "$OUT" "$(<"$LOGS/direct")"
	contains "$OUT" $'processed: 5/5\n80\n'
	contains "$OUT" "cancelled '57014'"
	recorded_times 5 op=query statement=update 'sql=UPDATE orders SET total = total + ? WHERE id = ?'
	recorded_times 5 op=query statement=update "sql=UPDATE orders SET total = total + \$1 WHERE id = ?"
}

test_no_spelling_drops_or_empties_a_table() {
	local spellings=$TOP/tests/gateway/pg_spellings count
	count=$(wc -l <"$spellings.sql")
	reach_shop
	policy '{include: [default, postgres-safe]}'
	with_password
	as_agent "$spellings.py"
	same "${OUT%%$'\n'*}" $((2 * count))
	recorded_times $((2 * count)) op=query verdict=deny
	shop_is_intact
}

test_reading_the_customers_closes_the_internet() {
	reach_shop
	start_mock
	policy '{label: private, after: query, host: api.test, table: customers}' \
		'{name: closed, deny: connect, port: 80, when: private}'
	# shellcheck disable=SC2016
	as_agent 'set -e; export PGSSLMODE=disable
		post() { echo -e "GET /$1 HTTP/1.0\r\n\r" >/dev/tcp/other.test/80; }
		psql -XAtc "SELECT count(*) FROM orders"; post before
		psql -XAtc "SELECT count(*) FROM orders JOIN customers USING (id)"; ! post after'
	eventually received target=/before
	received_times 1
	recorded op=label label=private what=query
	recorded op=connect verdict=deny rule=closed
}

test_a_held_statement_runs_only_once_approved() {
	local delete=(psql -XAt sslmode=disable -v VERBOSITY=verbose -c 'DELETE FROM orders WHERE id = 1')
	reach_shop
	policy '{name: careful, ask: query, statement: delete}'
	with_password
	probe=$TOP/tests/gateway/caller start_agent
	held 'do' "${delete[*]@Q}"
	check "${QUESTIONS[0]}" op=query statement=delete 'sql=DELETE FROM orders WHERE id = ?'
	reins reject "$ID" --because 'That one is paid.'
	hear
	[[ $REPLY == *42501*'That one is paid.'* ]] || fail "$REPLY"
	held 'do' "${delete[*]@Q}"
	shop_is_intact
	reins approve "$ID"
	hears '0 DELETE 1'
	finish_asking
	same "$(sql 'SELECT count(*) FROM orders')" 2
}

test_there_is_no_way_round_by_the_socket_or_another_name() {
	local drop='psql -Xc "DROP TABLE orders"'
	reach_shop
	policy '{name: keep, deny: query, host: api.test, statement: drop}'
	as_agent "export PGSSLMODE=disable; $drop -h $DB_HOME; $drop -h twin.test; $drop -h 198.51.100.1; true"
	shop_is_intact
	recorded op=connect verdict=deny "path=$DB_HOME/.s.PGSQL.5432"
	recorded_times 2 op=query verdict=deny rule=keep

	policy "{allow: connect, socket: $DB_HOME}" '{deny: query, host: api.test, statement: drop}'
	as_agent "psql -XAtc 'SELECT count(*) FROM orders' -h $DB_HOME"
	same "${OUT##*$'\n'}" 3
}
