# shellcheck shell=bash
# The parts of tests/bench/gateway. The system tests' harness runs them.
# shellcheck disable=SC2154 # and sets its variables

# shellcheck source=tests/harness/gateway.sh
source "$TOP/tests/harness/gateway.sh"

RATE_PERCENT=80 MEMORY_LIMIT_KB=30000 BULK_BYTES=$((1 << 30)) CROWD=1000
AUTHORIZATION='Authorization: Bearer reins-placeholder-API_KEY'
KEPT_ALIVE='keepalive_requests 1000000; keepalive_timeout 1h;'
# On every leg: wrk offers no other, and the upstream takes no other.
SUITE=TLS_AES_128_GCM_SHA256
export API_KEY=$REAL_KEY

report() {
	# shellcheck disable=SC2059
	printf "$1\n" "${@:2}" >>"$LOGS/figures"
}

# It does as little as it can, since its work counts on both sides of the comparison.
start_upstream() {
	local body
	printf -v body '%01000d' 0
	launch_nginx upstream <<-NGINX
		access_log off; ssl_conf_command Ciphersuites $SUITE; $KEPT_ALIVE
		server {
		  listen $NGINX_ADDRESS:443 ssl; root $MOCK;
		  if (\$http_authorization != "Bearer $REAL_KEY") { return 401; }
		  location / { return 200 $body; }
		  location /files/ { dav_methods PUT; }
		}
		server { listen $NGINX_ADDRESS:80; location / { stub_status; } }
	NGINX
	UPSTREAM=$NGINX
}

start_rival() {
	launch_nginx rival <<-NGINX
		access_log access.log; $KEPT_ALIVE
		upstream web { server $NGINX_ADDRESS:443; keepalive 64; $KEPT_ALIVE }
		server {
		  listen 198.51.100.1:443 ssl;
		  location / {
		    proxy_pass https://web; proxy_http_version 1.1; proxy_ssl_protocols TLSv1.3;
		    proxy_ssl_verify on; proxy_ssl_trusted_certificate $COMPANY_CA;
		    proxy_ssl_name web.test; proxy_ssl_server_name on;
		    proxy_set_header Connection ""; proxy_set_header Host web.test;
		    proxy_set_header Authorization "Bearer $REAL_KEY";
		  }
		}
	NGINX
}

# Sets GATEWAY and DAEMON.
find_gateway() {
	daemon_pid
	eventually pgrep -f "^reins-gateway $RUN " >"$LOGS/gateway.pid"
	GATEWAY=$(<"$LOGS/gateway.pid")
}

# An agent that runs what it is told to.
start_governed_agent() {
	policy '{include: default}' '{deny: request, method: DELETE}' '{deny: request, url: /admin/**}' \
		'{allow: request, method: [GET, PUT], url: [/v1/**, /files/*]}' '{deny: request}'
	credential API_KEY web.test
	start_agent
	find_gateway
}

# in_run SCRIPT
in_run() {
	answers ok exec /bin/bash -euo pipefail -c "$1"
}

outside_run() {
	bash -euo pipefail -c "$1"
}

