# shellcheck shell=bash
# What the demos share.

daemon_answers() {
	[[ $(reins status --json 2>/dev/null) == *'"pid":'[1-9]* ]]
}

heading() {
	printf '\n== %s\n\n' "$*"
}

# announce COMMAND...: prints it as one would type it.
announce() {
	local word line=$
	for word; do
		case $word in
		*\'*) line+=" \"$word\"" ;;
		*' '*) line+=" '$word'" ;;
		*) line+=" $word" ;;
		esac
	done
	echo "$line"
}

show() {
	announce "$@"
	"$@"
}
