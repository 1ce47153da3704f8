# shellcheck shell=bash
# kernels: 6.12
# shellcheck disable=SC2016 # an inner shell expands these
# Where a credential's value comes from, with whose rights, and what the agent gets instead.
# shellcheck source=tests/harness/gateway.sh
source "$TOP/tests/harness/gateway.sh"

TRUST=/run/reins/inside/trust
BOX=/sys/fs/cgroup/box

# present VARIABLE: for the agent. Sends the variable to the mock, and prints the status.
present() {
	local link status
	exec {link}<>/dev/tcp/local.test/80
	printf 'GET / HTTP/1.1\r\nHost: local.test\r\nX-Key: %s\r\n\r\n' "${!1}" >&"$link"
	read -r -u "$link" _ status _
	echo "$status"
}
export -f present

start_caller() {
	probe=$TOP/tests/gateway/caller start_agent
}

start_devs_caller() {
	# shellcheck disable=SC2317 # start_agent calls it
	reins() { as_dev reins "$@"; }
	start_caller
	unset -f reins
}

# brings VARIABLE VALUE: a condition. The server gets the value for the agent's variable.
brings() {
	: >"$MOCK/received"
	ask 'do' "present $1"
	[[ $REPLY == '0 200' ]] && has "$(<"$MOCK/received")" "x-key=$2"
}

must_bring() {
	brings "$@" || fail "expected $2 for $1, got: $REPLY $(<"$MOCK/received")"
}

# script NAME LINE...
script() {
	printf '%s\n' '#!/bin/sh' "${@:2}" >"$CASE/$1"
	chmod +x "$CASE/$1"
}

# one_credential SOURCE: a new policy, with KEY.
one_credential() {
	policy '{deny: read, path: /nothing}'
	credential KEY local.test "$1"
}

# is_bad SOURCE CAUSE [PREFIX...]: the run does not start.
is_bad() {
	one_credential "$1"
	exits 125 "${@:3}" reins run "${POLICIES[@]}" -- probe create "$WORK/ran"
	contains "$ERR" "$LAYER:5: cannot get KEY"
	contains "$ERR" "$2"
	lacks "$ERR" real-
	[[ ! -e $WORK/ran ]] || fail "the command ran"
}

# cannot_read FILE...: a file that is there.
cannot_read() {
	local file
	for file; do
		[[ -e $file ]] || fail "$file is missing"
		ask 'do' ": <$file"
		contains "$REPLY" 'Permission denied'
	done
}

finish() {
	stop_agent
	eventually test ! -e "/run/reins/vaults/$RUN" -a ! -e "$TRUST/$RUN"
}

test_each_source_reaches_the_server_and_never_the_agent() {
	start_mock
	printf '\xef\xbb\xbfreal-of-file\r\n' >token
	script tool 'echo "real-of-$FLAVOUR"'
	one_credential 'env: SOURCE'
	credential OF_FILE local.test "file: $WORK/token"
	credential OF_COMMAND local.test 'command: [./tool]'
	SOURCE=real-of-variable COPY='Bearer real-of-file' FLAVOUR=command start_caller
	must_bring KEY real-of-variable
	must_bring SOURCE real-of-variable
	must_bring OF_FILE real-of-file
	must_bring OF_COMMAND real-of-command
	must_bring COPY 'Bearer real-of-file'
	answers '0 reins-placeholder-KEY command' 'do' 'echo "$KEY $FLAVOUR"'
	not grep -qa real-of- "/proc/$AGENT_PID/environ"
	cannot_read token /run/reins/vaults/{"$RUN",locks} "/proc/$(pgrep -f '^reins run .*caller')/environ"
	grep -qa 'PRIVATE KEY' "/run/reins/vaults/$RUN"
	answers '1 ' 'do' "grep -r 'PRIVATE KEY' $TRUST"
	ask 'do' ': >>"$SSL_CERT_FILE"'
	contains "$REPLY" 'Permission denied'
	finish
	lacks "$(reins log "$RUN" --json)$(<"$LOGS/daemon")" real-of-
}

test_a_database_password_leaves_the_environment_and_its_namesakes_stay() {
	local show='echo "$PGPASSWORD $URL $PGUSER ${PGSSLROOTCERT-unset}"' mask=reins-placeholder-PGPASSWORD
	make_certificates
	printf 'postgres\r\n' >password
	one_credential 'env: KEY'
	KEY=real-of-variable PGPASSWORD='' URL='' PGUSER='' exits 0 governed -- sh -c "$show"
	same "$OUT" '   unset'
	policy '{deny: read, path: /nothing}'
	credential PGPASSWORD local.test "file: $WORK/password" 'type: postgres'
	URL=postgres://postgres:postgres@local.test PGUSER=postgres exits 1 governed -- \
		sh -c "$show"'; test -s "$PGSSLROOTCERT" && cat password'
	contains "$OUT" "$mask postgres://postgres:$mask@local.test postgres $TRUST/"
	contains "$ERR" 'password: Permission denied'
	PGSSLROOTCERT=system exits 0 governed -- sh -c 'echo "$PGSSLROOTCERT"'
	same "$OUT" system
}

