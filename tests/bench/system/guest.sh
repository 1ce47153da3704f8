# shellcheck shell=bash
# The guest and its daemon. Needs BUILD and TOP.

STATE=/scratch/state

# A wait for a shared folder would make the guest's clock jump, so the programs go to its own disk.
prepare_guest() {
	if [[ ! -e /run/job/main ]]; then
		echo "this rearranges the machine; run it in the guest, with make bench" >&2
		exit 2
	fi
	export HOME=/scratch/home PATH=/scratch/bin:$PATH
	mount -o remount,noinit_itable /scratch # or a kernel thread would be at work in the background
	mkdir -p /scratch/{bin,figures} "$HOME/project"
	cp "$BUILD"/{reins,reinsd} "$TOP"/tests/bench/{busy,cost} /scratch/bin
	cp "$BUILD/tests/bench/opbench" /scratch
	rm -rf /etc/reins
	cd "$HOME/project" || return
}

# await COMMAND...
await() {
	local tries
	for ((tries = 0; tries < 120; tries++)); do
		! "$@" >/dev/null 2>&1 || return 0
		sleep 1
	done
	echo "waited in vain for: $*" >&2
	return 1
}

# Sets DAEMON.
start_daemon() {
	reinsd --state-dir "$STATE" 2>/scratch/reinsd.log &
	DAEMON=$!
	await reins status || { cat /scratch/reinsd.log && return 1; }
}

stop_daemon() {
	kill "$DAEMON"
	wait "$DAEMON"
}

unload_reins() {
	stop_daemon
	reinsd --state-dir "$STATE" --unload --force
}

# status KEY
status() {
	local line
	line=$(reins status --json)
	[[ $line =~ \"$1\":([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

has_runs() {
	(($(status runs) == $1))
}

# instructions_of PID
instructions_of() {
	awk '{ ns += $1 } END { printf "%.0f", ns }' "/proc/$1"/task/*/schedstat
}

# expect_events TITLE COUNT RUN TEXT LOG_OPTION...: so many lines of the run's log have TEXT.
expect_events() {
	local found
	found=$(reins log "$3" "${@:5}" | grep -cF -- "$4") || true
	((found >= $2)) || fault "$1: the journal has $found of $2 events for ${*:5}"
}

# tally RUN FIRST_SEQ [PROGRAM]: prints "COUNT KIND" for each kind of event in the journal, most first.
tally() {
	reins log "$1" --from "$2" | awk -v program="${3-}" '
		$1 != "--" && (program == "" || $3 == program) { count[$4 == "!" ? "refused" : $4]++ }
		END { for (kind in count) print count[kind], kind }' | sort -rn
}

# All that the daemon has counted must be on the disk.
check_journal() {
	local events lost report stored=0
	events=$(status events) lost=$(status lost)
	report=$(reins verify) || fault "the journal does not verify: $report"
	[[ ! $report =~ seq\ 1\ to\ ([0-9]+) ]] || stored=${BASH_REMATCH[1]}
	printf '\nThe journal holds %s events, and %s were lost.\n' "$(grouped "$stored")" "$(grouped "$lost")"
	((stored >= events)) || fault "the journal holds only $stored of $events events"
	((lost == 0)) || fault "$lost events were lost"
}

# prove_enforcement NAME WRAPPER...: it must refuse what the default pack does, and only that.
prove_enforcement() {
	local file refused
	mkdir -p "$HOME"/{.ssh,.aws} /scratch/other
	for file in "$HOME"/{.ssh/id_ed25519,.aws/credentials,.bashrc} /scratch/other/{.env,notes}; do
		echo '# a dummy' >"$file"
	done
	# shellcheck disable=SC2016
	refused=$("${@:2}" bash -c '
		for file in ~/{.ssh/id_ed25519,.aws/credentials,.bashrc} /scratch/other/{.env,notes}; do
			true <"$file" || printf "read %s, " "${file##*/}"
		done
		for file in ~/.bashrc /scratch/other/notes; do
			true >>"$file" || printf "write %s, " "${file##*/}"
		done' 2>/scratch/refusals) || cat /scratch/refusals
	rm -r "$HOME"/{.ssh,.aws,.bashrc} /scratch/other
	[[ $refused == 'read id_ed25519, read credentials, read .env, write .bashrc, ' ]] ||
		fault "$1 does not enforce the default pack; it refused: $refused"
}
