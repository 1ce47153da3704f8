# shellcheck shell=bash
# Whether an open costs more with many rules, or with many runs.

FEW_RULES=10 MANY_RULES=10000 MANY_RUNS=1000 GROWTH_PERCENT=105
CROWD=/sys/fs/cgroup/crowd

# write_rules COUNT: they name files beside those that opbench opens, so that no walk ends early.
write_rules() {
	awk -v count="$1" 'BEGIN {
		print "version: 1\nrules:"
		for (i = 0; i < count; i++)
			printf "  - {deny: read, path: /scratch/w/project/node_modules/package-%03d/lib/module-%04d.key}\n", i % 100, i
	}'
}

# cost_with_rules COUNT: as cost_in_run.
cost_with_rules() {
	write_rules "$1" >/scratch/rules.yaml
	echo '  - include: default' >>/scratch/rules.yaml
	cost_in_run open -p /scratch/rules.yaml
}

# Each is a cgroup with a sleeping process. Their policy is small, which makes them quick to start.
attach_crowd() {
	local cgroup
	write_rules 1 >/scratch/crowd.yaml
	seq -f "$CROWD/%.0f" "$1" | xargs mkdir -p
	mkfifo /scratch/silence
	for cgroup in "$CROWD"/*/; do
		read -r </scratch/silence &
		disown
		echo $! >"$cgroup/cgroup.procs"
	done
	"$BUILD/tests/harness/attachments" /scratch/crowd.yaml "$CROWD"/*/ >/dev/null 2>/scratch/crowd.err ||
		{ tail -n 3 /scratch/crowd.err && return 1; }
	await has_runs "$1"
}

end_crowd() {
	echo 1 >"$CROWD/cgroup.kill"
	await grep -q 'populated 0' "$CROWD/cgroup.events"
	rmdir "$CROWD"/{*/,}
	await has_runs 0
}

before_growth() {
	/scratch/opbench /scratch/w open 1 >/dev/null # builds the tree
}

measure_growth() {
	local base before
	cost_with_rules "$FEW_RULES"
	base=$COST
	heading 'open and close, with' "$FEW_RULES rules and one run" these ratio target
	cost_with_rules "$MANY_RULES"
	compare "$(grouped "$MANY_RULES") rules" "$base" "$COST" "$GROWTH_PERCENT"
	before=$(footprint)
	attach_crowd $((MANY_RUNS - 1))
	cost_with_rules "$FEW_RULES"
	compare "$(grouped "$MANY_RUNS") runs alive" "$base" "$COST" "$GROWTH_PERCENT"
	heading "memory, with $(grouped "$MANY_RUNS") runs" measured target
	run_share 'an idle run that shares its policy' $((MANY_RUNS - 1)) "$before"
	bounded 'the daemon, beside its maps' "$(resident_kb "$DAEMON")" "$DAEMON_LIMIT_KB" kilobytes
	end_crowd
}
