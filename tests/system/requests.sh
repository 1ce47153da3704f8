# shellcheck shell=bash
# seconds: 90
# `request` rules with questions, limits, labels and tools; and the gateway's own life.
# shellcheck source=tests/harness/gateway.sh
source "$TOP/tests/harness/gateway.sh"

start_caller() {
	probe=$TOP/tests/gateway/caller start_agent "$@"
}

# is_refused RULE ORDER...: the caller gets a 403 that names the rule.
is_refused() {
	ask "${@:2}"
	[[ $REPLY == "403 "*"the rule $1."* ]] || fail "expected a 403 by $1, got: $REPLY"
}

# Sets GATEWAY.
gateway_runs() {
	GATEWAY=$(pgrep -f "^reins-gateway $RUN ")
}

crash_gateway() {
	gateway_runs
	kill -KILL "$GATEWAY"
	eventually is_gone "$GATEWAY"
	eventually gateway_runs
}

# Unlike finish_agent, it expects no particular denials.
finish() {
	stop_agent
	load_events "$RUN"
}

test_a_denied_request_never_arrives_and_each_is_an_event() {
	start_mock
	policy '{name: readonly, deny: request, host: api.test, method: DELETE, because: Only read.}' \
		'{name: fatal, kill: request, url: /fatal}'
	add_layer '{name: watched, deny: request, url: /audited}'
	set_top 'mode: audit'
	start_caller
	answers '200 ok' send GET /items?page=2
	is_refused readonly send DELETE /items/1
	contains "$REPLY" 'Only read.'
	answers '200 ok' send GET /audited
	# shellcheck disable=SC2016
	answers '137 ' 'do' 'bash -c '\''exec 3<>/dev/tcp/api.test/80; printf "GET /fatal HTTP/1.1\r\nHost: api.test\r\n\r\n" >&3; while :; do read -rt 1 <&3; done'\'
	finish
	received_times 2
	recorded_times 4 op=request host=api.test addr=198.51.100.1 port=80 exe=/usr/bin/bash
	recorded method=GET url=/items?page=2 status=200 verdict=allow "pid=$AGENT_PID"
	recorded method=DELETE status=403 verdict=deny rule=readonly
	recorded url=/audited status=200 verdict=allow would=deny rule=watched
	recorded url=/fatal verdict=kill
	check "$(grep -E '"op":"(request|exit)"' "$LOGS/events" | tail -n 1)" op=exit
}

test_a_held_request_leaves_only_once_approved() {
	local standing
	start_mock
	policy '{name: mail, ask: request, host: api.test, method: POST}'
	start_caller
	held send POST /send '{"to":"all@example.org"}'
	check "${QUESTIONS[0]}" op=request method=POST url=/send
	contains "${QUESTIONS[0]}" all@example.org
	reins reject "$ID" --because 'Not to everybody.'
	hear
	[[ $REPLY == 403*'Not to everybody.'* ]]
	never_received

	held send POST /send '{"to":"one@example.org"}'
	never_received
	reins approve "$ID"
	hears '200 ok'
	held send POST /send '{"to":"one@example.org"}'
	reins approve "$ID" --always
	standing=$ID
	hears '200 ok'
	answers '200 ok' send POST /send?again '{}'
	held send POST /other '{}'
	reins reject "$ID"
	hear
	finish_asking
	received_times 3
	recorded url=/send?again verdict=allow rule=mail "ask=$standing"
}

test_a_question_ends_with_its_client_its_policy_or_its_time() {
	start_mock
	policy '{name: mail, ask: request, host: api.test, method: POST}'
	start_caller
	# shellcheck disable=SC2016
	held 'do' 'exec 3<>/dev/tcp/api.test/80; printf "POST /gone HTTP/1.1\r\nHost: api.test\r\n\r\n" >&3; read -r'
	tell leave
	hear
	eventually questions_are 0

	held send POST /reloaded '{}'
	policy '{name: closed, deny: request, host: api.test, url: /reloaded}' '{name: late, ask: request}'
	set_top 'ask_timeout: 1s'
	reins reload "$RUN" "${POLICIES[@]}"
	hear
	contains "$REPLY" 'the rule closed.'
	is_refused late send POST /late '{}'
	contains "$REPLY" 'timed out'
	finish_asking
	never_received
	recorded op=answer because=withdrawn
}

