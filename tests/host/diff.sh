# shellcheck shell=bash source-path=SCRIPTDIR
# reins diff, on snapshots of a real folder.
source "$TOP/tests/harness/undo.sh"

# stat_is LINE...: with single spaces, and without the sums.
stat_is() {
	same "$(run_diff --stat | tr -s ' ' | grep -v ' removed$')" "$(printf '%s\n' "$@")"
}

test_git_applies_the_patch_of_every_kind_of_change() {
	enter_workspace
	put gone moved script 'a b' kind dir/in $'odd\n"\xff'
	printf 'a\0b' | tee blob >blob2
	ln -s gone link
	start_run
	rm gone blob2 kind
	mv moved new-name
	mv dir folder
	chmod +x script
	printf 'no end' >'a b'
	printf 'x\r\n' >>$'odd\n"\xff'
	printf 'a\0c' | tee blob >blob3
	ln -sf script link
	ln -s script kind
	touch empty
	did delete\ ./{gone,blob2,kind} 'rename ./moved ./new-name' 'rename ./dir ./folder' \
		'setattr ./script' 'write "./a b"' 'write ./odd\x0a\x22\xff' write\ ./blob{,3} \
		'symlink ./link script' 'symlink ./kind script' 'create ./empty'
	end_run
	run_diff >../patch
	contains "$(<../patch)" $'rename from dir/in\nrename to folder/in'
	git -C ../first apply ../patch
	diff -r --no-dereference . ../first
	[[ -x ../first/script ]] || fail "the mode was not applied"
}

test_a_persons_edits_are_not_shown_even_between_two_steps() {
	enter_workspace
	seq 30 >shared
	put denied held opened theirs
	start_run
	sed -i s/^1$/first/ shared
	echo person | tee denied held >theirs
	did 'write ./shared' 'write ./denied ! deny no' 'write ./held ! ask who' 'write ./opened'
	checkpoint
	sed -i s/^15$/person/ shared
	echo person >opened
	checkpoint
	sed -i s/^30$/last/ shared
	did 'write ./shared'
	end_run
	same "$(run_diff | grep '^[-+]' | xargs)" '--- a/shared +++ b/shared -1 +first -30 +last'
	same "$(run_diff --from 6 | grep '^[-+]' | xargs)" '--- a/shared +++ b/shared -30 +last'
}

test_an_edit_that_the_run_took_back_around_a_persons_is_no_change() {
	enter_workspace
	seq 30 >shared
	start_run
	sed -i s/^1$/first/ shared
	did 'write ./shared'
	checkpoint
	sed -i s/^15$/person/ shared
	checkpoint
	contains "$(run_diff)" +first
	sed -i s/^first$/1/ shared
	did 'write ./shared'
	end_run
	exits 0 run_diff
	same "$OUT$ERR" ''
}

test_overlapping_steps_are_shown_one_by_one() {
	enter_workspace
	put file
	start_run
	echo one >file
	did 'write ./file'
	checkpoint
	echo person >file
	checkpoint
	echo two >file
	did 'write ./file'
	end_run
	exits 0 run_diff
	same "$(grep '^[-+][a-z]' <<<"$OUT" | xargs)" '-dummy +one -person +two'
	contains "$ERR" 'file is shown step by step'
}

test_a_renamed_folder_does_not_make_a_persons_work_in_it_the_runs() {
	enter_workspace
	put a/{edited,removed,written} hop
	start_run
	mv a b
	mv hop hop2
	echo person | tee -a b/edited >b/new
	rm b/removed
	echo agent >>b/written
	did 'rename ./a ./b' 'write ./b/written' 'rename ./hop ./hop2'
	checkpoint
	echo person >>hop2
	checkpoint
	mv hop2 hop3
	did 'rename ./hop2 ./hop3'
	end_run
	stat_is 'deleted a folder' 'created b folder' 'renamed a/edited -> b/edited +0 -0' \
		'renamed a/written -> b/written +1 -0' 'renamed hop -> hop3 +0 -0'
}

test_exchanges_and_renames_across_the_border_are_the_runs() {
	enter_workspace
	put out/file ../in/file one failed/file
	echo other >two
	start_run
	mv out ../out
	mv ../in in
	mv one swap && mv two one && mv swap two
	echo person >>failed/file
	did "rename ./out $CASE/out" "rename $CASE/in ./in" 'rename ./one ./two' 'rename ./failed ./x'
	end_run
	same "$(run_diff | grep ^diff | cut -d' ' -f3 | xargs)" 'a/in/file a/one a/out/file a/two'
}

