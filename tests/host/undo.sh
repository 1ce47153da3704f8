# shellcheck shell=bash source-path=SCRIPTDIR
# shellcheck disable=SC2119 # no checkpoint here has held files
# `reins undo` on real files, with a journal that is made up.
source "$TOP/tests/harness/undo.sh"

WORK=$(realpath "$CASE")/work

# Paths start from the workspace.
event() {
	local path paths=()
	for path in "${@:2}"; do
		[[ $path == /* ]] || path=./$path
		paths+=("$path")
	done
	did "$1 ${paths[*]}"
}

# does COMMAND...: with the events that it would cause in a run.
does() {
	local path
	case "$1 $2" in
	rm*) for path in "${@:2}"; do
		[[ $path == -r ]] || find "$path" -depth | while read -r path; do event delete "$path"; done
	done ;;
	mkdir*) for path in "${@:2}"; do event create "$path"; done ;;
	mv*) event rename "$2" "$3" ;;
	'ln -s') event symlink "$4" "$3" ;;
	ln*) event link "$2" "$3" ;;
	*) event setattr "${*: -1}" ;;
	esac
	"$@"
}

# writes FILE LINE...
writes() {
	event write "$1"
	lines "$@"
}

# undo STATUS [ARGUMENT...]
undo() {
	exits "$1" reins undo pi --state-dir "$STATE" "${@:2}"
}

# holds FILE LINE...
holds() {
	same "$(<"$1")" "$(printf '%s\n' "${@:2}")"
}

# lines FILE LINE...
lines() {
	[[ $1 != */* ]] || mkdir -p "${1%/*}"
	printf '%s\n' "${@:2}" >"$1"
}

tree() {
	churn describe 0 "$WORK"
}

# Of the latest undo with --json, as "NAME KIND" lines.
conflicts() {
	jq -r '.conflicts[] | "\(.path | sub(".*/work/"; "")) \(.kind)"' <<<"$OUT"
}

test_every_kind_of_change_is_taken_back_and_redone() {
	local before after
	enter_workspace
	put edited script gone/deep/file moved/file to-folder to-file/file
	ln -s edited link
	mkfifo pipe
	before=$(tree)
	start_run
	writes edited changed
	does chmod 755 script
	does rm -r gone pipe to-folder to-file link
	does mv moved elsewhere
	does mkdir to-folder new
	writes new/file fresh
	writes to-file plain
	does ln -s script link
	end_run
	after=$(tree)

	undo 0 --dry-run
	same "$(tree)" "$after"
	contains "$OUT" 'Would take back'
	lacks "$OUT" --redo
	undo 0
	same "$(tree)" "$before"
	contains "$OUT" $'  restore  gone/\n'
	contains "$OUT" $'  remove   new/\n'
	contains "$OUT" $'  revert   edited\n'
	lacks "$OUT" gone/deep
	contains "$OUT" '--redo` takes this undo back'
	undo 0
	contains "$OUT" 'Nothing to undo'
	undo 0 --redo
	same "$(tree)" "$after"
	undo 0 --redo
	contains "$OUT" 'Nothing to redo'
}

test_a_deleted_repository_comes_back_whole() {
	local before
	enter_workspace
	put main.c
	git init -q
	git add main.c
	git -c user.name=a -c user.email=a@example.com commit -qm first
	before=$(tree)
	start_run
	cd "$CASE" || return
	does rm -r "$WORK"
	end_run
	undo 0
	same "$(tree)" "$before"
	git -C "$WORK" fsck --strict
	same "$(git -C "$WORK" status --short)" ''
}

test_a_persons_edits_are_merged_across_a_rename_too() {
	enter_workspace
	lines text 1 2 3 4 5
	lines old 1 2 3 4 5
	put mode
	start_run
	writes text agent 2 3 4 5
	writes old agent 2 3 4 5
	does mv old new
	does chmod 755 mode
	checkpoint
	lines text agent 2 person 4 5
	checkpoint
	writes text agent 2 person 4 again
	end_run
	lines new agent 2 3 4 person
	chmod 600 text
	lines mode person
	chmod o= mode

	undo 0
	contains "$OUT" 'merge    text'
	holds text 1 2 person 4 5
	holds old 1 2 3 4 person
	holds mode person
	same "$(stat -c %a text mode)" $'600\n640'
	same "$(ls)" $'mode\nold\ntext'

	lines text mine 2 person 4 5
	undo 0
	holds text mine 2 person 4 5
	lines old 1 2 later 4 person
	undo 0 --redo old
	holds new agent 2 later 4 person
	same "$(ls)" $'mode\nnew\ntext'
}

