# shellcheck shell=bash
# kernels: 6.12
# Twenty agents flood the host while the daemon is killed, policies change and the disk fills.
# tests/soak runs this at its full size.

KILLS=${SOAK_KILLS:-5} FLOODERS=20 VERSIONS=0 RELOADS=0 FULL_DISKS=0
ADDRESS=127.0.0.1 OPEN_PORT=8101 CLOSED_PORT=8102
OVERFLOW_ROUNDS=320 # each has 60 kB of events, and the ring holds 16 MiB
MEMORY_SLACK_KB=1024

# Each version has tables of its own, and numbers its rules unlike the last.
next_policy() {
	local rules=("{deny: read, path: ./unused$((++VERSIONS))}")
	((VERSIONS % 2)) || rules+=('{deny: write, path: ./unused}')
	POLICY=$CASE/policy$VERSIONS.yaml
	write_policy "$POLICY" "${rules[@]}" \
		'{name: hidden, deny: [read, write, delete], path: ./secret}' \
		'{name: banned, deny: exec, program: ./bin/banned}' \
		"{name: closed, deny: connect, port: $CLOSED_PORT}"
}

set_stage() {
	local name port
	printf -v name '%0250d/' {1..15}
	LONG=long/${name}file
	put "$LONG" secret/key
	mkdir bin own made
	cp /scratch/bin/probe bin/probe
	cp /scratch/bin/probe bin/banned
	cp "$BUILD/tests/tools/census" /scratch/bin
	mount_for_test -t debugfs debugfs /sys/kernel/debug
	at_exit write_to /sys/kernel/debug/sched/preempt voluntary
	echo full >/sys/kernel/debug/sched/preempt
	for port in "$OPEN_PORT" "$CLOSED_PORT"; do
		serve_for_test probe count-visits "$ADDRESS" "$port" "visits$port"
		eventually test -e "visits$port"
	done
	# Before the first daemon, since each inherits the pipes to the witness.
	witness fingerprint secret
	SECRETS=$REPLY
	stop_daemon
	mount_for_test -t tmpfs -o size=$((8 + KILLS))M tmpfs "$CASE/state"
	use_own_daemon
}

# start_flooder NAME
start_flooder() {
	reins run -p "$POLICY" --name "$1" -- \
		probe turmoil "$LONG" "own/$1" "$ADDRESS" "$OPEN_PORT" "$CLOSED_PORT" >"made/$1" 2>"$1.err" &
	JOBS[$1]=$!
}

# is_ready NAME
is_ready() {
	! is_gone "${JOBS[$1]}" || fail "$1 has ended: $(<"$1.err")"
	[[ -s made/$1 ]]
}

# flood NAME...
flood() {
	local name
	rm -f go stop
	next_policy
	for name; do
		start_flooder "$name"
	done
	for name; do
		eventually is_ready "$name"
	done
	: >go
}

end_flood() {
	local name
	: >stop
	for name in "${!JOBS[@]}"; do
		wait "${JOBS[$name]}" || fail "$name failed: $(<"$name.err")"
	done
	JOBS=()
}

# visited PORT TEST COUNT
visited() {
	test "$(stat -c %s "visits$1")" "$2" "$3"
}

await_rounds() {
	patience=120 eventually visited "$OPEN_PORT" -ge $(($(stat -c %s "visits$OPEN_PORT") + $1))
}

reload_one() {
	next_policy
	exits 0 reins reload "agent$((RANDOM % FLOODERS))" -p "$POLICY"
	RELOADS=$((RELOADS + 1))
}

kill_soon() {
	pause "0.$((RANDOM % 10))$((RANDOM % 10))"
	daemon_is_running || fail "the daemon ended by itself: $(<"$LOGS/daemon")"
	stop_daemon KILL
	KILLED=$((KILLED + 1))
}

kill_as_it_starts() {
	setsid reinsd --state-dir "$STATE" >"$LOGS/daemon" 2>&1 &
	echo $! >"$LOGS/daemon.pid"
	disown
	kill_soon
}

# The reload and the new run may fail, but that run must never get the key. Root's would start a daemon.
kill_at_work() {
	local reloader latecomer
	start_daemon
	reload_one
	next_policy
	reins reload "agent$((RANDOM % FLOODERS))" -p "$POLICY" &>/dev/null &
	reloader=$!
	as_dev reins run -p "$POLICY" --name latecomer -- probe read secret/key >>latecomers 2>/dev/null &
	latecomer=$!
	kill_soon
	wait "$reloader" "$latecomer" || true
}

has_no_room() {
	file_has "$LOGS/daemon" 'No space left'
}

# One daemon dies on the full disk, and the next starts on it, recovers and dies too.
kill_on_a_full_disk() {
	start_daemon
	not cp /dev/zero "$STATE/filler" 2>/dev/null
	eventually has_no_room
	reload_one
	await_rounds "$OVERFLOW_ROUNDS"
	kill_soon
	launch_daemon
	eventually has_no_room
	rm "$STATE/filler"
	eventually file_has "$LOGS/daemon" 'the journal can be written again'
	FULL_DISKS=$((FULL_DISKS + 1))
	((KILLED == KILLS)) || kill_soon
}

