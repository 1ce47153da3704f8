# shellcheck shell=bash
# A PostgreSQL connection up to its session, with psql and a real server.
# shellcheck source-path=SCRIPTDIR disable=SC2119 # the gateway needs no setting
source "$TOP/tests/harness/postgres.sh"
source "$TOP/tests/harness/login.sh"

# client CONNINFO PASSWORD OPTION...
client() {
	PGPASSWORD=$2 psql -XAtw -F ' ' \
		"host=db.test hostaddr=127.0.0.1 port=$(<gateway.port) dbname=shop user=app $1" "${@:3}"
}

# connect CONNINFO [PASSWORD]: prints the user, and whether the server sees TLS.
connect() {
	client "$1" "${2-$PLACEHOLDER}" -c 'SELECT user, ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()'
}

# is_refused PART CONNINFO [PASSWORD]: the client is told that.
is_refused() {
	: >events
	exits 2 connect "sslmode=disable $2" "${@:3}"
	contains "$ERR" FATAL
	contains "$ERR" "$1"
	eventually file_has events deny
	lacks "$ERR$(<events)" "$DB_PASSWORD"
}

start_database() {
	start_postgres "$@"
	echo "$DB_PORT" >port
	echo "$DB_PASSWORD" >secret
}

start_database_in_tls() {
	certify server DNS:db.test
	DB_CERTIFICATE=server.pem start_database "$@"
}

# logged PART: in how many lines of the server's log.
logged() {
	grep -c "$1" "$DB_HOME/log" || true
}

test_the_placeholder_and_a_clients_own_password_log_in_by_each_method() {
	local user
	start_database_in_tls
	start_gateway
	for user in app legacy plain trusted; do
		same "$(connect "user=$user sslmode=disable")" "$user f"
		same "$(connect "user=$user sslmode=verify-full sslrootcert=run-ca.pem")" "$user t"
		same "$(connect "user=$user host=open.test sslmode=require" "$DB_PASSWORD")" "$user t"
	done
	same "$(connect user=trusted '')" 'trusted t'
	same "$(connect 'host=127.0.0.1 sslmode=verify-ca sslrootcert=run-ca.pem')" 'app t'
	lacks "$(<events)" deny
	lacks "$(<events)" "$DB_PASSWORD"

	is_refused 'password authentication failed for user "app"' '' wrong
	is_refused 'password authentication failed for user "legacy"' user=legacy wrong
	is_refused 'password authentication failed for user "plain"' user=plain wrong
	is_refused 'pg_hba.conf rejects connection' user=secure
	is_refused 'the placeholder of no credential' '' reins-placeholder-NONE
	is_refused 'KEY is not for PostgreSQL' '' reins-placeholder-KEY
	is_refused 'PGPASSWORD is not bound to this server' 'host=open.test sslmode=require'
	is_refused 'It is not yours.' 'host=banned.test sslmode=require'
	exits 2 connect dbname=none
	contains "$ERR" 'database "none" does not exist'
	exits 2 connect '' ''
	contains "$ERR" 'no password supplied'
	exits 2 connect channel_binding=require
	contains "$ERR" 'channel binding required'
	exits 2 connect 'sslmode=verify-full sslrootcert=ca.pem'
	eventually file_has events 'as its sslrootcert'
}

# The server prepares each as it is set, so it is the judge of SASLprep.
test_a_rejected_password_is_read_again_whether_it_is_short_or_not_ascii() {
	local password failures=0
	start_database
	start_gateway
	same "$(connect '')" 'app f'
	for password in x ' a b ' $'I\u00adX\u00a0\u2168' $'e\u0301' $'a\u0340' $'a\u2135' $'\u00ad' $'\u2168\U1f600'; do
		sql "ALTER ROLE app PASSWORD '$password'"
		echo "$password" >secret
		same "$(connect '')" 'app f'
		same "$(logged 'password authentication failed')" $((++failures))
	done
	lacks "$(<events)" deny

	echo "$DB_PASSWORD" >secret
	sql "ALTER ROLE app PASSWORD 'another'"
	is_refused 'password authentication failed' ''
	same "$(logged 'password authentication failed')" $((failures + 2))
	is_refused 'password authentication failed' ''
	same "$(logged 'password authentication failed')" $((failures + 3))
	file_has events 'the login of app to shop with the credential PGPASSWORD (SQLSTATE 28P01)'

	rm secret
	is_refused 'password authentication failed' ''
	kill -HUP "$GATEWAY"
	eventually file_has events reloaded
	is_refused 'cannot get PGPASSWORD' ''
}

test_the_credentials_sslmode_decides_how_the_server_is_checked() {
	start_database_in_tls log_connections=on
	KEYS='sslmode: disable' start_gateway
	same "$(connect sslmode=require)" 'app f'
	KEYS='sslmode: require' start_gateway
	same "$(connect sslmode=disable)" 'app t'
	KEYS="ca: $PWD/ca.pem" start_gateway
	same "$(connect 'user=secure sslmode=disable')" 'secure t'
	BOUND=other.test KEYS="sslmode: verify-ca, ca: $PWD/ca.pem" start_gateway
	same "$(connect host=other.test)" 'app t'
	same "$(logged 'connection authenticated')" 4

	BOUND=other.test KEYS="ca: $PWD/ca.pem" start_gateway
	is_refused 'hostname mismatch' ''
	KEYS='sslmode: verify-full' start_gateway
	is_refused "give that as the credential's \`ca\`" ''
	same "$(logged 'connection authenticated')" 4
	cp ca.pem system.pem
	kill -HUP "$GATEWAY"
	eventually file_has events reloaded
	same "$(connect '')" 'app t'
	KEYS='sslmode: verify-ca' start_gateway
	is_refused 'cannot be verified' ''
}

test_options_that_change_how_text_is_read_are_refused() {
	start_database
	start_gateway
	same "$(client "client_encoding=LATIN1 options='-c work_mem=77kB'" "$PLACEHOLDER" -c 'SHOW work_mem')" 77kB
	is_refused 'use UTF8' client_encoding=SJIS
	is_refused 'use UTF8' options=--client-encoding=gbk
	is_refused 'leave it on' "options='-ec standard_conforming_strings=off'"
	is_refused 'no replication' replication=database
	same "$(connect replication=off)" 'app f'
	RULES='' start_gateway
	same "$(connect client_encoding=SJIS)" 'app f'
	is_refused 'no replication' replication=true
}

# The server checks the binding, which takes its digest from the certificate's signature.
test_scram_is_bound_to_a_certificate_that_is_signed_with_sha_384() {
	openssl req -x509 -sha384 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=db \
		-keyout server.key -out server.crt 2>/dev/null
	cat server.crt server.key >server.pem
	DB_CERTIFICATE=server.pem start_database
	start_gateway
	same "$(connect sslmode=require)" 'app t'
}

test_pg_isready_tells_whether_the_server_is_up() {
	start_database
	start_gateway
	exits 0 pg_isready -t 20 -h 127.0.0.1 -p "$(<gateway.port)" -U app
	dialogue </dev/null
	exits 1 pg_isready -t 20 -h 127.0.0.1 -p "$(<gateway.port)" -U app
	is_refused 'check that the server is up' ''
}
