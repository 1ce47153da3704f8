# shellcheck shell=bash
# What a run's start costs, and what the daemon uses at rest.

STARTS=10 START_LIMIT=20000000
IDLE_RUNS=24 RUN_LIMIT_KB=100 DAEMON_LIMIT_KB=30000 IDLE_SECONDS=60 IDLE_LIMIT=1000000

# bounded TITLE FIGURE BOUND FORMATTER: the figure must stay under it.
bounded() {
	row "$1" "$("$4" "$2")" "$(target "$1" "$2" $(($3 - 1)) "under $("$4" "$3")")"
}

kilobytes() {
	printf '%s kB' "$(grouped "$1")"
}

# cost_of_true COUNT [WRAPPER...]: the mean of so many in a row.
cost_of_true() {
	local spent
	"${@:2}" /usr/bin/true
	# shellcheck disable=SC2016
	spent=$(busy bash -ec 'for ((i = 0; i < $0; i++)); do "$@" /usr/bin/true; done' "$@")
	echo $((spent / $1))
}

before_start() {
	once true-row cost_of_true "$STARTS" >/dev/null
	once true-alone cost_of_true 1 >/dev/null
}

measure_start() {
	local in_row alone
	in_row=$(cost_of_true "$STARTS" reins run --)
	alone=$(cost_of_true 1 reins run --)
	heading "\`reins run -- true\` adds" instructions target
	bounded "each of $STARTS starts in a row" $((in_row - $(</scratch/figures/true-row))) "$START_LIMIT" millions
	row 'one start after a pause' "$(millions $((alone - $(</scratch/figures/true-alone))))" ''
}

# resident_kb PID: without the mappings of BPF maps.
resident_kb() {
	awk '/^[0-9a-f]+-/ { is_map = /bpf-map/ } /^Rss:/ && !is_map { kb += $2 } END { printf "%.0f", kb * 1.024 }' \
		"/proc/$1/smaps"
}

maps_kb() {
	bpftool --json map show | jq '[.[].bytes_memlock] | add / 1000 | round'
}

# Prints the daemon's memory and the maps'.
footprint() {
	sleep 20 # for the policies of ended runs to be swept
	echo "$(resident_kb "$DAEMON") $(maps_kb)"
}

# run_share TITLE COUNT FOOTPRINT: what each of so many runs has added since.
run_share() {
	local own_before maps_before own maps
	read -r own_before maps_before <<<"$3"
	read -r own maps <<<"$(footprint)"
	own=$(((own - own_before) / $2)) maps=$(((maps - maps_before) / $2))
	bounded "$1: $own kB in the daemon, $maps kB in maps" $((own + maps)) "$RUN_LIMIT_KB" kilobytes
}

# The default pack names a repository's hooks, so these runs cannot share their tables.
measure_memory() {
	local before i
	before=$(footprint)
	heading memory measured target
	bounded 'the daemon, beside its maps' "${before% *}" "$DAEMON_LIMIT_KB" kilobytes
	row 'its maps, with no run' "$(kilobytes "${before#* }")" ''
	for ((i = 0; i < IDLE_RUNS; i++)); do
		git init -q -b main --template= "/scratch/idle$i"
		env -C "/scratch/idle$i" reins run -- sleep infinity &
		sleep 1
	done
	await has_runs "$IDLE_RUNS"
	run_share 'an idle run in a repository of its own' "$IDLE_RUNS" "$before"
	row "the private memory of its waiting \`reins run\`" \
		"$(kilobytes "$(awk '/^Private_Dirty:/ { printf "%.0f", $2 * 1.024 }' "/proc/$!/smaps_rollup")")" ''
	# shellcheck disable=SC2046
	kill $(jobs -p)
	await has_runs 0
}

measure_idle() {
	local before exporter
	mkdir -p /etc/reins
	printf '%s\n' 'metrics: 127.0.0.1:9464' 'export: [{to: "file:///scratch/copy", start: now}]' \
		>/etc/reins/reinsd.yaml
	kill -HUP "$DAEMON"
	sleep 20 # for the last run's policy to be swept, the counts saved and the events signed
	before=$(instructions_of "$DAEMON")
	sleep "$IDLE_SECONDS"
	exporter=$(<"/proc/$DAEMON/task/$DAEMON/children")
	heading 'at rest, with metrics and an exporter' measured target
	bounded "the daemon's instructions in $IDLE_SECONDS s" $(($(instructions_of "$DAEMON") - before)) "$IDLE_LIMIT" grouped
	row "the exporter's memory" "$(kilobytes "$(resident_kb "${exporter% }")")" ''
}
