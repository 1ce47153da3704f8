# shellcheck shell=bash
# A run with snapshots and no daemon: the test changes the files, and says which events they made.

RUN=7f3a9c21
MORE_FOLDERS=() # as with --undo=DIR

enter_workspace() {
	mkdir work
	cd -P work || return
}

# The present folder is the workspace. A copy of it is left in ../first.
start_run() {
	cp -a . ../first
	play <<<"start $RUN pi $PWD"
	snapshot "$STATE" "$RUN" start "${MORE_FOLDERS[@]}"
}

# did ACTION...: events of the run, in the words of a scene.
did() {
	{
		echo "use $RUN"
		printf '800 %s\n' "$@"
	} | play
}

# checkpoint [HELD_PATH...]
checkpoint() {
	snapshot "$STATE" "$RUN" settled "$@"
}

end_run() {
	play <<<"use $RUN"$'\n'end
	snapshot "$STATE" "$RUN" end
}

run_diff() {
	reins diff --state-dir "$STATE" "$RUN" "$@"
}