test_an_approval_does_not_outweigh_a_label_that_came_meanwhile() {
	start_mock
	put secret
	policy '{label: private, after: read, path: ./secret}' \
		'{name: sealed, deny: request, host: api.test, when: private}' '{ask: request}'
	start_caller
	answers '0 ' 'do' 'mkfifo go; (read -r <go; read -r <secret; : >read) >/dev/null 2>&1 &'
	held send POST /send '{}'
	echo >go
	eventually test -e read
	reins approve "$ID"
	hear
	contains "$REPLY" 'the rule sealed.'
	finish_asking
	never_received
}

test_labels_come_from_requests_and_narrow_them() {
	local cause
	start_mock
	put outbox/letter
	policy '{name: crm, label: private, after: request, host: api.test, url: "/customers/**"}' \
		'{name: closed, deny: request, url: /customers/closed}' \
		'{name: sealed, deny: request, method: POST, when: private}' \
		'{deny: write, path: ./outbox, when: private}'
	start_caller
	answers ok open
	is_refused closed send GET /customers/closed
	answers ok open
	answers '200 ok' again POST /before '{}'
	answers '0 ' 'do' ': >outbox/letter'
	answers '200 ok' again GET /customers/1
	is_refused sealed again POST /after '{}'
	ask 'do' ': >outbox/letter'
	contains "$REPLY" 'Permission denied'
	reins release "$RUN" private
	answers '200 ok' send POST /released '{}'
	finish
	never_received target=/after
	recorded_times 1 op=label label=private what=request rule=crm
	# shellcheck disable=SC2153
	field "$EVENT" cause
	cause=$VALUE
	recorded "seq=$cause" url=/customers/1
	recorded url=/after 'labels=["private"]'
}

# begin_upload TARGET: of 10 bytes, of which half are sent.
begin_upload() {
	answers ok open
	answers ok put "PUT $1 HTTP/1.1\r\nHost: api.test\r\nContent-Length: 10\r\nExpect: 100-continue\r\n\r\n"
	answers 'HTTP/1.1 100 Continue' get
	answers '' get
	answers ok put first
}

test_a_label_cuts_off_an_upload_or_a_websocket_that_it_forbids() {
	local upgrade='Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Key: a'
	start_mock
	put secret
	policy '{label: private, after: read, path: ./secret}' \
		'{allow: request, host: api.test, url: /harmless, limit: 1/hour}' \
		'{name: sealed, deny: request, when: private}'
	start_caller
	begin_upload /harmless
	answers '0 ' 'do' ': <secret'
	answers ok put later
	answers 'HTTP/1.1 200 OK' get

	reins release "$RUN" private
	begin_upload /upload
	answers '0 ' 'do' ': <secret'
	answers ok put 'leak!'
	answers ended drain

	reins release "$RUN" private
	answers ok open
	answers ok put "GET /socket HTTP/1.1\r\nHost: api.test\r\n$upgrade\r\n\r\n"
	ask get
	contains "$REPLY" 'HTTP/1.1 101'
	answers '0 ' 'do' ': <secret'
	answers ok put '\x81\x85\0\0\0\0leak!'
	answers ended drain
	finish
	received target=/harmless body=firstlater
	not file_has "$MOCK/received" leak
	recorded_times 1 url=/upload verdict=deny rule=sealed
	recorded_times 1 url=/socket verdict=deny rule=sealed
}

