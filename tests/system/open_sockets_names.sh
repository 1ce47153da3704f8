# shellcheck shell=bash
# Approvals and labels, for connections that are known by a host's name.

name_hosts() {
	[[ ! -L /etc/hosts ]] || rm /etc/hosts
	touch /etc/hosts
	set_for_test /etc/hosts "$(printf '%s\n' "$@")"
	outside listen :: 443
}

# passes KIND NAME
passes() {
	outside accept
	answers ok greet "$@"
	eventually witness_finds all greeted "$@"
}

is_cut_off() {
	outside accept
	answers ok greet "$@"
	answers ECONNABORTED receive 1
	witnesses nothing greeted "$@"
}

test_an_approval_covers_the_name_in_its_question() {
	name_hosts '127.0.1.1 api.test'
	policy '{name: banned, deny: connect, host: banned.test}' '{name: careful, ask: connect}'
	start_agent
	held connect 127.0.1.1 443
	check "${QUESTIONS[0]}" host=api.test
	approve
	passes tls api.test
	held connect 127.0.1.1 443
	approve
	is_cut_off http other.test
	held connect 127.0.1.2 443
	reins approve "$ID" --always
	hears ok
	passes http other.test
	answers ok connect 127.0.1.2 443
	is_cut_off tls banned.test
	finish_asking
	recorded_times 1 verdict=deny host=other.test rule=careful
	recorded_times 1 verdict=deny host=banned.test rule=banned
}

test_a_hello_sets_labels_and_counts_against_no_limit() {
	name_hosts '127.0.1.1 api.test'
	policy '{name: web, label: web, after: connect, host: web.test}' \
		'{allow: connect, limit: 2/hour}' '{name: spent, deny: connect}'
	start_agent
	answers ok connect 127.0.1.1 443
	passes tls api.test
	answers ok connect 127.0.1.1 443
	passes tls web.test
	will_record op=label label=web host=web.test rule=web
	answers ok send 1
	answers EACCES connect 127.0.1.1 443
	will_record op=connect verdict=deny rule=spent
}

test_a_hello_is_judged_with_the_tools_of_the_program_that_connected() {
	name_hosts '127.0.1.1 api.test other.test'
	policy '{name: protected, deny: write, path: /scratch/bin}' \
		'{name: not-this-one, deny: connect, host: other.test, by: probe}' \
		'{allow: connect, host: "*.test", by: /scratch/bin/probe}' '{deny: connect}'
	start_agent
	answers ok connect 127.0.1.1 443
	passes tls api.test
	answers ok connect 127.0.1.1 443
	is_cut_off tls other.test
	will_record host=other.test verdict=deny rule=not-this-one
}

test_an_open_connection_is_judged_by_its_address_s_names_and_its_hello() {
	put secret
	name_hosts '127.0.1.1 api.test other.test'
	policy '{label: private, after: read, path: ./secret}' '{allow: connect, host: api.test}' \
		'{name: sealed, deny: connect, when: private}'
	start_agent
	answers ok connect 127.0.1.1 443
	passes tls api.test
	answers ok keep 20
	answers ok connect 127.0.1.1 443
	passes tls other.test
	answers ok keep 21
	answers ok connect 127.0.1.2 443
	passes tls api.test
	answers ok read secret
	answers EACCES send 1
	will_record addr=127.0.1.2 host= verdict=deny rule=sealed
	answers EACCES on 21 send 1
	will_record host=other.test verdict=deny rule=sealed
	answers ok on 20 send 1
}

# fetches_with_one_question COMMAND...
fetches_with_one_question() {
	governed -- "$@" >"$CASE/out" &
	eventually questions_are 1 host=many.test proto=tcp
	reins approve "$ID"
	outside accept
	eventually not witness_finds 0 drain
	outside close
	eventually is_gone $!
}

test_a_request_to_a_name_with_several_addresses_raises_one_question() {
	name_hosts 127.0.1.{1,2,3}' many.test'
	set_for_test /etc/host.conf 'multi on'
	policy '{deny: connect, host: banned.test}' '{name: careful, ask: connect}'
	fetches_with_one_question curl -s --noproxy '*' http://many.test:443/
	fetches_with_one_question python3 -S -c 'if True:
		import socket
		assert len(socket.getaddrinfo("many.test", 443, type=socket.SOCK_STREAM)) == 3
		socket.create_connection(("many.test", 443)).send(b"GET / HTTP/1.1\r\nHost: many.test\r\n\r\n")'
	questions_are 0
}

test_a_second_connect_does_not_rename_an_open_connection() {
	name_hosts '127.0.1.1 api.test'
	put secret
	policy '{label: private, after: read, path: ./secret}' '{allow: connect, host: api.test}' \
		'{deny: connect, when: private}'
	exits 1 governed -- /usr/bin/python3 -IS -c 'import errno, socket
client = socket.socket()
client.connect(("127.0.1.9", 443))
print(errno.errorcode[client.connect_ex(("127.0.1.1", 443))])
open("secret")
client.send(bytes(1))'
	same "$OUT" EISCONN
	contains "$ERR" PermissionError
}

test_a_limit_on_a_name_holds_at_a_shared_address() {
	name_hosts '127.0.1.1 api.test docs.test'
	policy '{allow: connect, host: api.test, limit: 1/hour}' '{allow: connect, host: docs.test}' \
		'{name: spent, deny: connect}'
	start_agent
	answers ok connect 127.0.1.1 443
	passes tls api.test
	answers ok connect 127.0.1.1 443
	is_cut_off tls api.test
	will_record op=connect host=api.test verdict=deny rule=spent
	answers ok connect 127.0.1.1 443
	passes tls docs.test
}

test_a_deferred_question_remembers_its_program() {
	put data
	policy '{name: careful, ask: connect, by: "python3*"}'
	set_top 'ask_timeout: 1s'
	exits 1 governed -- /usr/bin/python3 -IS -c 'import os, socket
client = socket.socket(type=socket.SOCK_DGRAM)
client.connect(("127.0.1.9", 8001))
os.sendfile(client.fileno(), os.open("data", os.O_RDONLY), 0, 1)'
	contains "$ERR" PermissionError
	load_events job --verdict deny
	recorded op=connect rule=careful port=8001
}