test_a_conflict_leaves_its_file_alone_and_the_rest_is_done() {
	enter_workspace
	put overlap anew deleted fine from in/file retyped
	printf 'a\0\nb\nc\nd\n' >binary
	start_run
	writes overlap agent
	writes deleted agent
	writes fine agent
	writes created agent
	does rm anew in/file retyped
	does mkdir retyped
	does mv from to
	writes binary a b c d
	end_run
	lines overlap person
	lines created person
	lines anew person
	lines from person
	lines binary a b c person
	rm deleted
	rmdir in
	put retyped/mine

	undo 1 --json
	same "$(conflicts)" "$(printf '%s\n' 'anew made_anew' 'binary binary' 'created edited' \
		'deleted deleted' 'from made_anew' 'in/file no_folder' 'overlap overlap' \
		'retyped not_empty' 'to other_name')"
	same "$(cat overlap created anew from fine to retyped/mine | xargs)" \
		'person person person person dummy dummy dummy'
	holds binary a b c person
	[[ ! -e deleted && ! -e in ]]
	undo 1
	contains "$OUT" '9 conflicts, left alone'
	contains "$OUT" $'  anew\n      the run deleted it, and it was made anew since; move it aside'

	mv anew aside
	undo 0 anew
	holds anew dummy
}

test_a_persons_edit_of_what_the_run_made_and_deleted_can_be_had() {
	enter_workspace
	start_run
	writes file agent
	checkpoint
	lines file agent person
	checkpoint
	does rm file
	end_run
	undo 1 --json
	contains "$(jq -r '.conflicts[].cure' <<<"$OUT")" --to
	undo 0 file --to "$(reins log pi --state-dir "$STATE" --json --op delete | jq .seq)"
	holds file agent person
}

test_a_folder_that_the_run_made_stays_for_a_persons_file() {
	enter_workspace
	start_run
	does mkdir made made/deep empty
	writes made/deep/agents text
	end_run
	put made/deep/mine
	undo 0
	contains "$OUT" 'made/ (it holds other files)'
	same "$(find . -mindepth 1 | sort | xargs)" './made ./made/deep ./made/deep/mine'
}

test_what_the_snapshot_left_out_is_never_replaced() {
	enter_workspace
	truncate -s 300M huge lost
	put grown
	start_run
	does rm lost
	does chmod 600 huge
	does truncate -s 300M grown
	end_run
	undo 1 --json
	same "$(conflicts)" $'grown unsaved\nlost not_kept'
	same "$(stat -c '%a %s' huge grown)" $'644 314572800\n644 314572800'
}

test_paths_narrow_it() {
	enter_workspace
	put a b src/c gone/x gone/y old same
	start_run
	writes a agent
	writes b agent
	writes src/c agent
	does rm -r gone
	does mv old new
	end_run
	undo 0 a gone/x new
	same "$(cat a b src/c gone/* old | xargs)" 'dummy agent agent dummy dummy'
	[[ ! -e new ]]
	cd src || return
	undo 1 . ../same
	contains "$ERR" "the run did not change $WORK/same"
	same "$(cat c ../b | xargs)" 'dummy agent'
	undo 2 /etc
	contains "$ERR" outside
}

test_a_dot_in_a_deleted_folder_is_still_that_folder() {
	enter_workspace
	put other gone/file
	start_run
	writes other agent
	cd gone || return
	does rm -r "$WORK/gone"
	end_run
	undo 0 .
	same "$(cat "$WORK"/{gone/file,other} | xargs)" 'dummy agent'
}

test_to_goes_to_the_checkpoint_before_an_event() {
	local seq
	enter_workspace
	put file
	start_run
	writes file first
	checkpoint
	writes file second
	writes late text
	end_run
	seq=$(reins log pi --state-dir "$STATE" --json --path late | jq -s '.[0].seq')
	undo 0 --to "$seq"
	same "$(cat ./*)" first
	undo 0
	same "$(cat ./*)" dummy
	undo 0 --to "$seq"
	same "$(cat ./*)" first
	undo 0 --redo
	same "$(cat ./* | xargs)" 'second text'
	undo 2 --to 9999
	undo 2 --to "$seq" --redo
}

