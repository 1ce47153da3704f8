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
	fallocate -l $(($(df -B1 --output=avail /run | tail -n 1) - (3 << 20))) /run/filler
	refuses_dev 'kept for root'
	exits 0 reins run -- probe true
}

root_is_served() {
	reins run -- probe true &>/dev/null
}

journal_is_stuck() {
	answers ok flood file 1 2000
	file_has "$LOGS/daemon" 'cannot write to the journal'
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
