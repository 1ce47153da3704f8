# shellcheck shell=bash
# kernels: 6.12
# The daemon's files, signed, damaged, overgrown or out of room.

# record_a_read FILE: in a run of its own, which has ended when this returns.
record_a_read() {
	put "$1"
	start_agent
	allowed read "$1"
	finish_agent
	eventually run_is "$RUN" state=ended
}

test_a_torn_last_block_is_dropped_and_reported_and_the_rest_kept() {
	local segments last
	use_own_daemon
	record_a_read early
	stop_daemon KILL
	start_daemon
	lacks "$(<"$LOGS/daemon")" torn
	record_a_read late
	stop_daemon KILL
	load_events
	last=${EVENTS[-1]}
	segments=("$STATE"/journal/*.segment)
	truncate -s -5 "${segments[-1]}"
	exits 1 reins verify
	contains "$OUT" "${segments[-1]##*/}: the file ends inside this block"
	start_daemon
	contains "$(<"$LOGS/daemon")" torn
	record_a_read next
	load_events
	lacks "${EVENTS[*]}" "$last"
	recorded_times 1 "path=$WORK/early"
	recorded_times 1 "path=$WORK/next"
	check_numbering
	exits 0 reins verify
}

# Adds about 5 KB that do not compress.
early_read_is_pushed_out() {
	answers ok exec /scratch/bin/probe true "$(od -An -tu1 -w4000 -N4000 /dev/urandom)"
	ROUNDS=$((ROUNDS + 1))
	count_logged --path "$WORK/early"
	((COUNT == 0))
}

test_the_oldest_events_go_when_the_journal_reaches_its_size() {
	use_own_daemon 'retention: {size: 64K}'
	record_a_read early
	start_agent
	ROUNDS=0
	eventually early_read_is_pushed_out
	((ROUNDS > 5))
	stop_agent
	(($(cat "$STATE"/journal/*.segment | wc -c) <= 72 * 1024))
	count_logged "$RUN" --op exec
	((COUNT > 5))
	check_numbering
	exits 0 reins verify
}

# restart_as_if_written WHEN
restart_as_if_written() {
	stop_daemon
	touch -d "$1" "$STATE"/journal/*.segment
	start_daemon
}

test_events_go_when_they_pass_their_age() {
	use_own_daemon 'retention: {age: 2d}'
	record_a_read early
	restart_as_if_written '1 day ago'
	logged_times 1 --path "$WORK/early"
	restart_as_if_written '3 days ago'
	record_a_read late
	logged_times 0 --path "$WORK/early"
	exits 0 reins verify
}

all_is_signed() {
	exits 0 reins verify --json
	has "$OUT" proven=true unsigned=0
}

test_a_daemon_takes_over_a_folder_of_version_1_and_signs_it() {
	local checkpoints segments
	stop_daemon
	at_exit stop_daemon
	STATE=$CASE/state
	cp -r "$TOP/tests/fixtures/state-v1" "$STATE"
	start_daemon
	same "$(stat -c %a:%U "$STATE/signing-key")" 600:root
	record_a_read early
	eventually all_is_signed
	check "$OUT" first_seq=1
	record_a_read late
	stop_daemon
	all_is_signed
	field "$OUT" checkpoints
	checkpoints=$VALUE

	# With nothing new, there is nothing to sign.
	start_daemon
	stop_daemon
	logged_times "$checkpoints" --op checkpoint

	reins export --format ocsf >held
	exits 0 reins verify --checkpoint held --json
	check "$OUT" "matched=$checkpoints"
	segments=("$STATE"/journal/*.segment)
	truncate -s 128 "${segments[-1]}"
	exits 1 reins verify --checkpoint held
	contains "$OUT" 'cut short'
}

has_no_room() {
	! reins status --json >"$LOGS/status" && file_has "$LOGS/status" 'No space left'
}

# The paths are long, so that the ring overflows while the disk is full.
test_a_full_disk_weakens_no_verdict_and_its_losses_are_counted() {
	local name long opens=5000
	printf -v name '%0250d/' {1..15}
	long=long/${name}file
	put "$long" key after
	stop_daemon
	mount_for_test -t tmpfs -o size=1M tmpfs "$CASE/state"
	use_own_daemon
	policy '{name: hidden, deny: read, path: ./key}'
	start_agent
	not cp /dev/zero "$STATE/filler" 2>/dev/null
	# More than the rest of the segment's last page holds.
	answers ok flood after 1 4000
	eventually has_no_room
	answers ok flood "$long" 1 "$opens"
	answers EACCES read key
	exits 125 reins run -- probe create ran
	contains "$ERR" 'No space left'
	stop_daemon
	launch_daemon
	eventually has_no_room
	exits 0 reins verify

	rm "$STATE/filler"
	eventually file_has "$LOGS/daemon" 'the journal can be written again'
	eventually reins status >/dev/null
	stop_agent
	load_events "$RUN" --verdict deny
	recorded_times 1 rule=hidden
	count_lost "$RUN"
	((LOST > 0))
	logged_times 4000 "$RUN" --op read --path "$WORK/after"
	count_logged "$RUN" --op exit
	# The exit of the second flood's child is either recorded or counted.
	logged_times $((opens + 3 - COUNT - LOST)) "$RUN" --op read --path "$WORK/long"
	check_numbering
	stop_daemon
	all_is_signed
}
