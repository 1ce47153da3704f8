# shellcheck shell=bash
# Servers for the gateway's tests. `start_mock` gives a test these names:
#
#   api.test, twin.test   198.51.100.1     mail.example   198.51.100.2     local.test   127.0.7.1
#   other.test            198.51.100.2     six.test       2001:db8:7::1
#   impostor.test         198.51.100.2, where the certificate is not for that name
#
# Each has TLS on 443 and 8443, by the CA in $COMPANY_CA, and plain HTTP on 80 and 8080.
#
#   /echo                 the request, as the body
#   /status/NNN           that status
#   /silent               no response
#   /stream               an event for each line written to $MOCK/stream, until "end" or "die"
#   /socket               a WebSocket, which greets together with its 101, and then echoes
#   /oauth/token          new tokens for a refresh token; the first is real-refresh-0
#   /oauth/me             the Authorization header, with 401 unless that is a live token
#   /v1.0/me/sendMail     with a live token, adds the message to $MOCK/mails
#   any other             "ok"

SERVERS_HOME=/scratch/servers
COMPANY_CA=$SERVERS_HOME/ca.pem
MOCK=$CASE/mock
NGINX_ADDRESS=198.51.100.3
NGINX_NAMES=({git,registry,model,web}.test)
# shellcheck disable=SC2034 # for the tests. The journal would not mask it for its looks.
REAL_KEY=the-real-key-of-the-mock

# new_certificate NAME OPTION...
new_certificate() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -config /dev/null \
		-subj "/CN=$1" -keyout "$SERVERS_HOME/$1.key" -out "$SERVERS_HOME/$1.pem" "${@:2}" 2>/dev/null
}

make_certificates() {
	local names
	[[ ! -e $SERVERS_HOME/server.pem ]] || return 0
	mkdir -p "$SERVERS_HOME"
	printf -v names 'DNS:%s,' {api,twin,other,six,local}.test mail.example "${NGINX_NAMES[@]}"
	new_certificate ca -addext basicConstraints=critical,CA:true -addext keyUsage=keyCertSign
	new_certificate server -CA "$COMPANY_CA" -CAkey "$SERVERS_HOME/ca.key" \
		-addext "subjectAltName=${names}IP:198.51.100.1,IP:127.0.7.1,IP:2001:db8:7::1"
}

# change_addresses add|del
change_addresses() {
	printf "address $1 %s dev lo\n" 198.51.100.{1,2,3}/32 '2001:db8:7::1/128 nodad' >"$LOGS/addresses"
	ip -batch "$LOGS/addresses"
}

# Until the test ends.
name_servers() {
	[[ ! -d $MOCK ]] || return 0
	mkdir "$MOCK"
	make_certificates
	change_addresses add
	at_exit change_addresses del
	set_for_test /etc/hosts "127.0.0.1 localhost
127.0.7.1 local.test
198.51.100.1 api.test twin.test
198.51.100.2 other.test impostor.test mail.example
$NGINX_ADDRESS ${NGINX_NAMES[*]}
2001:db8:7::1 six.test"
}

mock_listens() {
	[[ ! -s $LOGS/mock ]] || fail "the mock failed: $(<"$LOGS/mock")"
	[[ -s $MOCK/pid ]]
}

# A server of the test's own, forked from a process that lasts as long as the guest.
start_mock() {
	local orders=$SERVERS_HOME/orders
	name_servers
	: >"$LOGS/mock"
	if [[ ! -p $orders ]]; then
		mkfifo "$orders" "$SERVERS_HOME/stream"
		setsid env -i "$TOP/tests/gateway/mock.py" "$SERVERS_HOME"/server.{pem,key} \
			198.51.100.{1,2} 127.0.7.1 2001:db8:7::1 <>"$orders" >>"$LOGS/mock" 2>&1 &
		disown
	fi
	ln -s "$SERVERS_HOME/stream" "$MOCK"
	: >"$MOCK/received"
	echo "$MOCK" >"$orders"
	eventually mock_listens
	at_exit stop_mock
}

stop_mock() {
	kill -KILL "$(<"$MOCK/pid")" 2>/dev/null || true
	eventually is_gone "$(<"$MOCK/pid")"
}

# received_times COUNT [KEY=VALUE...]: of the requests that reached a server. The keys are addr, tls,
# method, target, size, body and each header, in lower case.
received_times() {
	local EVENTS
	mapfile -t EVENTS <"$MOCK/received"
	recorded_times "$@"
}

received() {
	local EVENTS
	mapfile -t EVENTS <"$MOCK/received"
	recorded "$@"
}

never_received() {
	received_times 0 "$@"
}

# credential VARIABLE HOST [SOURCE [KEYS]]: ends the latest layer with a credential for a server of
# these. By default its value is that of the same variable.
credential() {
	file_has "$LAYER" credentials: || set_top credentials:
	set_top "  - {env: $1, from: {${3:-env: $1}}, host: $2, ca: $COMPANY_CA${4:+, $4}}"
}
