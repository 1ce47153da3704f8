# shellcheck shell=bash
# shellcheck disable=SC2016 # an inner shell expands these
# `reins run --undo`, from the first snapshot to the undo.
# kernels: 6.12

# start_shell [OPTION...]: a run named "job", whose shell does what `inside` gives it.
start_shell() {
	rm -f "$CASE"/shell.{in,out}
	mkfifo "$CASE"/shell.{in,out}
	governed --undo "$@" -- bash --norc <"$CASE/shell.in" >"$CASE/shell.out" 2>"$CASE/said" &
	SHELL_JOB=$!
	exec {TO_SHELL}>"$CASE/shell.in" {FROM_SHELL}<"$CASE/shell.out"
	inside :
}

# inside COMMAND_LINE [STATUS]
inside() {
	echo "{ $1; } </dev/null >&2; echo \$?" >&"$TO_SHELL"
	read -r -u "$FROM_SHELL" || fail "the shell is gone: $(<"$CASE/said")"
	((REPLY == ${2:-0})) || fail "status $REPLY from: $1"$'\n'"$(<"$CASE/said")"
}

# Leaves what the run printed in ERR.
end_shell() {
	echo exit >&"$TO_SHELL"
	wait "$SHELL_JOB"
	ERR=$(<"$CASE/said")
}

begin_tool_call() {
	inside "reins hook <<<'{\"hook_event_name\": \"PreToolUse\", \"tool_use_id\": \"$1\"}'"
}

archivists() {
	local file name
	for file in /proc/[0-9]*/comm; do
		read -r name 2>/dev/null <"$file" || continue
		[[ $name != reins-archivist ]] || is_gone "${file//[^0-9]/}" || echo "${file//[^0-9]/}"
	done
}

no_archivist_is_left() {
	[[ -z $(archivists) ]]
}

