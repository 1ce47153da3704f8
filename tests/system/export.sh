# shellcheck shell=bash
# kernels: 6.12
# seconds: 900
# The daemon's exporters and its metrics. tests/host/ has the transports' own tests.

# shellcheck source=tests/harness/gateway.sh
source "$TOP/tests/harness/gateway.sh"
# shellcheck source=tests/harness/postgres.sh
source "$TOP/tests/harness/postgres.sh"

WITHOUT_DAEMON=1
SIEM_PORT=9100 METRICS_PORT=9464
SIEM="{name: siem, to: 'tcp://127.0.0.1:$SIEM_PORT', format: protobuf}"
METRICS="metrics: 127.0.0.1:$METRICS_PORT"
# tests/bench/storm makes it a million.
STORM_EVENTS=${STORM_EVENTS:-10000}

[[ -e /scratch/bin/receiver ]] || cp "$BUILD/tests/receiver/receiver" /scratch/bin

# to_file NAME [MORE]: prints an exporter that writes JSON lines to NAME.jsonl.
to_file() {
	echo "{name: $1, to: 'file://$WORK/$1.jsonl'${2:+, $2}}"
}

reload_with() {
	printf '%s\n' "$@" >/etc/reins/reinsd.yaml
	kill -HUP "$DAEMON"
}

is_listening() {
	local port
	printf -v port %04X "$1"
	file_has /proc/net/tcp ":$port 00000000:0000 0A"
}

start_siem() {
	receiver take "$SIEM_PORT" "$CASE/ledger" &
	SIEM_PID=$!
	disown
}

kill_siem() {
	kill -KILL "$SIEM_PID"
	eventually is_gone "$SIEM_PID"
}

# siem_has SEQ: it and all before it. Sets TALLY.
siem_has() {
	TALLY=$(receiver tally "$CASE/ledger")
	field "$TALLY" last
	((VALUE >= $1)) && has "$TALLY" missing=0
}

# status_has KEY=VALUE...: sets STATUS.
status_has() {
	STATUS=$(reins status --json) && has "$STATUS" "$@"
}

siem_gets_everything() {
	status_has healthy=true lost=0
	field "$STATUS" events
	patience=300 eventually siem_has "$VALUE"
	check "$TALLY" changed=0 disordered=0
}

