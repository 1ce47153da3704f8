# shellcheck shell=bash
# A key that only some tool may read, and the checks of who gets it.

CAUSES=()

# lend_key CONDITION [RULE...]: as in 'by: tool'. The rules come first.
lend_key() {
	put key
	policy "${@:2}" "{name: lent, allow: read, path: ./key, $1}" '{name: hidden, deny: read, path: ./key}'
}

# gets_key ACTION...
gets_key() {
	answers ok "$@"
	will_record op=read "path=$WORK/key" verdict=allow rule=lent
}

# misses_key CAUSE ACTION...: the reason has these words. With '-', it names no withheld grant.
misses_key() {
	ask "${@:2}"
	[[ $REPLY == @(EACCES|exit [12]) ]] || fail "expected a refusal, got $REPLY, from: ${*:2}"
	will_record op=read "path=$WORK/key" verdict=deny rule=hidden
	CAUSES+=("$1")
}

# Ends the agent, and checks the causes that misses_key was given.
finish_with_causes() {
	local event next=0
	finish_agent
	for event in "${EVENTS[@]}"; do
		has "$event" verdict=deny rule=hidden || continue
		if [[ ${CAUSES[next]} == - ]]; then
			lacks "$event" 'does not count'
		else
			contains "$event" "The rule 'lent' does not count here: "
			contains "$event" "${CAUSES[next]}"
		fi
		next=$((next + 1))
	done
	same "$next" "${#CAUSES[@]}"
	CAUSES=()
}

# dev_makes FOLDER...: folders that the user dev can write.
dev_makes() {
	install -d -o dev -g dev "$@"
}

# write_script FILE LINE...
write_script() {
	printf '%s\n' "${@:2}" >"$1"
	chmod +x "$1"
}