test_by_names_the_program_that_made_the_connection() {
	start_mock
	policy '{allow: request, host: api.test, by: /usr/bin/curl}' '{name: others, deny: request}' \
		'{deny: write, path: [/usr, /etc, /lib]}'
	start_caller --user dev
	is_refused others send GET /bash
	answers '0 ok' 'do' 'curl -qsS http://api.test/curl'
	finish
	received_times 1
	received target=/curl
}

test_the_connect_rules_hold_for_each_name_on_a_connection() {
	start_mock
	policy '{allow: request, host: [api.test, twin.test]}' '{name: twin, deny: connect, host: twin.test}'
	start_caller
	answers '0 200 403 ' 'do' 'curl -qs -o /dev/null -w "%{http_code} " http://api.test/one --next -s -o /dev/null -w "%{http_code} " -H "Host: twin.test" http://api.test/two'
	finish
	received_times 1
	recorded op=request host=twin.test verdict=deny rule=twin
}

test_a_limit_outlasts_the_gateway_a_reload_and_the_daemon() {
	start_mock
	policy '{allow: request, host: api.test, method: POST, limit: 4/hour}' \
		'{name: enough, deny: request, method: POST}'
	add_layer '{name: other, deny: request, url: /uncounted}'
	start_caller
	answers '200 ok' send POST /1 '{}'
	is_refused other send POST /uncounted '{}'
	crash_gateway
	answers '200 ok' send POST /2 '{}'
	reins reload "$RUN"
	answers '200 ok' send POST /3 '{}'
	stop_daemon
	answers broken send POST /without '{}'
	start_daemon
	answers '200 ok' send POST /4 '{}'
	is_refused enough send POST /5 '{}'
	finish
	received_times 4
	recorded_times 4 op=request verdict=allow status=200
	not_recorded op=loss
}

test_a_request_that_has_left_is_recorded_or_counted_after_a_crash() {
	start_mock
	policy '{allow: request, host: api.test}'
	start_caller
	tell send GET /silent?1
	eventually grep -q silent?1 "$MOCK/received"
	crash_gateway
	hears broken

	tell send GET /silent?2
	eventually grep -q silent?2 "$MOCK/received"
	reins log "$RUN" >/dev/null
	stop_daemon KILL
	hears broken
	eventually is_gone "$GATEWAY"
	start_daemon
	finish
	recorded_times 1 op=request url=/silent?1 verdict=allow status=
	recorded_times 1 op=loss lost=1
}

test_a_loss_is_counted_though_the_runs_network_is_gone() {
	policy '{allow: request, host: api.test}'
	# shellcheck disable=SC2317 # start_agent calls it
	reins() { unshare --net reins "$@"; }
	start_agent
	unset -f reins
	stop_daemon KILL
	# As if the gateway had noted three requests.
	printf '\3' | dd of="/run/reins/ledgers/$RUN" bs=1 seek=8 conv=notrunc status=none
	stop_agent
	start_daemon
	load_events "$RUN"
	recorded_times 1 op=loss lost=3
}

test_a_user_is_told_that_their_own_network_has_no_gateway() {
	policy '{allow: request, host: api.test}'
	exits 0 as_dev unshare --map-current-user --net reins run "${POLICIES[@]}" -- probe true
	contains "$ERR" 'another network namespace'
	exits 0 as_dev reins run "${POLICIES[@]}" -- probe true
	lacks "$ERR" 'another network namespace'
}

