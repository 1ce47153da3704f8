# shellcheck shell=bash source-path=SCRIPTDIR
# The diff and the undo, with a real store.

source "$TOP/tests/harness/undo.sh"

QUESTION='Undo the run 7f3a9c21\? +y/n'

# Ends the run. ../first is the workspace before it, and ../last after it.
finish_task() {
	end_run
	cp -a . ../last
}

# a_task [LINE]: with one more line of a scene.
a_task() {
	enter_workspace
	mkdir src
	printf '%s\n' 'function sum(a, b) {' $'\treturn a - b;' '}' >src/sum.js
	echo old >src/old.js
	start_run
	sed -i 's/a - b/a + b/' src/sum.js
	did 'exec node pi.js' 'write ./src/sum.js'
	# shellcheck disable=SC2119 # no file is held open
	checkpoint
	rm src/old.js
	echo notes >NOTES.md
	did 'delete ./src/old.js' 'create ./NOTES.md' 'write ./NOTES.md' 'write /etc/motd' \
		'request mail.test 443 POST /send 200'
	[[ ! ${1:-} ]] || play <<<"use $RUN"$'\n'"$1"
	finish_task
}

is_untouched() {
	diff -r ../last .
}

is_undone() {
	diff -r ../first .
}

# Until let_go, any undo waits.
hold_undos() {
	exec {LOCK}>>"$STATE/undo/$UID/undo.lock"
	flock "$LOCK"
}

let_go() {
	flock -u "$LOCK"
}

# With the dashboard open.
start_a_held_undo() {
	press u
	shows "$QUESTION"
	hold_undos
	press y
	shows 'waiting for another undo'
}

test_the_diff_is_coloured_and_jumps_from_file_to_file() {
	a_task
	open_dashboard pi
	press 1 D
	shows_when_loaded 'DIFF of the run 7f3a9c21 +file 1 of 3' '^ \+notes$'
	press n n n
	cursor_is_on 'diff --git .*src/sum.js'
	shows 'file 3 of 3' '^ \+    return a \+ b;$'
	look -e
	contains "$SCREEN" $'\e[38;5;196m-    return a - b;'
	contains "$SCREEN" $'\e[38;5;28m+    return a + b;'
	press N
	cursor_is_on 'diff --git .*src/old.js'
	press Escape
	shows 'D diff  u undo' 'undo +D shows what it changed'
}

test_only_a_yes_after_the_preview_undoes_and_that_can_be_taken_back() {
	a_task
	open_dashboard pi
	press 1
	terminal send-keys -l uy # as if it were pasted
	shows "$QUESTION"
	looks_like undo-preview
	press n
	shows '!y/n' 'Would take back'
	terminal send-keys -l uy
	shows "$QUESTION"
	press Enter
	shows '!y/n'
	is_untouched
	press u
	shows "$QUESTION"
	press y
	shows 'The undo of the run 7f3a9c21 is done' 'U take the undo back'
	is_undone
	press u
	shows_when_loaded 'Nothing to undo' '!y/n'
	press U
	shows 'Take back the undo of the run 7f3a9c21\? +y/n'
	is_undone
	press y
	shows 'The redo of the run 7f3a9c21 is done'
	is_untouched
}

test_a_row_of_files_narrows_both_to_its_path() {
	a_task
	open_dashboard pi
	press 4
	shows_when_loaded sum.js
	filter path=./src/old.js
	shows_when_loaded '!sum.js' old.js
	press G D
	shows_when_loaded 'DIFF of ./src/old.js in the run' 'file 1 of 1' '^ -old$'
	press u
	shows 'Undo ./src/old.js in the run 7f3a9c21\? +y/n'
	press y
	shows 'is done'
	same "$(diff -r ../last . || true)" "Only in ./src: old.js"
}

test_in_activity_it_goes_back_to_before_the_event() {
	a_task
	open_dashboard pi
	filter op=delete
	cursor_is_on 'delete +./src/old.js'
	press u
	shows 'Undo the run 7f3a9c21 back to before event [0-9]+\? +y/n' '!sum.js'
	press y
	shows 'is done'
	same "$(diff -rq ../first . || true)" \
		"Files ../first/src/sum.js and ./src/sum.js differ"
	cmp "../last/src/sum.js" "./src/sum.js"
}

test_a_conflict_and_a_warning_are_shown_in_the_smallest_window() {
	a_task 'loss 3'
	echo mine >>"./NOTES.md"
	size=60x12 open_dashboard pi
	press 1 u
	shows 'press u again' '!y/n'
	press y g
	shows 'Would take back'
	press u
	shows "$QUESTION" 'may be incomplete'
	[[ ! -e ./src/old.js ]]
	press y
	shows 'left some paths alone'
	press g
	shows '1 conflict, left alone'
	press PgDn
	shows '^ {7}.*you want it$' '!^…'
	diff -r "../first/src" "./src"
	same "$(<"./NOTES.md")" $'notes\nmine'
}

