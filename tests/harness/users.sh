# shellcheck shell=bash
# Two users without root: dev, and another.

# The tests of a boot share a journal, so each has another with no past.
OTHER_ID=$((5000 + $(find /scratch/finished -mindepth 1 -maxdepth 1 | wc -l)))

as_other() {
	setpriv --reuid "$OTHER_ID" --regid "$OTHER_ID" --clear-groups "$@"
}

start_devs_agent() {
	# shellcheck disable=SC2317 # start_agent calls it
	reins() { as_dev reins "$@"; }
	start_agent
	unset -f reins
}

install_forge() {
	[[ -e /scratch/bin/forge ]] || cp "$BUILD/tests/tools/forge" /scratch/bin
}

# forged STATUS FORGERY...: as dev.
forged() {
	install_forge
	exits "$1" as_dev forge "${@:2}"
}
