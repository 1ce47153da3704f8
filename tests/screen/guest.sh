# shellcheck shell=bash
# The terminal that `tests/guest -T` gives its command, as the demo uses it.

# The guest's kernel is cached in the home that the tests were started with.
callers_home() {
	sed -zn 's/^HOME=//p' "/proc/$$/environ" | tr -d '\0'
}

test_a_command_in_the_guest_has_the_callers_terminal() {
	cat >play <<-'SCRIPT'
		trap 'echo "resized to $(stty size)"' WINCH
		trap 'echo interrupted' INT
		stty -icanon -echo
		head -c 2 </dev/tty >key &
		echo "begun with $TERM $(locale charmap) $NO_COLOR $(stty size)"
		until [[ -s key ]]; do sleep 0.1; done # within `read`, bash can lose a signal
		echo "read $(<key)"
		exit 7
	SCRIPT
	# shellcheck disable=SC2016
	open_terminal env "HOME=$(callers_home)" TERM=xterm NO_COLOR=yes sh -c \
		'stty -g >before; "$@"; status=$?; stty -g >after; echo "guest: status $status"; read -r _' - \
		"$TOP/tests/guest" -T -t 120 -- bash play

	patience=2000 shows '^begun|^guest: status' # another guest may have its turn first
	shows '^begun with xterm UTF-8 yes 24 80$'
	resize 100x30
	shows '^resized to 30 100$'
	press C-c
	shows 'interrupted$'
	press é
	shows '^read é$' '^guest: status 7$'
	same "$(<after)" "$(<before)"
}
