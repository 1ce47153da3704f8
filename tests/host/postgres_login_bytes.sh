# shellcheck shell=bash
# A PostgreSQL connection up to its session, between a scripted client and a scripted server.
# shellcheck source-path=SCRIPTDIR disable=SC2028 # dialogue.py reads the escapes
source "$TOP/tests/harness/login.sh"

PARAMETERS='user\0app\0\0' STARTUP='\0\3\0\0user\0app\0\0'
ASK_TLS='\x04\xd2\x16\x2f' ASK_GSS='\x04\xd2\x16\x30' CANCEL='\x04\xd2\x16\x2e'
OK='R\0\0\0\0' CLEARTEXT='R\0\0\0\3' MD5='R\0\0\0\5salt' SASL='R\0\0\0\x0aSCRAM-SHA-256\0\0'
SALT=,s=c2FsdA==

# These print lines of dialogue. A suffix names another pair of peers.
arrives() {
	echo "client${1-} connects
		client${1-} opens $STARTUP
		server${1-} accepts
		server${1-} is_opened $STARTUP"
}

arrives_in_tls() {
	echo "client connects
		client opens $ASK_TLS
		client gets S
		client begins_tls ${1-db.test}
		client opens $STARTUP"
}

is_asked_for_tls() {
	echo "server accepts
		server is_opened $ASK_TLS"
}

# demands MESSAGE [PASSWORD]
demands() {
	echo "server says $1
		client hears $CLEARTEXT
		client says p${2-$PLACEHOLDER}\0"
}

admits() {
	echo "server${1-} says $OK
		server${1-} says ZI
		client${1-} hears $OK
		client${1-} hears ZI"
}

# refused SQLSTATE PART
refused() {
	echo "client is_refused $1 $2
		event $2
		run cat events >>told; : >events"
}

# As `refused`, and the server gets nothing more.
both_end() {
	refused "$@"
	echo 'server sees end or reset or ragged'
}

test_a_malformed_startup_closes_that_connection_alone() {
	local sqlstate verb bytes part
	start_gateway
	{
		arrives 2
		while read -r sqlstate verb bytes part; do
			echo "client connects
				client $verb $bytes
				client ends"
			refused "$sqlstate" "$part"
		done <<-'END'
			08P01 sends \0\0\0\7 its length as 7,
			08P01 sends \0\0\x27\x15 its length as 10005,
			08P01 sends \xff\xff\xff\xff its length as 4294967295,
			08P01 sends GET\x20/\x20HTTP/1.1|| this port is taken for PostgreSQL
			08P01 sends \0\0\0\x10\0\3 is cut short
			08P01 opens \0\3\0\0 does not end after
			08P01 opens \0\3\0\0user\0app\0 does not end after
			08P01 opens \0\3\0\0user\0app\0\0options\0-e\0\0 does not end after
			08P01 opens \0\3\0\0user\0app has no value
			08P01 opens \0\3\0\0database\0shop\0\0 names no user
			0A000 opens \0\4\0\0user\0app\0\0 speaks protocol 4.0
			08P01 opens \x04\xd2\x16\x2fx encryption has a body
			08P01 sends \0\0\0\x08\x04\xd2\x16\x2f\0\0\0\x08 sent more after its request
			08P01 opens \x04\xd2\x16\x2epid. a key of 1 to 256 bytes
			08P01 sends \0\0\0\x10\x04\xd2\x16\x2epid.key.Q sent more after its cancel
		END
		echo "client connects
			client opens ${CANCEL}pid.{257 k}
			$(refused 08P01 'a key of 1 to 256 bytes')
			client connects
			client opens \0\2\0\0
			client gets EFATAL:  reins refused this connection: the client speaks protocol 2.0
			server has_no_caller"
		admits 2
	} | dialogue
}

test_a_client_may_ask_for_each_encryption_once_or_begin_with_tls() {
	certify server DNS:db.test
	start_gateway
	dialogue <<-END
		client connects
		client opens $ASK_GSS
		client gets N
		client opens $ASK_TLS
		client gets S
		client begins_tls db.test
		client drips \0\0\0\x12$STARTUP
		$(is_asked_for_tls)
		server sends N
		server is_opened $STARTUP
		$(admits)

		client connects
		client begins_tls db.test postgresql
		client opens $STARTUP
		$(is_asked_for_tls)
		server sends S
		server shows server.pem
		server is_opened $STARTUP
		$(admits)

		client connects
		client opens $ASK_GSS
		client gets N
		client opens $ASK_GSS
		$(refused 08P01 'asked for encryption twice')
		client connects
		client begins_tls db.test postgresql
		client opens $ASK_TLS
		$(refused 08P01 'asked for encryption twice')
		client is_alerted other.test alert no application protocol
		client is_done
		event offer the ALPN protocol postgresql
		server has_no_caller
	END
}

