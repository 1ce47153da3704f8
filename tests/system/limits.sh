# shellcheck shell=bash
# Rules with a limit.

EXCESS='{name: excess, deny: [read, write], path: ./counted}'

test_a_rule_matches_so_often_and_then_the_next_decides() {
	put counted/{a,b,c} other
	policy '{name: some, allow: delete, path: ./counted, limit: 2/hour}' "$EXCESS"
	start_agent
	allowed unlink counted/a
	allowed unlink other
	allowed unlink counted/b
	refused EACCES unlink counted/c
	reins reload "$RUN"
	refused EACCES unlink counted/c
	# Each run has a count of its own.
	exits 0 governed -- probe unlink counted/c
}

test_a_later_run_starts_with_no_count() {
	put counted/file
	policy '{allow: read, path: ./counted, limit: 1/hour}' "$EXCESS"
	for _ in 1 2; do
		exits 0 governed -- probe read counted/file
	done
}

test_each_of_many_limits_has_its_own_count() {
	local name rules=()
	for name in {1..6}; do
		put "counted/$name"
		rules+=("{allow: read, path: ./counted/$name, limit: 1/hour}")
	done
	policy "${rules[@]}" "$EXCESS"
	start_agent
	for name in {1..6}; do
		answers ok read "counted/$name"
		refused EACCES read "counted/$name"
	done
}

test_one_call_counts_once() {
	put counted/old
	printf '#!/bin/sh\n' >script
	chmod +x script
	policy '{allow: [read, write], path: ./counted, limit: 3/hour}' "$EXCESS" \
		'{allow: exec, program: probe}' '{allow: exec, limit: 2/day}' '{deny: exec}'
	start_agent
	answers ok create counted/new
	answers ok overwrite counted/old
	answers ok update counted/old
	refused EACCES read counted/old
	answers ok exec ./script
	answers ok exec /usr/bin/true
	refused EACCES exec /usr/bin/true
}

test_a_call_that_another_layer_denies_is_not_counted() {
	put counted/{open,closed}
	policy '{allow: read, path: ./counted, limit: 1/hour}' "$EXCESS"
	add_layer '{name: closed, deny: read, path: ./counted/closed}'
	start_agent
	denied closed read counted/closed
	denied closed read counted/closed
	allowed read counted/open
	refused EACCES read counted/open
}

is_let_through() {
	ask read counted/file
	[[ $REPLY == ok ]]
}

test_the_window_slides() {
	local times
	put counted/file
	policy '{allow: read, path: ./counted, limit: 1/second}' "$EXCESS"
	start_agent
	for _ in 1 2 3; do eventually is_let_through; done
	stop_agent
	load_events "$RUN" --path ./counted --verdict allow
	recorded_times 3 op=read
	mapfile -t times < <(sed -E 's/.*"time":"([^"]*)".*/\1/' "$LOGS/events" | date -f - +%s%3N)
	((times[1] - times[0] >= 999 && times[2] - times[1] >= 999)) || fail "too close: ${times[*]}"
}

test_racing_processes_get_exactly_the_limit() {
	put counted/file
	policy '{allow: read, path: ./counted, limit: 1000/hour}' "$EXCESS"
	exits 0 governed -- probe flood counted/file 4 1001
	same "$OUT" '4 failed'
	logged_times 1000 job --path ./counted --verdict allow
}

test_a_runaway_rm_waits_after_a_hundred_files() {
	local left
	mkdir tree
	touch tree/{1..150}
	policy '{allow: delete, limit: 100/minute}' '{name: runaway, ask: delete}'
	start_agent
	held exec /usr/bin/rm -rf tree
	check "${QUESTIONS[0]}" op=delete rule=runaway exe=/usr/bin/rm
	reins kill "$RUN"
	wait "$AGENT_JOB" || true
	AGENT_JOB=
	left=(tree/*)
	same "${#left[@]}" 50
}

is_past() {
	((${EPOCHREALTIME/./} > $1))
}

test_a_rejection_stands_though_the_window_has_moved_on() {
	put counted/file
	policy '{allow: read, path: ./counted, limit: 1/second}' '{ask: read, path: ./counted}'
	start_agent
	held flood counted/file 1 1000
	eventually is_past $((${EPOCHREALTIME/./} + 1100000))
	reins reject "$ID"
	hears '1 failed'
	answers ok read counted/file
	stop_agent
}