test_an_undo_goes_on_when_its_page_is_left() {
	a_task
	open_dashboard pi
	press 1
	start_a_held_undo
	press 2
	shows 'The undo of the run 7f3a9c21 is under way; u shows it'
	press r
	shows 'is being undone'
	let_go
	shows 'is done; u shows it'
	is_undone
	press u
	shows 'Took back' '!u shows it'
	press Escape
	shows PROGRAM '!u shows it'
}

test_quitting_waits_for_an_undo_and_prints_its_result() {
	local key
	a_task
	for key in q:0 C-c:130; do
		# shellcheck disable=SC2016
		launch sh -c 'trap : INT; reins top --state-dir "$STATE" pi 2>../said; echo $? >../status'
		press 1
		start_a_held_undo
		press "${key%:*}"
		eventually file_has ../said 'is under way. Waiting for it'
		is_untouched
		let_go
		eventually test -s ../status
		same "$(<../status)" "${key#*:}"
		file_has ../said 'The undo of the run 7f3a9c21 is done'
		is_undone
		rm ../said ../status
		eventually is_gone "$DASHBOARD"
		DASHBOARD=
		exits 0 reins undo --state-dir "$STATE" --redo pi
	done
}

test_an_undo_outlives_a_dashboard_that_is_killed() {
	a_task
	open_dashboard pi
	press 1
	start_a_held_undo
	kill -KILL "$DASHBOARD"
	ends_with 137
	let_go
	eventually is_undone
	hold_undos # it has ended
}

test_an_undo_that_is_killed_is_told_of() {
	a_task
	open_dashboard pi
	press 1
	start_a_held_undo
	kill -KILL "$(pgrep -P "$DASHBOARD")"
	shows 'killed by signal 9' 'failed, and may be half done'
}

test_a_run_without_snapshots_says_so() {
	a_morning | play
	open_dashboard
	press D
	shows 'Move the cursor to one run first'
	press j u
	shows 'The run 7f3a9c21 has no diff and cannot be undone' 'run --undo' '!y/n'
	press /undo Enter
	shows 'all runs' '!7f3a9c21 pi'
}

test_names_and_contents_are_escaped_and_cannot_pass_for_headings() {
	local name=$'\e]0;owned\a\e[2J\nNothing x'
	enter_workspace
	start_run
	printf '\e[2J\e]52;c;aGk=\a\r\xff\n%077dxdiff --git a/fake b/fake\n' 0 >"$name"
	head -c 3000 /dev/zero >zeros
	did 'create "./\x1b]0;owned\x07\x1b[2J\x0aNothing x"' 'create ./zeros'
	finish_task
	open_dashboard pi
	press 1 D
	shows_when_loaded 'file 1 of 2' '^ \+\\x1b\[2J\\x1b]52;c;aGk=\\x07\\x0d\\xff$' \
		'^…xdiff --git a/fake' 'GIT binary patch' '!literal'
	press u
	shows "$QUESTION" 'remove +\\x1b]0;owned\\x07\\x1b\[2J\\x0aNothing x'
	lacks "$(terminal display -p '#{pane_title}')" owned
	press n Escape 4
	shows_when_loaded zeros
	press G k u
	shows 'Undo ./\\x1b]0;owned.* y/n'
	press y
	shows 'is done'
	same "$(ls)" zeros
}

test_a_diff_and_a_preview_that_outgrow_their_memory_say_so() {
	local long
	printf -v long '%0240d' 0
	enter_workspace
	start_run
	seq 100000 >a
	seq -f "$long%g" 4000 | xargs touch
	{
		echo "use $RUN"
		printf '800 create ./%s\n' *
		echo '800 write /etc/motd'
	} | play
	end_run
	open_dashboard pi
	press 1 D
	shows_when_loaded 'cut short'
	press G
	shows 'no room for the rest'
	eventually not pgrep -P "$DASHBOARD"
	press u
	shows 'press u again' 'cannot take back' /etc/motd
	press g
	shows 'Would take back .* 4,001 paths'
	resize 300x60
	shows 'no room for [0-9,]+ lines here'
}

test_the_report_tells_which_runs_can_be_undone() {
	a_task
	play <<<'start 5b00beef claude /srv/site'
	exits 0 reins report --state-dir "$STATE" pi
	contains "$OUT" "It can be undone: reins diff $RUN, reins undo $RUN"
	exits 0 reins report --state-dir "$STATE" claude
	lacks "$OUT" undo
	contains "$(reins report --state-dir "$STATE" --json pi)" '"undo":true'
	contains "$(reins report --state-dir "$STATE" --json claude)" '"undo":false'
}
