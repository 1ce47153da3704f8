# shellcheck shell=bash
# Runs tests on this machine, each in a folder of its own. The caller defines after_test.

scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT

# play: adds the script on standard input to the test's state folder.
play() {
	scene "$STATE"
}

run_body() {
	fail_at_any_error
	trap 'run_cleanups' EXIT
	export ASAN_OPTIONS=log_path=$CASE/sanitizer UBSAN_OPTIONS=log_path=$CASE/sanitizer
	# shellcheck source=/dev/null
	source "$TOP/tests/${1%/*}.sh"
	cd "$CASE" || exit
	"test_${1##*/}"
	after_test
}

run_test() {
	local start=${EPOCHREALTIME/./} result=ok tenths
	CASE=$scratch/$start
	export HOME=$CASE LOGS=$CASE STATE=$CASE/state
	mkdir "$CASE"
	(run_body "$1") >"$LOGS/test" 2>&1 &
	wait $! || result=FAIL
	! cat "$CASE"/sanitizer.* >>"$LOGS/test" 2>/dev/null || result=FAIL
	tenths=$(((${EPOCHREALTIME/./} - start) / 100000))
	printf '%-4s %3d.%ds %s\n' "$result" $((tenths / 10)) $((tenths % 10)) "$1"
	[[ $result == ok ]] || head -n 120 "$LOGS/test" | sed 's/^/      /'
}