test_a_value_is_kept_while_it_is_fresh_also_by_the_next_daemon() {
	start_mock
	echo real-first >token
	script tool "echo >>$CASE/calls" 'echo "real-of-$FLAVOUR"'
	one_credential 'env: KEY'
	credential OF_FILE local.test "file: $WORK/token" 'refresh: 1s'
	credential OF_COMMAND local.test 'command: [./tool]'
	KEY=real-of-variable FLAVOUR=command start_caller
	must_bring OF_FILE real-first
	echo real-second >token
	eventually brings OF_FILE real-second
	stop_daemon KILL
	start_daemon
	must_bring KEY real-of-variable
	must_bring OF_COMMAND real-of-command
	same "$(wc -l <"$CASE/calls")" 1
	rm token
	mkfifo token
	eventually not brings OF_FILE real-second
	same "$REPLY" '0 502'
	received_times 0
	finish
}

test_a_bad_source_stops_the_run() {
	make_certificates
	printf 'real-one\nreal-two\n' >lines
	echo short >short
	truncate -s 10G huge
	script failing 'echo real-output' 'echo "Not logged in." >&2' 'exit 3'
	script telling 'echo real-output' 'echo "got real-output" >&2' 'exit 3'
	is_bad 'env: UNSET' 'export it'
	is_bad 'env: UNSET' 'sudo --preserve-env=UNSET' env SUDO_UID=4321
	is_bad "file: $WORK/missing" 'No such file'
	is_bad "file: $WORK/huge" 'too large'
	is_bad "file: $WORK/lines" 'more than one line'
	is_bad "file: $WORK/short" 'too short'
	is_bad 'command: [./failing]' 'status 3: Not logged in.'
	is_bad 'command: [./telling]' 'left out'
}

test_a_source_is_read_with_its_users_rights() {
	start_mock
	echo real-of-root >roots
	echo real-of-dev >devs
	chmod 640 roots devs
	chown dev devs
	script tool 'echo "real-$(id -u)-$HOME"'
	is_bad "file: $WORK/roots" 'Permission denied' as_dev
	one_credential "file: $WORK/devs"
	credential OF_COMMAND local.test 'command: [./tool]'
	start_devs_caller
	must_bring KEY real-of-dev
	must_bring OF_COMMAND "real-4321-$HOME"
	one_credential "file: $WORK/roots"
	exits 2 reins reload "$RUN" "${POLICIES[@]}"
	contains "$ERR" 'Permission denied'
	finish
	credential OF_COMMAND local.test 'command: [./tool]'
	SUDO_UID=4321 start_caller
	must_bring KEY real-of-root
	must_bring OF_COMMAND "real-4321-$CASE/dev"
	finish
}

test_runs_take_turns_at_a_command() {
	local jobs=()
	make_certificates
	script tool 'mkdir busy || exit' 'until [ -e go ]; do sleep 0.1; done' 'rmdir busy' 'echo real-token'
	one_credential 'command: [./tool]'
	for _ in 1 2; do
		governed -- probe true &
		jobs+=($!)
	done
	eventually grep -qe '-> OFDLCK' /proc/locks
	echo >"$CASE/go"
	wait "${jobs[0]}"
	wait "${jobs[1]}"
}

test_the_hosts_credential_is_roots_and_may_come_later() {
	start_mock
	echo real-of-host >"$CASE/secret"
	chmod 600 "$CASE/secret"
	policy '{deny: read, path: /nothing}'
	start_devs_caller
	write_policy /etc/reins/policy.yaml '{deny: read, path: /nothing}'
	at_exit rm /etc/reins/policy.yaml
	LAYER=/etc/reins/policy.yaml credential KEY local.test "file: $CASE/secret"
	daemon_pid
	kill -HUP "$DAEMON"
	eventually test -e "$TRUST/$RUN/ca.pem"
	answers '0 200' 'do' 'eval "$(reins env)"; present KEY'
	received x-key=real-of-host
	finish
	rm "$CASE/secret"
	exits 125 as_dev reins run -- probe true
	contains "$ERR" "root can see why"
	lacks "$ERR" secret
	file_has "$LOGS/daemon" "$CASE/secret: No such file"
	write_policy /etc/reins/policy.yaml '{deny: read, path: /nothing}'
	LAYER=/etc/reins/policy.yaml credential KEY local.test 'env: KEY'
	KEY=real-of-user exits 125 reins run -- probe true
	contains "$ERR" 'not set for reinsd'
}

