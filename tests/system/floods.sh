# shellcheck shell=bash
# More events than the ring holds.

test_200000_opens_from_four_processes_are_all_recorded() {
	put file
	use_own_daemon
	start_agent
	answers ok flood file 4 50000
	stop_agent
	logged_times 200000 "$RUN" --op read --path "$WORK/file"
	run_is "$RUN" lost=0
}

# Sets LONG to a file whose path is so long that OPENS of it overfill the ring.
put_long_file() {
	local name
	printf -v name '%0250d/' {1..15}
	LONG=long/${name}file OPENS=5000
	put "$LONG"
}

test_a_daemon_that_is_behind_slows_the_agent_and_loses_nothing() {
	put_long_file
	use_own_daemon
	start_agent
	answers ok flood "$LONG" 4 $((OPENS / 2))
	stop_agent
	logged_times $((OPENS * 2)) "$RUN" --op read --path "$WORK/long"
	run_is "$RUN" lost=0
}

suspend_daemon() {
	at_exit kill -CONT "$DAEMON"
	kill -STOP "$DAEMON"
	eventually is_stopped "$DAEMON"
}

test_a_full_ring_weakens_no_verdict_and_its_losses_are_counted() {
	put_long_file
	put key
	use_own_daemon
	policy '{name: hidden, deny: read, path: ./key}'
	start_agent
	suspend_daemon
	answers ok flood "$LONG" 1 "$OPENS"
	answers EACCES read key
	kill -CONT "$DAEMON"
	load_events "$RUN" --verdict deny
	recorded_times 1 rule=hidden
	stop_agent
	count_lost "$RUN"
	((LOST > 0))
	count_logged "$RUN" --op exit
	# The flooding child's exit, which came with the ring full, is either recorded or counted.
	logged_times $((OPENS + 2 - COUNT - LOST)) "$RUN" --op read --path "$WORK/long"
	run_is "$RUN" "lost=$LOST"
	exits 0 reins status --json
	check "$OUT" "lost=$LOST"
}

# Putting the earlier files back is as if the daemon had died before its first block.
test_a_loss_that_missed_the_journal_is_told_by_the_next_daemon_once() {
	local told
	put_long_file
	use_own_daemon
	start_agent
	stop_daemon KILL
	answers ok flood "$LONG" 1 "$OPENS"
	cp -a "$STATE" "$CASE/earlier"
	start_daemon
	stop_daemon KILL
	count_lost "$RUN"
	((told = LOST))
	rm -r "$STATE"
	mv "$CASE/earlier" "$STATE"
	for _ in 1 2; do
		: >/run/reins/recipes/0123abcd.new
		start_daemon
		[[ ! -e /run/reins/recipes/0123abcd.new ]] || fail "a killed compiler's draft stays"
		stop_daemon KILL
		count_lost "$RUN"
		same "$LOST" "$told"
	done
	start_daemon
	stop_agent
}

test_a_label_whose_event_is_lost_still_counts_and_is_shown() {
	put_long_file
	put private key plain
	use_own_daemon
	policy '{label: seen, after: read, path: ./private}' '{deny: read, path: ./key, when: seen}' \
		'{deny: read, path: ./long}'
	start_agent
	suspend_daemon
	answers ok alternate plain "$LONG" "$OPENS"
	answers ok read private
	answers EACCES read key
	kill -CONT "$DAEMON"
	stop_agent
	load_events "$RUN" --op label
	recorded_times 1 label=seen cause=
	exits 0 reins report "$RUN"
	contains "$OUT" seen
}

test_one_run_s_flood_costs_another_no_event() {
	local flooder
	put_long_file
	put plain
	mkfifo orders
	use_own_daemon
	start_agent
	exec {ORDERS}<>orders
	governed -- probe <orders >replies &
	flooder=$!
	echo pid >&"$ORDERS"
	eventually test -s replies
	suspend_daemon
	printf 'flood\t%s\t1\t%s\n' "$LONG" "$OPENS" >&"$ORDERS"
	eventually file_has replies ok
	allowed read plain
	kill -CONT "$DAEMON"
	finish_agent
	run_is "$RUN" lost=0
	printf 'exit\t0\n' >&"$ORDERS"
	wait "$flooder"
	load_events job --op loss
	recorded op=loss
}

a_process_is_held() {
	local pid
	while read -r pid; do
		! is_stopped "$pid" || return 0
	done <"/sys/fs/cgroup/reins/$RUN/cgroup.procs"
	return 1
}

test_with_on_overflow_wait_an_agent_waits_for_the_next_daemon() {
	put_long_file
	use_own_daemon 'on_overflow: wait'
	start_agent
	stop_daemon KILL
	tell flood "$LONG" 1 "$OPENS"
	eventually a_process_is_held
	start_daemon
	hear
	same "$REPLY" ok
	stop_agent
	logged_times "$OPENS" "$RUN" --op read --path "$WORK/long"
	run_is "$RUN" lost=0
}
