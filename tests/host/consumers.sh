# shellcheck shell=bash
# Receivers that others wrote.

is_listening() {
	[[ $(ss -Hltn "sport = $1") ]]
}

# from_docs FIRST_LINE: that block of docs/recipes.md, for this test's folder and port.
from_docs() {
	sed -n "\|^# $1\$|,\|^\`\`\`|p" "$TOP/docs/recipes.md" |
		sed -E "/^\`/d; s,/etc/(reins|rsyslog.d)|/var/log/reins,$PWD,g; s/10514|6514/$PORT/" |
		sed -E 's/logs.internal|0.0.0.0/127.0.0.1/'
}

run_rsyslog() {
	local root=$CACHE/rsyslog
	[[ -d $root ]] || fail "there is no $root; run: scripts/need test"
	serve_for_test "$root/usr/sbin/rsyslogd" -n -i NONE -f "$PWD/rsyslog.conf" \
		-M "$(echo "$root"/usr/lib/*/rsyslog)"
	eventually is_listening "$PORT"
}

some_events() {
	reads 2000
	record <<-EOF
		100 read "/a\x0a55 <0>1 2026-01-01T00:00:00Z evil reins - read - {}\x0a\xff\xc3\xa9"
		100 exec /bin/echo $(printf 'word-%.0s' {1..2500})
		100 query db.test 5432 shop drop a,b "DROP TABLE a,\x0a55 <0>1 b" ! deny keep-tables
		100 request ec2.test 443 POST / 200 AWS - ec2:DescribeInstances
		100 read /work/.env ! deny env-files
	EOF
}

rsyslog_has_every_line() {
	cmp -s "$HOSTNAME.jsonl" <(reins export --state-dir "$STATE" --format json)
}

test_rsyslog_stores_every_event_as_it_was_over_tcp() {
	some_events
	PORT=$(free_port)
	from_docs /etc/rsyslog.d/reins.conf >rsyslog.conf
	from_docs /etc/reins/reinsd.yaml >settings.yaml
	run_rsyslog
	start_exporter
	eventually rsyslog_has_every_line
}

test_rsyslog_takes_tls_with_a_client_certificate_and_confirms_a_stop() {
	some_events
	certify server
	certify client DNS:client
	PORT=$(free_port)
	from_docs /etc/rsyslog.d/reins.conf | grep -v '^input' >rsyslog.conf
	from_docs '/etc/rsyslog.d/reins.conf, in place of the input above' >>rsyslog.conf
	from_docs '/etc/reins/reinsd.yaml, for TLS' >settings.yaml
	run_rsyslog
	start_exporter
	has_caught_up
	stop_exporter
	reads 1
	start_exporter
	eventually rsyslog_has_every_line
}

in_tmux() {
	tmux -S "$CASE/tmux" -f /dev/null "$@"
}

collector_shows() {
	in_tmux capture-pane -p >screen
	grep -qE -- "$1" screen
}

test_the_collector_checks_the_token_and_decodes_otlp() {
	local program=$CACHE/otel-tui/bin/otel-tui
	[[ -x $program ]] || fail "there is no $program; with micromamba, run: scripts/need test"
	record <<<'100 read /work/.env ! deny env-files'
	PORT=$(free_port)
	in_tmux new-session -d -x 250 -y 100 env AUTH_TOKEN=right "$program" --host 127.0.0.1 \
		--http "$PORT" --grpc 0 --disable-internal-metrics
	at_exit in_tmux kill-server
	at_exit kill -KILL "$(in_tmux display-message -p '#{pane_pid}')" # it outlives a hang-up
	eventually is_listening "$PORT"
	echo 'Bearer wrong' >token
	export_to "http://127.0.0.1:$PORT/v1/logs" 'format: otlp' 'only: {verdict: deny}' \
		"headers: {Authorization: {file: $PWD/token}}"
	complains_of 'HTTP 401'
	echo 'Bearer right' >token
	has_caught_up
	health_is '.dropped == 0'
	eventually collector_shows Traces
	in_tmux send-keys Tab Tab
	(eventually collector_shows 'reins .*WARN.*/work/\.env') || fail "$(<screen)"
	eventually collector_shows "host\.id: $(reins export --state-dir "$STATE" --format json | jq -rs '.[0].host_id')"
}
