# shellcheck shell=bash
# What lists and conditions add to the cost of a plain rule.

LIST_PERCENT=110 CONDITION_PERCENT=103

# write_list COUNT: half of the entries are names, and half are blocks of two sizes.
write_list() {
	awk -v count="$1" 'BEGIN { for (i = 0; i < count / 2; i++)
		printf "0.0.0.0 h%d.test\n%d.%d.%d.0/%d\n", i, 10 + i / 65536, i / 256 % 256, i % 256, i % 2 ? 24 : 32 }' >hosts
	printf 'version: 1\nrules: [{include: default}, {deny: connect, list: ./hosts}]\n' >list.yaml
}

measure_lists() {
	local plain count start
	cost_in_run connect
	plain=$COST
	heading 'connect, with a list of' without with ratio target
	for count in 10 1000000; do
		write_list "$count"
		cost_in_run connect -p list.yaml
		compare "$(grouped "$count") entries" "$plain" "$COST" "$LIST_PERCENT"
	done
	start=$(busy reins run -p list.yaml -- true)
	printf '\nStarting a run with the longer list takes %s instructions.\n' "$(millions "$start")"
}

# cost_under_allow KEYS [RULE...]: as cost_in_run, with an `allow` that decides each open and has these keys.
cost_under_allow() {
	printf 'version: 1\nrules:\n' >conditions.yaml
	printf '  - %s\n' "${@:2}" '{deny: write, path: /scratch/opbench}' \
		"{allow: read, path: /scratch/w, $1}" '{deny: read, path: /scratch/w}' \
		'{include: default}' >>conditions.yaml
	cost_in_run open -p conditions.yaml
}

measure_conditions() {
	local plain keys label='{label: seen, after: exec, program: opbench}'
	cost_under_allow 'name: plain'
	plain=$COST
	heading 'open and close, by a rule with' without with ratio target
	for keys in 'unless: other' 'when: seen' {by,under}': /scratch/opbench' 'limit: 100000/second'; do
		if [[ $keys == when* ]]; then cost_under_allow "$keys" "$label"; else cost_under_allow "$keys"; fi
		compare "\`${keys%%:*}\`" "$plain" "$COST" "$CONDITION_PERCENT"
	done
	# This comes last, since it attaches programs that stay.
	cost_under_allow 'when: seen' "${label%\}}, carry: true}"
	compare "\`when\`, of a label with \`carry\`" "$plain" "$COST"
}
