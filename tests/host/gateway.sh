# shellcheck shell=bash
# HTTP/1.1 through the gateway: what each side gets of what the other sends.
# shellcheck source=tests/harness/relay.sh
source "$TOP/tests/harness/relay.sh"

GET='GET / HTTP/1.1|Host: open.test||' OK='HTTP/1.1 200 OK|Content-Length: 2||ok'

test_requests_share_a_connection_in_tls_and_in_plain() {
	start_gateway
	for way in : open.test:server.pem; do
		dialogue <<-END
			client connects ${way%:*}
			client sends GET /a?b=c HTTP/1.1|Host: open.test:{port}|X-One: 1|x-one:|Accept-Encoding: br||
			server accepts ${way#*:}
			server gets GET /a?b=c HTTP/1.1|Host: open.test:{port}|X-One: 1|x-one: |Accept-Encoding: br||
			server sends HTTP/1.1 200 Fine|Content-Length: 2|Content-Encoding: br||ok
			client gets HTTP/1.1 200 Fine|Content-Encoding: br|Content-Length: 2||ok
			event 200 allow open.test GET /a?b=c
			client drips |POST / HTTP/1.1|Host: open.test|Content-Length: 3||abc|
			server gets POST / HTTP/1.1|Host: open.test|Content-Length: 3||abc
			server drips HTTP/1.1 201|Content-Length: 2||ok
			client gets HTTP/1.1 201 |Content-Length: 2||ok
			client sends GET / HTTP/1.1|Host: open.test|Connection: close||
			server gets $GET
			server sends $OK
			client gets HTTP/1.1 200 OK|Content-Length: 2|Connection: close||ok
			client sees end
			server sees end or ragged
			server has_no_caller
		END
	done
}

test_a_server_is_reached_over_ipv6() {
	DESTINATION=::1 BOUND="'::1'"
	start_gateway
	dialogue <<-END
		client connects ::1
		client sends GET / HTTP/1.1|Host: [0::1]:{port}|Key: $PLACEHOLDER||
		server accepts server.pem
		server gets GET / HTTP/1.1|Host: [::1]:{port}|Key: $SECRET|
	END
}

test_pipelined_requests_are_each_judged_and_answered_in_order() {
	start_gateway
	dialogue <<-END
		client connects
		client sends ${GET}POST /admin/x HTTP/1.1|Host: open.test|Content-Length: 1||xPUT /3 HTTP/1.1|Host: open.test||
		server accepts
		server gets $GET
		server sends $OK
		server gets PUT /3 HTTP/1.1|Host: open.test||
		server sends HTTP/1.1 204 None||
		client gets $OK
		client is_told 403 no-admin. It is not yours.
		client gets HTTP/1.1 204 None||
		event 403 deny open.test POST /admin/x
	END
}

test_a_head_is_written_anew_without_what_is_for_one_hop() {
	start_gateway
	dialogue <<-END
		client connects
		client sends GET HTTP://Open.Test.?q=\xc3\xa9 HTTP/1.1|A:\t 1 \t|Connection: X-Hop, host, upgrade|X-Hop: 1|
		client sends Upgrade: h2c|HTTP2-Settings: AA|Keep-Alive: 5|TE: gzip|host: OPEN.test.:80||
		client is_told 421 names port 80
		client sends GET HTTP://Open.Test.?q=\xc3\xa9 HTTP/1.1|A:\t 1 \t|Connection: X-Hop, host, upgrade|X-Hop: 1|
		client sends Upgrade: h2c|HTTP2-Settings: AA|Keep-Alive: 5|TE: gzip|host: OPEN.test.||
		server accepts
		server gets GET /?q=%C3%A9 HTTP/1.1|Host: open.test|A: 1||
		server sends HTTP/1.1 200 OK|Connection: X-Hop|X-Hop: 1|Alt-Svc: h3=":443"|Content-Length: 002||ok
		client gets $OK
		client sends OPTIONS * HTTP/1.1|Host: open.test||
		server gets OPTIONS * HTTP/1.1|Host: open.test||
	END
}

test_any_method_passes_and_a_body_that_may_be_ignored_ends_the_servers_connection() {
	start_gateway
	dialogue <<-END
		client connects
		client sends VERSION-CONTROL / HTTP/1.1|Host: open.test||GET / HTTP/1.1|Host: open.test|Content-Length: 1||x$GET
		server accepts
		server gets VERSION-CONTROL / HTTP/1.1|Host: open.test||
		server sends $OK
		server gets GET / HTTP/1.1|Host: open.test|Content-Length: 1|Connection: close||x
		server sends $OK
		server sees end
		server accepts
		server gets $GET
		client gets $OK$OK
	END
}

test_a_name_for_both_loopback_addresses_reaches_a_server_on_either() {
	DESTINATION=::1
	mkdir etc
	echo '127.0.0.1 open.test' >etc/hosts
	start_gateway
	# The server takes the same port on ::1 too, and does not listen there.
	DESTINATION=127.0.0.1 dialogue <<-END
		server reserves ::1
		client connects
		client sends GET / HTTP/1.1|Host: api.test||$GET
		client is_told 502 cannot connect to ::1
		server accepts
		server gets $GET
	END
}

test_responses_without_a_body_leave_the_connection_in_step() {
	start_gateway
	dialogue <<-END
		client connects
		client sends HEAD / HTTP/1.1|Host: open.test||HEAD /admin/x HTTP/1.1|Host: open.test||$GET$GET$GET
		server accepts
		server gets HEAD / HTTP/1.1|Host: open.test||
		server sends HTTP/1.1 200 OK|Content-Length: 50||
		client gets HTTP/1.1 200 OK|Content-Length: 50||HTTP/1.1 403 Forbidden
		client finds ||
		server gets $GET
		server sends HTTP/1.1 304 Same|Transfer-Encoding: chunked||
		client gets HTTP/1.1 304 Same||
		server gets $GET
		server sends HTTP/1.1 103 Hints|Link: </a>||
		client gets HTTP/1.1 103 Hints|Link: </a>||
		server sends HTTP/1.1 102 Busy||HTTP/1.1 204 None|Content-Length: 5||
		client gets HTTP/1.1 102 Busy||HTTP/1.1 204 None||
		server gets $GET
		server sends $OK
		client gets $OK
	END
}

test_a_client_of_http_1_0_gets_no_chunks_and_no_interim_response() {
	start_gateway
	dialogue <<-END
		client connects
		client sends POST / HTTP/1.0|Host: open.test|Connection: keep-alive|Expect: 100-continue|Content-Length: 1||x
		server accepts
		server gets POST / HTTP/1.1|Host: open.test|Content-Length: 1||x
		server sends HTTP/1.1 100 Continue||$OK
		client gets HTTP/1.1 200 OK|Content-Length: 2|Connection: keep-alive||ok
		client sends GET / HTTP/1.0|Host: open.test|Connection: keep-alive||
		server gets $GET
		server sends HTTP/1.1 200 OK|Transfer-Encoding: chunked||2|ok|0|A: b||
		client gets HTTP/1.1 200 OK|Connection: close||ok
		client sees end
	END
}

test_chunks_pass_both_ways_as_they_come_and_only_checksums_trail_a_request() {
	start_gateway
	dialogue <<-END
		client connects open.test
		client sends POST / HTTP/1.1|Host: open.test|Transfer-Encoding: Chunked||3;a="b"|one|
		server accepts server.pem
		server gets POST / HTTP/1.1|Host: open.test|Transfer-Encoding: chunked||3|one|
		client drips 00A |0123456789|0|Content-Digest: 1|X-HTTP-Method-Override: DELETE|Host: api.test||
		server gets_chunks 0123456789
		server gets 0|Content-Digest: 1||
		server sends HTTP/1.1 200 OK|Transfer-Encoding: chunked||3|one|
		client gets HTTP/1.1 200 OK|Transfer-Encoding: chunked||3|one|
		server drips 3;x|two|0|Grpc-Status: 0|Content-Length: 5|Connection: close||
		client gets_chunks two
		client gets 0|Grpc-Status: 0||
		client sends $GET
		server gets $GET
	END
}

test_large_bodies_pass_whole_and_a_slow_reader_holds_the_sender_up() {
	start_gateway
	dialogue <<-END
		client connects open.test
		client pours PUT / HTTP/1.1|Host: open.test|Content-Length: 8000000||{800000 0123456789}
		server accepts server.pem
		server gets PUT / HTTP/1.1|Host: open.test|Content-Length: 8000000||{800000 0123456789}
		server pours HTTP/1.1 200 OK|Transfer-Encoding: chunked||7a1200|{800000 9876543210}|0||
		client gets HTTP/1.1 200 OK|Transfer-Encoding: chunked||
		client gets_chunks {800000 9876543210}
		client gets 0||
		client sends PUT / HTTP/1.1|Host: open.test|Content-Length: 9000000000||
		client is_held_up
		server sends HTTP/1.1 200 OK|Content-Length: 9000000000||
		server is_held_up
	END
}

test_a_pause_outlasts_every_time_limit() {
	start_gateway head_time=1000 body_time=1000 idle_time=1000 linger_time=1000
	dialogue <<-END
		client connects
		client sends $GET
		server accepts
		server gets $GET
		client2 connects
		client2 sends GET
		client2 is_told 408 head took more than
		server sends HTTP/1.1 200 OK|Content-Type: text/event-stream|Transfer-Encoding: chunked||3|a\n\n|
		client gets HTTP/1.1 200 OK|Content-Type: text/event-stream|Transfer-Encoding: chunked||3|a\n\n|
		client2 connects
		client2 sends GET
		client2 is_told 408 head took more than
		server sends 3|b\n\n|0||
		client gets 3|b\n\n|0||
		client sees end
	END
}

test_a_broken_response_never_looks_complete() {
	local head
	start_gateway
	for head in 'Transfer-Encoding: chunked||2|ok|' 'Content-Length: 3||ok'; do
		for ending in closes resets; do
			echo "client connects
				client sends $GET
				server accepts
				server gets $GET
				server sends HTTP/1.1 200 OK|$head
				client gets HTTP/1.1 200 OK|$head
				server $ending
				client sees reset"
		done
	done | dialogue
	dialogue <<-END
		client connects
		client sends $GET
		server accepts
		server sends HTTP/1.1 200 OK|Transfer-Encoding: chunked||2|ok|
		client finds ok|
		server sends 0|a||
		client sees reset
	END
}

test_a_response_that_ends_with_its_connection_ends_as_the_server_ended_it() {
	local name certificate ending seen
	start_gateway
	while IFS=, read -r name certificate ending seen; do
		echo "client connects $name
			client sends $GET
			server accepts $certificate
			server gets $GET
			server sends HTTP/1.0 200 OK||ok
			client gets HTTP/1.1 200 OK|Connection: close||ok
			server $ending
			client sees $seen"
	done <<-END | dialogue
		,,closes,end
		,,resets,reset
		open.test,server.pem,closes_tls,end
		open.test,server.pem,closes,ragged
		open.test,server.pem,resets,reset or ragged
	END
}

test_a_response_that_cannot_be_read_one_way_is_a_502() {
	local cause response
	start_gateway
	while IFS=: read -r cause response; do
		echo "client connects
			client sends $GET
			server accepts
			server gets $GET
			server sends $response
			server closes
			client is_told 502 $cause"
	done <<-END | dialogue
		not HTTP:SSH-2.0-OpenSSH|
		ambiguous:HTTP/1.1 200 OK|Content-Length: 1|Transfer-Encoding: chunked||
		ambiguous:HTTP/1.1 200 OK|Content-Length: 1|Content-Length: 2||
		ambiguous:HTTP/1.1 200 OK|Transfer-Encoding: gzip, chunked||
		CR LF:HTTP/1.1 200 OK\\nA: b||
		from 100 to 999:HTTP/1.1 099 Low||
		64 KiB:HTTP/1.1 200 OK|A: {65536 a}
		not asked for:HTTP/1.1 101 Go|Connection: upgrade|Upgrade: websocket||
		may have acted:HTTP/1.1 200
	END
}

test_expect_is_the_servers_to_answer_unless_the_rules_need_the_body() {
	start_gateway
	dialogue <<-END
		client connects
		client sends PUT / HTTP/1.1|Host: open.test|Expect: 100-Continue|Content-Length: 1||
		server accepts
		server gets PUT / HTTP/1.1|Host: open.test|Expect: 100-Continue|Content-Length: 1||
		server sends HTTP/1.1 100 Go on||
		client gets HTTP/1.1 100 Go on||
		client sends x
		server gets x
		server sends $OK
		client gets $OK
		client sends POST /mail HTTP/1.1|Host: open.test|Expect: 100-continue|Content-Type: application/json|Content-Length: 13||
		client gets HTTP/1.1 100 Continue||
		client sends {"to":"boss"}
		client is_told 403 no-mail
		client sends POST /mail HTTP/1.1|Host: open.test|Expect: 100-continue|Content-Type: application/json|Content-Length: 13||
		client gets HTTP/1.1 100 Continue||
		client sends {"to":"team"}
		server gets POST /mail HTTP/1.1|Host: open.test|Content-Type: application/json|Content-Length: 13||{"to":"team"}
		server sends $OK
		client gets $OK
		client sends PUT /admin/x HTTP/1.1|Host: open.test|Expect: 100-continue|Content-Length: 1||
		client is_told 403 no-admin
		client sees end
		server sees end
	END
}

test_an_early_response_reaches_a_client_that_is_still_sending() {
	start_gateway
	dialogue <<-END
		client connects
		client pours PUT / HTTP/1.1|Host: open.test|Content-Length: 20000000||{20000000 x}
		server accepts
		server finds ||
		server sends HTTP/1.1 413 Large|Content-Length: 2||no
		server closes
		client gets HTTP/1.1 413 Large|Content-Length: 2|Connection: close||no
		client sees end
		client connects
		client sends PUT /admin/x HTTP/1.1|Host: open.test|Content-Length: 20000000||{20000000 x}
		client is_told 403 no-admin
		client connects
		client sends PUT / HTTP/1.1|Host: open.test|Content-Length: 4||ab
		server accepts
		server finds ||ab
		server sends $OK
		client finds ||ok
		client sends cd$GET
		server gets cd
		server sees end
	END
}

test_a_half_close_is_passed_on_and_still_gets_its_response() {
	RULES='- {name: mark, label: seen, after: request, url: /mark}' start_gateway
	for way in : open.test:server.pem; do
		for path in / /mark; do
			echo "client connects ${way%:*}
				client sends GET $path HTTP/1.1|Host: open.test||
				client ends
				server accepts ${way#*:}
				server gets GET $path HTTP/1.1|Host: open.test||
				server sends $OK
				client gets $OK
				client sees end"
		done
	done | dialogue
	dialogue <<-END
		client connects
		client sends $GET
		server accepts
		server gets $GET
		client ends
		server sees end
		server sends $OK
		client gets $OK
	END
}

test_a_request_that_breaks_off_never_looks_complete() {
	local start='POST / HTTP/1.1|Host: open.test|Transfer-Encoding: chunked||1|a|'
	start_gateway
	for ending in 'closes' 'resets' 'sends 1|bc|0||'; do
		echo "client connects
			client sends $start
			server accepts
			server gets $start
			client $ending
			server sees reset"
	done | cat - <(echo 'client is_told 400 chunk does not end
		event deny open.test the request cannot be read') | dialogue
}

test_a_stale_server_connection_neither_loses_nor_repeats_a_request() {
	local post='POST / HTTP/1.1|Host: open.test|Content-Length: 1||x'
	start_gateway
	dialogue <<-END
		client connects
		client sends $GET
		server accepts
		server gets $GET
		server sends ${OK}HTTP/1.1 200 Unasked|Content-Length: 0||
		client gets $OK
		server sees end
		client sends $post
		server accepts
		server gets $post
		server sends $OK
		client gets $OK

		run kill -STOP $GATEWAY
		client sends $post
		server closes
		run kill -CONT $GATEWAY
		server accepts
		server gets $post
		server sends $OK
		client gets $OK

		client sends $GET
		server gets $GET
		server closes
		server accepts
		server gets $GET
		server sends $OK
		client gets $OK

		client sends $post
		server gets $post
		server closes
		client is_told 502 may have acted
		server has_no_caller
	END
	same "$(grep -c allow events)" 5
}

test_a_question_holds_its_request_until_the_answer_or_the_clients_end() {
	local request='POST /careful HTTP/1.1|Host: open.test|Content-Length: 5||'
	start_gateway
	dialogue <<-END
		client connects
		client sends $request
		client sends first
		event ask open.test POST /careful text: first
		server has_no_caller
		run kill -USR2 $GATEWAY
		client is_told 403 careful
		client sends ${request}leave
		event leave
		client closes
		event withdrawn
		run : >events
		client connects
		client sends POST /careful HTTP/1.1|Host: open.test|Content-Length: 1140000||{1140000 a}
		event ask
		client closes
		event withdrawn
		server has_no_caller
		client connects
		client pours POST /careful HTTP/1.1|Host: open.test|Content-Length: 3000000||{1000000 abc}
		event abcabc
		run kill -USR1 $GATEWAY
		server accepts
		server gets POST /careful HTTP/1.1|Host: open.test|Content-Length: 3000000||{1000000 abc}
	END
}

test_a_websocket_carries_nothing_before_its_101_and_frames_after() {
	local open='GET / HTTP/1.1|Host: open.test|Sec-WebSocket-Extensions: x|Connection: Upgrade|Upgrade: websocket||'
	local agreed='HTTP/1.1 101 Go|Sec-WebSocket-Accept: a|Connection: Upgrade|Upgrade: websocket||'
	start_gateway
	dialogue <<-END
		client connects
		client sends ${open}GET /admin/x HTTP/1.1|Host: open.test||
		server accepts
		server gets $open
		server sends $OK
		client gets $OK
		client is_told 403 no-admin
		client sends $open\x81\x80mask
		server gets $open
		server sends $agreed\x81\x02hi
		client gets $agreed\x81\x02hi
		event 101 allow open.test GET /
		server gets \x81\x80mask
		client ends
		server sees end
		server pours {3000000 x}
		client gets {3000000 x}
		server closes
		client sees end
		client connects
		client sends $open
		server accepts
		server sends HTTP/1.1 101 Go|Connection: Upgrade|Upgrade: h2c||
		client is_told 502 not asked for
	END
}
