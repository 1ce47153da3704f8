# shellcheck shell=bash
# The kernel's side of the gateway: what is led there, what it learns, and the ways round it.
# To see what the gateway would, most tests stop it and have the witness take its connections.

TAKEN=127.0.1.1 # the address of api.test and of twin.test
STRAY=127.0.1.2 # the run has no name for it
SIX=fd00:1::1 LITERAL=127.0.1.3 RESOLVER=127.0.2.53
LISTENER=7 LISTENER6=8 # the gateway's descriptors
TAKE='{deny: request, host: [api.test, six.test, edge.test, 127.0.1.3], port: 443, url: /closed}'

name_hosts() {
	set_for_test /etc/hosts "$TAKEN twin.test api.test"$'\n'"$SIX six.test"
	outside listen :: 443
}

gateway_runs() {
	GATEWAY=$(pgrep -f "^reins-gateway $RUN ")
}

# Sets PORT to the one on 127.0.0.1.
stop_gateway() {
	eventually gateway_runs
	kill -STOP "$GATEWAY"
	[[ $(ss -Hltnp4) =~ :([0-9]+)\ [^$'\n']*pid=$GATEWAY, ]]
	PORT=${BASH_REMATCH[1]}
}

# begin [RULE...]
begin() {
	name_hosts
	policy "$TAKE" "$@"
	start_agent
	stop_gateway
}

# comes_from NAMES [LISTENER]: the gateway's next connection is the agent's, for port 443.
comes_from() {
	outside stand-in "$GATEWAY" "${2:-$LISTENER}"
	witnesses "$AGENT_PID 443 $1" origin
}

