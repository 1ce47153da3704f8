# shellcheck shell=bash
# The part of tests/bench/gateway that compares it with PgBouncer.

# shellcheck source=tests/bench/gateway.sh
source "$TOP/tests/bench/gateway.sh"
# shellcheck source=tests/harness/postgres.sh
source "$TOP/tests/harness/postgres.sh"

DB_PORT=5432 BOUNCER_PORT=6432

# start_bouncer SSLMODE: for both of its legs.
start_bouncer() {
	((++BOUNCER_PORT))
	echo "\"app\" \"$DB_PASSWORD\"" >users
	cat >bouncer.ini <<-END
		[databases]
		shop = host=local.test port=$DB_PORT
		[pgbouncer]
		listen_addr = 127.0.7.1
		listen_port = $BOUNCER_PORT
		unix_socket_dir =
		auth_type = scram-sha-256
		auth_file = users
		client_tls_sslmode = $1
		client_tls_cert_file = $SERVERS_HOME/server.pem
		client_tls_key_file = $SERVERS_HOME/server.key
		server_tls_sslmode = $1
	END
	serve_for_test not_as_root "$CACHE/postgres/usr/sbin/pgbouncer" -q bouncer.ini
	BOUNCER=$!
	eventually pg_isready -q -h local.test -p "$BOUNCER_PORT"
}

# measure_pgbench RUNNER OPTIONS PID...: sets RATE, ANSWERED, and EACH as `measure` does.
measure_pgbench() {
	local pgbench="pgbench -S -n -c 8 -h local.test -U app $2 shop" before=() pid
	"$1" "$pgbench -t 250 >pgbench.out" # reads every file, since a wait for one makes the clock jump
	for pid in "${@:3}"; do
		instructions_of "$pid"
		before[pid]=$SPENT
	done
	"$1" "$pgbench -t 2500 >pgbench.out"
	[[ $(<pgbench.out) =~ processed:\ ([0-9]+)/.*tps\ =\ ([0-9]+) ]] || fail "$(<pgbench.out)"
	ANSWERED=${BASH_REMATCH[1]} RATE=${BASH_REMATCH[2]} EACH=()
	for pid in "${@:3}"; do
		instructions_of "$pid"
		EACH+=($(((SPENT - before[pid]) / ANSWERED)))
	done
}

# compare SSLMODE QUERY_MODE
compare() {
	local rival rival_rate
	export PGSSLMODE=$1
	start_bouncer "$1"
	PGPASSWORD=$DB_PASSWORD measure_pgbench outside_run "-M $2 -p $BOUNCER_PORT" "$BOUNCER"
	rival=${EACH[0]} rival_rate=$RATE

	policy '{include: default}' '{include: postgres-safe}' \
		'{label: private, after: query, table: customers}' '{deny: query, table: secrets}'
	set_top credentials: "  - {type: postgres, from: {env: PGPASSWORD}, host: local.test, sslmode: $1}"
	PGPASSWORD=$DB_PASSWORD start_agent
	find_gateway
	measure_pgbench in_run "-M $2" "$GATEWAY" "$DAEMON"
	stop_agent
	count_logged "$RUN" --op query
	report "$ROW" "$2, sslmode=$1" "$rival_rate" "$RATE" "$(ratio "$RATE" "$rival_rate")" \
		"$rival" "${EACH[@]}"
	((COUNT >= ANSWERED)) || fail "only $COUNT of $ANSWERED statements were recorded"
	((RATE * 100 >= rival_rate * RATE_PERCENT)) || IS_SLOW=yes
}

test_pgbench() {
	ROW='%-28s %9s %9s %6s %10s %8s %7s'
	name_servers
	cat "$SERVERS_HOME"/server.{pem,key} >server.pem
	DB_CERTIFICATE=server.pem start_postgres listen_addresses=127.0.7.1 shared_buffers=64MB max_connections=60
	PGPASSWORD=$DB_PASSWORD pgbench -q -i -h local.test -U app shop 2>/dev/null
	report '%-28s %19s %6s %27s' 'pgbench, select-only' 'a second' '' 'instructions for each'
	report "$ROW" '' PgBouncer reins ratio PgBouncer gateway daemon
	compare disable simple
	compare disable prepared
	compare require simple
	[[ -z ${IS_SLOW-} ]] || fail "the gateway has less than $RATE_PERCENT% of PgBouncer's rate"
}
