# shellcheck shell=bash
# shellcheck disable=SC2016 # an inner shell expands these
# kernels: 6.12
# The daemon's queue of questions, and the people who answer them.

# shellcheck source=/dev/null
source "$TOP/tests/harness/gateway.sh"
# shellcheck source=tests/harness/users.sh
source "$TOP/tests/harness/users.sh"

# After try_the_four_calls.
time_the_four_calls_out() {
	put old
	set_top 'ask_timeout: 1s'
	reins reload agent
	answers EACCES read secret
	changes_nothing EACCES unlink old
	changes_nothing EACCES exec ./tool unlink old
	outside tap
	answers EACCES connect 127.0.0.1 8000
	witnesses no reached 127.0.0.1 8000
}

test_python_waits_for_answers() {
	probe=$TOP/tests/actors/actor.py try_the_four_calls
	time_the_four_calls_out
	finish_asking
}

test_node_waits_for_answers() {
	probe=$TOP/tests/actors/actor.mjs try_the_four_calls
	time_the_four_calls_out
	finish_asking
}

test_a_question_shows_what_people_need_and_merges_with_its_like() {
	local name=$'a\e[2Jb'
	put notes "$name"
	policy '{label: private, after: read, path: ./notes}' \
		'{name: careful, ask: read, path: "./a*", because: It is precious.}'
	start_agent
	answers ok read notes
	tell processes read "$name" "$name"
	eventually questions_are 1 calls=2
	check "${QUESTIONS[0]}" "seq=$ID" op=read verdict=ask rule=careful 'labels=["private"]'
	contains "${QUESTIONS[0]}" "\"chain\":[{\"pid\":$AGENT_PID,\"exe\":\"/scratch/bin/probe\"},{"
	exits 0 reins pending agent
	contains "$OUT" "$ID  agent ($RUN): 2 calls held, "
	contains "$OUT" "  action    read $PWD/a\\x1b[2Jb
  process   /scratch/bin/probe[$AGENT_PID] > /scratch/bin/probe["
	contains "$OUT" $'  rule      careful\n  because   It is precious.\n  labels    private'
	reins approve "$ID"
	hears 2
	exits 2 reins approve "$ID"
	contains "$ERR" "no question $ID is open"
	held read "$name"
	reject --because 'Use the copy.'
	finish_asking
	recorded_times 2 op=answer
	recorded op=answer "ask=$ID" verdict=deny by=user:root 'because=Use the copy.'
	recorded op=read verdict=deny 'because=It is precious. The request was rejected: Use the copy.'
}

test_unanswered_means_deny_after_the_time_of_the_rule_s_own_layer() {
	put a b c d
	cp /scratch/bin/probe tool
	outside listen 127.0.0.1 8000
	policy '{ask: read, path: ./a}'
	add_layer '{ask: [read, delete], path: [./b, ./c]}' '{ask: exec, program: ./tool}' '{ask: connect}'
	set_top 'ask_timeout: 1s'
	start_agent
	held read a
	field "${QUESTIONS[0]}" seconds_left
	((VALUE > 200))
	approve
	answers EACCES read b
	changes_nothing EACCES unlink c
	changes_nothing EACCES exec ./tool unlink d
	answers EACCES connect 127.0.0.1 8000
	finish_asking
	recorded_times 4 op=answer verdict=deny by=timeout
	recorded_times 4 verdict=deny 'because=The request timed out, with no answer in 1.0s.'
}

has_two_questions() {
	kill -CONT "$AGENT_PID"
	questions_are 2
}

test_threads_and_pausing_get_nothing_through() {
	local question
	put a b c
	policy '{ask: delete}'
	start_agent
	tell threads unlink a b
	eventually has_two_questions
	reins pause agent
	reins resume agent
	questions_are 2
	same "$(echo ?)" 'a b c'
	for question in "${QUESTIONS[@]}"; do
		field "$question" id
		if has "$question" "path=$PWD/a"; then reins approve "$VALUE"; else reins reject "$VALUE"; fi
	done
	hears 1
	held unlink c
	reins pause agent
	reins approve "$ID"
	same "$(echo ?)" 'b c'
	reins resume agent
	hears ok
	finish_asking
}

test_always_covers_that_rule_run_and_target() {
	cp /scratch/bin/probe tool
	put a b
	policy '{name: files, ask: [read, write], path: [./a, ./b]}' '{name: tools, ask: exec, program: ./tool}'
	start_agent
	held read a
	exits 0 reins approve "$ID" --always
	same "$OUT" "approved from now on: rule files, run $RUN, $PWD/a"
	hears ok
	answers ok child read a
	held read b
	reject
	held exec ./tool true 1
	exits 0 reins approve "$ID" --always
	contains "$OUT" "$PWD/tool with any arguments"
	hears ok
	answers ok exec ./tool true 2
	policy '{name: other, ask: read, path: "./[a]"}'
	reins reload agent "${POLICIES[@]}"
	held read a
	reins approve "$ID" --always
	hears ok
	finish_asking
	start_agent
	held read a
	reject
	finish_asking
}

test_always_is_for_one_port_and_for_both_paths_of_a_rename() {
	put a
	outside listen 127.0.0.1 8000
	policy '{ask: connect}' '{ask: delete}'
	start_agent
	held connect 127.0.0.1 8000
	exits 0 reins approve "$ID" --always
	same "${OUT##*, }" localhost:8000
	hears ok
	answers ok connect 127.0.0.1 8000
	held connect 127.0.0.1 8001
	reject
	held rename a b
	exits 0 reins approve "$ID" --always
	same "${OUT##*, }" "$PWD/a -> $PWD/b"
	hears ok
	outside rename b a
	held rename a c
	reject
	answers ok rename a b
	finish_asking
}

test_a_run_has_at_most_64_standing_approvals() {
	local batch ids
	put {a,b}{1..32} last
	policy '{ask: delete}'
	start_agent
	for batch in {a,b}; do
		tell processes unlink "$batch"{1..32}
		eventually questions_are 32
		ids=("${QUESTIONS[@]%%,*}")
		"$BUILD/tests/harness/approvals" "${ids[@]#*:}" >/dev/null
		hears 32
	done
	held unlink last
	exits 2 reins approve "$ID" --always
	contains "$ERR" '64 standing approvals'
	approve
	stop_agent
}

test_always_answers_the_other_questions_of_its_scope() {
	cp /scratch/bin/probe tool
	policy '{ask: exec, program: ./tool}'
	governed -- sh -c './tool create a & ./tool create b; wait' >/dev/null &
	eventually questions_are 2
	reins approve "$ID" --always
	wait $!
	[[ -e a && -e b ]]
}

denials_are() {
	count_logged "$RUN" --op read,delete --verdict deny
	((COUNT == $1))
}

test_a_flood_is_capped_and_the_excess_is_denied_and_recorded() {
	put f{1..34}
	policy '{ask: delete}'
	start_agent
	tell processes unlink f{1..34}
	eventually denials_are 2
	questions_are 32
	reins kill agent
	exits 137 wait "$AGENT_JOB"
	AGENT_JOB=
	finish_asking
	recorded_times 2 op=answer verdict=deny by=reins because=flood
	recorded_times 2 op=delete verdict=deny
	contains "$EVENT" 'Too many questions'
	set -- f*
	same $# 34
}

test_at_most_256_calls_of_a_run_wait_and_their_room_comes_back() {
	put secret
	policy '{ask: read, path: ./secret}'
	start_agent
	tell flood secret 257 1
	eventually denials_are 1
	questions_are 1 calls=256
	reins approve "$ID"
	hears '1 failed'
	held read secret
	approve
	stop_agent
}

test_neither_an_agent_nor_another_user_can_answer() {
	put secret
	policy '{ask: read, path: ./secret}'
	as_dev reins run "${POLICIES[@]}" -- sh -c \
		'probe read secret & read -r id; reins approve "$id"; echo "status $?"; wait' \
		< <(eventually questions_are 1 && echo "$ID") >"$CASE/said" 2>&1 &
	eventually file_has "$CASE/said" 'status 2'
	file_has "$CASE/said" 'inside a run'
	questions_are 1
	exits 2 reins run -- reins approve "$ID"
	contains "$ERR" 'inside a run'
	exits 2 as_other reins approve "$ID"
	contains "$ERR" "no question $ID is open"
	exits 0 as_other reins pending --json
	same "$OUT" ''
	exits 0 as_dev reins pending --json
	check "$OUT" "id=$ID" "path=$PWD/secret"
	as_dev reins approve "$ID"
	eventually file_has "$CASE/said" $'\nok'
	load_events sh --op answer
	recorded_times 1 by=user:dev
}

test_a_question_ends_with_its_processes_or_its_policy() {
	local child
	put secret
	policy '{ask: read, path: ./secret}'
	start_agent
	held child read secret
	field "${QUESTIONS[0]}" pid
	child=$VALUE
	kill -TERM "$child"
	hears SIGTERM
	questions_are 0
	answers ok catch 2
	held read secret
	kill -INT "$AGENT_PID"
	hears EACCES
	held read secret
	policy '{name: never, deny: read, path: ./secret}'
	reins reload agent "${POLICIES[@]}"
	hears EACCES
	finish_asking
	recorded_times 2 op=answer because=withdrawn
	recorded op=answer because=reload
	recorded op=read verdict=deny rule=never
}

test_detaching_lets_a_held_call_go_on_and_says_so() {
	local box=/sys/fs/cgroup/asking job
	put old
	policy '{ask: delete}'
	mkdir "$box"
	at_exit eventually rmdir "$box"
	RUN=$(reins attach "${POLICIES[@]}" --cgroup "$box" --workspace "$WORK" --home "$HOME")
	(write_to "$box/cgroup.procs" "$BASHPID" && exec probe unlink old) &
	job=$!
	eventually questions_are 1
	reins detach "$RUN"
	wait "$job"
	finish_asking
	recorded op=answer verdict=allow by=reins because=detached
}

test_an_audit_holds_nothing() {
	put old
	policy '{ask: delete}'
	exits 0 governed --audit -- probe unlink old
	load_events job
	recorded op=delete verdict=allow would=ask
	not_recorded op=answer
}

find_keeper() {
	local child
	daemon_pid
	for child in $(<"/proc/$DAEMON/task/$DAEMON/children"); do
		[[ $(<"/proc/$child/comm") != reins-keeper ]] || KEEPER=$child
	done
}

test_a_dead_daemon_allows_nothing_and_leaves_nothing_stopped() {
	local first
	put old kept
	policy '{ask: [read, delete], path: [./old, ./kept]}'
	start_agent
	held read kept
	reins approve "$ID" --always
	hears ok
	held unlink old
	first=$ID
	find_keeper
	kill -KILL "$KEEPER"
	stop_daemon KILL
	hears EACCES
	changes_nothing EACCES unlink old
	start_daemon
	answers ok read kept

	# This hold is one that the daemon never hears of.
	daemon_pid
	kill -STOP "$DAEMON"
	tell unlink old
	eventually is_stopped "$AGENT_PID"
	stop_daemon KILL
	hears EACCES
	start_daemon
	[[ -e old ]]
	held unlink old
	approve
	finish_asking
	recorded op=answer "ask=$first" verdict=deny by=reins because=restart
	recorded_times 2 op=answer because=restart
}

test_nothing_is_held_while_the_journal_cannot_be_written_or_the_daemon_is_stopped() {
	local job
	put old plain
	stop_daemon
	mount_for_test -t tmpfs -o size=1M tmpfs "$CASE/state"
	use_own_daemon
	policy '{ask: delete}'
	start_agent
	governed -- probe unlink old >"$CASE/said" &
	job=$!
	eventually questions_are 1
	not cp /dev/zero "$STATE/filler" 2>/dev/null
	answers ok flood plain 1 4000
	exits 1 wait "$job"
	same "$(<"$CASE/said")" EACCES
	answers EACCES unlink old
	rm "$STATE/filler"
	eventually file_has "$LOGS/daemon" 'the journal can be written again'
	held unlink old
	stop_daemon
	hears EACCES
	stop_agent
	[[ -e old ]]
	load_events --op answer --state-dir "$STATE"
	recorded_times 2 verdict=deny by=reins
	recorded 'because=the journal cannot be written'
	recorded because=restart
}

terminal() {
	tmux -f /dev/null -S "$CASE/tmux" "$@"
}

screen_has() {
	[[ $(terminal capture-pane -p -J) == *"$1"* ]]
}

test_on_a_terminal_a_hold_is_announced_and_ctrl_c_ends_it() {
	put secret
	policy '{ask: read, path: ./secret}'
	at_exit terminal kill-server
	terminal new-session -d -x 120 -y 24 bash --norc \; \
		send-keys "reins run ${POLICIES[*]} -- probe read secret" Enter
	eventually screen_has "waiting for approval: read $PWD/secret"
	questions_are 1
	screen_has "reins approve $ID"
	not screen_has Stopped
	terminal send-keys C-z
	eventually screen_has Stopped
	terminal send-keys "reins approve $ID; fg; reins run ${POLICIES[*]} -- probe read secret" Enter
	eventually screen_has $'ok\n'
	eventually questions_are 1
	terminal send-keys C-c 'echo "status $?"' Enter
	eventually screen_has 'status 130'
}

test_on_a_terminal_a_held_request_is_announced_with_its_body() {
	start_mock
	policy '{ask: request, host: api.test}'
	at_exit terminal kill-server
	terminal new-session -d -x 120 -y 24 bash --norc \; \
		send-keys "reins run ${POLICIES[*]} -- curl -qs -d to=all http://api.test/send; echo \" status \$?\"" Enter
	eventually screen_has $'waiting for approval: request POST api.test:80/send\nreins:   | to'
	questions_are 1
	reins approve "$ID"
	eventually screen_has 'status 0'
	received_times 1
}

test_calls_of_other_programs_or_labels_do_not_join_a_question() {
	put key notes
	mkfifo go
	policy '{label: private, after: read, path: ./notes}' '{ask: read, path: ./key}'
	governed -- sh -c 'head key & cat key & read -r _ <go; : <notes; cat key; wait' &
	eventually questions_are 2
	echo >go
	eventually questions_are 3
	reins kill job
}