# instructions_of PID: sets SPENT.
instructions_of() {
	local file ns
	SPENT=0
	for file in "/proc/$1"/task/*/schedstat; do
		read -r ns _ <"$file"
		SPENT=$((SPENT + ns))
	done
}

# take_sample PID...: sets SAMPLE to the microseconds, the upstream's connections and its requests so
# far, and then each process's instructions. It starts no program, whose work would count.
take_sample() {
	local status lines accepted requests pid
	exec {status}<>"/dev/tcp/$NGINX_ADDRESS/80"
	printf 'GET / HTTP/1.0\r\n\r\n' >&"$status"
	mapfile -u "$status" lines
	exec {status}>&-
	read -r accepted _ requests <<<"${lines[-2]}"
	SAMPLE=("${EPOCHREALTIME/./}" "$accepted" "$requests")
	for pid; do
		instructions_of "$pid"
		SAMPLE+=("$SPENT")
	done
}

# load RUNNER HOST SECONDS
load() {
	local wrk="wrk -t 1 -c 32 -d $3 --timeout 1m -H '$AUTHORIZATION'"
	"$1" "OPENSSL_CONF=openssl.cnf $wrk https://$2/v1/items/7?page=2 >wrk.out"
}

# measure RUNNER HOST PID...: sets ANSWERED, and for two seconds after the handshakes, RATE and EACH,
# the instructions of each process for one request.
measure() {
	local before requests i job
	load "$1" "$2" 1 # reads every file, since a wait for one makes the clock jump
	load "$1" "$2" 8 &
	job=$!
	pause 5
	take_sample "${@:3}"
	before=("${SAMPLE[@]}")
	pause 2
	take_sample "${@:3}"
	wait "$job"
	((SAMPLE[1] == before[1] + 1)) || fail 'connections were not kept alive'
	requests=$((SAMPLE[2] - before[2] - 1)) EACH=()
	RATE=$((requests * 1000000 / (SAMPLE[0] - before[0])))
	for ((i = 3; i < ${#SAMPLE[@]}; i++)); do
		EACH+=($(((SAMPLE[i] - before[i]) / requests)))
	done
	[[ $(<wrk.out) != *@(Non-2xx|errors)* && $(<wrk.out) =~ ([0-9]+)\ requests\ in ]] || fail "$(<wrk.out)"
	ANSWERED=${BASH_REMATCH[1]}
}

# ratio A B
ratio() {
	printf '%d.%02d' $(($1 / $2)) $(($1 * 100 / $2 % 100))
}

test_rate() {
	local rival rival_rate row='%-36s %9s %9s %6s %6s'
	printf '%s\n' 'openssl_conf = a' '[a]' 'ssl_conf = b' '[b]' 'system_default = c' '[c]' \
		"Ciphersuites = $SUITE" >openssl.cnf
	start_upstream
	start_rival
	measure outside_run api.test "$NGINX"
	rival=("${EACH[@]}") rival_rate=$RATE
	(($(wc -l <"$MOCK/rival/access.log") >= ANSWERED)) || fail 'nginx did not log every request'

	start_governed_agent
	measure in_run web.test "$GATEWAY" "$DAEMON"
	stop_agent
	reins log "$RUN" --op request,loss --json >"$LOGS/events"
	COUNT=$(grep '"status":200' "$LOGS/events" | grep -c '"credential":"API_KEY"')

	report "$row" 'kept-alive requests' nginx reins ratio limit
	report "$row" 'a second' "$rival_rate" "$RATE" "$(ratio "$RATE" "$rival_rate")" \
		"$(ratio "$RATE_PERCENT" 100)"
	report "$row" "the proxy's instructions for each" "${rival[0]}" "${EACH[0]}" \
		"$(ratio "${rival[0]}" "${EACH[0]}")"
	report "$row" "the daemon's" '' "${EACH[1]}"
	report '%d requests answered, %d in the journal' "$ANSWERED" "$COUNT"
	((COUNT >= ANSWERED)) || fail 'not every request was recorded'
	((RATE * 100 >= rival_rate * RATE_PERCENT)) || fail 'the gateway is too slow'
}

# report_memory TITLE [LIMIT_KB]
report_memory() {
	local kb
	kb=$(awk '$1 == "VmHWM:" { print $2 }' "/proc/$GATEWAY/status")
	report "%s: the gateway's peak is %s MB${2:+ (limit $(($2 / 1000)) MB)}" "$1" "$(ratio "$kb" 1000)"
	((kb < ${2:-kb + 1})) || fail 'the gateway uses too much memory'
}

# The receiver stalls in each direction, so that a gateway that read ahead would fill up.
test_bulk() {
	local curl="curl -sSf --tls13-ciphers $SUITE -H '$AUTHORIZATION' https://web.test/files/bulk"
	start_upstream
	mkdir "$MOCK/files"
	start_governed_agent
	truncate -s "$BULK_BYTES" bulk
	tell exec /bin/bash -c "$curl -T bulk"
	eventually compgen -G "$MOCK/upstream/client_body/*"
	kill -STOP "$UPSTREAM"
	pause 10
	kill -CONT "$UPSTREAM"
	hears ok
	in_run "$curl | (sleep 10 && cmp - bulk)"
	report_memory '1 GiB up and down' "$MEMORY_LIMIT_KB"
}

test_crowd() {
	start_upstream
	ulimit -n 4096
	start_governed_agent
	in_run "python3 -IS $TOP/tests/gateway/crowd.py web.test $CROWD >answered"
	same "$(<answered)" "$CROWD"
	report_memory "$CROWD connections open at once, and all answered"
}