test_a_reload_keeps_what_it_lacks_and_refuses_a_bad_source() {
	local before
	start_mock
	one_credential 'env: KEY'
	KEY=real-first start_caller
	before=$(<"$TRUST/$RUN/ca.pem")
	exits 0 reins reload "$RUN"
	must_bring KEY real-first
	same "$(<"$TRUST/$RUN/ca.pem")" "$before"
	credential OTHER api.test
	exits 2 reins reload "$RUN"
	contains "$ERR" 'cannot get OTHER'
	must_bring KEY real-first
	KEY=real-second OTHER=real-other exits 0 reins reload "$RUN"
	must_bring KEY real-second
	answers '0 ok' 'do' 'reins env -- bash -c '\''curl -sSH "X-Key: $OTHER" https://api.test'\'
	received x-key=real-other tls=true
	finish
	load_events "$RUN" --op policy
	recorded_times 3 op=policy
}

test_a_stopped_gateway_cannot_pile_up_the_daemons_children() {
	local gateway certificate
	start_mock
	certificate=$(<"$COMPANY_CA")
	# The policy must not fit in a pipe.
	for _ in {1..200}; do echo "$certificate"; done >"$CASE/large.pem"
	COMPANY_CA=$CASE/large.pem one_credential 'env: KEY'
	KEY=real-first start_devs_caller
	gateway=$(pgrep -f "^reins-gateway $RUN ")
	as_dev bash -c "kill -STOP $gateway"
	for _ in {1..6}; do
		as_dev reins reload "$RUN" 2>/dev/null || true
	done
	eventually is_gone "$gateway"
	file_has "$LOGS/daemon" 'has not read its last 16 policies'
	eventually brings KEY real-first
	finish
}

test_the_users_roots_and_proxy_settings_are_kept() {
	local company
	start_mock
	company=$(sed -n 2p "$COMPANY_CA")
	cat "$COMPANY_CA" "$SERVERS_HOME/ca.key" >"$CASE/with-key"
	policy '{allow: request, host: [api.test, "*.example.test"]}'
	CURL_CA_BUNDLE=$CASE/with-key https_proxy=http://127.0.0.9:1 NO_PROXY=other.test start_caller
	answers '0 other.test,api.test,.example.test' 'do' 'echo "$no_proxy"'
	answers '0 okok' 'do' 'curl -sS https://api.test https://other.test | tr -d "\n"'
	answers '0 2' 'do' 'grep -c BEGIN "$CURL_CA_BUNDLE"'
	finish
	printf '[http]\nsslCAInfo = %s\n' "$COMPANY_CA" >"$HOME/.gitconfig"
	exits 0 governed -- bash -c 'cat "$GIT_SSL_CAINFO"'
	contains "$OUT" "$company"
	rm "$HOME/.gitconfig"
	echo "cafile = $COMPANY_CA" >.npmrc
	exits 0 as_dev reins run "${POLICIES[@]}" -- bwrap --unshare-user --ro-bind / / bash -c \
		'cat "$npm_config_cafile"; cat "$SSL_CERT_FILE" >&2; echo "${no_proxy-unset}"'
	contains "$OUT" "$company"
	contains "$OUT" unset
	contains "$ERR" 'BEGIN CERTIFICATE'
	lacks "$ERR" "$company"
}

test_an_attached_run_gets_its_variables_by_name() {
	start_mock
	mkdir "$BOX"
	at_exit eventually rmdir "$BOX"
	one_credential "file: $WORK/token"
	exits 2 reins attach --cgroup "$BOX" "${POLICIES[@]}"
	contains "$ERR" 'No such file'
	echo real-of-file >token
	# From within, as a unit's hook does.
	exits 0 bash -c "echo \$\$ >$BOX/cgroup.procs; exec reins attach --cgroup $BOX -p $LAYER"
	RUN=$OUT
	contains "$ERR" "reins env $RUN"
	exits 0 reins env box --json
	check "$OUT" KEY=reins-placeholder-KEY "NODE_EXTRA_CA_CERTS=$TRUST/box/ca.pem"
	exits 2 as_dev reins env "$RUN"
	exits 0 reins env box -- bash -c "echo \$\$ >$BOX/cgroup.procs; test -s \$SSL_CERT_FILE && present KEY"
	received x-key=real-of-file
	reins detach box
	[[ ! -L $TRUST/box ]]
}
