# shellcheck shell=bash
# What the gateway itself refuses, and its limits.
# shellcheck source=tests/harness/relay.sh
source "$TOP/tests/harness/relay.sh"

GET='GET / HTTP/1.1|Host: open.test||' OK='HTTP/1.1 200 OK|Content-Length: 2||ok'
POST='POST / HTTP/1.1|Host: open.test|'

# To follow the key anew for each element would take many minutes.
test_a_long_key_with_a_long_array_is_judged() {
	start_gateway
	dialogue <<-END
		client connects
		client sends POST /mail HTTP/1.1|Host: open.test|Content-Length: 800020||{"{400000 k}":[{200000 1,}1],"to":"boss"}
		client is_told 403 no-mail
	END
}

test_ambiguous_framing_is_refused() {
	local chunked="${POST}Transfer-Encoding: chunked||"
	start_gateway
	refusals <<-END
		400 ambiguous <- ${POST}Content-Length: 5|Transfer-Encoding: chunked||0||
		400 ambiguous <- ${POST}Transfer-Encoding: chunked|Content-Length: 5||0||
		400 ambiguous <- ${POST}Content-Length: 1|Content-Length: 1||a
		400 ambiguous <- ${POST}Content-Length: 1, 1||a
		400 ambiguous <- ${POST}Content-Length: +1||a
		400 ambiguous <- ${POST}Content-Length: 1 1||a
		400 ambiguous <- ${POST}Content-Length:||
		400 ambiguous <- ${POST}Content-Length: 18446744073709551615||a
		400 ambiguous <- ${POST}Content_Length: 1||a
		400 ambiguous <- ${POST}Transfer_Encoding: chunked||0||
		400 ambiguous <- ${POST}Transfer-Encoding: chunked|Transfer-Encoding: chunked||0||
		400 ambiguous <- ${POST}Transfer-Encoding: gzip, chunked||0||
		400 ambiguous <- ${POST}Transfer-Encoding: chunkedchunked||0||
		400 ambiguous <- ${POST}Transfer-Encoding: identity||
		400 ambiguous <- ${POST}Transfer-Encoding:||
		400 ambiguous <- POST / HTTP/1.0|Host: open.test|Transfer-Encoding: chunked||0||
		400 size is malformed <- ${chunked}1\\na|0||
		400 size is malformed <- ${chunked}1;a\\rb|a|0||
		400 size is malformed <- ${chunked}0x1|a|0||
		400 size is malformed <- ${chunked}-1|a|0||
		400 size is malformed <- ${chunked}|
		400 size is malformed <- ${chunked}10000000000000001|a|0||
		400 does not end where <- ${chunked}1|axx0||
		400 over 4096 bytes <- ${chunked}1;{5000 a}|a|0||
		400 in its trailers <- ${chunked}0|GET /admin/x HTTP/1.1|Host: open.test||
		400 in its trailers <- ${chunked}0|\\n$GET
	END
}

test_a_head_that_servers_could_read_differently_is_refused() {
	start_gateway
	refusals <<-END
		400 CR LF <- ${POST}A: b\\nContent-Length: 1||a
		400 CR LF <- ${POST}A: b\\rContent-Length: 1||a
		400 CR LF <- $POST\\rX$GET
		400 CR LF <- GET / HTTP/1.1\\nHost: open.test\\n\\n
		400 folded <- ${POST}Transfer-Encoding: chunked| , identity||
		400 folded <- GET / HTTP/1.1| Host: open.test||
		400 control character <- ${POST}A: \\0||
		400 cannot be read <- ${POST}Content-Length : 1||a
		400 cannot be read <- ${POST}A B: 1||
		400 cannot be read <- $POST: 1||
		400 cannot be read <- ${POST}A||
		400 method <- get / HTTP/1.1|Host: open.test||
		400 first line <- GET /|Host: open.test||
		400 first line <- GET / HTTP/2.0|Host: open.test||
		400 first line <- GET / RTSP/1.0|Host: open.test||
		400 cannot be read <- GET /a b HTTP/1.1|Host: open.test||
		400 holds a # <- GET /admin#/../x HTTP/1.1|Host: open.test||
		400 must start with / <- GET * HTTP/1.1|Host: open.test||
		400 must start with / <- GET ftp://open.test/ HTTP/1.1|Host: open.test||
		400 first line <- EHLO example.test|
		400 method <- SSH-2.0-OpenSSH_9.2|
		400 method <- \\0\\0\\0\\x08\\x04\\xd2\\x16\\x2f
		405 CONNECT <- CONNECT open.test:443 HTTP/1.1|Host: open.test||
		417 100-continue <- ${POST}Expect: wonders||
		501 no upgrade but <- GET / HTTP/1.1|Host: open.test|Connection: upgrade|Upgrade: SPDY/3.1||
		400 GET with no body <- ${POST}Connection: upgrade|Upgrade: websocket||
	END
}

