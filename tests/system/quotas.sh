# shellcheck shell=bash
# kernels: 6.12
# A user at a limit is refused, and others are still served.

# shellcheck source=tests/harness/users.sh
source "$TOP/tests/harness/users.sh"

# others_are_served [OPTION...] of `reins run`
others_are_served() {
	exits 0 as_other reins run "$@" -- probe true
	exits 0 reins run "$@" -- probe true
}

# refuses_dev CAUSE [OPTION...] of `reins run`
refuses_dev() {
	exits 125 as_dev reins run "${@:2}" -- probe true
	contains "$ERR" "$1"
	same "$OUT" ''
}

# keep_forging OUTPUT FORGERY...: as dev, until the test ends or KEEPER is killed.
keep_forging() {
	install_forge
	setpriv --reuid dev --regid dev --clear-groups forge keep "${@:2}" >"$1" &
	KEEPER=$!
	disown
}

has_no_live_run() {
	[[ -z $(as_dev reins ps --json) ]]
}

dev_is_served() {
	as_dev reins run "$@" -- probe true &>/dev/null
}

# The silent one waits beside the others, to save time.
test_connections_requests_and_runs() {
	install_forge
	as_other forge silent >late &
	forged 0 crowd 60
	keep_forging crowd crowd 64
	eventually file_has crowd '64 connections'
	others_are_served
	exits 0 forge crowd 64
	kill "$KEEPER"
	eventually dev_is_served
	forged 1 bulky
	contains "$OUT" 'too large'
	forged 0 folders 256
	forged 1 folders 257
	contains "$OUT" '256 folders'

	eventually has_no_live_run
	keep_forging hoard hoard
	patience=150 eventually file_has hoard $'128\nyou have 128 live runs'
	others_are_served
	kill "$KEEPER"
	eventually has_no_live_run
	dev_is_served
	eventually file_has late 'more than 30 seconds'
}

# The daemon is stopped meanwhile, so that it is the last to hold them.
test_a_passed_socket_is_refused_and_cannot_keep_the_daemon_waiting() {
	at_exit kill -CONT "$DAEMON"
	kill -STOP "$DAEMON"
	keep_forging said linger
	eventually file_has said sent
	kill -CONT "$DAEMON"
	eventually file_has said 'takes no descriptors'
	others_are_served
}

# label_policy FILE PREFIX COUNT
label_policy() {
	local rules=() i
	for ((i = 0; i < $3; i++)); do
		rules+=("{label: $2$i, after: read, path: ./$2$i}")
	done
	write_policy "$1" "${rules[@]}"
}

test_names_of_labels() {
	label_policy many.yaml many 32
	label_policy more.yaml more 1
	POLICIES=(-p many.yaml)
	start_devs_agent
	stop_daemon KILL
	start_daemon
	dev_is_served -p many.yaml
	refuses_dev '32 names of labels' -p more.yaml
	others_are_served -p more.yaml

	# To carry a name is to keep it, also after the run of its author.
	POLICIES=(-p more.yaml)
	start_agent
	dev_is_served -p more.yaml
	write_policy carry.yaml '{label: more0, after: read, path: ./more0, carry: true}'
	refuses_dev '32 names of labels' -p carry.yaml
}

# A run's file in the catalog names its policies.
test_a_large_record_counts_as_several_runs() {
	local deep
	printf -v deep '%0250d/' {1..12}
	mkdir -p "$deep"
	write_policy "${deep}one" '{deny: read, path: /one}'
	write_policy "${deep}two" '{deny: read, path: /two}'
	use_own_daemon 'retention: {user_runs: 2}'
	dev_is_served -p "${deep}one" -p "${deep}two"
	eventually has_no_live_run
	refuses_dev 'or fewer large ones'
	stop_daemon
	start_daemon
	refuses_dev 'or fewer large ones'
	others_are_served -p "${deep}one"
	others_are_served
}

# with_mounts DOUBLINGS COMMAND...: as dev, who sees 2^DOUBLINGS more mounts with long names.
with_mounts() {
	local deep
	printf -v deep '%0250d/' {1..14}
	mkdir -p "$deep"
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount bash -ec 'mount -t tmpfs none "$1"
		for ((i = 0; i < $2; i++)); do mkdir "$1$i" && mount --rbind "$1" "$1$i"; done
		exec setpriv --reuid dev --regid dev --clear-groups "${@:3}"' - "$deep" "$@"
}

