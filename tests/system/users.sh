# shellcheck shell=bash
# shellcheck disable=SC2016 # an inner shell expands these
# Users without root have their own runs, and nothing of anyone else's.

# shellcheck source=tests/harness/users.sh
source "$TOP/tests/harness/users.sh"

# host_policy RULE...: the daemon reads it for each new run.
host_policy() {
	write_policy /etc/reins/policy.yaml "$@"
	at_exit rm /etc/reins/policy.yaml
	chmod 600 /etc/reins/policy.yaml
}

test_a_user_runs_steers_and_reads_their_own_run() {
	local follower
	put key plain
	policy '{name: hidden, deny: read, path: ./key, because: Ask first.}'
	start_devs_agent
	as_dev reins log agent -f --json >"$CASE/followed" &
	follower=$!
	answers EACCES read key
	eventually file_has "$CASE/followed" '"rule":"hidden"'
	exits 0 as_dev reins pause agent
	exits 0 as_dev reins ps --json
	check "$OUT" "run=$RUN" state=paused denials=1
	exits 0 as_dev reins resume agent
	policy '{name: later, deny: read, path: ./plain}'
	exits 0 as_dev reins reload agent "${POLICIES[@]}"
	answers ok read key
	answers EACCES read plain
	exits 0 as_dev reins status --json
	check "$OUT" healthy=true runs=1
	exits 0 as_dev reins kill agent
	exits 137 wait "$AGENT_JOB"
	AGENT_JOB=
	wait "$follower"
	file_has "$LOGS/test" 'hidden: Ask first.'
	exits 0 as_dev reins report agent
	contains "$OUT" later
	exits 0 reins log "$RUN" --json
	same "$(<"$CASE/followed")" "$OUT"
	same "$(as_dev reins export agent --format json)" "$(reins export "$RUN" --format json)"
	exits 2 as_dev reins log --state-dir "$STATE"
	contains "$ERR" 'only root'
}

test_a_user_neither_sees_nor_steers_another_s_run() {
	local unknown
	start_devs_agent
	exits 0 as_other reins run --name mine -- probe true
	exits 0 as_other reins ps --all --json
	check "$OUT" agent=mine
	lacks "$OUT" "$RUN"
	exits 0 as_other reins log --json
	contains "$OUT" '"agent":"mine"'
	lacks "$OUT" "$RUN"
	exits 0 as_other reins export --format json
	contains "$OUT" '"agent":"mine"'
	contains "$OUT" '"host_id":"'
	lacks "$OUT" "$RUN"
	count_logged mine
	exits 0 as_other reins status --json
	check "$OUT" runs=0 "events=$COUNT"
	exits 2 as_other reins log 0123abcd
	unknown=${ERR/0123abcd/$RUN}
	exits 2 as_other reins log "$RUN"
	same "$ERR" "$unknown"
	exits 2 as_other reins kill "$RUN"
	same "$ERR" "$unknown"
	forged 1 kill 0123abcd
	unknown=${OUT/0123abcd/$RUN}
	exits 1 as_other forge kill "$RUN"
	same "$OUT" "$unknown"
	exits 2 as_other ls /sys/fs/cgroup/reins
	answers ok true
}

test_a_run_under_sudo_is_the_user_s_to_steer_only_if_it_runs_as_them() {
	SUDO_UID=4321 start_agent --user root
	exits 0 as_dev reins log "$RUN" --op start --json
	check "$OUT" "run=$RUN"
	exits 2 as_dev reins reload "$RUN" -p default
	contains "$ERR" 'more rights than you'
	exits 2 as_dev reins kill "$RUN"
	finish_agent
	SUDO_UID=4321 start_agent
	exits 0 as_dev reins reload "$RUN" -p default
	exits 2 as_other reins pause "$RUN"
}

test_a_user_cannot_loosen_the_host_s_policy() {
	put "$CASE/dev/secret" key plain
	host_policy '{name: host, deny: read, path: [~/secret, ./key]}'
	policy '{allow: read}'
	HOME=$WORK exits 0 as_dev reins run "${POLICIES[@]}" --audit -- probe \
		<<<"read	$CASE/dev/secret"$'\nread\tkey\nread\tplain'
	same "$OUT" $'EACCES\nEACCES\nok'
	forged 0 pose probe <<<"read	$CASE/dev/secret"$'\nread\tkey\nread\tplain'
	same "$OUT" $'EACCES\nEACCES\nok\nok'
	exits 0 as_dev reins report forged --json
	check "$OUT" "workspace=$WORK"
	write_policy /etc/reins/policy.yaml '{deny: classified}'
	exits 125 as_dev reins run -- probe true
	contains "$ERR" "host's policy is faulty"
	lacks "$ERR" classified
}

test_a_user_s_own_mounts_do_not_rename_what_the_host_protects() {
	put vault/key vault/plain
	mkdir alias empty layered
	host_policy "{name: host, deny: read, path: $WORK/vault/key}"
	exits 0 as_dev unshare -rm sh -c \
		'mount --bind vault alias && mount -t tmpfs none vault && exec reins run -- probe' \
		<<<$'read\talias/key\nread\talias/plain'
	same "$OUT" $'EACCES\nok'
	contains "$ERR" '1 action denied'
	exits 125 as_dev unshare -rm sh -c \
		'mount -t overlay -o lowerdir=vault:empty none layered && exec reins run -- probe true'
	contains "$ERR" 'the overlay at'
}

test_the_daemon_looks_up_a_user_s_files_with_the_user_s_rights() {
	put closed/file open/file
	ln closed/file one
	ln open/file two
	chmod 700 closed
	policy '{deny: read, path: [./closed/file, ./open/file]}'
	exits 0 as_dev reins run "${POLICIES[@]}" -- probe <<<$'read\tone\nread\ttwo'
	same "$OUT" $'ok\nEACCES'
	exits 1 governed -- probe read one
}

test_a_user_governs_only_their_own_child_which_gains_no_rights() {
	local before
	outside true
	before=$(<"/proc/$WITNESS_JOB/cgroup")
	forged 1 start "$WITNESS_JOB"
	contains "$OUT" 'only a child'
	same "$(<"/proc/$WITNESS_JOB/cgroup")" "$before"
	forged 1 setuid-able
	contains "$OUT" no_new_privs
	forged 1 attach /any
	contains "$OUT" 'only root'
}
