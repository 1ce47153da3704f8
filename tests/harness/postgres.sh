# shellcheck shell=bash
# A real PostgreSQL, on this machine or in the guest. Its database `shop` has the tables `customers`
# and `orders`, with three rows each. These roles own them, and log in over TCP with $DB_PASSWORD:
#
#   app      by SCRAM-SHA-256        legacy   by md5        plain    by the password itself
#   secure   by SCRAM, only in TLS   trusted  by nothing

PATH=$CACHE/postgres/usr/lib/postgresql/15/bin:$PATH
DB_PASSWORD=the-real-password-of-the-database
DB_HOME=${DB_HOME:-$CASE/postgres}

# It refuses to be root, but need not lose root's files for that.
not_as_root() {
	((EUID)) || exec unshare --map-user=1 "$@"
	exec "$@"
}

# sql STATEMENT...: as the superuser, and not through the gateway.
sql() {
	psql -XAtq -v ON_ERROR_STOP=1 -h "$DB_HOME" -p "$DB_PORT" -U postgres -d "${DB_NAME:-shop}" \
		"${@/#/--command=}"
}

stock_shop() {
	sql 'SET client_min_messages = warning' 'DROP SCHEMA public CASCADE' \
		"CREATE SCHEMA public AUTHORIZATION app; SET ROLE app;
		CREATE TABLE customers (id int PRIMARY KEY, name text);
		CREATE TABLE orders (id int PRIMARY KEY, customer int, total int);
		INSERT INTO customers VALUES (1, 'Ada'), (2, 'Grace'), (3, 'Édith');
		INSERT INTO orders VALUES (1, 1, 10), (2, 1, 20), (3, 2, 30)"
}

shop_is_intact() {
	same "$(sql 'SELECT (SELECT count(*) FROM customers), (SELECT sum(total) FROM orders)')" '3|60'
}

postgres_is_ready() {
	! is_gone "$POSTGRES" || fail "PostgreSQL failed: $(<"$DB_HOME/log")"
	file_has "$DB_HOME/log" 'ready to accept connections'
}

# launch_postgres [SETTING=VALUE...]: on DB_PORT, by default a free one. It speaks TLS if
# DB_CERTIFICATE names a file with a certificate and its key. Its log is $DB_HOME/log.
launch_postgres() {
	local settings=(listen_addresses=127.0.0.1 "unix_socket_directories=$DB_HOME" fsync=off jit=off
		autovacuum=off shared_buffers=16MB max_connections=30 dynamic_shared_memory_type=mmap)
	: "${DB_PORT:=$(free_port)}"
	cp -a "$CACHE/postgres/cluster" "$DB_HOME"
	printf '%s\n' 'local all all trust' 'host all legacy all md5' 'host all plain all password' \
		'host all trusted all trust' 'hostnossl all secure all reject' \
		'host all all all scram-sha-256' >"$DB_HOME/pg_hba.conf"
	if [[ ${DB_CERTIFICATE-} ]]; then
		install -m 600 "$DB_CERTIFICATE" "$DB_HOME/server.key"
		settings+=(ssl=on ssl_cert_file=server.key)
	fi
	settings+=("$@")
	: >"$DB_HOME/log"
	not_as_root setsid postgres -D "$DB_HOME" -p "$DB_PORT" "${settings[@]/#/--}" \
		</dev/null >>"$DB_HOME/log" 2>&1 &
	POSTGRES=$!
	disown
}

open_shop() {
	eventually postgres_is_ready
	DB_NAME=postgres sql "CREATE ROLE app LOGIN PASSWORD '$DB_PASSWORD';
		CREATE ROLE secure LOGIN IN ROLE app PASSWORD '$DB_PASSWORD';
		CREATE ROLE trusted LOGIN IN ROLE app;
		SET password_encryption = md5;
		CREATE ROLE legacy LOGIN IN ROLE app PASSWORD '$DB_PASSWORD';
		CREATE ROLE plain LOGIN IN ROLE app PASSWORD '$DB_PASSWORD';
		ALTER DATABASE template1 OWNER TO app" 'ALTER DATABASE template1 RENAME TO shop'
	stock_shop
}

stop_postgres() {
	kill -QUIT "$POSTGRES"
	eventually is_gone "$POSTGRES"
}

# start_postgres [SETTING=VALUE...]: as launch_postgres, until the test ends.
start_postgres() {
	launch_postgres "$@"
	at_exit stop_postgres
	open_shop
}