test_no_planted_link_is_followed() {
	local before outside
	put outside/{file,hard,folder/file}
	echo secret | tee outside/{file,hard,folder/file} >/dev/null
	outside=$(churn describe 0 outside)
	enter_workspace
	put file hard folder/file
	before=$(tree)
	start_run
	does rm -r file hard folder
	does ln -s "$CASE/outside/file" file
	does ln -s "$CASE/outside/folder" folder
	does ln "$CASE/outside/hard" hard
	end_run
	undo 0
	same "$(tree)" "$before"
	same "$(churn describe 0 "$CASE/outside")" "$outside"
}

test_a_link_in_place_of_the_workspace_is_not_followed() {
	local before
	mkdir outside
	enter_workspace
	put file
	before=$(tree)
	start_run
	cd "$CASE" || return
	does rm -r "$WORK"
	does ln -s "$CASE/outside" "$WORK"
	end_run
	undo 0
	same "$(tree)" "$before"
	same "$(ls -A outside)" ''
}

test_a_link_above_the_workspace_is_not_followed() {
	mkdir -p above outside/work
	cd above || return
	enter_workspace
	put file
	start_run
	does rm file
	cd "$CASE" || return
	does mv "$PWD/above" "$PWD/aside"
	does ln -s outside "$PWD/above"
	end_run
	undo 1
	contains "$OUT" 'left alone'
	same "$(ls -A outside/work)" ''
	rm above
	undo 0
	holds above/work/file dummy
}

# Only root can be another user; anyone else is an ordinary one already.
test_it_has_the_rights_of_the_runs_user() {
	local user=$((EUID ? EUID : 65534))
	chmod a+x "$CASE" "$CASE/.."
	enter_workspace
	put objects/ab/one closed
	chmod -R a-w objects
	chown -R "$user" .
	start_run
	chmod -R u+w objects
	does rm -r objects
	does chmod 0 closed
	end_run
	undo 0
	same "$(stat -c '%u %a' objects/ab objects/ab/one closed | xargs)" "$user 555 $user 444 $user 644"
	undo 0 --redo
	same "$(stat -c '%n %a' ./*)" './closed 0'
	chmod -R u+rwx ../first
}

test_hard_links_are_links_again() {
	enter_workspace
	put one kept
	ln one two
	ln kept twin
	lines usurped own
	start_run
	does rm one two twin usurped
	does ln kept usurped
	end_run
	undo 0
	[[ one -ef two && kept -ef twin && ! one -ef kept && ! usurped -ef kept ]]
	holds two dummy
}

test_make_rebuilds_what_was_restored() {
	enter_workspace
	printf 'a-out: source\n\tcp source a-out\nb-out: source\n\tcp source b-out\n' >Makefile
	lines source old
	lines b-out stale
	touch -d 2001-01-01 b-out
	touch -d 2002-01-01 source
	start_run
	writes source new
	writes b-out new
	end_run
	make -s a-out
	undo 0
	make -s a-out b-out
	same "$(cat a-out b-out | xargs)" 'old old'
}

test_an_incomplete_record_needs_a_yes() {
	enter_workspace
	put file
	start_run
	writes file agent
	play <<<"use $RUN"$'\n''loss 12'
	end_run
	undo 0 --dry-run
	contains "$ERR" 'may be incomplete: the run lost 12 events'
	undo 2 </dev/null
	contains "$ERR" --yes
	exits 1 script -qec "reins undo pi --state-dir '$STATE'" /dev/null <<<n
	contains "$OUT" '[y/N]'
	holds file agent
	exits 0 script -qec "reins undo pi --state-dir '$STATE'" /dev/null <<<y
	holds file dummy
	undo 0 --redo </dev/null
	undo 0 --yes --json
	same "$(jq -r '.gaps[]' <<<"$OUT")" 'the run lost 12 events'
	holds file dummy
}

test_a_run_that_may_be_running_is_refused() {
	enter_workspace
	put file
	start_run
	writes file agent
	checkpoint
	undo 2
	contains "$ERR" 'pause or kill'
	holds file agent
}

