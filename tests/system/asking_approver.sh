# shellcheck shell=bash
# shellcheck disable=SC2016 # the approver's shell expands these
# kernels: 6.12
# A program that answers questions.

# approver SCRIPT [TIMEOUT]: for the latest layer. The script has the question in $question.
approver() {
	printf '#!/bin/sh\nread -r question\n%s\n' "$1" >"$CASE/judge"
	chmod +x "$CASE/judge"
	set_top "approver: {command: [./judge], timeout: ${2:-2m}}"
}

# passes FILE WHY: the agent's read of it comes to people.
passes() {
	tell read "$1"
	eventually questions_are 1 with_approver=
	contains "${QUESTIONS[0]}" "\"passed\":\"$2"
}

test_an_approver_runs_outside_as_the_owner_and_answers_only_its_own_layer() {
	local notes=$CASE/notes
	put yes no both other never
	install -d -o dev "$notes"
	policy '{name: mine, ask: read, path: [./yes, ./no, ./both, ./never]}'
	approver 'echo "$question" >>notes/asked
		case $question in */no\"*) echo deny Not that one.; exit ;; esac
		{ pwd; echo /proc/$$/fd/[3-9] "[$LEAK]"; cat /proc/$$/status /proc/$$/cgroup; } >notes/self
		echo allow >/dev/stdout'
	add_layer '{ask: read, path: [./both, ./other]}' '{deny: read, path: ./never}'
	# shellcheck disable=SC2317 # start_agent calls it
	reins() { LEAK=1 setpriv --reuid dev --regid dev --groups 77 reins "$@"; }
	start_agent
	unset -f reins
	answers ok read yes
	answers EACCES read no
	answers EACCES read never
	answers EACCES write "$CASE/judge"
	passes both 'other rules ask'
	reject
	held read other
	check "${QUESTIONS[0]}" with_approver= passed=
	reject
	finish_asking
	recorded op=answer verdict=allow by=approver
	recorded op=read verdict=deny 'because=The request was rejected: Not that one.'
	mapfile -t QUESTIONS <"$notes/asked"
	same ${#QUESTIONS[@]} 2
	check "${QUESTIONS[0]}" op=read "path=$PWD/yes" rule=mine \
		"chain=[{\"pid\":$AGENT_PID,\"exe\":\"/scratch/bin/probe\"}]"
	OUT=$(<"$notes/self")
	contains "$OUT" "$CASE"$'\n'
	contains "$OUT" '/fd/3 []' # the listing's own, or the pattern
	contains "$OUT" $'Uid:\t4321\t4321\t4321\t4321\nGid:\t4321\t4321\t4321\t4321'
	contains "$OUT" $'Groups:\t77 \n'
	contains "$OUT" $'CapPrm:\t0000000000000000'
	contains "$OUT" $'NoNewPrivs:\t1'
	lacks "$OUT" /reins/
}

test_an_approver_s_faults_pass_the_question_to_people() {
	put crashes fails babbles floods shrugs
	policy '{ask: read, path: ./*s}'
	approver 'case $question in
		*crashes*) echo allow; kill -SEGV $$ ;;
		*fails*) echo allow; echo No key. >&2; exit 3 ;;
		*babbles*) echo allowed ;;
		*floods*) exec yes allow ;;
		*) echo pass Who knows. ;;
		esac'
	start_agent
	passes crashes 'it was killed by signal 11'
	approve
	passes fails 'it exited with status 3: No key.'
	reject
	passes babbles "it printed 'allowed'"
	reject
	passes floods 'it printed more than'
	reject
	passes shrugs 'Who knows.'
	reject
	finish_asking
	not_recorded by=approver
}

test_an_approver_that_hangs_is_ended() {
	put secret
	policy '{ask: read, path: ./secret}'
	approver 'exec sleep 600' 1s
	start_agent
	passes secret 'it gave no answer in 1.0s'
	approve
}

approvers_are() {
	local started=("$CASE"/started.*)
	[[ -e ${started[0]} ]] && ((${#started[@]} == $1))
}

test_few_approvers_run_at_once_and_people_can_answer_first() {
	local started
	put f{1..5}
	policy '{ask: read, path: "./f?"}'
	approver 'sleep 600 & : >started.$!; wait'
	start_agent
	tell processes read f{1..5}
	eventually approvers_are 4
	eventually questions_are 5 with_approver=true
	approvers_are 4
	reins approve "$ID"
	eventually approvers_are 5
	reins kill agent
	exits 137 wait "$AGENT_JOB"
	AGENT_JOB=
	for started in "$CASE"/started.*; do
		eventually is_gone "${started##*.}"
	done
}

# ask_as UID: a run with four questions.
ask_as() {
	SUDO_UID=$1 governed --user root -- probe processes read f{1..4} >/dev/null 2>&1 &
	disown
}

test_users_approvers_leave_room_for_root_s() {
	local uid
	put f{1..4}
	policy '{ask: read, path: "./f?"}'
	approver ': >started.$$; exec sleep 600'
	chmod 1777 "$CASE"
	for uid in {6001..6005}; do
		set_for_test /etc/passwd "$(</etc/passwd)"$'\n'"asker$uid:*:$uid:$uid::/:/bin/false"
	done
	for uid in {6001..6004}{,,,} 6005; do
		ask_as "$uid"
	done
	patience=80 eventually questions_are 68
	patience=80 eventually approvers_are 64
	ask_as 0
	eventually approvers_are 68
}

test_the_example_script_answers_real_questions() {
	put main.o main.c
	cp "$TOP"/examples/approve-by-script "$CASE"
	policy '{ask: delete}'
	set_top 'approver: {command: [./approve-by-script]}'
	start_agent
	answers ok unlink main.o
	tell unlink main.c
	eventually questions_are 1 'passed=No rule of the script covers this.'
	approve
}
