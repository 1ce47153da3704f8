# shellcheck shell=bash
# The cost of single operations.

OPS=(open create connect exec read)
declare -A TITLE=([open]='open and close' [create]='create and delete' [connect]='connect, accept and close'
	[exec]='fork, exec and wait' [read]='read a byte of an open file')
declare -A EVENTS=([open]=read [create]='create write delete' [connect]='connect accept close close'
	[exec]='fork exec exit' [read]='')
declare -A PERCENT=([create]=115 [connect]=115 [exec]=105 [read]=101)
OUTSIDE_PERCENT=105

# cost_of OP [WRAPPER...]: sets COST, and MADE to the number of operations.
cost_of() {
	local result
	result=$("${@:2}" cost "$1")
	read -r COST MADE <<<"$result"
}

# print_cost OP [WRAPPER...]
print_cost() {
	cost_of "$@"
	echo "$COST"
}

# A part first asks for this before reins is loaded.
bare_cost() {
	once "bare-$1" print_cost "$1"
}

# cost_in_run OP [OPTION...]: as cost_of, and sets FIRST_SEQ. Each operation must have made its events.
cost_in_run() {
	local events made
	read -ra events <<<"${EVENTS[$1]}"
	FIRST_SEQ=$(status events)
	cost_of "$1" reins run --name "$1" "${@:2}" --
	made=$(($(status events) - FIRST_SEQ))
	((made >= MADE * ${#events[@]})) || fault "$1 ${*:2}: only $made events for $MADE operations"
}

# read_back OP: the events of the last cost_in_run, kind by kind.
read_back() {
	local kinds each event found
	[[ -n ${EVENTS[$1]} ]] || return 0
	kinds=$(tally "$1" "$FIRST_SEQ" opbench)
	while read -r each event; do
		found=$(awk -v kind="$event" '$2 == kind { print $1 }' <<<"$kinds")
		((found >= MADE * each)) || fault "$1: the journal has ${found:-0} of $((MADE * each)) $event events"
	done < <(tr ' ' '\n' <<<"${EVENTS[$1]}" | uniq -c)
}

# AppArmor's cost is the target.
compare_open() {
	local bare rival
	bare=$(bare_cost open) rival=$(apparmor_cost open)
	row "${TITLE[open]}" "$(grouped "$bare")" "$(grouped "$COST")" "$(ratio "$COST" "$bare")" \
		"$(target "${TITLE[open]}" "$COST" "$rival" "AppArmor's $(ratio "$rival" "$bare")")"
}

# With no run at all, the hooks would have nothing to look up.
measure_outside() {
	reins run -- sleep infinity &
	await has_runs 1
	cost_of open
	compare "${TITLE[open]}, outside any run" "$(bare_cost open)" "$COST" "$OUTSIDE_PERCENT"
	cost_of connect
	compare "${TITLE[connect]}, outside any run" "$(bare_cost connect)" "$COST"
	kill $!
	await has_runs 0
}

before_operations() {
	local op
	for op in "${OPS[@]}"; do
		bare_cost "$op" >/dev/null
	done
	apparmor_cost open >/dev/null
}

measure_operations() {
	local op
	heading operation bare reins ratio target
	for op in "${OPS[@]}"; do
		cost_in_run "$op"
		if [[ $op == open ]]; then
			compare_open
		else
			compare "${TITLE[$op]}" "$(bare_cost "$op")" "$COST" "${PERCENT[$op]}"
		fi
		read_back "$op"
	done
	measure_outside
}
