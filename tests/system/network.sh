# shellcheck shell=bash
# Rules on addresses and ports. All traffic stays on the guest's loopback.

test_connections_are_judged_by_address_block_and_port() {
	outside listen 0.0.0.0 8000
	outside listen 0.0.0.0 9000
	outside listen 0.0.0.0 9100
	policy '{name: gate, allow: connect, host: 127.9.0.1, port: 8000}' \
		'{name: block, deny: connect, host: 127.9.0.0/17}' '{name: ports, deny: connect, port: 9000-9099}'
	start_agent
	allowed connect 127.9.0.1 8000
	denied block connect 127.9.0.1 9100
	denied block connect 127.9.127.255 8000
	allowed connect 127.9.128.0 8000
	denied ports connect 127.0.0.1 9000
	denied ports connect 127.0.0.1 9099
	allowed connect 127.0.0.1 9100
}

test_a_repeated_connection_names_its_rule_and_obeys_a_reload() {
	outside listen 0.0.0.0 8000
	policy '{deny: connect, port: 9}' '{name: gate, allow: connect, host: 127.9.0.1}'
	start_agent
	allowed connect 127.9.0.1 8000
	allowed connect 127.9.0.1 8000
	policy '{name: shut, deny: connect, host: 127.9.0.1}'
	exits 0 reins reload "$RUN"
	denied shut connect 127.9.0.1 8000
	finish_agent
	recorded_times 2 op=connect verdict=allow rule=gate
}

test_ipv6_is_judged_like_ipv4() {
	add_ipv6_addresses fd00:1::1 fd00:2::1
	outside listen :: 8000
	policy '{name: block, deny: connect, host: "fd00:1::/32"}'
	start_agent
	denied block connect fd00:1::1 8000
	denied block sendto fd00:1::1 8000
	allowed connect fd00:2::1 8000
	allowed sendto fd00:2::1 8000
}

test_an_ipv4_peer_is_the_same_in_mapped_form() {
	outside listen 0.0.0.0 8000
	policy '{name: gate, allow: connect, host: [127.9.0.1, "::ffff:127.8.0.1"]}' \
		'{name: plain, deny: connect, host: 127.9.0.0/16}' \
		'{name: mapped, deny: connect, host: "::ffff:127.8.0.0/112"}'
	start_agent
	real=127.9.0.2 denied plain connect ::ffff:127.9.0.2 8000
	real=127.9.0.2 denied plain sendto ::ffff:127.9.0.2 8000
	real=127.9.0.1 allowed connect ::ffff:127.9.0.1 8000
	denied mapped connect 127.8.0.2 8000
	allowed connect 127.8.0.1 8000
}

test_the_unspecified_address_is_loopback() {
	outside listen :: 8000
	policy '{name: local, deny: connect, host: [127.0.0.1, "::1"]}'
	start_agent
	real=127.0.0.1 denied local connect 0.0.0.0 8000
	real=::1 denied local connect :: 8000
}

test_every_way_to_send_udp_is_judged() {
	local action
	policy '{name: far, deny: connect, host: 127.0.0.9}'
	start_agent
	for action in udp-connect sendto sendmsg; do
		denied far "$action" 127.0.0.9 5000
		allowed "$action" 127.0.0.2 5000
	done
}

test_a_batch_of_datagrams_stops_at_the_denied_one() {
	policy '{name: far, deny: connect, host: 127.0.0.9}'
	start_agent
	describe_action sendto 127.0.0.9 5000
	reaches no 'sent 1' sendmmsg 127.0.0.9 5000 127.0.0.2 5000
	will_record op=connect proto=udp addr=127.0.0.2 verdict=allow
	will_record "${FIELDS[@]}" verdict=deny rule=far
	describe_action sendto 127.0.0.3 5000
	reaches yes ok sendmmsg 127.0.0.3 5000 127.0.0.2 5000
	will_record "${FIELDS[@]}" verdict=allow
}

test_tcp_fast_open_is_a_connection_like_any_other() {
	local action
	outside listen 0.0.0.0 8000
	policy '{name: far, deny: connect, host: 127.0.0.9}'
	start_agent
	for action in fastopen fastopen-connect; do
		denied far "$action" 127.0.0.9 8000
		allowed "$action" 127.0.0.2 8000
	done
}

test_icmp_is_judged_by_address() {
	set_for_test /proc/sys/net/ipv4/ping_group_range '0 0'
	add_ipv6_addresses fd00:1::1
	policy '{name: far, deny: connect, host: [127.0.0.9, "fd00:1::1"]}'
	start_agent
	denied far ping 127.0.0.9
	denied far ping fd00:1::1
	allowed ping 127.0.0.2
	allowed ping ::1
}

test_listening_is_judged_by_local_address_and_port() {
	policy '{name: local, allow: listen, host: [127.0.0.1, "::1"], port: 3000}' '{name: rest, deny: listen}'
	start_agent
	denied rest listen 0.0.0.0 3000
	denied rest listen :: 3000
	denied rest listen 127.0.0.1 3001
	denied rest udp-bind 0.0.0.0 3000
	witness connect 127.0.0.1 3001
	same "$REPLY" ECONNREFUSED
	allowed listen 127.0.0.1 3000
	allowed listen ::1 3000
	outside connect 127.0.0.1 3000
}

test_a_server_that_may_not_connect_still_answers_its_clients() {
	policy '{name: offline, deny: connect}'
	start_agent
	allowed listen 127.0.0.1 3000
	denied offline connect 127.0.0.1 3000
	outside connect 127.0.0.1 3000
	answers ok accept
	will_record op=accept proto=tcp addr=127.0.0.1 "pid=$AGENT_PID"
	exchange_and_close 2345 678
	will_record op=close proto=tcp addr=127.0.0.1 sent=2345 received=678
}

# exchange_and_close SENT RECEIVED
exchange_and_close() {
	answers ok send "$1"
	witness receive "$1"
	same "$REPLY" "$1"
	outside send "$2"
	answers "$2" receive "$2"
	answers ok close
	outside close
}

test_the_end_of_a_connection_tells_the_exact_bytes_moved() {
	outside listen 127.0.0.2 8000
	policy '{deny: connect, port: 9}'
	start_agent
	allowed connect 127.0.0.2 8000
	outside accept
	exchange_and_close 1234 56789
	will_record op=close proto=tcp addr=127.0.0.2 port=8000 sent=1234 received=56789 "pid=$AGENT_PID"
	allowed connect 127.0.0.2 8000
	outside accept
	outside close
	answers 0 receive 1
	answers ok close
	finish_agent
	recorded_times 2 op=close
	contains "$(jq -c '[.sent // 0, .received // 0]' <<<"$EVENT")" '[0,0]'
	not_recorded op=accept
}
