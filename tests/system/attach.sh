# shellcheck shell=bash
# shellcheck disable=SC2016 # an inner shell expands these
# A cgroup that someone else made becomes a run, and stays theirs.
# shellcheck source=tests/harness/tools.sh
source "$TOP/tests/harness/tools.sh"

TREE=/sys/fs/cgroup
BOX=$TREE/boxes/box

remove_boxes() {
	echo 1 >"$TREE/boxes/cgroup.kill"
	eventually file_has "$TREE/boxes/cgroup.events" 'populated 0'
	find "$TREE/boxes" -depth -type d -delete
}

# The agent, in $BOX/inner and in no run yet.
start_boxed_agent() {
	mkdir -p "$BOX/inner"
	at_exit remove_boxes
	mkfifo "$CASE"/boxed.{in,out}
	probe <"$CASE/boxed.in" >"$CASE/boxed.out" &
	AGENT_JOB=$! AGENT_PID=$!
	# shellcheck disable=SC2034 # the harness talks through these
	exec {TO_AGENT}>"$CASE/boxed.in" {FROM_AGENT}<"$CASE/boxed.out"
	echo "$AGENT_PID" >"$BOX/inner/cgroup.procs"
	answers ok true
}

# attach OPTION...
attach() {
	exits 0 reins attach "${POLICIES[@]}" "$@"
	RUN=$OUT
}

test_a_cgroup_is_governed_from_attach_to_detach() {
	put key "$HOME/token" plain
	policy '{name: hidden, deny: read, path: [./key, ~/token]}'
	start_boxed_agent
	answers ok read key
	cd /
	HOME=/elsewhere attach --cgroup "$BOX"
	cd "$WORK"
	run_is "$RUN" agent=box state=running attached=true "pid=$AGENT_PID" "workspace=$WORK"
	denied hidden read key
	denied hidden read "$HOME/token"
	allowed read plain
	outside read key
	exits 0 reins detach box
	answers ok read key
	run_is "$RUN" state=ended denials=2
	finish_agent
	recorded op=read exe=/scratch/bin/probe
	check "${EVENTS[-1]}" op=end
	[[ -d $BOX/inner ]]
}

test_a_pid_means_its_cgroup_and_options_say_the_rest() {
	put key elsewhere/key
	policy '{name: hidden, deny: read, path: ./key}'
	start_boxed_agent
	attach --pid "$AGENT_PID" --name trial --audit --workspace elsewhere
	answers ok read key
	will_record "path=$WORK/key" verdict=allow would=
	answers ok read elsewhere/key
	will_record agent=trial verdict=allow would=deny
	finish_agent
	recorded op=start "cgroup=$BOX/inner"
}

test_an_attached_run_outlives_the_daemon_and_ends_with_its_cgroup() {
	put key plain
	policy '{name: hidden, deny: read, path: ./key}'
	start_boxed_agent
	attach --cgroup boxes/box
	stop_daemon KILL
	denied hidden read key
	start_daemon
	policy '{name: later, deny: read, path: ./plain}'
	exits 0 reins reload "$RUN" "${POLICIES[@]}"
	denied later read plain
	finish_agent
	run_is "$RUN" state=running processes=0
	rmdir "$BOX/inner" "$BOX"
	eventually run_is "$RUN" state=ended
	mkdir "$BOX"
	attach --cgroup "$BOX"
	stop_daemon
	rmdir "$BOX"
	mkdir "$BOX"
	start_daemon
	run_is "$RUN" state=ended
	[[ -d $BOX ]]
}

test_reins_thaws_only_what_it_froze() {
	start_boxed_agent
	attach --cgroup "$BOX"
	echo 1 >"$BOX/cgroup.freeze"
	exits 0 reins pause "$RUN"
	exits 0 reins resume "$RUN"
	stop_daemon
	start_daemon
	same "$(<"$BOX/cgroup.freeze")" 1
	echo 0 >"$BOX/cgroup.freeze"
	exits 0 reins pause "$RUN"
	same "$(<"$BOX/cgroup.freeze")" 1
	exits 0 reins detach "$RUN"
	answers ok true
}

# refuses CAUSE OPTION...
refuses() {
	exits 2 reins attach "${@:2}"
	contains "$ERR" "$1"
}

test_what_cannot_be_a_run_is_refused() {
	start_boxed_agent
	mkdir "$TREE/boxes/vital"
	refuses 'root cgroup' --cgroup /
	refuses 'no cgroup' --cgroup absent
	refuses 'one of' --cgroup "$BOX" --pid 1
	at_exit write_to "$TREE/cgroup.procs" 1
	echo 1 >"$TREE/boxes/vital/cgroup.procs"
	refuses 'holds init' --cgroup boxes
	echo 1 >"$TREE/cgroup.procs"
	at_exit write_to "$TREE/cgroup.procs" "$DAEMON"
	echo "$DAEMON" >"$TREE/boxes/vital/cgroup.procs"
	refuses 'holds the daemon' --cgroup boxes/vital
	echo "$DAEMON" >"$TREE/cgroup.procs"
	attach --cgroup "$BOX"
	refuses "run $RUN" --cgroup "$BOX"
	refuses "run $RUN" --cgroup "$BOX/inner"
	refuses "run $RUN" --cgroup boxes
	refuses 'reins run' --cgroup reins
	exits 125 sh -c 'echo $$ >"$0/cgroup.procs" && exec reins run -- probe true' "$BOX/inner"
	contains "$ERR" 'inside a run'
	will_record op=guard verdict=deny rule=reins:control
}

is_connected() {
	[[ $(ss -Hxl src /run/reins/control) == *LISTEN*' 1 '* ]]
}

# The guard cannot refuse a connection that was made from outside.
test_the_daemon_itself_refuses_a_peer_in_an_attached_run() {
	local asker
	start_boxed_agent
	attach --cgroup "$BOX"
	at_exit kill -CONT "$DAEMON"
	kill -STOP "$DAEMON"
	reins detach "$RUN" 2>"$CASE/refusal" &
	asker=$!
	eventually is_connected
	echo "$asker" >"$BOX/inner/cgroup.procs"
	kill -CONT "$DAEMON"
	exits 2 wait "$asker"
	contains "$(<"$CASE/refusal")" 'inside a run'
	run_is "$RUN" state=running
}

test_a_started_run_cannot_be_detached() {
	start_agent
	exits 2 reins detach "$RUN"
	contains "$ERR" 'started, not attached'
	run_is "$RUN" state=running attached=false
}

# attach_as_dev ACTION...: the agent does that with a program that goes on as dev, in bin/tool.
attach_as_dev() {
	install -D /scratch/bin/probe bin/tool
	write_script drop '#!/bin/sh' 'exec setpriv --reuid dev --regid dev --clear-groups bin/tool serve'
	lend_key 'by: tool'
	start_boxed_agent
	answers ok "$@" ./drop
	attach --cgroup "$BOX"
}

test_an_attached_tool_is_granted_from_its_next_start() {
	attach_as_dev become
	misses_key 'started before the rule' read key
	gets_key exec bin/tool read key
	finish_with_causes
}

test_an_attached_run_with_a_root_ancestor_could_write_any_tool() {
	attach_as_dev delegate
	misses_key 'could write the program' exec bin/tool read key
	finish_with_causes
}