test_the_gateway_has_no_rights_and_ends_with_its_run() {
	local status
	start_mock
	policy '{allow: request, host: api.test}'
	start_caller
	answers '200 ok' send GET /
	gateway_runs
	status=$(<"/proc/$GATEWAY/status")
	contains "$status" $'Uid:\t65534\t65534\t65534\t65534'
	contains "$status" $'CapPrm:\t0000000000000000'
	contains "$status" $'NoNewPrivs:\t1'
	contains "$status" $'Seccomp:\t2'
	same "$(ls -A "/proc/$GATEWAY/root/")" ''
	same "$(stat -c %u "/proc/$GATEWAY/mem")" 0 # as for every process that cannot dump core
	same "$(find "/proc/$GATEWAY/fd" -lname '*bpf*')" ''
	same "$(awk '/bpf-map/ { print $2 }' "/proc/$GATEWAY/maps")" r--s
	lacks "$(<"$LOGS/daemon")" 'not permitted' # it misses no system call
	ask 'do' "kill $GATEWAY"
	contains "$REPLY" 'not permitted'
	finish
	eventually is_gone "$GATEWAY"
	eventually test ! -e "/run/reins/ledgers/$RUN"
}

test_a_reload_starts_and_stops_the_gateway() {
	start_mock
	policy '{deny: read, path: ./none}'
	start_caller
	answers '200 ok' send GET /direct
	policy '{name: closed, deny: request, host: api.test}'
	reins reload "$RUN" "${POLICIES[@]}"
	is_refused closed send GET /governed
	gateway_runs
	policy '{deny: read, path: ./none}'
	reins reload "$RUN" "${POLICIES[@]}"
	answers '200 ok' send GET /direct
	eventually is_gone "$GATEWAY"
	finish
	received_times 2
	recorded_times 1 op=request
}

test_without_the_gateway_its_hosts_are_unreachable_and_no_run_starts() {
	start_mock
	mkdir "$CASE/alone"
	cp /scratch/bin/reinsd "$CASE/alone"
	policy '{allow: request, host: api.test}'
	start_caller
	stop_daemon
	at_exit stop_daemon
	reinsd=$CASE/alone/reinsd start_daemon
	exits 125 governed -- probe create ran
	contains "$ERR" 'copy reins-gateway beside reinsd'
	[[ ! -e ran ]]
	answers broken send GET /without
	contains "$(reins status --json)" "the gateway of the run $RUN is down: copy reins-gateway"
	cp /scratch/bin/reins-gateway "$CASE/alone"
	eventually gateway_runs
	answers '200 ok' send GET /with
	finish
	received_times 1
}

# from_dead_address NAME ADDRESS: the agent looks the name up, and its client picks that address.
from_dead_address() {
	ask 'do' "getent ahosts $1 >/dev/null; curl -qsS --resolve '$1:443:$2' https://$1/$1"
}

test_the_gateway_tries_the_addresses_that_its_client_would_have() {
	local resolver=127.0.2.53 unrouted=2001:db8:9::1 silent=203.0.113.9
	start_mock
	ip route add "$silent" dev lo
	at_exit ip route del "$silent" dev lo
	: >/etc/hosts
	set_for_test /etc/resolv.conf "nameserver $resolver"
	serve_for_test dnsmasq --keep-in-foreground --conf-file=/dev/null --pid-file= --user=root \
		--no-resolv --no-hosts --bind-interfaces "--listen-address=$resolver" --local=/test/ \
		"--host-record=api.test,198.51.100.1,$unrouted" "--host-record=twin.test,$silent" \
		--host-record=twin.test,198.51.100.1 "--host-record=other.test,198.51.100.2,$unrouted"
	eventually witness_finds 198.51.100.1 lookup "$resolver" api.test
	policy '{deny: connect, host: 198.51.100.2}' '{allow: request, host: "*.test"}'
	SSL_CERT_FILE=$COMPANY_CA start_caller
	from_dead_address api.test "[$unrouted]"
	same "$REPLY" '0 ok'
	from_dead_address twin.test "$silent"
	same "$REPLY" '0 ok'
	from_dead_address other.test "[$unrouted]"
	contains "$REPLY" "cannot connect to other.test at $unrouted"
	finish
	received_times 2 addr=198.51.100.1
	never_received addr=198.51.100.2
	recorded op=request url=/api.test addr=198.51.100.1 status=200
}