wreak_havoc() {
	local turn
	KILLED=0
	kill_soon
	for ((turn = 0; KILLED < KILLS; turn++)); do
		if ((turn % 24 == 2)); then
			kill_on_a_full_disk
		elif ((turn % 2)); then
			kill_as_it_starts
		else
			kill_at_work
		fi
	done
	daemon_is_running || start_daemon
}

list_holdings() {
	census kernel | sort
	find /sys/fs/cgroup/reins -type d
	find /run/reins -type f | sort
	find "/proc/$DAEMON/fd" -type l -printf 'descriptor %l\n' | tr -d 0-9 | sort
	echo "children $(<"/proc/$DAEMON/task/$DAEMON/children")"
}

holds_as_before() {
	list_holdings >holdings.now
	diff holdings.before holdings.now >holdings.changes
}

# A list takes time to make, so it counts only if the next is the same.
is_at_rest() {
	list_holdings >holdings.before
	! grep -qE '^map (reins_tables|(cgroups|tables)_map [1-9])' holdings.before && holds_as_before
}

# Sets KILOBYTES.
weigh_daemon() {
	KILOBYTES=$(awk '/^RssAnon/ { print $2 }' "/proc/$DAEMON/status")
}

# accounts_balance CENSUS: no kind has more events than actions, and each agent's missing ones are
# counted as lost. Prints the totals.
accounts_balance() {
	awk 'FILENAME ~ /^made\// && NF == 2 {
		agent = substr(FILENAME, 6)
		made[agent, $1] = $2; missing[agent] += $2; actions += $2
	}
	FILENAME ~ /^made\// || !($1 in missing) || $2 ~ /^(start|policy|end):/ { next }
	{ missing[$1] -= $3 }
	$2 == "loss:" { lost += $3; next }
	{ recorded += $3 }
	$3 > made[$1, $2] { print $0 " recorded, but " made[$1, $2] + 0 " made"; is_wrong = 1 }
	END {
		for (agent in missing)
			if (missing[agent]) { print agent ": " missing[agent] " unaccounted for"; is_wrong = 1 }
		print actions + 0 " actions: " recorded + 0 " recorded, " lost + 0 " counted as lost"
		exit is_wrong
	}' made/* "$1"
}

# sum_of KIND FILE...
sum_of() {
	awk -v kind="$1" 'NF > 1 && $(NF - 1) == kind { sum += $NF } END { print sum + 0 }' "${@:2}"
}

check_effects() {
	witnesses "$SECRETS" fingerprint secret
	[[ ! -e breach ]] || fail "the banned program ran"
	same "$(ls own)" ''
	visited "$CLOSED_PORT" -eq 0 || fail "the closed server was reached"
	eventually visited "$OPEN_PORT" -eq "$(sum_of connect:allow made/*)"
	not grep -vx EACCES latecomers
}

check_journal() {
	census events "$STATE" >recorded
	exits 0 accounts_balance recorded
	ACCOUNTS=$OUT
	# So the ring did overflow.
	exits 1 accounts_balance <(grep -v loss: recorded)
	(($(sum_of policy: <(grep ^agent recorded)) >= FLOODERS + RELOADS))
	exits 0 reins verify
}

# check_holdings KILOBYTES
check_holdings() {
	at_exit cat "$WORK/holdings.changes"
	patience=20 eventually holds_as_before
	weigh_daemon
	((KILOBYTES <= $1 + MEMORY_SLACK_KB)) || fail "the daemon grew from $1 to $KILOBYTES kB"
}

test_no_denial_fails_no_event_vanishes_and_nothing_leaks() {
	local -A JOBS=()
	local before names i
	RANDOM=${SOAK_SEED:-1}
	set_stage
	: >go
	exits 1 probe turmoil "$LONG" own/free "$ADDRESS" "$OPEN_PORT" "$CLOSED_PORT"
	contains "$ERR" 'not denied'

	# The first events make the daemon's buffers.
	flood first
	await_rounds 50
	end_flood
	eventually is_at_rest
	weigh_daemon
	before=$KILOBYTES

	mapfile -t names < <(seq -f agent%.0f 0 $((FLOODERS - 1)))
	flood "${names[@]}"
	not holds_as_before
	wreak_havoc
	# A leak needs a daemon that lasts.
	for ((i = 0; i < 2 + KILLS / 5; i++)); do
		reload_one
	done
	end_flood

	check_effects
	check_journal
	check_holdings "$before"
	printf '%s\n' "$FLOODERS agents, $KILLED kills, $RELOADS reloads, $FULL_DISKS full disks" "$ACCOUNTS" \
		"the daemon's own memory: $before kB before, $KILOBYTES kB after" >"$LOGS/figures"
}
