# shellcheck shell=bash
# Printing figures, and holding them against their targets.

FAULTS=/scratch/faults

fault() {
	echo "failed: $*" >>"$FAULTS"
}

report_faults() {
	[[ -s $FAULTS ]] || return 0
	echo
	sort -s -k 1,1 "$FAULTS"
	return 1
}

# decimal NUMBER PLACES: 1234 3 gives 1.234.
decimal() {
	printf '%d.%0*d' $(($1 / 10 ** $2)) "$2" $(($1 % 10 ** $2))
}

# 1234567 gives 1,234,567.
grouped() {
	if (($1 < 1000)); then printf %d "$1"; else printf '%s,%03d' "$(grouped $(($1 / 1000)))" $(($1 % 1000)); fi
}

millions() {
	local tenths=$((($1 + 50000) / 100000))
	printf '%s.%d million' "$(grouped $((tenths / 10)))" $((tenths % 10))
}

# ratio COST BASE
ratio() {
	decimal $((($1 * 1000 + $2 / 2) / $2)) 3
}

row() {
	printf '| %s ' "$@"
	echo '|'
}

heading() {
	echo
	row "$@"
	printf '|---%.0s' "$@"
	echo '|'
}

# target TITLE FIGURE MOST TEXT: the cell for a target, with a mark if it is missed.
target() {
	printf %s "$4"
	(($2 > $3)) || return 0
	printf ', **missed**'
	echo "missed: $1" >>"$FAULTS"
}

# ratio_target TITLE COST BASE [PERCENT]
ratio_target() {
	[[ -z ${4-} ]] || target "$1" $(($2 * 100)) $(($3 * $4)) "$(decimal "$4" 2)"
}

# compare TITLE BASE COST [PERCENT]
compare() {
	row "$1" "$(grouped "$2")" "$(grouped "$3")" "$(ratio "$3" "$2")" "$(ratio_target "$1" "$3" "$2" "${4-}")"
}

# once KEY COMMAND...: its output, from the first time that any part asked for KEY.
once() {
	local file=/scratch/figures/$1 output
	if [[ ! -e $file ]]; then
		output=$("${@:2}")
		echo "$output" >"$file"
	fi
	cat "$file"
}
