# shellcheck shell=bash
# Sockets that are open when a run's labels change. Both ends are kept under one number.

PRIVATE='{label: private, after: read, path: ./secret}'
SEAL='{name: sealed, deny: connect, when: private}'

# call NUMBER KIND TARGET...: from the agent to a new server of the witness. One byte gets through.
call() {
	outside offer "${@:2}"
	answers ok dial "${@:2}"
	[[ $2 == @(udp|datagram) ]] || outside pick-up
	keep "$1"
	delivers "$1"
}

# be_called NUMBER KIND TARGET...: from the witness to the agent's socket 19, which listens.
be_called() {
	outside dial "${@:2}"
	answers ok on 19 pick-up
	keep "$1"
}

keep() {
	answers ok keep "$1"
	outside keep "$1"
}

delivers() {
	answers ok on "$1" send 1
	witnesses 1 on "$1" receive 1
}

# delivers_nothing NUMBER
delivers_nothing() {
	answers EACCES on "$1" send 1
	witnesses 0 on "$1" drain
}

# is_aborted NUMBER: the server sees its end, with no byte before it.
is_aborted() {
	witness on "$1" receive 1
	[[ $REPLY == @(ECONNRESET|0) ]] || fail "the connection $1 has not ended: $REPLY"
}

begin() {
	put secret
	policy "$PRIVATE" "$@"
	start_agent
}

test_a_label_closes_the_connections_that_it_denies_and_no_others() {
	begin '{allow: connect, port: 8001}' "$SEAL"
	call 20 tcp 127.0.0.1 8000
	call 21 tcp ::1 8000
	call 22 udp 127.0.0.1 8000
	call 23 tcp 127.0.0.1 8001
	call 24 udp ::1 8001
	answers ok read secret
	# A connect() that the kernel refuses does not change what the socket is judged by.
	answers EISCONN on 20 redial 127.0.0.1 8001
	delivers_nothing 20
	delivers_nothing 21
	delivers_nothing 22
	will_record op=connect proto=tcp addr=127.0.0.1 port=8000 verdict=deny rule=sealed
	will_record op=connect proto=tcp addr=::1 port=8000 verdict=deny rule=sealed
	will_record op=connect proto=udp port=8000 verdict=deny rule=sealed
	is_aborted 20
	is_aborted 21
	delivers 23
	delivers 24
	reins release "$RUN" private
	delivers 22
	answers ECONNABORTED on 21 send 1
	finish_agent
	recorded_times 1 op=connect proto=udp port=8001
	recorded op=close addr=::1 port=8000 sent=1
}

test_no_other_way_of_sending_gets_past_even_with_no_daemon() {
	local number queued
	begin "$SEAL"
	for number in 20 21 22 23; do
		call "$number" tcp 127.0.0.1 "80$number"
	done
	ask on 23 fill
	queued=$REPLY
	outside offer udp 127.0.0.1 8024
	answers ok cork 127.0.0.1 8024
	keep 24
	outside borrow "$AGENT_PID" 22
	outside keep 30
	stop_daemon KILL
	answers ok read secret
	ask on 20 splice 1
	outside on 30 send 1
	answers EPERM on 24 send 1
	answers ok uring inline
	answers EACCES on 21 send 1
	witness on 23 drain
	((REPLY < queued)) || fail "all that was queued has left"
	for number in 20 21 22 24; do
		witnesses 0 on "$number" drain
	done
	start_daemon
	for number in 20 21 22; do
		is_aborted "$number"
	done
	witness on 23 drain
	is_aborted 23
	stop_agent
	load_events "$RUN" --verdict deny
	for number in 20 21 22 23 24; do
		recorded_times 1 op=connect "port=80$number" rule=sealed
	done
}

