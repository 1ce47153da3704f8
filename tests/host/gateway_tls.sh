# shellcheck shell=bash
# TLS on both sides of the gateway, and the tunnel for names that it does not take.
# shellcheck source=tests/harness/relay.sh
source "$TOP/tests/harness/relay.sh"

GET="GET / HTTP/1.1|Host: api.test|Key: $PLACEHOLDER||" OK='HTTP/1.1 200 OK|Content-Length: 2||ok'

# hello OPTION...: no server is called, so none listens.
hello() {
	dialogue </dev/null
	openssl s_client -connect "127.0.0.1:$(<gateway.port)" -CAfile run-ca.pem "$@" </dev/null >said 2>&1 || true
}

# serves CERTIFICATE: a line of dialogue each.
serves() {
	echo "client connects api.test
		client sends $GET
		server accepts $1
		server finds $SECRET"
}

# fails_with CERTIFICATE CAUSE
fails_with() {
	echo "run : >events
		client connects api.test
		client sends $GET
		server is_distrusted $1
		client is_told 502 $2
		event 502 deny api.test GET / the certificate of api.test at 127.0.0.1"
}

# foreign FOLDER: a server with a CA of its own.
foreign() {
	mkdir "$1"
	(cd "$1" && certify server DNS:api.test)
}

test_curl_is_served_in_tls_1_2_and_1_3() {
	start_gateway
	dialogue </dev/null
	for option in --tlsv1.3 '--tls-max 1.2' --http1.0 --http2; do
		# shellcheck disable=SC2086 # it may be two words
		contains "$(curl_to open.test /admin/x --cacert run-ca.pem $option)" 'It is not yours.'
	done
	hello -servername open.test -alpn h2,http/1.1
	file_has said 'ALPN protocol: http/1.1'
	file_has said 'Verification: OK'
}

test_a_client_that_distrusts_the_ca_makes_an_event_with_the_cure() {
	start_gateway
	dialogue </dev/null
	exits 60 curl_to api.test / --cacert ca.pem
	eventually grep -q '^0 deny api.test the client broke off.*SSL_CERT_FILE.*reins env' events
	dialogue <<-END
		client connects api.test
		client closes_tls
		event with no request; if it does not trust the run's CA
		run : >events
		client connects open.test
		client sends GET /admin/1 HTTP/1.1|Host: open.test||
		client is_told 403 no-admin
		client2 connects open.test
		client2 ends
		client2 sees end
	END
	same "$(<events)" '403 deny open.test GET /admin/1'
}

test_a_client_of_http_2_alone_is_told_so() {
	start_gateway
	dialogue <<-END
		client connects
		client sends PRI * HTTP/2.0||SM||
		client gets \0\0\0\4\0\0\0\0\0
		client finds \7\0\0\0\0\0\0\0\0\0\0\0\0\x0dreins-gateway speaks HTTP/1.1, not HTTP/2
		event deny reins-gateway speaks HTTP/1.1
		server has_no_caller
	END
	printf 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n' | openssl s_client -connect "127.0.0.1:$(<gateway.port)" \
		-servername api.test -alpn h2 -ign_eof 2>&1 | tr -d '\0' >said
	file_has said 'ALPN protocol: h2'
	file_has said 'have the client use HTTP/1.1'
	file_has events 'deny api.test reins-gateway speaks HTTP/1.1'
}

test_a_hello_that_cannot_be_served_is_refused_with_an_event() {
	local alert cause options
	start_gateway
	while IFS=, read -r alert cause options; do
		: >events
		# shellcheck disable=SC2086 # several words
		hello $options
		file_has said "$alert"
		eventually file_has events "$cause"
	done <<-END
		unrecognized name,has no server name,-noservername
		unrecognized name,has no server name,-servername 127.0.0.1
		unrecognized name,is no host name,-servername api.test/x
		unrecognized name,is no host name,-servername 127.0.0.2
		no application protocol,handshake failed (no application protocol),-servername api.test -alpn imap
		protocol version,handshake failed (unsupported protocol),-servername api.test -tls1_1 -cipher ALL:@SECLEVEL=0
	END
	dialogue <<-END
		client connects
		client sends \x16\x03\x01\x00\x05hello
		event hello cannot be read
		client connects
		client sends \x16\x03\x01\x00\x04\x01\x01\x00\x00{12000 \x16\x03\x01\x00\x01a}
		event hello is too large
	END
}

