# shellcheck shell=bash
# What the kernel does with a call that a rule asks about.

test_held_calls_succeed_after_approval_and_have_no_effect_after_rejection() {
	local op
	printf '#!/bin/sh\n: >ran\n' >script
	chmod +x script
	try_the_four_calls
	rejected_then_approved exec ./script
	[[ -e ran ]]
	finish_asking
	for op in read delete connect; do
		recorded_times 2 op=$op verdict=ask
		recorded_times 1 op=$op verdict=deny
	done
	recorded op=exec "path=$PWD/script" verdict=allow rule=tools "ask=$ID"
	recorded op=answer verdict=allow by=user:root "ask=$ID"
}

test_creating_truncating_and_renaming_are_each_asked_about_once() {
	put d/long d/full d/from
	policy '{ask: write, path: ./d}'
	start_agent
	held create d/new
	[[ ! -e d/new ]]
	approve
	held truncate d/long
	approve
	held overwrite d/full
	same "$(<d/full)" dummy
	approve
	held rename d/from d/to
	check "${QUESTIONS[0]}" op=rename "path=$PWD/d/from" "to=$PWD/d/to"
	approve
	same "$(echo d/*) $(<d/long) $(<d/full)" 'd/full d/long d/new d/to d overwritten'
	finish_asking
	recorded_times 4 op=answer
}

test_an_approval_is_not_for_a_path_or_argument_that_a_thread_swaps_in() {
	put a b
	cp /scratch/bin/probe tool
	policy '{ask: delete}' '{ask: exec, program: ./tool}'
	start_agent
	held child swapping b unlink a
	reins approve "$ID"
	eventually questions_are 1 "path=$PWD/b"
	reject
	held child swapping y turn-into ./tool create x
	reins approve "$ID"
	eventually questions_are 1 'argv=["./tool","create","y"]'
	reject
	same "$(echo ?)" 'a b'
	finish_asking
}

test_signals_get_nothing_through_and_io_uring_cannot_wait() {
	put old
	policy '{name: careful, ask: delete}'
	start_agent
	answers ok catch 10
	held unlink old
	kill -USR1 "$AGENT_PID"
	kill -CONT "$AGENT_PID"
	eventually is_stopped "$AGENT_PID"
	is_silent
	[[ -e old ]]
	approve
	answers 1 caught
	put old
	answers ok uring inline
	changes_nothing EACCES unlink old
	finish_asking
	recorded_times 1 op=delete verdict=ask
	recorded op=delete verdict=deny rule=careful ask=
}

test_an_approval_under_one_rule_does_not_cover_another() {
	put key
	policy '{name: writing, ask: write, path: ./key}' '{name: reading, ask: read, path: ./key}'
	start_agent
	held write key
	reins approve "$ID" --always
	hears ok
	answers ok write key
	rejected_then_approved update key
	finish_asking
}

test_a_move_does_not_take_a_file_from_its_question() {
	put key notes vault/key
	policy '{name: keys, ask: read, path: [./key, ./vault]}' '{name: notes, ask: read, path: [./notes, ./drawer]}' \
		'{name: programs, ask: exec, program: ./*}'
	start_agent
	held rename key notes
	check "${QUESTIONS[0]}" op=rename rule=keys
	reject
	rejected_then_approved link key vault/copy
	answers EXDEV rename vault drawer
	answers ok create plain
	answers ok rename plain other
	finish_asking
}

test_a_script_and_its_interpreter_may_each_have_a_question() {
	printf '#!/bin/sh\n: >made\n' >script
	chmod +x script
	policy '{name: script, ask: exec, program: ./script}'
	add_layer '{name: shell, ask: exec, program: sh}'
	start_agent
	held exec ./script
	reins approve "$ID"
	eventually questions_are 1 rule=shell
	approve
	[[ -e made ]]
	finish_asking
}