test_accepted_connections_go_by_the_rules_for_their_listener() {
	begin '{name: deaf, deny: listen, host: 0.0.0.0, when: private}' "$SEAL"
	answers ok offer tcp 127.0.0.1 8001
	answers ok keep 19
	be_called 22 tcp 127.0.0.1 8001
	answers ok offer tcp 0.0.0.0 8000
	answers ok keep 19
	be_called 20 tcp 127.0.0.1 8000
	delivers 20
	answers ok read secret
	be_called 21 tcp 127.0.0.1 8000
	delivers_nothing 20
	delivers_nothing 21
	will_record op=listen addr=0.0.0.0 port=8000 verdict=deny rule=deaf
	will_record op=listen addr=0.0.0.0 port=8000 verdict=deny rule=deaf
	is_aborted 21
	delivers 22
	finish_agent
	recorded op=close sent=1
}

test_unix_sockets_are_judged_again_unless_the_run_talks_to_itself() {
	local number
	begin '{allow: connect, socket: ./open}' \
		'{name: shut, deny: [connect, listen], socket: [/, "@*"], when: private}'
	call 20 stream stream
	call 21 seqpacket @seqpacket
	call 22 datagram datagram
	call 24 stream open
	answers ok offer stream own
	answers ok keep 19
	be_called 23 stream own
	delivers 23
	answers ok dial stream own
	answers ok keep 25
	answers ok read secret
	for number in 20 21 22 23; do
		delivers_nothing "$number"
	done
	will_record op=connect "path=$WORK/stream" verdict=deny rule=shut
	will_record op=connect path=@seqpacket verdict=deny rule=shut
	will_record op=connect "path=$WORK/datagram" verdict=deny rule=shut
	will_record op=listen "path=$WORK/own" verdict=deny rule=shut
	outside borrow "$AGENT_PID" 20
	witnesses EACCES send 1
	will_record op=connect "path=$WORK/stream" verdict=deny rule=shut
	if [[ $(</proc/sys/kernel/osrelease) != 6.[1-4].* ]]; then
		answers EACCES on 20 splice 1
		will_record op=connect "path=$WORK/stream" verdict=deny rule=shut
	fi
	delivers 24
	answers ok on 25 send 1
	answers ok on 19 pick-up
	answers ok send 1
	reins release "$RUN" private
	for number in 20 21 22 23; do
		delivers "$number"
	done
}

test_sockets_from_before_the_first_label_rule_are_judged_too() {
	local number
	put secret
	policy '{deny: read, path: ./other}'
	start_agent
	call 20 tcp 127.0.0.1 8000
	call 21 udp 127.0.0.1 8000
	call 22 stream @server
	answers ok offer tcp 127.0.0.1 8001
	answers ok keep 19
	be_called 23 tcp 127.0.0.1 8001
	policy "$PRIVATE" '{name: sealed, deny: [connect, listen], when: private}' \
		'{name: shut, deny: connect, socket: "@*", when: private}'
	reins reload "$RUN" >/dev/null
	delivers 20
	answers ok read secret
	for number in 20 21 22 23; do
		delivers_nothing "$number"
		will_record verdict=deny
	done
}

test_a_send_is_held_and_its_approval_lasts_while_the_same_rule_asks() {
	put more
	begin '{label: more, after: read, path: ./more}' \
		'{name: again, ask: connect, port: 8001, when: more}' \
		'{name: careful, ask: connect, when: private}'
	call 20 tcp 127.0.0.1 8000
	call 21 tcp 127.0.0.1 8001
	answers ok read secret
	held on 20 send 1
	witnesses 0 on 20 drain
	approve
	witnesses 1 on 20 receive 1
	held on 21 send 1
	approve
	witnesses 1 on 21 receive 1
	answers ok read more
	delivers 20
	held on 21 send 1
	reject
	is_aborted 21
	finish_asking
	recorded_times 2 op=connect verdict=allow rule=careful
	recorded_times 1 op=connect verdict=deny rule=again
}

test_a_udp_socket_asks_at_its_first_send() {
	policy '{name: careful, ask: connect}'
	start_agent
	outside offer udp 127.0.0.1 8000
	answers ok dial udp 127.0.0.1 8000
	keep 20
	outside borrow "$AGENT_PID" 20
	witnesses EPERM send 1
	held on 20 send 1
	reject
	witnesses 0 on 20 drain
	held on 20 send 1
	approve
	witnesses 1 on 20 receive 1
	delivers 20
	finish_asking
	recorded_times 2 op=connect verdict=ask
	recorded_times 1 op=connect verdict=allow
}
