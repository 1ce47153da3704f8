# shellcheck shell=bash
# Enforcement and the record outlive the daemon.

test_denials_hold_without_the_daemon_and_their_events_come_later() {
	local signal
	put key plain other
	policy '{name: hidden, deny: read, path: ./key}'
	start_agent
	for signal in KILL TERM; do
		stop_daemon "$signal"
		denied hidden read key
		allowed read plain
		start_daemon
		run_is "$RUN" state=running agent=agent
	done
	denied hidden read key
	policy '{name: later, deny: read, path: ./other}'
	exits 0 reins reload "$RUN"
	denied later read other
	finish_agent
	recorded_times 3 "path=$WORK/key" exe=/scratch/bin/probe
	recorded_times 2 "path=$WORK/plain"
}

flood_has_reached() {
	count_logged "$RUN" --path "$WORK/file$1"
	((COUNT))
}

test_a_daemon_killed_in_mid_flow_records_each_event_exactly_once() {
	local round
	put file1 file2
	use_own_daemon
	start_agent
	for round in 1 2; do
		tell flood "file$round" 2 4000
		eventually flood_has_reached "$round"
		stop_daemon KILL
		answers ok flood "file$round" 1 500
		hear
		start_daemon
		logged_times 8500 "$RUN" --path "$WORK/file$round"
	done
	stop_agent
	check_numbering
}

test_a_run_that_ends_without_the_daemon_is_closed_by_the_next() {
	start_agent
	stop_daemon KILL
	allowed create made
	stop_agent
	start_daemon
	eventually run_is "$RUN" state=ended
	load_events "$RUN"
	check_expected_events
	check "${EVENTS[-1]}" op=end
	eventually test ! -e "/sys/fs/cgroup/reins/$RUN"
}

test_a_paused_run_stays_paused_across_a_restart() {
	start_agent
	exits 0 reins pause "$RUN"
	stop_daemon KILL
	start_daemon
	run_is "$RUN" state=paused
	exits 0 reins resume "$RUN"
	allowed create made
}

test_a_failed_upgrade_leaves_live_runs_protected() {
	put key
	policy '{name: hidden, deny: read, path: ./key}'
	start_agent
	stop_daemon
	reinsd=$BUILD/tests/variants/unverifiable/reinsd launch_unhealthy_daemon verifier.log
	denied hidden read key
	stop_daemon
	start_daemon
	denied hidden read key
}

test_no_verdict_flips_during_an_upgrade() {
	local old=(/sys/fs/bpf/reins/v1/build-*) new
	put plain secret/key secret/later
	policy '{name: hidden, deny: read, path: ./secret}' '{deny: request, host: 127.0.1.3}'
	start_agent
	tell patrol plain secret/key
	stop_daemon
	at_exit stop_daemon
	reinsd=$BUILD/tests/variants/upgrade/reinsd start_daemon
	answers ok true
	hear
	new=(/sys/fs/bpf/reins/v1/build-*)
	[[ ${#new[@]} == 1 && ${new[0]} != "${old[0]}" ]]
	run_is "$RUN" state=running
	count_logged "$RUN" --op start # empties the ring
	answers EACCES read secret/later
	answers ok connect 127.0.1.3 443 # only the gateway could accept it
	stop_agent
	load_events "$RUN" --path "$WORK/secret/later"
	recorded_times 1 verdict=deny rule=hidden
}
