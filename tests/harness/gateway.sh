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
#   /oauth/token          tokens that last $MOCK/token-seconds, for a refresh token: at first real-refresh-0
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
	echo 3600 >"$MOCK/token-seconds"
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

# launch_nginx NAME: with standard input inside its `http` block. It is one process, NGINX.
launch_nginx() {
	local folder=$MOCK/$1 kind
	name_servers
	mkdir "$folder"
	{
		echo 'daemon off; master_process off; pid pid; error_log stderr;'
		echo 'events { worker_connections 4096; } http {'
		for kind in client_body proxy fastcgi uwsgi scgi; do
			echo "${kind}_temp_path $kind;"
		done
		echo "ssl_certificate $SERVERS_HOME/server.pem; ssl_certificate_key $SERVERS_HOME/server.key;"
		echo "ssl_protocols TLSv1.3; client_max_body_size 0; $(</dev/stdin) }"
	} >"$folder/nginx.conf"
	serve_for_test "$CACHE/nginx/usr/sbin/nginx" -p "$folder" -c nginx.conf
	# shellcheck disable=SC2034 # for the benchmark
	NGINX=$!
	eventually test -s "$folder/pid"
}

# start_nginx NAME: with standard input as the site of $NGINX_NAMES. It logs as the mock does.
start_nginx() {
	launch_nginx "$1" <<-NGINX
		log_format json escape=json '{"host":"\$host","method":"\$request_method",'
		  '"target":"\$request_uri","authorization":"\$http_authorization","status":\$status}';
		server { listen $NGINX_ADDRESS:443 ssl; access_log $MOCK/received json; $(</dev/stdin) }
	NGINX
}

# At each start the aws CLI lists the models of all its services, which takes a minute in the guest.
hide_aws_models_but_ec2() {
	local models=/usr/lib/python3/dist-packages/awscli/botocore/data kept=/scratch/aws-models
	mkdir "$kept"
	cp -r "$models"/{*.json,ec2,s3,config,codedeploy,opsworkscm} "$kept" # it insists on those after ec2
	mount --bind "$kept" "$models"
}