test_names_of_mounts() {
	exits 0 with_mounts 4 reins run -- probe true
	exits 125 with_mounts 11 reins run -- probe true
	contains "$ERR" "a user's 4 MB"
	same "$OUT" ''
	others_are_served
}

# has_policies RUN COUNT
has_policies() {
	count_logged "$1" --op policy
	((COUNT == $2))
}

# The daemon looks up the paths of a user's rules, and a filesystem need never answer.
test_a_user_s_slow_policy_does_not_hold_up_the_host_s_for_others() {
	local devs_run fuse
	put key slow/key
	policy '{deny: read, path: ./slow/key}'
	start_devs_agent
	devs_run=$RUN
	policy '{deny: read, path: /nothing}'
	start_agent
	answers ok read key
	modprobe fuse
	exec {fuse}<>/dev/fuse
	at_exit umount -cl "$WORK/slow"
	mount -ci -t fuse -o "fd=$fuse,rootmode=40000,user_id=0,group_id=0,allow_other" mute slow
	write_policy /etc/reins/policy.yaml "{deny: read, path: $WORK/key}"
	at_exit rm /etc/reins/policy.yaml
	kill -HUP "$DAEMON"
	eventually has_policies "$RUN" 2
	answers EACCES read key
	has_policies "$devs_run" 1
	umount -cl slow
	exec {fuse}>&-
	kill -HUP "$DAEMON"
	eventually has_policies "$devs_run" 2
	stop_agent
}

test_runs_on_record() {
	use_own_daemon 'retention: {user_runs: 2, age: 1d}'
	dev_is_served
	stop_daemon
	start_daemon
	dev_is_served
	refuses_dev 'holds 2 runs of yours'
	others_are_served
	stop_daemon
	touch -d '2 days ago' "$STATE"/journal/*.segment
	start_daemon
	dev_is_served
}

# leave_in_run BYTES
leave_in_run() {
	: >/run/filler
	fallocate -l $(($(df -B1 --output=avail /run | tail -n 1) - $1)) /run/filler
}

test_room_in_the_runtime_folder() {
	local size
	policy '{deny: request, host: 127.0.1.3}'
	start_devs_agent
	dev_is_served "${POLICIES[@]}"
	# As if that run had brought so much.
	truncate -s 128M "/run/reins/vaults/$RUN"
	refuses_dev 'more than 128 MB' "${POLICIES[@]}"
	others_are_served "${POLICIES[@]}"
	stop_agent

	size=$(df -B1 --output=size /run | tail -n 1)
	at_exit mount -o "remount,size=$((size))" /run
	mount -o remount,size=32M /run
	dev_is_served
	at_exit rm /run/filler
	leave_in_run $(((4 << 20) + (200 << 10)))
	seq -f 'host-%.0f.test' 30000 >hosts
	write_policy large.yaml '{deny: connect, list: ./hosts}'
	refuses_dev 'kept for root' -p large.yaml
	write_policy small.yaml '{deny: connect, host: small.test}'
	dev_is_served -p small.yaml
	leave_in_run $((3 << 20))
	refuses_dev 'kept for root'
	start_agent
	not cp /dev/zero /run/filler 2>/dev/null
	exits 2 reins pause "$RUN"
	contains "$ERR" 'paused, but only until'
	eventually file_has "/sys/fs/cgroup/reins/$RUN/cgroup.events" 'frozen 1'
	: >/run/filler
	reins resume "$RUN"
	answers ok true
}

root_is_served() {
	reins run -- probe true &>/dev/null
}

journal_is_stuck() {
	answers ok flood file 1 2000
	! reins status >/dev/null
}

test_a_full_disk_empties_only_a_stuffed_undo_store_and_stops_a_user_s_reloads() {
	put file
	stop_daemon
	mount_for_test -t tmpfs -o size=140M tmpfs "$CASE/state"
	use_own_daemon 'undo: {size: 1M}'
	chmod 777 .
	exits 0 as_other reins run --undo --name kept -- probe create made
	forged 0 stuff
	eventually root_is_served
	file_has "$LOGS/daemon" 'undo store of user 4321'
	others_are_served
	exits 0 as_other reins undo kept
	[[ ! -e made ]]

	start_devs_agent
	exits 0 as_dev reins reload agent -p default
	not cp /dev/zero "$STATE/filler" 2>/dev/null
	eventually journal_is_stuck
	exits 2 as_dev reins reload agent -p default
	contains "$ERR" 'only root can reload'
	exits 0 reins reload "$RUN" -p default
	rm "$STATE/filler"
	stop_agent
}