test_a_later_protocol_is_negotiated_down_in_one_message() {
	start_gateway
	dialogue <<-END
		client connects
		client opens \0\3\0\x09_pq_.zip\0on\0$PARAMETERS
		server accepts
		server is_opened \0\3\0\2$PARAMETERS
		server says v\0\3\0\0\0\0\0\0
		client hears v\0\3\0\0\0\0\0\1_pq_.zip\0
		$(admits)
		client connects
		client opens \0\3\0\2$PARAMETERS
		server accepts
		server is_opened \0\3\0\2$PARAMETERS
		$(admits)
	END
}

test_a_cancel_request_reaches_the_server_before_the_client_sees_its_end() {
	certify server DNS:db.test
	start_gateway
	dialogue <<-END
		client connects
		client opens ${CANCEL}pid.{256 k}
		server accepts
		server is_opened ${CANCEL}pid.{256 k}
		server sends not for the client
		server closes
		client sees end
	END
	KEYS='sslmode: verify-full' start_gateway
	dialogue <<-END
		client connects
		client opens ${CANCEL}pid.key.
		$(is_asked_for_tls)
		server sends S
		server shows server.pem
		server is_opened ${CANCEL}pid.key.
		server closes
		client sees end
	END
	same "$(<events)" ''
}

test_a_bad_password_message_sends_the_server_nothing() {
	local bytes
	start_gateway
	{
		for bytes in 'says QSELECT 1\0' 'says pno end' 'says pone\0two\0' 'sends p\0\0\0\3' \
			'sends p\0\0\x40\x06'; do
			arrives
			echo "server says $CLEARTEXT
				client hears $CLEARTEXT
				client $bytes"
			both_end 08P01 'must now send a password, of at most 16384 bytes'
		done
		arrives
		demands "$CLEARTEXT" '{16384 x}'
		echo 'server hears p{16384 x}\0'
		admits
	} | dialogue
}

test_a_server_that_breaks_the_protocol_is_left() {
	local sqlstate verb bytes part
	start_gateway
	{
		while read -r sqlstate verb bytes part; do
			arrives
			echo "server $verb $bytes"
			both_end "$sqlstate" "$part"
		done <<-'END'
			08P01 sends HTTP/1.1\x20400 check that PostgreSQL listens there
			08P01 sends R\0\0\0\3 gives its length as 3
			08P01 sends E\0\0\x75\x35 has 30001 bytes
			08P01 says R\0\0 too short
			08P01 says ZI out of place
			08001 says R\0\0\0\7 such as GSSAPI
			08001 says R\0\0\0\x0cv= left the order
		END
		arrives
		printf '%s\n' 'server sends R\0\0\0\x08\0' 'server closes'
		refused 57P03 'the server left during the login'
		arrives
		demands 'R\0\0\0\5sal'
		both_end 08001 'md5 salt is malformed'
		arrives
		demands 'R\0\0\0\x0aOAUTHBEARER\0\0'
		both_end 08001 'offers no SASL mechanism'
		arrives
		demands "$MD5"
		echo "server hears_of pmd5
			server says $CLEARTEXT"
		both_end 08001 'left the order'
	} | dialogue
}

begins_scram() {
	arrives
	demands "$SASL"
	echo 'server hears_of pSCRAM-SHA-256\0\0\0\0\x20n,,n=,r='
}

test_a_server_must_prove_by_scram_that_it_knows_the_password() {
	start_gateway
	dialogue <<-END
		$(begins_scram)
		server says $OK
		$(both_end 08001 'left the order')
		$(begins_scram)
		server says R\0\0\0\x0br=another$SALT,i=1
		$(both_end 08001 'not for this login')
		$(begins_scram)
		server challenges more$SALT,i=2000000000
		$(both_end 08001 'not within 1 to 100000')
		$(begins_scram)
		server challenges more$SALT,i=1
		server hears_of pc=biws,r=
		server says $OK
		$(both_end 08001 'left the order')
		$(begins_scram)
		server challenges more$SALT,i=1
		server hears_of pc=biws,r=
		server says R\0\0\0\x0cv={43 A}=
		$(both_end 08001 'does not know the password')
	END
}

reaches_in_tls() {
	is_asked_for_tls
	echo "server sends S
		server shows server.pem
		server is_opened $STARTUP"
}

test_scram_is_bound_to_the_servers_tls_if_it_offers_that() {
	certify server DNS:db.test
	start_gateway
	dialogue <<-END
		$(arrives_in_tls)
		$(reaches_in_tls)
		$(demands 'R\0\0\0\x0aSCRAM-SHA-256\0SCRAM-SHA-256-PLUS\0\0')
		server hears_of pSCRAM-SHA-256-PLUS\0\0\0\0\x35p=tls-server-end-point,,n=,r=
		$(arrives_in_tls)
		$(reaches_in_tls)
		$(demands "$SASL")
		server hears_of pSCRAM-SHA-256\0\0\0\0\x20y,,n=,r=
	END
}