test_it_lists_what_it_cannot_take_back_and_escapes_names() {
	enter_workspace
	start_run
	lines $'evil\e[2J' text
	did 'create ./evil\x1b[2J'
	did 'write /etc/motd'
	did 'request 192.0.2.1 443 POST https://api.example.com/orders 201'
	end_run
	undo 0
	contains "$OUT" 'evil\x1b[2J'
	lacks "$OUT" $'\e'
	contains "$OUT" /etc/motd
	contains "$OUT" POST
}

test_two_undos_at_once_take_turns() {
	local lock job
	enter_workspace
	put file
	start_run
	writes file agent
	end_run
	exec {lock}>"$STATE/undo/$EUID/undo.lock"
	flock "$lock"
	reins undo pi --state-dir "$STATE" >"$CASE/waiter" 2>&1 {lock}>&- &
	job=$!
	eventually file_has "$CASE/waiter" 'waiting for another undo'
	holds file agent
	exec {lock}>&-
	wait "$job"
	holds file dummy
}

test_a_file_that_cannot_be_written_is_a_conflict_and_can_be_tried_again() {
	enter_workspace
	head -c 300000 /dev/zero >large
	put small
	start_run
	does rm large small
	end_run
	(
		ulimit -f 100
		undo 1 --json
		same "$(conflicts)" 'large failed'
	)
	same "$(ls -A)" small
	undo 0
	same "$(stat -c %s large)" 300000
}

test_a_second_folder_is_shown_and_taken_back() {
	put notes/{todo,theirs,moved}
	enter_workspace
	MORE_FOLDERS=("$CASE/notes")
	start_run
	writes "$CASE/notes/todo" agent
	does mv "$CASE/notes/moved" here
	lines ../notes/theirs person
	end_run
	run_diff ../notes >../patch
	same "$(grep ^diff ../patch | cut -d' ' -f3- | xargs)" \
		'a/../notes/todo b/../notes/todo a/../notes/moved b/here'
	git apply --unsafe-paths --reverse --check ../patch
	undo 0
	lacks "$OUT" 'cannot take back'
	same "$(cat ../notes/{todo,moved,theirs} | xargs)" 'dummy dummy person'
	[[ ! -e here ]]
}

test_a_damaged_journal_needs_a_yes_and_the_rest_is_undone() {
	local segment size
	enter_workspace
	put before hidden after
	start_run
	writes before agent
	segment=$(echo "$STATE"/journal/*.segment)
	size=$(stat -c %s "$segment")
	writes hidden agent
	writes after agent
	end_run
	printf XXXX | dd of="$segment" bs=1 seek=$((size + 140)) conv=notrunc status=none
	same "$(run_diff --json | jq .complete)" false
	undo 2 </dev/null
	contains "$ERR" damaged
	holds before agent
	undo 0 --yes
	same "$(cat before hidden after | xargs)" 'dummy agent dummy'
}

test_a_failed_checkpoint_needs_a_yes() {
	enter_workspace
	put file
	start_run
	writes file agent
	end_run
	same "$(run_diff --json | jq .complete)" true
	snapshot "$STATE" "$RUN" failed
	same "$(run_diff --json | jq .complete)" false
	undo 2 </dev/null
	contains "$ERR" 'a checkpoint is missing'
	holds file agent
}

test_the_only_copy_of_a_file_that_was_moved_in_needs_a_yes() {
	put downloads/thesis
	enter_workspace
	start_run
	lines "$CASE/draft" agent
	event create "$CASE/draft"
	does mv "$CASE/draft" draft
	does mv "$CASE/downloads/thesis" thesis
	end_run
	undo 2 </dev/null
	contains "$ERR" "moved $CASE/downloads/thesis to $WORK/thesis"
	lacks "$ERR" draft
	holds thesis dummy
	undo 0 --yes
	same "$(ls)" ''
	undo 0 --redo </dev/null
	holds thesis dummy
}

# limit_store VARINT: of the size, as the daemon saves it.
limit_store() {
	printf '\x08\x01\x10%b' "$1" >"$STATE/undo/limits"
}

test_a_store_that_the_run_filled_has_room_for_its_undo() {
	enter_workspace
	put file
	start_run
	head -c 40000 /dev/urandom >file
	event write file
	end_run
	put mine
	limit_store '\x80\x80\x01' # 16 KiB
	undo 2
	contains "$ERR" 'raise undo.size'
	limit_store '\x80\x80\x02'
	undo 0
	holds file dummy
}