test_host_must_be_what_the_connection_is_for() {
	start_gateway names=looked-up.test
	refusals open.test <<-END
		421 differs from the TLS server name <- GET / HTTP/1.1|Host: api.test||
		421 differs from the TLS server name <- GET / HTTP/1.1|Host: 127.0.0.1||
		421 names port 1, <- GET / HTTP/1.1|Host: open.test:1||
		400 another host <- GET https://api.test/ HTTP/1.1|Host: open.test||
		400 another host <- GET https://open.test:1/ HTTP/1.1|Host: open.test||
		400 another host <- GET https://open.test@api.test/ HTTP/1.1|Host: open.test||
	END
	refusals <<-END
		400 no Host <- GET / HTTP/1.0||
		400 more than one Host <- GET / HTTP/1.1|Host: open.test|Host: open.test||
		400 no host name <- GET / HTTP/1.1|Host:||
		400 no host name <- GET / HTTP/1.1|Host: open.test, api.test||
		400 no host name <- GET / HTTP/1.1|Host: open.test:x||
		400 no host name <- GET / HTTP/1.1|Host: 2130706433||
		421 no known name <- GET /admin/x HTTP/1.1|Host: junk.test||
		421 no known name <- GET /admin/x HTTP/1.1|Host: 127.0.0.1||
		421 connection is to 127.0.0.1 <- GET / HTTP/1.1|Host: 127.0.0.2||
	END
	dialogue <<-END
		client connects
		client sends GET http://open.test/admin/x HTTP/1.1|Host: open.test||
		client is_told 403 rule no-admin
		client sends GET / HTTP/1.1|Host: banned.test||GET / HTTP/1.1|Host: looked-up.test||
		client is_told 403 rule banned
		server accepts
		server gets GET / HTTP/1.1|Host: looked-up.test||
	END
}

test_a_head_may_reach_its_limits_and_not_pass_them() {
	start_gateway
	refusals <<-END
		431 more than 64 KiB <- ${POST}A: {65496 a}||
		431 more than 64 KiB <- GET /{70000 a}
		431 more than 256 headers <- $POST{256 A: b|}|
	END
	dialogue <<-END
		client connects
		client sends ${POST}A: {65495 a}||$POST{255 A: b|}|
		server accepts
		server gets ${POST}A: {65495 a}||
		server sends $OK
		server gets $POST{255 A: b|}|
	END
}

test_what_is_slow_meets_a_time_limit() {
	start_gateway handshake_time=1000 head_time=1000 body_time=1000 idle_time=1000 linger_time=1000
	dialogue <<-END
		client connects
		client2 connects
		client2 sends \x16\x03\x01\x01\x00\x01
		client3 connects
		client3 sends $POST
		client4 connects
		client4 sends POST /careful HTTP/1.1|Host: open.test|Content-Length: 2||a
		client5 connects
		client5 sends |
		client sees end
		event the client sent nothing for 1
		client2 sees end
		event TLS handshake took more than 1
		client3 is_told 408 head took more than 1
		client4 is_told 408 must read this body
		client5 sees end
		client3 is_cut_off
		server has_no_caller
	END
}

test_a_connection_past_the_limit_is_refused_until_another_has_ended() {
	start_gateway connections=2
	dialogue <<-END
		client connects
		client2 connects
		client3 is_turned_away
		event has 2 connections open
		client sends POST /careful HTTP/1.1|Host: open.test||
		event ask
		client resets
		event withdrawn
		client3 connects
		client3 sends $GET
		server accepts
		server gets $GET
	END
}

test_a_thousand_connections_can_be_open_at_once() {
	ulimit -Sn 4096
	start_gateway
	{
		for i in {1..1000}; do
			echo "client$i connects
				client$i sends GET /$i HTTP/1.1|Host: open.test||
				server$i accepts
				server$i gets GET /$i HTTP/1.1|Host: open.test||"
		done
		for i in {1..1000}; do
			echo "server$i sends $OK
				client$i gets $OK"
		done
	} | dialogue
}

test_a_lack_of_descriptors_lowers_the_limit() {
	local usual
	usual=$(ulimit -Sn)
	ulimit -Sn 100
	start_gateway
	ulimit -Sn "$usual"
	dialogue <<-END
		client connects
		client2 connects
		client3 is_turned_away
		event has 2 connections open
	END
}

test_bodies_that_wait_share_a_bounded_memory() {
	local request='POST /careful HTTP/1.1|Host: open.test|Content-Length: 600000||{600000 a}'
	start_gateway held_bytes=1000000
	dialogue <<-END
		client connects
		client sends $request
		event ask
		client2 connects
		client2 sends $request
		client2 is_told 503 send fewer at once
		client closes
		event withdrawn
		run : >events
		client2 connects
		client2 sends $request
		event ask
	END
}
