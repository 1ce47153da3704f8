# shellcheck shell=bash
# Labels that pass from one run to another through files.

# The source gets the label, and the agent, whose policy sets none, is sealed by it.
two_runs() {
	put private sealed
	write_policy "$CASE/source.yaml" '{label: secret, after: read, path: ./private, carry: true}'
	policy '{name: sealed, deny: read, path: ./sealed, when: secret}'
}

# in_source SCRIPT
in_source() {
	reins run -p "$CASE/source.yaml" --name source -- sh -ec "$1" 2>>"$LOGS/test"
}

# is_marked FILE, and is_clean FILE: as the agent finds it.
is_marked() {
	answers ok read "$1"
	refused EACCES read sealed
	reins release "$RUN" secret
}

is_clean() {
	answers ok read "$1"
	answers ok read sealed
}

check_marks_here() {
	two_runs
	in_source 'echo >before; cat private >opened-before; echo >after; mv after renamed'
	ln renamed linked
	start_agent
	is_clean before
	is_marked opened-before
	is_marked linked
	# A new file may get the number of a deleted one.
	rm renamed linked
	put fresh
	is_clean fresh
	finish_agent
	recorded op=label label=secret rule=reins:carry what=read "path=$PWD/opened-before"
}

test_what_a_run_writes_after_the_label_is_marked() {
	check_marks_here
}

test_the_same_on_the_overlay() {
	at_exit rm -rf /var/tmp/carry
	mkdir /var/tmp/carry
	cd /var/tmp/carry || return
	check_marks_here
}

test_a_mark_survives_a_copy_by_another_agent_and_the_daemons_death() {
	two_runs
	in_source 'cat private >first'
	stop_daemon KILL
	start_daemon
	write_policy "$CASE/copier.yaml" '{deny: read, path: ./nothing}'
	reins run -p "$CASE/copier.yaml" -- sh -c 'cat first | cat >second' 2>>"$LOGS/test"
	cp first by-a-person
	start_agent
	is_clean by-a-person
	is_marked second
}

test_a_file_that_is_still_being_written_passes_the_label() {
	local source
	two_runs
	mkfifo step
	in_source 'exec 3>open; : >step; read -r _ <step; read -r _ <private; : >step; read -r _ <step' &
	source=$!
	start_agent
	: <step
	is_clean open
	echo >step
	: <step
	is_marked open
	echo >step
	wait "$source"
}

test_an_inherited_output_and_a_program_are_marked() {
	two_runs
	in_source 'cat private' >output
	in_source 'cat private >/dev/null; cp /usr/bin/true program'
	start_agent
	is_marked output
	answers ok exec ./program
	refused EACCES read sealed
}

test_without_carry_nothing_is_marked() {
	two_runs
	write_policy "$CASE/source.yaml" '{label: secret, after: read, path: ./private}'
	in_source 'cat private >copy'
	start_agent
	is_clean copy
}

test_a_file_that_is_moved_or_linked_out_is_marked() {
	two_runs
	in_source 'ln private linked'
	rm private
	put private
	in_source 'mv private moved'
	start_agent
	is_marked linked
	is_marked moved
}

test_the_calendar_reaches_the_booking_service_only_after_a_release() {
	local reader=(reins run -p "$TOP/examples/calendar/reader.yaml" --)
	put "$HOME/calendar/week.ics"
	cat /etc/hosts - <<<'127.0.0.77 booking.example' >"$CASE/hosts"
	mount_for_test --bind "$CASE/hosts" /etc/hosts
	outside listen 127.0.0.77 7602
	outside listen 127.0.0.78 7602
	exits 1 "${reader[@]}" probe connect 127.0.0.77 7602
	same "$OUT" EACCES
	exits 0 "${reader[@]}" sh -c 'cat ~/calendar/week.ics >free-times'

	POLICIES=(-p "$TOP/examples/calendar/booker.yaml")
	start_agent
	denied no-calendar read "$HOME/calendar/week.ics"
	denied booking-only connect 127.0.0.78 7602
	via=booking.example allowed connect 127.0.0.77 7602
	allowed read free-times
	will_record op=label label=calendar rule=reins:carry
	POLICIES+=(--label calendar)
	via=booking.example denied awaits-release connect 127.0.0.77 7602
	exits 0 reins ps
	contains "$OUT" calendar
	exits 0 reins report "$RUN"
	contains "$OUT" free-times

	reins release "$RUN" calendar
	will_record op=release label=calendar
	POLICIES=("${POLICIES[@]:0:2}")
	via=booking.example allowed connect 127.0.0.77 7602
}
