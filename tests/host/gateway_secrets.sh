# shellcheck shell=bash
# A credential's way to its server, and its removal from what comes back.
# shellcheck source=tests/harness/relay.sh
source "$TOP/tests/harness/relay.sh"

GET="GET / HTTP/1.1|Host: api.test|Key: $PLACEHOLDER||"
OK='HTTP/1.1 200 OK|Content-Length: 2||ok' DENIED='HTTP/1.1 401 No|Content-Length: 2||no'

# The dialogue up to the server's response.
called() {
	echo "client connects api.test
		client sends $GET
		server accepts server.pem
		server finds ||"
}

# Prints its input as the escapes of a dialogue.
escaped() {
	od -An -v -tx1 | tr -d '\n' | sed 's/ /\\x/g'
}

test_the_value_goes_into_the_head_for_its_host_alone() {
	start_gateway
	dialogue <<-END
		client connects api.test
		client sends POST /?k=$PLACEHOLDER HTTP/1.1|Host: api.test|Authorization: Bearer $PLACEHOLDER|
		client sends Accept-Encoding: br|Transfer-Encoding: chunked||15|$PLACEHOLDER|0|Digest: $PLACEHOLDER||
		server accepts server.pem
		server gets POST /?k=$SECRET HTTP/1.1|Host: api.test|Authorization: Bearer $SECRET|
		server gets Accept-Encoding: identity|Transfer-Encoding: chunked||15|$PLACEHOLDER|0|Digest: $PLACEHOLDER||
		server sends $OK
		event 200 allow api.test POST /?k=$PLACEHOLDER KEY
		client connects open.test
		client sends GET / HTTP/1.1|Host: open.test|Key: $PLACEHOLDER||
		server accepts server.pem
		server gets GET / HTTP/1.1|Host: open.test|Key: $PLACEHOLDER||
	END
	not file_has events "$SECRET"
}

test_a_value_that_is_missing_or_would_travel_unprotected_stops_the_request() {
	BOUND=looked-up.test start_gateway names=looked-up.test
	rm secret
	refusals <<<"403 in plain HTTP only <- GET / HTTP/1.1|Host: looked-up.test|Key: $PLACEHOLDER||"
	refusals api.test <<<"502 No such file <- $GET"
}

test_an_echo_is_replaced_in_every_part_of_a_response() {
	start_gateway
	dialogue <<-END
		$(called)
		server sends HTTP/1.1 103 $SECRET|A: $SECRET||HTTP/1.1 200 $SECRET|$SECRET: b|Content-Length: 24||<
		server drips $SECRET>
		client gets HTTP/1.1 103 $PLACEHOLDER|A: $PLACEHOLDER||
		client gets HTTP/1.1 200 $PLACEHOLDER|$PLACEHOLDER: b|Content-Length: 23||<$PLACEHOLDER>
		client sends GET / HTTP/1.1|Host: api.test||
		server finds ||
		server sends HTTP/1.1 200 OK|Transfer-Encoding: chunked||c|<${SECRET:0:11}|
		client gets HTTP/1.1 200 OK|Transfer-Encoding: chunked||1|<|
		server sends f|${SECRET:11}real|0|A: $SECRET||
		client gets_chunks ${PLACEHOLDER}real
		client gets 0|A: $PLACEHOLDER||
		client sends $GET
		server finds ||
		server sends HTTP/1.1 200 OK||<$SECRET>
		server closes_tls
		client gets HTTP/1.1 200 OK|Connection: close||<$PLACEHOLDER>
		client sees end
	END
}

test_a_long_or_partial_body_keeps_its_length() {
	start_gateway
	dialogue <<-END
		$(called)
		server pours HTTP/1.1 200 OK|Content-Length: 262144||$SECRET{262122 .}
		client gets HTTP/1.1 200 OK|Content-Length: 262143||$PLACEHOLDER{262122 .}
		client sends $GET
		server finds ||
		server sends HTTP/1.1 200 OK|Content-Length: 262145||$SECRET.
		client gets HTTP/1.1 200 OK|Content-Length: 262145||$PLACEHOLDER-.
		server pours {262122 .}
		client gets {262122 .}
		client sends $GET
		server finds ||
		server sends HTTP/1.1 206 Part|Content-Length: 23||$SECRET.
		client gets HTTP/1.1 206 Part|Content-Length: 23||$PLACEHOLDER-.
	END
}

