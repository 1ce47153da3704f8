# shellcheck shell=bash
# kernels: 6.12
# `reinsd --unload` leaves nothing but the state folder, and no agent without its rules.

kernel_is_bare() {
	bpftool map show >"$LOGS/maps"
	not grep -qE 'name (reins|[a-z_]*_ma?p? )' "$LOGS/maps"
}

has_unloaded() {
	local place
	[[ -z $(bpftool link show) ]] || fail "programs are still attached"
	for place in /sys/fs/bpf/reins /sys/fs/cgroup/reins /run/reins; do
		[[ ! -e $place ]] || fail "$place is left: $(ls -AR "$place")"
	done
	eventually kernel_is_bare
	not pgrep -r D,R,S,T '^reins[d-]'
}

test_live_runs_are_named_and_stay_governed_unless_force_kills_them() {
	local box=/sys/fs/cgroup/box boxed attached status=0
	put key
	policy '{name: hidden, deny: read, path: ./key}' '{deny: request, host: 127.0.1.3}'
	mkdir "$box"
	at_exit rmdir "$box"
	sleep 600 &
	boxed=$!
	echo "$boxed" >"$box/cgroup.procs"
	exits 0 reins attach --cgroup "$box" --name box
	attached=$OUT
	start_agent
	exits 2 reinsd --unload --force
	contains "$ERR" 'reinsd is running'
	stop_daemon KILL
	exits 2 reinsd --unload
	contains "$ERR" "$RUN (agent)"
	contains "$ERR" "$attached (box)"
	answers EACCES read key

	exits 0 reinsd --unload --force
	contains "$ERR" "killed $RUN (agent)"
	lacks "$ERR" lost
	is_gone "$AGENT_PID"
	is_gone "$boxed"
	wait "$AGENT_JOB" || status=$?
	AGENT_JOB=
	same "$status" 137
	has_unloaded
	load_events "$RUN" --state-dir "$STATE"
	recorded_times 1 verdict=deny rule=hidden
	recorded op=exit signal=9
	check "${EVENTS[-1]}" op=end
	load_events "$attached" --state-dir "$STATE"
	check "${EVENTS[-1]}" op=end
}

test_with_no_run_alive_all_goes_but_the_record() {
	start_agent
	stop_daemon
	answers ok create made
	stop_agent
	exits 2 as_dev reinsd --unload
	contains "$ERR" 'only root'
	exits 2 reinsd --force
	not kernel_is_bare
	exits 0 reinsd --unload
	same "$ERR" ''
	has_unloaded
	load_events "$RUN" --state-dir "$STATE"
	recorded op=create "path=$WORK/made"
	check "${EVENTS[-1]}" op=end
	exits 0 reinsd --unload
	has_unloaded
}