# exporter_is NAME KEY=VALUE...: sets EXPORTER to the status from that name to the next.
exporter_is() {
	status_has "name=$1" || return
	EXPORTER=${STATUS#*\""$1"\",} EXPORTER=${EXPORTER%%\{\"name\"*}
	has "$EXPORTER" "${@:2}"
}

# exporters_run COUNT: sets EXPORTERS to their pids, the oldest first.
exporters_run() {
	local pid name
	EXPORTERS=()
	for pid in $(<"/proc/$DAEMON/task/$DAEMON/children"); do
		read -r name 2>/dev/null <"/proc/$pid/comm" || continue
		[[ $name != reinsd-export ]] || EXPORTERS+=("$pid")
	done
	((${#EXPORTERS[@]} == $1))
}

# memory_of PID KIND: sets KB.
memory_of() {
	local pattern="$2:[[:space:]]+([0-9]+)"
	[[ $(<"/proc/$1/status") =~ $pattern ]]
	KB=${BASH_REMATCH[1]}
}

# request LINE: sets PAGE to the answer.
request() {
	local connection
	exec {connection}<>"/dev/tcp/127.0.0.1/$METRICS_PORT"
	printf '%s HTTP/1.1\r\nHost: localhost\r\n\r\n' "$1" >&"$connection"
	IFS= read -r -d '' -u "$connection" PAGE || true
	exec {connection}>&-
}

# metrics_have LINE...
metrics_have() {
	local line
	request 'GET /metrics'
	for line; do
		contains "$PAGE" $'\n'"$line"$'\n'
	done
}

test_o8_a_receiver_that_hangs_across_a_restart_of_the_daemon_misses_nothing() {
	local before long
	printf -v long '%0250d/' {1..15}
	put file "$long/file"
	start_siem
	use_own_daemon "export: [$SIEM]"
	start_agent
	answers ok flood "$long/file" 1 1000
	siem_gets_everything
	eventually exporters_run 1
	memory_of "${EXPORTERS[0]}" RssAnon
	before=$KB
	kill -STOP "$SIEM_PID"
	# 15 MB, which is more than the sockets hold.
	answers ok flood "$long/file" 1 4000
	exporter_is siem
	not has "$EXPORTER" lag=0
	memory_of "${EXPORTERS[0]}" RssAnon
	((KB < before + 2000)) || fail "the exporter grew from $before kB to $KB"
	stop_daemon
	eventually is_gone "${EXPORTERS[0]}"
	start_daemon
	answers ok read file
	# What its socket had taken in is lost with it.
	kill_siem
	start_siem
	siem_gets_everything
	not has "$TALLY" repeats=0
	eventually exporter_is siem state=ok lag=0 dropped=0
}

# Adds a line to the file "memory".
note_memory() {
	local daemon_kb
	eventually exporters_run 1
	memory_of "$DAEMON" RssAnon
	daemon_kb=$KB
	memory_of "${EXPORTERS[0]}" RssAnon
	echo "$daemon_kb $KB" >>memory
}

# receives_beyond SEQ
receives_beyond() {
	field "$(receiver tally "$CASE/ledger")" last
	((VALUE > $1))
}

test_no_event_is_missing_after_20_kills_of_the_receiver_and_5_of_the_daemon() {
	local round last=0 signals=(KILL TERM)
	put file
	start_siem
	use_own_daemon 'on_overflow: wait' "export: [$SIEM]"
	start_agent
	for round in {1..20}; do
		tell flood file 1 $((STORM_EVENTS / 20))
		patience=300 eventually receives_beyond "$last"
		last=$VALUE
		note_memory
		kill_siem
		start_siem
		if ((round % 4 == 2)); then
			stop_daemon "${signals[round / 4 % 2]}"
			start_daemon
		fi
		hear
		same "$REPLY" ok
	done
	siem_gets_everything
	siem_has "$STORM_EVENTS"
	note_memory
	echo "$TALLY" | tee -a "$LOGS/figures"
	# No later figure is far above the highest of the first four.
	awk '{ for (i = 1; i <= 2; i++) if ($i > most[NR > 4, i]) most[NR > 4, i] = $i }
		END { print "anonymous kB, early and late: daemon", most[0, 1], most[1, 1],
			"exporter", most[0, 2], most[1, 2]
			exit most[1, 1] > most[0, 1] + 2000 || most[1, 2] > most[0, 2] + 2000 }' memory |
		tee -a "$LOGS/figures"
	((PIPESTATUS[0] == 0))
}

# In the parser of Prometheus' own client.
parse_metrics() {
	/usr/bin/python3 -c '
import sys
from prometheus_client.parser import text_fd_to_metric_families
for family in text_fd_to_metric_families(sys.stdin):
    assert family.type in ("counter", "gauge") and family.documentation
    for sample in family.samples:
        print(sample.name, *sample.labels.values(), int(sample.value), sep="|")
' <<<"${PAGE#*$'\r\n\r\n'}"
}

test_faulty_receivers_harm_no_other_and_show_in_status_and_metrics() {
	local name line
	put key plain
	openssl req -x509 -newkey ed25519 -nodes -subj /CN=other -keyout tls.key -out tls.pem 2>/dev/null
	serve_for_test receiver hang 9101
	serve_for_test receiver garble 9102
	serve_for_test openssl s_server -quiet -www -accept 127.0.0.1:9103 -cert tls.pem -key tls.key
	start_siem
	eventually is_listening 9103
	use_own_daemon "$METRICS" export: "  - $SIEM" \
		"  - {name: hangs, to: 'http://127.0.0.1:9101/v1/logs', timeout: 2s}" \
		"  - {name: garbles, to: 'http://127.0.0.1:9102/v1/logs'}" \
		"  - {name: impostor, to: 'tls://127.0.0.1:9103', tls: {ca: $WORK/tls.pem}}"
	policy "{name: 'a\"b\\c', deny: read, path: ./key}"
	add_layer '{name: trial, deny: read, path: ./plain}'
	echo 'mode: audit' >>"$LAYER"
	start_agent
	answers EACCES read key
	answers EACCES read key
	answers ok read plain
	siem_gets_everything
	for name in hangs garbles impostor; do
		eventually exporter_is "$name" state=failing last_success=
	done
	contains "$EXPORTER" certificate
	eventually exporter_is siem state=ok lag=0 problem=
	check "$STATUS" healthy=true exporters_ok=false
	exits 0 reins status
	contains "$OUT" '3 of 4 FAILING'
	contains "$OUT" $'\nimpostor: '
	while read -r line; do ((${#line} <= 80)); done <<<"$OUT"
	exits 0 as_dev reins status --json
	lacks "$OUT" exporter

	metrics_have 'reins_healthy 1' 'reins_runs 1' 'reins_lost_events_total 0' \
		'reins_exporter_up{exporter="siem"} 1' 'reins_exporter_up{exporter="hangs"} 0' \
		'reins_exporter_up{exporter="garbles"} 0' 'reins_exporter_up{exporter="impostor"} 0'
	lacks "$PAGE" 'reins_exporter_lag_events{exporter="hangs"} 0'
	lacks "$PAGE" 'reins_exporter_failures_total{exporter="garbles"} 0'
	exits 0 parse_metrics
	contains "$OUT" 'reins_denials_total|a"b\\c|2'
	contains "$OUT" 'reins_denials_total|trial|0'
	contains "$OUT" 'reins_audited_denials_total|trial|1'
	stop_agent
}

test_sighup_adds_changes_and_removes_exporters_and_a_crashed_one_returns() {
	local kept changed
	put early late
	use_own_daemon "export: [$(to_file kept), $(to_file changed), $(to_file removed)]"
	start_agent
	allowed read early
	eventually file_has changed.jsonl "$WORK/early"
	eventually exporters_run 3
	kept=${EXPORTERS[0]} changed=${EXPORTERS[1]}

	reload_with 'export: [{to: nowhere}]'
	eventually not status_has settings_problem=
	contains "$STATUS" reinsd.yaml:1
	exporter_is removed state=ok

	reload_with "export: [$(to_file kept), $(to_file changed 'format: ocsf'), $(to_file added)]"
	eventually status_has settings_problem= name=added
	lacks "$STATUS" removed
	eventually is_gone "$changed"
	eventually exporters_run 3
	same "${EXPORTERS[0]}" "$kept"
	allowed read late
	eventually file_has added.jsonl "$WORK/late"
	file_has added.jsonl "$WORK/early"
	eventually file_has changed.jsonl "$WORK/late"
	file_has changed.jsonl class_uid
	same "$(grep -c "$WORK/early" changed.jsonl)" 1
	not file_has removed.jsonl "$WORK/late"

	kill -KILL "$kept"
	eventually exporter_is kept crashes=1 state=ok
	file_has "$LOGS/daemon" 'kept starts again in 1 s: its process died of signal 9'
	allowed read early
	eventually exporter_is kept lag=0

	# One that ignores SIGTERM holds up neither the daemon nor its own removal.
	eventually exporters_run 3
	kill -STOP "${EXPORTERS[@]}"
	reload_with
	eventually status_has exporters=
	eventually exporters_run 0
}

test_the_metrics_follow_sighup_and_answer_nothing_else() {
	local idle rules=() index
	serve_for_test receiver hang "$METRICS_PORT"
	eventually is_listening "$METRICS_PORT"
	use_own_daemon "$METRICS"
	contains "$(<"$LOGS/status")" '"metrics_problem":"cannot listen on 127.0.0.1:9464'
	METRICS_PORT=9465
	reload_with "metrics: 127.0.0.1:$METRICS_PORT"
	eventually status_has metrics_problem=
	exec {idle}<>"/dev/tcp/127.0.0.1/$METRICS_PORT"
	request 'GET /other'
	contains "$PAGE" 'HTTP/1.1 404'
	request 'POST /metrics'
	contains "$PAGE" 'HTTP/1.1 405'
	request "GET /metrics?$(printf %09000d 0)"
	contains "$PAGE" 'HTTP/1.1 400'

	for index in {1..70}; do
		put "key$index"
		rules+=("{name: rule$index, deny: read, path: ./key$index}")
	done
	policy "${rules[@]}"
	exits 1 as_dev reins run "${POLICIES[@]}" -- cat key{1..70}
	metrics_have 'reins_denials_total{rule="rule64"} 1' 'reins_denials_total{rule="(other)"} 6'
	exits 1 governed -- cat key70
	metrics_have 'reins_denials_total{rule="rule70"} 1'
	start_mock
	policy '{deny: request, host: api.test, url: /closed}'
	exits 0 governed -- curl -qs http://api.test/{one,two,status/404,closed}
	metrics_have 'reins_requests_total{outcome="'{'2xx"} 2','4xx"} 1','denied"} 1','none"} 0'}

	reload_with
	eventually not is_listening "$METRICS_PORT"
	# Status 1 is the end of the connection, and no timeout.
	exits 1 read -r -t 60 -u "$idle"
}

test_the_metrics_count_statements() {
	DB_PORT=5432
	use_own_daemon "$METRICS"
	name_servers
	start_postgres listen_addresses=127.0.7.1
	metrics_have 'reins_queries_total{outcome="'{allowed,denied}'"} 0'
	policy '{deny: query, host: local.test, statement: drop}'
	exits 1 governed -- psql -X -h local.test -U trusted shop -c 'SELECT 1; SELECT 2' -c 'DROP TABLE orders'
	metrics_have 'reins_queries_total{outcome="'{'allowed"} 2','denied"} 1'}
}

# is_confined PID CAPABILITIES
is_confined() {
	local stat
	file_has "/proc/$1/status" $'CapPrm:\t'"$2"$'\nCapEff:\t'"$2"
	file_has "/proc/$1/status" $'NoNewPrivs:\t1'
	read -ra stat <"/proc/$1/stat"
	same "${stat[18]}" 0 # its niceness
	lacks "$(<"/proc/$1/maps")" bpf-map
	exits 0 readlink "/proc/$1/fd/"*
	lacks "$OUT" bpf
	lacks "$OUT" /run/reins/lock
}

test_an_exporter_has_no_privileges_and_dies_with_the_daemon() {
	start_siem
	use_own_daemon "export: [$SIEM, $(to_file copy)]"
	reins run -- probe true
	eventually exporter_is siem lag=0
	eventually exporter_is copy lag=0
	exporters_run 2
	contains "$(<"/proc/$DAEMON/maps")" bpf-map
	is_confined "${EXPORTERS[0]}" 0000000000000000
	is_confined "${EXPORTERS[1]}" 0000000000000002
	stop_daemon KILL
	eventually is_gone "${EXPORTERS[0]}"
	eventually is_gone "${EXPORTERS[1]}"
}

# withheld RULE ACTION...: from the agent alone.
withheld() {
	describe_action "${@:2}"
	foretold 1 deny
	same "$VALUE" "$1"
	guarded EACCES "${@:2}"
}

test_the_guard_keeps_a_root_agent_from_what_the_settings_name() {
	put token client.key client.pem ca.pem other out.jsonl.1 out.jsonl.txt later
	outside unix-listen "$WORK/other.sock"
	outside unix-listen "$WORK/siem.sock"
	policy '{allow: [read, write], path: /}' '{allow: connect, socket: /}'
	use_own_daemon
	start_agent
	allowed read token
	stop_daemon
	printf '%s\n' export: "  - $(to_file out)" "  - to: unix://$WORK/siem.sock" \
		"  - to: https://127.0.0.1:9100" "    headers: {Authorization: {file: $WORK/token}}" \
		"    tls: {ca: $WORK/ca.pem, cert: $WORK/client.pem, key: $WORK/client.key}" \
		>/etc/reins/reinsd.yaml
	at_exit rm /etc/reins/reinsd.yaml
	start_daemon
	eventually has_had_policies 2
	withheld reins:export-secret read token
	withheld reins:export-secret write token
	withheld reins:export-secret read client.key
	withheld reins:export write ca.pem
	withheld reins:export write client.pem
	withheld reins:export append out.jsonl
	withheld reins:export unlink out.jsonl.1
	withheld reins:export unlink siem.sock
	withheld reins:export-socket unix-connect siem.sock
	allowed read ca.pem
	allowed read out.jsonl
	allowed write out.jsonl.txt
	allowed unix-connect other.sock
	outside read token
	outside write ca.pem
	outside unix-connect siem.sock

	reload_with "export: [{to: 'http://127.0.0.1:9100', headers: {Key: {file: $WORK/later}}}]"
	eventually has_had_policies 3
	withheld reins:export-secret read later
	allowed read token
}

has_had_policies() {
	count_logged "$RUN" --op policy
	((COUNT >= $1))
}

test_exported_checkpoints_vouch_for_the_journal_and_expose_a_cut() {
	local segments size
	use_own_daemon "export: [$(to_file copy 'only: {verdict: [deny]}')]"
	reins run -- probe true
	eventually exporter_is copy lag=0
	segments=("$STATE"/journal/*.segment)
	size=$(stat -c %s "${segments[-1]}")
	reins run -- probe true
	stop_daemon
	load_events
	check "${EVENTS[-1]}" op=checkpoint
	field "${EVENTS[-1]}" seq
	check "$(tail -n 1 copy.jsonl)" op=checkpoint "seq=$VALUE"
	exits 0 reins verify --checkpoint copy.jsonl
	truncate -s "$size" "${segments[-1]}"
	exits 1 reins verify --checkpoint copy.jsonl
}

test_a_host_that_cannot_enforce_still_exports() {
	use_own_daemon
	reins run --name early -- probe true
	stop_daemon
	mount_for_test -t tmpfs tmpfs /sys/fs/cgroup
	echo "export: [$(to_file copy)]" >/etc/reins/reinsd.yaml
	at_exit rm /etc/reins/reinsd.yaml
	launch_daemon
	check "$(<"$LOGS/status")" healthy=false
	eventually file_has copy.jsonl '"agent":"early"'
	field "$(<"$LOGS/status")" host_id
	file_has copy.jsonl "\"host_id\":\"$VALUE\""
}
