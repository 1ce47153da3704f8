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
		[[ $word =~ ^[[:alnum:]_./:=,@-]+$ ]] || word=${word@Q}
		line+=" $word"
	done
	echo "$line"
}

show() {
	announce "$@"
	"$@"
}
