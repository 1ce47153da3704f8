# shellcheck shell=bash
# A full-screen program in a real terminal, started from a shell with job control.

terminal() {
	tmux -f /dev/null -S "$NOTES.socket" "$@"
}

last_note_is() {
	[[ -e $NOTES && $'\n'$(<"$NOTES") == *$'\n'"$1" ]]
}

# step NOTE TMUX_COMMAND...
step() {
	terminal "${@:2}"
	eventually last_note_is "$1"
}

# play NOTES [WRAPPER]
play() {
	local command="${2:-} probe screen $1"
	export NOTES=$1
	at_exit tmux -S "$NOTES.socket" kill-server
	# shellcheck disable=SC2016
	PROMPT_COMMAND='echo "status $?" >>"$NOTES"' step 'status 0' new-session -d -x 80 -y 24 bash --norc
	step started send-keys "$command" Enter
	step 'size 100x30' resize-window -x 100 -y 30
	step 'status 148' send-keys C-z
	step continued send-keys fg Enter
	step 'typed hello' send-keys hello Enter
	step interrupted send-keys C-c
	step 'typed more' send-keys more Enter
	step 'status 130' send-keys C-c
	step started send-keys "$command" Enter
	step 'hung up' kill-server
}

test_resizing_job_control_and_hanging_up_are_as_in_a_direct_launch() {
	play "$CASE/direct"
	play "$CASE/governed" 'reins run --name screen --'
	same "$(uniq "$CASE/governed")" "$(uniq "$CASE/direct")"
	play "$CASE/undoable" 'reins run --undo --'
	same "$(uniq "$CASE/undoable")" "$(uniq "$CASE/direct")"
	load_events screen --op start
	field "${EVENTS[0]}" run
	eventually run_is "$VALUE" state=ended
}
