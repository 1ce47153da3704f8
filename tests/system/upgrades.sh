# shellcheck shell=bash
# kernels: 6.12
# seconds: 500
# Upgrades to a build whose maps have other layouts, under a live run.

PINS=/sys/fs/bpf/reins
LATER=$BUILD/tests/variants/layouts/reinsd

# The agent takes turns at an allowed and a denied action, until end_patrol counts them in ROUNDS.
begin_patrol() {
	rm -f "$CASE/halt"
	(
		for ((rounds = 0; ; rounds++)); do
			[[ ! -e $CASE/halt ]] || break
			answers ok read plain
			answers EACCES read secret
			pause 0.1
		done
		echo "$rounds" >"$CASE/rounds"
	) &
	PATROL=$!
}

end_patrol() {
	: >"$CASE/halt"
	wait "$PATROL"
	ROUNDS=$(<"$CASE/rounds")
	((ROUNDS > 0))
}

# interrupted_upgrade before|after: its commit. Both sets of programs are left attached.
interrupted_upgrade() {
	exits 137 env "DIE=$1" timeout 120 "$LATER" --state-dir "$STATE"
	file_has "/sys/fs/cgroup/reins/$RUN/cgroup.events" 'frozen 1'
	compgen -G "$PINS/v1/build-*/on_exec" && compgen -G "$PINS/spare/build-*/on_exec"
}

# A write to a frozen filesystem sleeps where no signal and no freezer reaches it.
stuck_process_puts_the_upgrade_off() {
	local writer
	truncate -s 8M "$CASE/disk"
	mkfs.ext4 -q "$CASE/disk"
	modprobe loop
	mount_for_test -o loop "$CASE/disk" ice
	fsfreeze --freeze ice
	at_exit thaw_ice
	reins run --name stuck --user root -- probe create ice/late >"$CASE/late" &
	writer=$!
	eventually pgrep -r D -f '^probe create ice/late'
	stop_daemon
	reinsd=$LATER launch_unhealthy_daemon '(stuck) is stuck in the kernel'
	file_has "/sys/fs/cgroup/reins/$RUN/cgroup.events" 'frozen 0'
	[[ ! -e $PINS/spare && -e $PINS/v1/signal_owners_map ]] || fail "not undone: $(ls -R $PINS)"
	thaw_ice
	eventually file_has "$CASE/late" ok
	stop_daemon
	start_daemon
	wait "$writer"
}

thaw_ice() {
	fsfreeze --unfreeze "$WORK/ice" 2>/dev/null || true
}

# It gets a label, two of a limit's three turns, a standing approval, a tool's grant and a socket.
start_agent_with_a_past() {
	put plain secret customers outbox counted asked lent
	install -D /scratch/bin/probe bin/tool
	policy '{name: hidden, deny: read, path: ./secret}' \
		'{label: private, after: read, path: ./customers, carry: true}' \
		'{name: sealed, deny: write, path: ./outbox, when: private}' \
		'{allow: read, path: ./counted, limit: 3/hour}' '{ask: read, path: ./asked}' \
		'{deny: write, path: ./bin}' '{allow: read, path: ./lent, by: tool}' \
		'{deny: read, path: [./counted, ./lent]}'
	outside listen 127.0.0.1 7900
	start_agent
	answers EACCES read lent
	answers ok become bin/tool serve
	answers ok write outbox
	answers ok read customers
	answers ok read counted
	answers ok read counted
	held read asked
	reins approve "$ID" --always
	hears ok
	answers ok connect 127.0.0.1 7900
	answers ok send 5
}

keeps_its_past() {
	answers EACCES write outbox
	answers ok read counted
	answers EACCES read counted
	answers ok read asked
	answers ok read lent
	answers ok close
}

test_state_and_record_survive_other_layouts_and_a_kill_half_way() {
	use_own_daemon
	at_exit unload_programs
	start_agent_with_a_past
	begin_patrol
	stuck_process_puts_the_upgrade_off
	stop_daemon
	interrupted_upgrade before
	start_daemon
	[[ ! -e $PINS/spare && -e $PINS/v1/signal_owners_map ]] || fail "not undone: $(ls -R $PINS)"
	stop_daemon
	interrupted_upgrade after
	reinsd=$LATER start_daemon
	same "$(echo $PINS/* $PINS/v1/{added,signal_owners,former}_*)" \
		"$PINS/v1 $PINS/v1/added_map $PINS/v1/signal_owners_* $PINS/v1/former_*"
	stop_daemon

	# The way back would cut fields short.
	launch_unhealthy_daemon 'cannot be carried over'
	contains "$ERR" 'reinsd --unload'
	stop_daemon
	reinsd=$LATER start_daemon
	end_patrol
	keeps_its_past
	stop_agent
	logged_times "$ROUNDS" "$RUN" --path "$WORK/plain" --verdict allow
	logged_times "$ROUNDS" "$RUN" --path "$WORK/secret" --verdict deny
	logged_times 0 --op loss
	load_events "$RUN" --op close
	recorded_times 1 port=7900 sent=5
	check_numbering
}