test_a_taken_address_needs_no_name() {
	BOUND=127.0.0.1 start_gateway
	dialogue <<-END
		client connects 127.0.0.1
		client sends GET / HTTP/1.1|Host: api.test||GET / HTTP/1.1|Host: 127.0.0.1|Key: $PLACEHOLDER||
		client is_told 421 differs from the TLS server name (none)
		server accepts server.pem
		server gets GET / HTTP/1.1|Host: 127.0.0.1|Key: $SECRET|
		client connects
		client sends GET / HTTP/1.1|Host: junk.test||
		server accepts
		server gets GET / HTTP/1.1|Host: junk.test|
	END
	certify named DNS:api.test
	dialogue <<-END
		client connects 127.0.0.1
		client sends GET / HTTP/1.1|Host: 127.0.0.1|Key: $PLACEHOLDER||
		server is_distrusted named.pem
		client is_told 502 IP address mismatch
	END
}

test_a_server_that_cannot_be_verified_gets_nothing() {
	foreign other
	certify expired DNS:api.test -1
	certify misnamed DNS:open.test
	start_gateway
	{
		fails_with other/server.pem "give that as the credential's \`ca\`"
		fails_with expired.pem 'certificate has expired; renew it'
		fails_with misnamed.pem 'hostname mismatch; use a name'
		serves server.pem
	} | dialogue
}

test_the_credentials_ca_the_callers_roots_and_the_systems_all_count() {
	foreign private
	foreign company
	foreign other
	printf -- '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n' | cat - company/ca.pem >own.pem
	CA=private/ca.pem start_gateway
	{
		serves private/server.pem
		serves company/server.pem
		serves server.pem
		fails_with other/server.pem 'cannot be verified'
	} | dialogue
	(cd private && certify open DNS:open.test)
	dialogue <<-END
		client connects open.test
		client sends GET / HTTP/1.1|Host: open.test||
		server is_distrusted private/open.pem
	END
}

test_after_a_reload_a_server_is_verified_again() {
	foreign company
	cp company/ca.pem own.pem
	start_gateway
	dialogue <<-END
		$(serves company/server.pem)
		run rm own.pem && kill -HUP $GATEWAY
		event reloaded
		server sends $OK
		client gets $OK
		client sends $GET
		server2 is_distrusted company/server.pem
		client is_told 502 cannot be verified
	END
}

test_a_server_that_cannot_be_reached_is_a_502_with_the_cause() {
	start_gateway handshake_time=1000
	dialogue <<-END
		client connects api.test
		client sends $GET
		server accepts
		server sends $OK
		client is_told 502 check that it speaks HTTP/1.1 over TLS
		client sends $GET
		client is_told 502 no TLS handshake within 1
		server stops_listening
		client sends $GET
		client is_told 502 cannot connect to api.test at 127.0.0.1, port {port}: Connection refused
		event Connection refused
	END
}

test_another_name_is_tunnelled_once_the_server_has_shown_that_it_has_it() {
	start_gateway
	dialogue <<-END
		client tunnels other.test
		server accepts server.pem
		server sees end or ragged or reset
		server accepts server.pem
		client pours GET /admin/x $PLACEHOLDER {1000000 a}
		server gets GET /admin/x $PLACEHOLDER {1000000 a}
		server sends anything
		server closes_tls
		client gets anything
		client sees end
		client tunnels other.test
		server accepts server.pem
		client sends with no second probe
		server gets with no second probe
		client is_alerted junk.test unrecognized name
		server is_distrusted server.pem
		client is_alerted banned.test access denied
		client is_done
		server has_no_caller
		event deny junk.test this name shares its address
		event deny banned.test
	END
	same "$(wc -l <events)" 2
}

test_a_tunnels_server_may_speak_only_http2_and_want_a_clients_certificate() {
	start_gateway
	dialogue </dev/null
	openssl s_server -accept "127.0.0.1:$(<port)" -cert server.pem -www -alpn h2 -tls1_2 \
		-Verify 1 -CAfile ca.pem >served 2>&1 &
	at_exit kill $!
	eventually grep -q ACCEPT served
	openssl s_client -connect "127.0.0.1:$(<gateway.port)" -servername other.test -alpn h2 \
		-cert server.pem -CAfile ca.pem -verify_return_error </dev/null >said 2>&1
	grep -q 'ALPN protocol: h2' said
}