test_hard_links_and_held_files_change_with_no_event_of_their_own() {
	enter_workspace
	put inner outer log output theirs
	ln inner twin
	ln outer ../outer
	ln theirs ../theirs
	start_run
	did 'write ./log'
	checkpoint "$PWD/log" "$PWD/output"
	echo more | tee -a twin ../outer log output >>theirs
	did 'write ./twin' "write $CASE/outer"
	checkpoint
	echo person >>log
	end_run
	same "$(run_diff | grep '^+' | xargs)" "$(echo +++\ b/{inner,log,outer,twin}\ +more)"
}

test_gits_files_and_those_left_out_are_only_named() {
	enter_workspace
	put .git/{index,hooks/pre-commit} src/a b
	start_run
	echo more | tee -a .git/{index,hooks/pre-commit} src/a >>b
	truncate -s 2M large
	did write\ ./{.git/index,.git/hooks/pre-commit,src/a,b,large}
	end_run
	exits 0 run_diff
	lacks "$OUT" .git/
	contains "$ERR" '--all shows 2 changes in .git'
	contains "$ERR" 'pre-commit, which can make git run commands'
	contains "$ERR" 'large is not shown: the snapshot left it out (too large)'
	contains "$(run_diff --all)" '+++ b/.git/index'
	contains "$(run_diff .git)" '+++ b/.git/index'
	same "$(cd src && run_diff . | grep ^diff)" 'diff --git a/src/a b/src/a'
	same "$(run_diff --json | jq -c '[.complete, (.files | length), .files[2].added]')" '[true,5,1]'
}

test_what_cannot_be_taken_back_is_listed() {
	enter_workspace
	start_run
	did 'write /dev/null' {create,delete}\ /tmp/t 'write /etc/motd' 'write /etc/no ! deny no' \
		'mkdir /opt/new' 'create /opt/new/a' 'create ./inside' connect\ {api,git}.test\ 443 \
		'request api.test 443 '{'GET / 200','POST / 200','POST / 500','PUT / 403'} \
		'request ec2.test 443 POST / 200 - - ec2:'{Describe,Run}Instances \
		'query db.test 5432 shop '{select,drop,-}' t sql'
	end_run
	stat_is 'Undo cannot take back:' ' Files outside the snapshot' ' changed /etc/motd' \
		' created /opt/new (and 1 in it)' ' Requests' ' POST api.test (2 times)' \
		' ec2:RunInstances ec2.test' ' SQL statements' ' drop db.test/shop' \
		' unknown db.test/shop' ' Connections whose content is not recorded' \
		' connect git.test:443 tcp'
}

test_a_terminal_gets_colour_and_none_of_the_agents_controls() {
	enter_workspace
	start_run
	printf '\t\033[2J\n' >file
	did 'create ./file'
	end_run
	contains "$(run_diff)" $'+\t\033[2J'
	contains "$(script -qec "reins diff --state-dir $STATE $RUN" /dev/null </dev/null)" \
		$'\033[32m+\t\\x1b[2J\033[m'
}

test_an_incomplete_record_and_bad_input_are_told() {
	enter_workspace
	start_run
	put file
	did 'create ./file'
	play <<<"use $RUN"$'\nloss 12\nend\nstart 1c0de5a1 plain /srv'
	exits 0 run_diff
	contains "$OUT" +dummy
	contains "$ERR" 'may be incomplete: the run has no final snapshot'
	contains "$ERR" 'may be incomplete: the run lost 12 events'
	exits 2 run_diff --from 99
	contains "$ERR" 'has no event 99'
	exits 2 run_diff --from -1
	exits 2 run_diff /etc
	contains "$ERR" "outside the run's snapshots"
	exits 2 reins diff --state-dir "$STATE" plain
	contains "$ERR" 'without --undo'
	rm -r "$STATE/undo"
	exits 2 run_diff
	contains "$ERR" 'pruned or removed'
}

# Root can read any folder, so it gives this run to another user.
test_a_folder_that_was_unreadable_before_its_removal_is_shown_whole() {
	enter_workspace
	put dir/file
	if ((EUID == 0)); then
		chmod a+x "$CASE" "${CASE%/*}"
		chown -R nobody .
	fi
	start_run
	chmod 0 dir
	did 'setattr ./dir'
	checkpoint
	contains "$(run_diff --stat 2>&1)" 'left out: unreadable'
	chmod 700 dir
	rm -r dir
	did 'setattr ./dir' delete\ ./dir{/file,}
	end_run
	stat_is 'deleted dir folder' 'deleted dir/file +0 -1'
}
