# shellcheck shell=bash
# Several policies at once, audit mode, and reloading.
# seconds: 400

# host_policy RULE...
host_policy() {
	stop_daemon
	at_exit stop_daemon
	write_policy /etc/reins/policy.yaml "$@"
	at_exit rm /etc/reins/policy.yaml
	start_daemon
}

test_the_strictest_layer_wins() {
	put one two three plain
	policy '{allow: read, path: ./two}' '{name: first, deny: read, path: [./one, ./two, ./three]}'
	add_layer '{allow: read, path: ./one}' '{name: second, deny: read, path: ./two}' \
		'{name: fatal, kill: read, path: ./three}'
	start_agent
	denied first read one
	denied second read two
	killed fatal read three
	allowed read plain
}

test_an_included_file_takes_its_place_among_the_rules() {
	put data/early data/late
	write_policy "$CASE/team.yaml" '{name: team, deny: read, path: ./data}'
	policy '{allow: read, path: ./data/early}' '{include: ./team.yaml}' '{allow: read, path: ./data/late}'
	start_agent
	allowed read data/early
	denied team read data/late
}

one_policy_is_left() {
	local policies=(/run/reins/policies/*)
	((${#policies[@]} == 1))
}

# The daemon reuses the first run's compilation, and its names of rules.
test_a_policy_in_force_is_not_reused_where_links_have_changed() {
	local first
	put key one two
	ln -s one link
	policy '{name: secret, deny: read, path: [./key, ./link]}'
	mkfifo hold
	governed -- sh -c ': >started; read -r _ <hold' &
	first=$!
	eventually test -e started
	ln key alias
	start_agent
	answers EACCES read alias
	will_record op=read verdict=deny rule=secret
	finish_agent
	ln -sfn two link
	start_agent
	echo >hold
	wait "$first"
	eventually one_policy_is_left
	denied secret read two
	allowed read one
}

test_no_run_lifts_the_host_s_policy() {
	put key own
	host_policy "{name: host, deny: read, path: $WORK/key}"
	policy '{allow: read, path: ./key}' '{name: own, deny: read, path: ./own}'
	start_agent
	denied host read key
	finish_agent
	start_agent --audit
	denied host read key
	answers ok read own
	will_record "path=$WORK/own" verdict=allow would=deny rule=own
}

test_sighup_applies_the_host_s_policy_to_live_runs() {
	put key
	host_policy '{deny: read, path: /nothing}'
	policy '{deny: read, path: ./other}'
	start_agent
	allowed read key
	write_policy /etc/reins/policy.yaml "{name: host, deny: read, path: $WORK/key}"
	kill -HUP "$DAEMON"
	eventually policy_count_is 2
	denied host read key
}

test_sighup_with_a_faulty_host_policy_keeps_the_old_one() {
	put key
	host_policy "{name: host, deny: read, path: $WORK/key}"
	start_agent
	write_policy /etc/reins/policy.yaml '{deny: reed}'
	kill -HUP "$DAEMON"
	eventually file_has "$LOGS/daemon" /etc/reins/policy.yaml:3:
	answers EACCES read key
	will_record "path=$WORK/key" verdict=deny rule=host
}

policy_count_is() {
	load_events "$RUN" --op policy
	((${#EVENTS[@]} == $1))
}

test_audit_mode_records_what_it_would_have_done() {
	put key
	outside listen 127.0.0.9 8000
	policy '{name: hidden, deny: read, path: ./key}' '{name: fatal, kill: write, path: ./new}' \
		'{name: far, deny: connect, host: 127.0.0.9}' '{name: forced, deny: exec, args: --force}'
	start_agent --audit
	run_is "$RUN" mode=audit
	answers ok read key
	will_record op=read verdict=allow would=deny rule=hidden
	answers ok create new
	will_record op=create verdict=allow would=kill rule=fatal
	answers ok connect 127.0.0.9 8000
	will_record op=connect verdict=allow would=deny rule=far
	answers ok exec /scratch/bin/probe true --force
	will_record op=exec verdict=allow would=deny rule=forced
	finish_agent
	load_events "$RUN" --verdict deny
	same "${#EVENTS[@]}" 3
}

test_an_audited_layer_leaves_the_others_in_force() {
	put trial key
	policy '{name: enforced, deny: read, path: ./key}'
	add_layer '{name: audited, deny: read, path: [./trial, ./key]}'
	echo 'mode: audit' >>"$LAYER"
	start_agent
	denied enforced read key
	allowed read trial
	finish_agent
	recorded "path=$WORK/trial" verdict=allow would=deny rule=audited
}

# mode_is MODE: `reins report` first, since `reins ps` has the daemon save the catalog.
mode_is() {
	exits 0 reins report "$RUN" --json
	contains "$OUT" "\"mode\":\"$1\""
	run_is "$RUN" "mode=$1"
}

test_a_run_s_mode_is_that_of_the_layers_in_force() {
	put key
	host_policy '{deny: read, path: /nothing}'
	write_policy "$CASE/firm.yaml" '{name: firm, deny: read, path: ./key}'
	policy '{name: trial, deny: read, path: ./key}'
	echo 'mode: audit' >>"$LAYER"
	start_agent
	mode_is audit
	answers ok read key
	will_record op=read verdict=allow would=deny rule=trial
	exits 0 reins reload "$RUN" -p "$LAYER" -p "$CASE/firm.yaml"
	mode_is mixed
	POLICIES=(-p "$CASE/firm.yaml")
	exits 0 reins reload "$RUN" "${POLICIES[@]}"
	mode_is enforce
	denied firm read key
	echo 'mode: audit' >>/etc/reins/policy.yaml
	kill -HUP "$DAEMON"
	eventually policy_count_is 4
	mode_is mixed
}

test_reload_swaps_the_policy_of_a_live_run() {
	put one two three
	policy '{name: first, deny: read, path: ./one}'
	start_agent
	denied first read one
	allowed read two
	policy '{name: second, deny: read, path: ./two}'
	exits 0 reins reload "$RUN"
	will_record op=policy
	allowed read one
	denied second read two
	write_policy "$CASE/other.yaml" '{name: third, deny: read, path: ./three}'
	POLICIES=(-p "$CASE/other.yaml")
	(cd / && reins reload agent "${POLICIES[@]}")
	allowed read two
	denied third read three
}

test_a_faulty_reload_leaves_the_old_policy_in_force() {
	put key
	policy '{name: hidden, deny: read, path: ./key}'
	start_agent
	write_policy "$CASE/faulty.yaml" '{deny: reed, path: ./key}'
	exits 2 reins reload "$RUN" -p "$CASE/faulty.yaml"
	contains "$ERR" faulty.yaml:3:
	denied hidden read key
}

test_no_verdict_flips_during_a_thousand_reloads() {
	local reloads=1000
	[[ $(uname -r) != 6.1.* ]] || reloads=100 # they are slow, so one kernel gets them all
	put open/file secret/key
	write_policy "$CASE/other.yaml" '{allow: read, path: ./open}' '{deny: read, path: [./more, key]}'
	policy '{deny: read, path: ./secret}'
	start_agent
	tell patrol open/file secret/key
	"$BUILD/tests/harness/reloads" "$RUN" "$reloads" "$CASE/other.yaml" "$LAYER"
	answers ok true
	hear
	stop_agent
	policy_count_is $((reloads + 1))
}
