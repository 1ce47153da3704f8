# shellcheck shell=bash
# Two users without root: dev, and another.

as_other() {
	setpriv --reuid 4322 --regid 4322 --clear-groups "$@"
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
