# shellcheck shell=bash
# shellcheck disable=SC2016 # the terminal's shell expands these
# Terminals that will not do, and giving back one that does.

test_without_a_terminal_it_points_to_the_log() {
	a_morning | play
	exits 2 reins top --state-dir "$STATE"
	same "$OUT" ''
	contains "$ERR" 'reins log -f'
	launch sh -c 'exec reins top --state-dir "$STATE" >piped 2>said'
	ends_with 2
	same "$(<piped)" ''
	file_has said 'reins log -f'
}

test_a_tiny_window_gets_a_message_and_takes_no_key_but_q() {
	a_morning | play
	open_dashboard
	resize 59x24
	shows 'Too small' 60x12
	resize 80x11
	press 3
	resize 1x1
	shows '!reins'
	resize 20x5
	shows 'Too small' 60x12
	resize 80x24
	looks_like agents-80x24
	resize 20x5
	shows 'Too small'
}

modes() {
	stty -g -F "$(terminal display -p '#{pane_tty}')"
	terminal display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag} #{keypad_flag}'
}

# Unlike bash, dash does not mend the terminal after a job.
open_shell() {
	a_morning | play
	open_terminal prlimit --core=0 env PS1='status $? >' dash -i
	shows '^status 0 >$'
	MODES=$(modes)
}

# type_command [PREFIX]
type_command() {
	press 'clear; echo before; '"${1:-}"' reins top --state-dir "$STATE"' Enter
}

start_in_shell() {
	local shell
	type_command
	shows '1 Agents'
	[[ $(modes) != "$MODES" ]]
	shell=$(terminal display -p '#{pane_pid}')
	JOB=$(pgrep -P "$shell")
}

# is_restored STATUS
is_restored() {
	shows "status $1 >\$" '^before$' '!1 Agents'
	same "$(modes)" "$MODES"
}

test_the_terminal_is_restored_after_q_ctrl_c_and_signals() {
	local signal
	open_shell
	start_in_shell
	press / q Escape q
	is_restored 0
	start_in_shell
	press C-c
	is_restored 130
	for signal in TERM QUIT SEGV ABRT; do
		start_in_shell
		kill -"$signal" "$JOB"
		is_restored $((128 + $(kill -l "$signal")))
	done
}

test_ctrl_z_gives_the_terminal_back_and_fg_catches_up() {
	open_shell
	start_in_shell
	press C-z
	is_restored 148
	echo '900 write ./meanwhile' | play
	resize 100x30
	press fg Enter
	shows '1 Agents' 'write ./meanwhile' '^.{88}2 of 3 live'
	press Down
	cursor_is_on 7f3a9c21
	press q
	is_restored 0
}

test_an_unknown_or_dumb_terminal_is_refused_with_a_cure() {
	local prefix
	open_shell
	for prefix in TERM=no-such-thing TERM=dumb 'env -u TERM'; do
		press 'clear' Enter
		shows '!before'
		type_command "$prefix"
		is_restored 2
		look -J
		contains "$SCREEN" 'set TERM'
	done
}

test_a_terminal_with_no_colour_or_alternate_screen_will_do() {
	a_morning | play
	environment=(TERM=vt100)
	open_dashboard
	press 5
	looks_like denials-80x24
}

test_it_ends_when_the_terminal_hangs_up_even_if_it_ignores_the_signal() {
	local disposition
	a_morning | play
	for disposition in --default-signal --ignore-signal; do
		environment=("$disposition=HUP")
		open_dashboard
		at_exit kill -KILL "$DASHBOARD"
		terminal kill-session
		eventually is_gone "$DASHBOARD"
	done
	DASHBOARD=
}
