# shellcheck shell=bash source-path=SCRIPTDIR
# kernels: 6.12
# The dashboard with a real daemon. tests/screen/ has all that needs none.

source "$TOP/tests/harness/terminal.sh"

AS_DEV=(setpriv --reuid dev --regid dev --clear-groups)

start_devs_agent() {
	# shellcheck disable=SC2317 # start_agent calls it
	reins() { as_dev reins "$@"; }
	start_agent
	unset -f reins
}

# suspend PID
suspend() {
	at_exit kill -CONT "$1"
	kill -STOP "$1"
	eventually is_stopped "$1"
}

# reply QUESTION_KEY VERB ANSWER
reply() {
	press "$1"
	shows "$2 every process of the run $RUN, agent\\? +y/n"
	press "$3"
}

is_frozen() {
	file_has "/sys/fs/cgroup/reins/$RUN/cgroup.events" 'frozen 1'
}

test_a_run_is_paused_resumed_and_killed_but_only_after_a_yes() {
	start_agent
	launch reins top
	shows "$RUN agent +running +enforce +[^ ]+ +1 " 'rules enforced'
	press x
	shows 'Move the cursor to one run first'
	press j
	reply p Pause n
	reply x Kill Enter
	terminal send-keys -l xy # as if it were pasted
	shows 'Kill every process'
	press Escape
	shows '!y/n' "$RUN agent +running"
	answers ok true
	reply p Pause y
	shows "Paused the run $RUN" "$RUN agent +paused"
	eventually is_frozen
	press r
	shows "Resumed the run $RUN" "$RUN agent +running"
	answers ok true
	reply x Kill y
	shows "Killed the run $RUN" "$RUN agent +ended"
	exits 137 wait "$AGENT_JOB"
	AGENT_JOB=
	close_dashboard
}

test_a_running_run_is_paused_before_it_is_undone() {
	put old
	start_agent --undo
	answers ok unlink old
	contains "$(reins ps --json)" '"undo":true'
	launch reins top "$RUN"
	shows 'delete +./old' 'D diff  u undo'
	press 1 u
	shows "The run $RUN is running. Pause it first\\? +y/n"
	press n
	shows '!y/n' "$RUN agent +running"
	press u
	shows 'Pause it first'
	press y
	shows 'restore +old' "Undo the run $RUN\\? +y/n"
	is_frozen
	[[ ! -e old ]]
	press y
	shows "The undo of the run $RUN is done"
	same "$(<old)" dummy
	press r
	shows "Resumed the run $RUN"
	answers ok read old
	close_dashboard
}

# hold_in_sight ACTION...: the cursor comes to its question.
hold_in_sight() {
	held "$@"
	cursor_is_on "^ *$ID waiting .* \./$2"
}

test_a_user_approves_and_rejects_held_calls_and_releases_a_label() {
	put secret old kept
	chmod 777 .
	policy '{label: private, after: read, path: ./secret}' \
		'{name: careful, ask: [read, delete], path: [./old, ./kept], when: private}'
	start_devs_agent
	answers ok read secret
	held unlink old
	launch "${AS_DEV[@]}" reins top
	shows "$RUN agent +asking .* private"
	press j 6
	shows 'Approvals \(1\)' '^ rule +careful' '^ labels +private' "^ process .*probe.*pid $AGENT_PID"
	press a
	shows "Approve $ID, once"
	is_silent
	press y
	hears ok
	shows "Approved the question $ID" "$ID approved .* user:dev"
	hold_in_sight unlink kept
	press d
	shows "Reject $ID"
	press 'Not this one' Enter
	hears EACCES
	hold_in_sight read kept
	press A
	shows "Approve $ID always"
	press y
	hears ok
	shows "From now on: rule careful, run $RUN"
	answers ok read kept
	press R
	shows "Release private from the run $RUN"
	press y
	shows "Released private"
	[[ ! -e old && -e kept ]]
	close_dashboard
	finish_asking
	load_events "$RUN"
	recorded op=answer verdict=deny by=user:dev 'because=Not this one'
	recorded op=release label=private by=user:dev
}

test_ps_tells_of_labels_and_questions() {
	put secret old
	policy '{label: private, after: read, path: ./secret}' '{ask: delete}'
	start_agent
	answers ok read secret
	held unlink old
	exits 0 reins ps
	[[ $OUT =~ $RUN\ +private\ .*\ probe\ +read\ \./secret ]] || fail "$OUT"
	contains "$ERR" '1 question to answer'
	exits 0 reins ps --json
	contains "$OUT" "\"op\":\"read\",\"path\":\"$PWD/secret\",\"label\":\"private\""
	contains "$OUT" "\"questions\":[$ID]"
	approve
}

has_changes() {
	[[ $(grep -o 'mkdir .*' <<<"$SCREEN" | cut -d / -f 2 | xargs) == "$*" ]]
}

# With the dashboard on the agent's activity.
outlives_the_daemon() {
	answers ok mkdir first
	shows ./first
	daemon_pid
	suspend "$DAEMON"
	answers ok mkdir stopped
	shows 'The daemon does not answer'
	press 4
	shows 'HOST OR FILE'
	press 2
	kill -CONT "$DAEMON"
	shows ./stopped '!does not answer'
	stop_daemon KILL
	answers ok mkdir killed
	shows 'No daemon is running. Rules still hold' '!./killed'
	start_daemon
	answers ok mkdir last
	shows ./last '!No daemon'
	until_screen has_changes first stopped killed last
}

test_it_tells_of_a_daemon_that_is_stopped_or_gone_and_goes_on_without_a_gap() {
	start_agent
	launch reins top "$RUN"
	outlives_the_daemon
	close_dashboard
}

test_it_starts_over_when_the_daemon_moves_to_another_journal() {
	exits 0 reins run --name before -- probe true
	launch reins top
	shows 'before +ended'
	use_own_daemon
	exits 0 reins run --name after -- probe true
	shows 'after +ended' '!before'
	close_dashboard
}

test_a_user_sees_only_their_own_runs_before_and_after_a_restart() {
	chmod 777 .
	exits 0 reins run --name roots-early -- probe mkdir roots-early
	start_devs_agent
	size=80x40 launch "${AS_DEV[@]}" reins top
	shows "$RUN agent +running" '!roots-'
	press j 2
	outlives_the_daemon
	exits 0 reins run --name roots-late -- probe mkdir roots-late
	exits 0 as_dev reins run --name devs-late -- probe mkdir devs-late
	press 1 g
	shows 'devs-late +ended' "$RUN agent +running" '!roots-'
	press 2
	shows_when_loaded 'mkdir +./devs-late' '!roots-'
	close_dashboard
}

# holds_up_nobody READS [WRAPPER...]
holds_up_nobody() {
	launch "${@:2}" reins top "$RUN"
	shows 'exec +.*probe'
	press 3
	shows_when_loaded ' probe +running'
	suspend "$DASHBOARD"
	answers ok flood file 1 "$1"000
	run_is "$RUN" lost=0
	kill -CONT "$DASHBOARD"
	shows "exit 0 +$1,000\$"
	close_dashboard
}

test_a_stopped_dashboard_holds_up_no_agent_and_misses_no_event() {
	put file
	start_devs_agent
	holds_up_nobody 10
	holds_up_nobody 11 "${AS_DEV[@]}"
}