timelines_size() {
	stat -c %s "$STATE"/undo/0/*.timeline
}

# and_checkpoint COMMAND...: waits for one that nobody has asked for.
and_checkpoint() {
	local before
	before=$(timelines_size)
	"$@"
	eventually has_grown_since "$before"
}

has_grown_since() {
	[[ $(timelines_size) != "$1" ]]
}

has_no_packs() {
	! compgen -G "$STATE/undo/$1/*.pack" >/dev/null
}

# noise FILE KILOBYTES
noise() {
	head -c "$2K" /dev/urandom >"$1"
}

describe_tree() {
	find "$WORK" -printf '%y %m %p %l\n' -type f -exec md5sum {} + | sort
}

test_a_removed_workspace_comes_back_whole() {
	local before
	put src/deep/main.c ignored "$HOME/notes/todo" "$HOME/elsewhere"
	echo ignored >.gitignore
	ln -s src/deep link
	chmod 750 src
	git init -q --template= .
	git add -A
	git -c user.name=dev -c user.email=dev@example.test commit -qm first
	before=$(describe_tree)
	policy '{deny: read, path: ./none}'
	exits 3 governed --undo='~/notes' -- sh -c 'rm -rf "$WORK" ~/notes/todo ~/elsewhere; exit 3'
	cd "$CASE"
	[[ ! -e $WORK ]]
	exits 0 reins undo job
	contains "$OUT$ERR" elsewhere
	same "$(describe_tree)" "$before"
	same "$(<"$HOME/notes/todo")" dummy
	eventually no_archivist_is_left
}

test_other_people_s_changes_stay_out() {
	put mine theirs rival
	seq 20 >shared
	start_shell
	inside 'echo agent >mine; exec 3>>log'
	echo person >theirs
	reins run --name rival -- sh -c 'echo rival >rival'
	exits 0 reins diff job
	contains "$OUT" +agent
	and_checkpoint inside 'echo held >&3'
	and_checkpoint sed -i s/^2$/person/ shared
	and_checkpoint inside 'echo last >>shared'
	end_shell
	exits 0 reins diff job
	contains "$OUT" +held
	contains "$OUT" +last
	lacks "$OUT" +person
	lacks "$OUT" rival
	exits 0 reins undo job
	same "$(cat mine theirs rival)" $'dummy\nperson\nrival'
	same "$(<shared)" "$(seq 20 | sed s/^2$/person/)"
	[[ ! -e log ]]
}

test_undo_goes_back_to_a_tool_call() {
	local seq
	put file
	start_shell
	begin_tool_call one
	inside 'echo one >file'
	begin_tool_call two
	inside 'echo two >file'
	end_shell
	seq=$(reins log job --json --op write | grep -F "$WORK/file" | tail -n 1)
	[[ $seq =~ \"seq\":\"?([0-9]+) ]]
	exits 0 reins undo job --to "${BASH_REMATCH[1]}"
	same "$(<file)" one
}

test_the_agent_cannot_touch_the_store_or_the_archivist() {
	local archivist
	use_own_daemon
	put file
	start_shell --undo="$CASE"
	file_has "$CASE/said" "not in the snapshot: $STATE ("
	archivist=$(archivists)
	inside "read -r <$STATE/undo/0/version" 1
	inside ": >$STATE/undo/0/version" 1
	inside "mv $STATE/undo $STATE/other" 1
	inside "kill -KILL $archivist" 1
	inside "read -r </proc/$archivist/environ" 1
	inside 'echo agent >file; ls -l /proc/$$/fd'
	inside 'reins diff job' 2
	end_shell
	lacks "$(grep ^l "$CASE/said")" "$STATE"
	exits 0 reins undo job file
	same "$(<file)" dummy
}

test_a_user_undoes_with_their_own_rights() {
	put file locked/file secret
	chown -R dev: "$WORK"
	chown root: secret
	chmod 600 secret
	exits 0 as_dev reins run --undo --name own -- sh -c 'rm file'
	contains "$ERR" "not in the snapshot: $WORK/secret (unreadable)"
	same "$(stat -c %U:%a "$STATE/undo/4321")" dev:700
	exits 2 setpriv --reuid 4322 --regid 4322 --clear-groups reins diff own
	exits 0 as_dev reins undo own
	same "$(<file)" dummy

	SUDO_UID=4321 exits 0 governed --undo -- rm file locked/file
	chown root: locked
	SUDO_UID=4321 not reins undo job
	same "$(stat -c %U file)" dev
	[[ ! -e locked/file ]]

	SUDO_UID=4321 exits 0 governed --undo --user root -- true
	exits 2 as_dev reins diff job
	contains "$ERR" 'use sudo'
}

test_a_failed_snapshot_starts_nothing() {
	use_own_daemon 'undo: {size: 200K, largest_file: 500K}'
	noise large 300
	exits 125 governed --undo -- probe create "$WORK/ran"
	contains "$ERR" 'raise undo.size'
	exits 125 governed --undo=absent -- probe create "$WORK/ran"
	contains "$ERR" absent
	noise large 600
	exits 125 reins run --undo --name '' -- probe create "$WORK/ran"
	contains "$ERR" "not in the snapshot: $WORK/large (too large)"
	[[ ! -e ran ]]
	has_no_packs 0
	no_archivist_is_left
	exits 0 reins ps --all --json
	same "$OUT" ''

	exits 0 governed --undo -- sh -c 'head -c 300K /dev/urandom >new'
	contains "$ERR" 'raise undo.size'
}

test_only_a_terminal_gets_a_progress_bar() {
	truncate -s 33M large
	TERM=xterm exits 0 script -qec 'reins run --undo -- echo started' /dev/null
	[[ $OUT == *'reins: snapshot ['*'% of 1 file'*$'\r\e[Kstarted'* ]] || fail "no bar in: $OUT"
	truncate -s 32M large
	TERM=xterm exits 0 governed --undo -- true
	same "$ERR" ''
}

test_checkpoints_outlast_the_daemon() {
	put file
	start_shell
	inside 'echo one >file'
	stop_daemon KILL
	start_daemon
	inside 'echo two >>file'
	exits 0 reins diff job
	contains "$OUT" $'+one\n+two'
	same "$ERR" ''
	stop_daemon
	inside 'echo three >>file'
	end_shell
	eventually no_archivist_is_left
	echo person >file
	start_daemon
	exits 0 reins diff job
	contains "$OUT" +three
	lacks "$OUT" +person
}

test_a_stopped_or_killed_archivist_stalls_nothing() {
	local archivist
	start_shell
	archivist=$(archivists)
	kill -STOP "$archivist"
	begin_tool_call one
	kill -KILL "$archivist"
	begin_tool_call two
	exits 0 reins ps
	contains "$ERR" 'reins-archivist process has gone'
	end_shell
	lacks "$ERR" 'the hook'
	contains "$ERR" 'reins-archivist process has gone'
}

test_the_archivist_holds_no_pipe_and_waits_for_the_run() {
	local output
	mkfifo "$CASE/go"
	output=$(governed --undo -- sh -c '(read -r _ <"$CASE/go"; echo late >file) >&- 2>&- 3>&- &' 2>&1 3>&1)
	same "$output" ''
	echo >"$CASE/go"
	eventually no_archivist_is_left
	exits 0 reins diff job
	contains "$OUT" +late
}

test_old_runs_give_way_and_go_with_the_journal() {
	local name
	use_own_daemon 'undo: {size: 250K}'
	for name in first second third; do
		noise file 100
		exits 0 reins run --undo --name "$name" -- rm file
	done
	contains "$ERR" 'its oldest 1 run can no longer be undone'
	noise file 300
	exits 125 governed --undo -- true
	rm file
	exits 2 reins diff first
	exits 0 reins diff second --stat
	contains "$OUT" file

	echo 'retention: {age: 1s}' >/etc/reins/reinsd.yaml
	eventually prunes_everything
}

prunes_everything() {
	reins run -- true
	kill -HUP "$DAEMON"
	pause 1
	has_no_packs 0
}