test_the_start_of_a_value_does_not_come_out_of_a_broken_response() {
	start_gateway
	dialogue <<-END
		$(called)
		server sends HTTP/1.1 200 OK|Content-Length: 22||${SECRET:0:21}
		server closes_tls
		client is_told 502 broke off within its body
		$(called)
		server sends HTTP/1.1 200 OK||<${SECRET:0:21}
		client gets HTTP/1.1 200 OK|Connection: close||<
		server closes
		client sees reset or ragged
	END
}

test_compression_that_comes_unasked_is_undone_or_refused() {
	local zipped
	start_gateway
	printf '<%s>%03000000d' "$SECRET" 0 | gzip >zipped
	zipped="HTTP/1.1 200 OK|Content-Encoding: gzip|Content-Length: $(wc -c <zipped)||"
	dialogue <<-END
		$(called)
		server sends $zipped$(escaped <zipped)
		client gets HTTP/1.1 200 OK|Transfer-Encoding: chunked||
		client gets_chunks <$PLACEHOLDER>{3000000 0}
		client gets 0||
		client sends $GET
		server finds ||
		server sends HTTP/1.1 200 OK|Content-Encoding: br|Content-Length: 1||a
		client is_told 502 cannot be searched for secrets
		client sends $GET
		server accepts server.pem
		server finds ||
		server sends HTTP/1.1 200 OK|Content-Encoding: gzip|Content-Length: 10||$(head -c 10 zipped | escaped)
		client gets HTTP/1.1 200 OK|Transfer-Encoding: chunked||
		client sees reset or ragged
	END
}

test_a_websocket_gets_the_value_and_gives_none_back() {
	local upgrade='Connection: Upgrade|Upgrade: websocket||'
	local open="GET / HTTP/1.1|Host: api.test|Key: $PLACEHOLDER|Sec-WebSocket-Extensions: permessage-deflate|$upgrade"
	start_gateway
	dialogue <<-END
		client connects api.test
		client sends $open
		server accepts server.pem
		server gets GET / HTTP/1.1|Host: api.test|Key: $SECRET|Accept-Encoding: identity|$upgrade
		server sends HTTP/1.1 101 Go|A: $SECRET|$upgrade\x81\x16$SECRET
		client gets HTTP/1.1 101 Go|A: $PLACEHOLDER|$upgrade\x81\x15$PLACEHOLDER
		client sends \x81\x80mask
		server gets \x81\x80mask
		server sends \xc1\x01a
		client sees reset or ragged
		event WebSocket cannot be searched
		client connects api.test
		client sends $open
		server accepts server.pem
		server sends HTTP/1.1 101 Go|Sec-WebSocket-Extensions: permessage-deflate|$upgrade
		client is_told 502 extension that was not asked for
	END
}

test_after_a_401_a_request_goes_once_more_with_a_new_value() {
	local post="POST / HTTP/1.1|Host: api.test|Key: $PLACEHOLDER|Transfer-Encoding: chunked||"
	start_gateway
	dialogue <<-END
		client connects api.test
		client sends ${post}3|one|
		server accepts server.pem
		server finds $SECRET
		client sends 3|two|
		server finds two|
		run echo second-secret >secret
		server sends $DENIED
		server2 accepts server.pem
		server2 finds Key: second-secret|
		server2 finds ||
		client sends 0||
		server2 gets 6|onetwo|0||
		run echo third-secret >secret
		server2 sends $DENIED
		client gets $DENIED
		server has_no_caller
	END
	same "$(<events)" '401 allow api.test POST / KEY'
}

test_a_401_passes_if_the_value_is_the_same_or_the_body_is_gone() {
	start_gateway
	dialogue <<-END
		$(called)
		server sends $DENIED
		client gets $DENIED
		client pours PUT / HTTP/1.1|Host: api.test|Key: $PLACEHOLDER|Content-Length: 2000001||{2000000 a}z
		server finds az
		run echo second-secret >secret
		server sends $DENIED
		client gets $DENIED
		client sends $GET
		server gets GET / HTTP/1.1|Host: api.test|Key: second-secret|
		server has_no_caller
	END
}
