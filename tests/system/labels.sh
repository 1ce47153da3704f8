# shellcheck shell=bash
# Labels within one run. `reins why` is asked with the labels that the run should have.

PRIVATE='{name: customers, label: private, after: read, path: ./customers}'
SEALED='{name: sealed, deny: write, path: ./outbox, when: private}'

# barred RULE LABEL ACTION...: as `denied`, for a run that has the label.
barred() {
	local POLICIES=("${POLICIES[@]}" --label "$2")
	denied "$1" "${@:3}"
}

test_a_label_narrows_the_run_wherever_its_rule_stands() {
	local cause
	put customers/list notes outbox/letter
	policy '{allow: read, path: ./customers}' "$SEALED" "$PRIVATE"
	start_agent
	allowed read notes
	allowed write outbox/letter
	answers ok child read customers/list
	barred sealed private write outbox/letter
	allowed write notes
	answers ok read customers/list
	finish_agent

	recorded_times 1 op=label
	check "$EVENT" label=private what=read "path=$PWD/customers/list" rule=customers
	field "$EVENT" cause
	cause=$VALUE
	recorded "seq=$cause" op=read "path=$PWD/customers/list" labels=
	recorded verdict=deny 'labels=["private"]'
}

test_a_denied_action_sets_no_label() {
	put customers/{list,closed} outbox/letter
	policy "$PRIVATE" "$SEALED"
	add_layer '{name: closed, deny: read, path: ./customers/closed}'
	start_agent
	denied closed read customers/closed
	allowed write outbox/letter
	finish_agent
	not_recorded op=label
}

test_when_needs_every_label_and_unless_none() {
	put a b both neither
	policy '{label: a, after: read, path: ./a}' '{label: b, after: write, path: ./b}' \
		'{name: both, deny: read, path: ./both, when: [a, b]}' \
		'{name: neither, deny: read, path: ./neither, unless: [a, b]}'
	start_agent
	denied neither read neither
	answers ok read a
	answers ok read neither
	answers ok read both
	answers ok write b
	refused EACCES read both
}

test_a_program_and_a_connection_set_labels() {
	put ran called
	outside listen 127.0.0.1 7601
	policy '{label: ran, after: exec, program: "true"}' \
		'{label: called, after: connect, host: 127.0.0.1, port: 7601}' \
		'{deny: read, path: ./ran, when: ran}' '{deny: read, path: ./called, when: called}'
	start_agent
	answers ok read ran
	answers ok exec /usr/bin/true
	refused EACCES read ran
	answers ok read called
	answers ok connect 127.0.0.1 7601
	refused EACCES read called
	finish_agent
	recorded op=label label=ran what=exec path=/usr/bin/true
	recorded op=label label=called what=connect addr=127.0.0.1 port=7601
}

test_only_a_release_removes_a_label() {
	put customers/list outbox/letter other
	policy "$PRIVATE" "$SEALED"
	start_agent
	answers ok read customers/list
	answers 'exit 2' exec "$(command -v reins)" release "$RUN" private
	will_record op=guard verdict=deny

	# The label has another place in this policy, and the next daemon must find its name.
	policy '{label: other, after: read, path: ./other}' "$SEALED"
	reins reload "$RUN" "${POLICIES[@]}"
	stop_daemon KILL
	start_daemon
	barred sealed private write outbox/letter

	exits 2 reins release "$RUN" other
	contains "$ERR" "has no label 'other'"
	reins release "$RUN" private
	will_record op=release label=private by=user:root
	allowed write outbox/letter
}

test_another_run_does_not_get_the_label() {
	put customers/list outbox/letter
	policy "$PRIVATE" "$SEALED"
	start_agent
	answers ok read customers/list
	exits 0 governed -- probe write outbox/letter
	refused EACCES write outbox/letter
}

test_moving_a_file_out_sets_the_label() {
	put customers/{list,old/list} outbox/letter
	policy "$PRIVATE" "$SEALED"
	start_agent
	answers ok rename customers/list customers/renamed
	allowed write outbox/letter
	refused EXDEV rename customers/old old
	answers ok link customers/renamed plain
	refused EACCES write outbox/letter
}

test_another_rule_for_the_same_label_does_not_stand_in() {
	put customers/list elsewhere/other outbox/letter
	policy "$PRIVATE" "$SEALED" '{label: private, after: read, path: ./elsewhere, when: never}'
	start_agent
	answers ok rename elsewhere/other elsewhere/renamed
	allowed write outbox/letter
	answers ok rename customers/list elsewhere/list
	refused EACCES write outbox/letter
}

test_a_move_cannot_shed_a_rule_that_does_not_apply_yet() {
	local others=('{deny: read, path: ./other'{1..63}'}')
	put vault/{key,inner/key} open/note plain
	policy '{allow: read, path: ./open, when: trusted}' \
		'{deny: read, path: ./vault, when: online}' "${others[@]}" '{deny: read, when: locked}' \
		'{label: online, after: connect}' '{label: locked, after: listen}'
	start_agent
	refused EACCES rename vault/key key
	refused EACCES link vault/key key
	refused EXDEV rename vault/inner inner
	answers ok rename vault/key vault/inner/other
	refused EACCES rename plain open/plain
	answers ok rename plain vault/plain
	answers ok rename open/note note
}

test_under_trifecta_a_private_read_makes_connecting_and_listening_wait() {
	put "$HOME/Documents/taxes"
	add_ipv6_addresses 2001:db8::7
	outside listen :: 7603
	POLICIES=(-p trifecta)
	start_agent
	allowed connect 2001:db8::7 7603
	answers ok read "$HOME/Documents/taxes"
	answers ok connect ::1 7603
	outside tap
	held connect 2001:db8::7 7603
	check "${QUESTIONS[0]}" rule=new-destination 'labels=["private"]'
	reject
	witnesses no reached 2001:db8::7 7603
	held connect 2001:db8::7 7603
	approve
	answers ok listen 127.0.0.1 7604
	held listen 0.0.0.0 7605
	check "${QUESTIONS[0]}" rule=new-listener
	reject
	witnesses ECONNREFUSED connect 127.0.0.1 7605
	finish_asking
}