# is_diverted NAMES ACTION ADDRESS
is_diverted() {
	local address=${3#::ffff:} listener=$LISTENER
	[[ $address != *:* ]] || listener=$LISTENER6
	DESTINATION=("$address" 443)
	reaches no ok "$2" "$3" 443
	comes_from "$1" "$listener"
	will_record op=connect proto=tcp "addr=$address" port=443 verdict=allow
}

# is_cut RULE ACTION...: on a new connection to STRAY and $port. The server gets no byte of it.
is_cut() {
	answers ok connect "$STRAY" "${port:-443}"
	outside accept
	answers ok "${@:2}"
	answers ECONNABORTED receive 1
	witnesses 0 drain
	will_record op=connect "addr=$STRAY" "port=${port:-443}" verdict=deny "rule=$1"
}

has_come() {
	witness drain
	((REPLY))
}

# goes_direct ACTION...: likewise, but the server gets it.
goes_direct() {
	answers ok connect "$STRAY" "${port:-443}"
	outside accept
	answers ok "$@"
	eventually has_come
}

test_every_way_of_connecting_leads_to_the_gateway() {
	add_ipv6_addresses "$SIX"
	begin
	is_diverted twin.test,api.test connect "$TAKEN"
	answers "$TAKEN 443" peer
	answers ok send 3
	witnesses 3 receive 3
	answers ok close
	will_record op=close "addr=$TAKEN" port=443 sent=3
	is_diverted six.test connect "$SIX"
	answers "$SIX 443" peer
	is_diverted twin.test,api.test connect "::ffff:$TAKEN"
	answers "::ffff:$TAKEN 443" peer
	# These have sent and closed before the gateway looks.
	is_diverted '' fastopen "$LITERAL"
	witnesses 1 receive 2
	is_diverted six.test fastopen-connect "$SIX"
	answers ok uring inline
	is_diverted '' connect "$LITERAL"
	outside listen :: 444
	allowed connect "$STRAY" 443
	via=twin.test allowed connect "$TAKEN" 444
	witnesses whole long-option
}

test_a_name_from_dns_or_its_alias_takes_the_address() {
	set_for_test /etc/resolv.conf "nameserver $RESOLVER"
	serve_for_test dnsmasq --keep-in-foreground --conf-file=/dev/null --pid-file= --user=root \
		--no-resolv --no-hosts --bind-interfaces "--listen-address=$RESOLVER" --local=/test/ \
		"--host-record=edge.test,free.test,$STRAY" --cname=www.test,edge.test
	eventually witness_finds "$STRAY" lookup "$RESOLVER" www.test
	begin
	answers "$STRAY" lookup "$RESOLVER" free.test
	allowed connect "$STRAY" 443
	answers "$STRAY" lookup "$RESOLVER" www.test
	is_diverted www.test,free.test connect "$STRAY"
}

test_a_connection_that_was_not_diverted_has_no_origin() {
	begin
	answers ok connect 127.0.0.1 "$PORT"
	outside stand-in "$GATEWAY" "$LISTENER"
	witnesses none origin
	answers ok dial-from "$TAKEN" 443 127.0.0.1 5000
	answers ok hang-up
	answers ok close
	outside dial-from 127.0.0.1 "$PORT" 127.0.0.1 5000
	comes_from twin.test,api.test
	outside stand-in "$GATEWAY" "$LISTENER"
	witnesses none origin
}

test_a_socket_that_is_used_again_gets_no_direct_route() {
	begin
	outside listen :: 444
	is_diverted twin.test,api.test connect "$TAKEN"
	answers ok hang-up
	answers ok redial "$STRAY" 444
	answers "$STRAY 444" peer
	outside accept
	answers ok hang-up
	is_diverted '' redial "$LITERAL"
	outside tap
	answers ok dial-both "$LITERAL" 443 "$STRAY" 444
	witnesses no reached "$LITERAL"
	stop_agent # a thread that meets the other is refused
}

test_udp_to_a_taken_host_is_refused() {
	begin
	DESTINATION=("$TAKEN" 443)
	reaches no EACCES sendto "$TAKEN" 443
	will_record op=connect proto=udp "addr=$TAKEN" verdict=deny rule=reins:gateway
	# As getaddrinfo() does, to learn the route.
	answers ok dial udp "$TAKEN" 443
	will_record op=connect proto=udp "addr=$TAKEN" verdict=allow
	reaches no EPERM send 1
	will_record op=connect proto=udp "addr=$TAKEN" verdict=deny rule=reins:gateway
	via=twin.test allowed udp-connect "$TAKEN" 444
	allowed sendto "$STRAY" 443
}

test_a_direct_connection_may_not_name_a_taken_host() {
	begin
	is_cut reins:gateway greet tls api.test
	is_cut reins:gateway greet http API.test.:443
	is_cut reins:unjudgeable greet broken-tls api.test
	goes_direct greet tls twin.test
	outside listen :: 3128
	local port=3128
	goes_direct greet tls api.test
	goes_direct greet broken-tls api.test
	is_cut reins:gateway request 'CONNECT api.test:443 HTTP/1.1'
	is_cut reins:gateway request "CONNECT [$SIX]:443 HTTP/1.1"
	is_cut reins:gateway request "GET https://me@$LITERAL/ HTTP/1.1"
	is_cut reins:unjudgeable request 'CONNECT %61pi.test:443 HTTP/1.1'
	goes_direct request 'CONNECT twin.test:443 HTTP/1.1'
	goes_direct request 'GET http://api.test/ HTTP/1.1'
}

test_a_diverted_connection_is_judged_by_its_true_peer() {
	put secret
	begin '{label: private, after: read, path: ./secret}' '{name: banned, deny: connect, host: banned.test}' \
		"{name: sealed, deny: connect, host: $TAKEN, when: private}" '{deny: connect, host: 127.0.0.1}'
	is_diverted '' connect "$LITERAL"
	answers ok greet tls banned.test
	answers ECONNABORTED receive 1
	will_record op=connect "addr=$LITERAL" port=443 verdict=deny rule=banned
	is_diverted twin.test,api.test connect "$TAKEN"
	answers ok keep 1
	is_diverted '' connect "$LITERAL"
	answers ok read secret
	answers ok greet tls api.test
	eventually witness_finds all greeted tls api.test
	answers EACCES on 1 send 1
	will_record op=connect "addr=$TAKEN" port=443 verdict=deny rule=sealed
}

test_a_reload_cuts_what_is_open_to_a_host_that_it_takes() {
	name_hosts
	policy '{deny: read, path: ./secret}'
	start_agent
	answers ok dial udp "$TAKEN" 443
	answers ok keep 1
	answers ok connect "$STRAY" 443
	answers ok keep 2
	outside accept
	outside keep 2
	answers ok connect "$TAKEN" 443
	outside accept
	policy "$TAKE"
	reins reload agent "${POLICIES[@]}"
	answers ok send 1
	answers ECONNABORTED receive 1
	witnesses 0 drain
	will_record op=connect proto=tcp "addr=$TAKEN" verdict=deny rule=reins:gateway
	answers EPERM on 1 send 1
	will_record op=connect proto=udp "addr=$TAKEN" verdict=deny rule=reins:gateway
	answers ok on 2 send 1
	witnesses 1 on 2 receive 1
	stop_gateway
	is_diverted twin.test,api.test connect "$TAKEN"
}

test_a_new_network_namespace_has_no_way_to_a_taken_host() {
	begin
	answers ok unshare-network
	answers ok listen "$TAKEN" 443
	answers ECONNREFUSED connect "$TAKEN" 443
	answers ok listen "$STRAY" 443
	answers ok connect "$STRAY" 443
}

test_with_no_gateway_a_taken_host_is_out_of_reach() {
	begin
	stop_daemon KILL
	DESTINATION=("$TAKEN" 443)
	reaches no EACCES connect "$TAKEN" 443
	will_record op=connect "addr=$TAKEN" verdict=deny rule=reins:gateway
	answers ok connect "$STRAY" 443
	outside accept
	start_daemon
	eventually gateway_runs
	answers ok connect "$TAKEN" 443
	answers ok greet http api.test
	outside accept
	eventually has_come
	outside request 'HTTP/1.1 204 No Content'
	answers 12 receive 12
	will_record op=request "addr=$TAKEN" port=443 host=api.test status=204 "pid=$AGENT_PID"
	finish_agent
	recorded verdict=deny
	contains "$EVENT" 'the gateway is down'
}
