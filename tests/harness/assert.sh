# shellcheck shell=bash
# Checks and waits. Starting a program is slow in the guest, so these use only the shell.

exec {SILENCE}<> <(:)
CLEANUPS=()

# Ends the test, naming the lines of its file that led here.
fail() {
	local frame
	echo "$*" >&2
	for frame in "${!BASH_SOURCE[@]}"; do
		[[ ${BASH_SOURCE[frame]} == */tests/@(system|screen|host)/*.sh ]] || continue
		echo "  at ${BASH_SOURCE[frame]#"$TOP"/}:${BASH_LINENO[frame - 1]}" >&2
	done
	exit "${failed_status:-1}"
}

# Has any failed command end the test. Bash ignores that in all that a `||` or `&&` list calls.
fail_at_any_error() {
	set -eE
	(false; true) &
	! wait "$!" || fail "the harness runs this test where 'set -e' has no effect"
	# The status is kept for a test that waits for a job of its own.
	trap 'failed_status=$? fail "status $? from: $BASH_COMMAND"' ERR
}

# same ACTUAL EXPECTED
same() {
	[[ $1 == "$2" ]] || fail "expected '$2', got '$1'"
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || fail "expected '$2' in: $1"
}

# lacks TEXT PART
lacks() {
	[[ $1 != *"$2"* ]] || fail "did not expect '$2' in: $1"
}

# exits STATUS COMMAND...: leaves what the command printed in OUT and ERR.
exits() {
	local status=0
	"${@:2}" >"$LOGS/out" 2>"$LOGS/err" || status=$?
	OUT=$(<"$LOGS/out") ERR=$(<"$LOGS/err")
	((status == $1)) || fail "expected status $1, got $status, from: ${*:2}"$'\n'"$OUT"$'\n'"$ERR"
}

not() {
	! "$@"
}

pause() {
	read -r -t "$1" -u "$SILENCE" || true
}

# eventually COMMAND...: tries until it succeeds.
eventually() {
	local deadline=$((SECONDS + ${patience:-60}))
	until "$@"; do
		((SECONDS < deadline)) || fail "never came true: $*"
		pause 0.05
	done
}

# at_exit COMMAND...: runs when the test ends, however it ends; the latest first.
at_exit() {
	CLEANUPS=("${*@Q}" "${CLEANUPS[@]}")
}

run_cleanups() {
	local cleanup
	trap - ERR
	set +e
	cd / || return
	for cleanup in "${CLEANUPS[@]}"; do
		eval "$cleanup"
	done
}

# put FILE...: makes dummy files, and the folders above them.
put() {
	local file
	for file; do
		[[ $file != */* || -d ${file%/*} ]] || mkdir -p "${file%/*}"
		echo dummy >"$file"
	done
}

# mount_for_test ARGUMENT... PLACE
mount_for_test() {
	[[ -e ${*: -1} ]] || mkdir -p "${*: -1}"
	mount "$@"
	at_exit umount -l "$(realpath "${*: -1}")"
}

# set_for_test FILE VALUE: changes a kernel setting.
set_for_test() {
	at_exit write_to "$1" "$(<"$1")"
	write_to "$1" "$2"
}

add_ipv6_addresses() {
	local address
	for address; do
		ip address add "$address/128" dev lo nodad
		at_exit ip address del "$address/128" dev lo
	done
}

# serve_for_test COMMAND...: runs in the background until the test ends.
serve_for_test() {
	"$@" &
	disown
	at_exit eventually is_gone $!
	at_exit kill -KILL $!
}

free_port() {
	/usr/bin/python3 -ISc 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

write_to() {
	echo "$2" >"$1"
}

is_gone() {
	local stat
	! read -r stat 2>/dev/null <"/proc/$1/stat" || [[ $stat == *') Z '* ]]
}

is_stopped() {
	[[ $(<"/proc/$1/stat") == *') T '* ]]
}

# file_has FILE PART
file_has() {
	[[ -e $1 && $(<"$1") == *"$2"* ]]
}

# as_dev COMMAND...: as an ordinary user.
as_dev() {
	setpriv --reuid dev --regid dev --clear-groups "$@"
}