test_a_server_that_repeats_the_password_does_not_show_it_to_the_client() {
	start_gateway
	dialogue <<-END
		$(arrives)
		$(demands "$CLEARTEXT")
		server hears p$SECRET\0
		server says NSNOTICE\0Mgot $SECRET\0\0
		server says ESFATAL\0C28P01\0M$SECRET is wrong\0\0
		$(refused 28P01 'the server refused the login of app')
		$(arrives)
		$(demands "$CLEARTEXT")
		server hears p$SECRET\0
		server says ESFATAL\0C$SECRET\0\0
		$(refused 08P01 'the server refused the login of app')
		server has_no_caller
	END
	lacks "$(<told)" "$SECRET"
}

# A name that only DNS brings to loopback is treated as one elsewhere.
test_a_server_that_is_not_verified_gets_not_even_the_startup_packet() {
	certify server DNS:db.test
	certify misnamed DNS:other.test
	mkdir foreign
	(cd foreign && certify server DNS:db.test)
	cp ca.pem system.pem
	LISTED=none.test start_gateway names=db.test
	dialogue <<-END
		$(arrives_in_tls)
		$(is_asked_for_tls)
		server sends N
		$(both_end 08001 'the server has no TLS')
		$(arrives_in_tls)
		$(is_asked_for_tls)
		server sends SR\0\0\0\x08\0\0\0\3
		$(both_end 57P03 'with yes or no alone')
		$(arrives_in_tls)
		$(is_asked_for_tls)
		server says ESFATAL\0Mforged\0\0
		$(both_end 57P03 'with yes or no alone')
		$(arrives_in_tls)
		$(is_asked_for_tls)
		server sends S
		server shows_in_vain foreign/server.pem
		$(refused 08001 'cannot be verified')
		$(arrives_in_tls)
		$(is_asked_for_tls)
		server sends S
		server shows_in_vain misnamed.pem
		$(refused 08001 'hostname mismatch')

		$(arrives_in_tls)
		$(reaches_in_tls)
		$(demands "$CLEARTEXT")
		server hears p$SECRET\0
		$(admits)

		$(arrives_in_tls)
		$(reaches_in_tls)
		server says $CLEARTEXT
		client hears $CLEARTEXT
		run cp foreign/ca.pem system.pem; kill -HUP $GATEWAY
		event reloaded
		client says p$PLACEHOLDER\0
		server sees ragged
		$(is_asked_for_tls)
		server sends S
		server shows_in_vain server.pem
		$(refused 08001 'cannot be verified')
	END
	lacks "$(<told)" forged
}

test_a_name_in_the_hello_alone_gets_no_password() {
	LISTED=open.test start_gateway
	dialogue <<-END
		$(arrives_in_tls db.test)
		$(is_asked_for_tls)
		server sends N
		server is_opened $STARTUP
		$(demands "$CLEARTEXT")
		$(both_end 28P01 'PGPASSWORD is not bound to this server')
	END
}

test_a_server_that_is_not_taken_for_postgres_is_not_called() {
	LISTED=api.test start_gateway
	dialogue <<-END
		client connects
		client begins_tls api.test postgresql
		client opens $STARTUP
		$(refused 42501 'connect by the name that the policy gives')
		server has_no_caller
	END
}

test_of_two_credentials_for_a_server_the_stricter_sslmode_stands() {
	KEYS='sslmode: disable' start_gateway
	sed -i 's/env: KEY\(.*\)api.test/type: postgres, sslmode: require, env: KEY\1db.test/' policy.yaml
	dialogue <<-END
		$(arrives)
		run kill -HUP $GATEWAY
		event reloaded
		server says $CLEARTEXT
		client hears $CLEARTEXT
		client says p$PLACEHOLDER\0
		server sees end
		$(is_asked_for_tls)
		server sends N
		$(both_end 08001 'the server has no TLS')
	END
}

# The gateway does not count 0.0.0.0 as loopback, though it leads to the listener there.
test_beyond_loopback_no_real_password_goes_in_the_clear() {
	certify server DNS:open.test
	DESTINATION=0.0.0.0 KEYS='sslmode: disable' start_gateway names=db.test,open.test
	dialogue <<-END
		$(arrives)
		$(demands "$CLEARTEXT")
		$(both_end 08001 'in the clear, with no TLS')
		$(arrives)
		$(demands "$MD5")
		server hears_of pmd5
		$(admits)
		$(arrives_in_tls open.test)
		$(is_asked_for_tls)
		server sends S
		server shows_in_vain server.pem
		$(refused 08001 'cannot be verified')
	END
}

test_a_silent_peer_is_given_up() {
	start_gateway head_time=1000 handshake_time=2000
	dialogue <<-END
		client2 connects
		client3 connects
		client3 sends \0\0
		$(arrives 4)
		$(arrives 5)
		server5 says $SASL
		client5 hears $CLEARTEXT
		client2 sees end
		client3 is_refused 08P01 no startup packet within 1.0s
		client4 is_refused 57P03 did not finish the login within 2.0s
		client5 is_refused 08P01 no password within 2.0s
		event the client sent nothing for 1.0s
	END
}
