# shellcheck shell=bash
# What the file rules cover.

test_a_read_denial_covers_files_and_listings_beneath_a_folder() {
	put secret/key secret/inner/key secrets.txt open/file
	policy '{name: hidden, deny: read, path: ./secret, because: Not for agents.}'
	start_agent
	denied hidden read secret/key
	denied hidden read secret/inner/key
	denied hidden list secret
	allowed read secrets.txt
	allowed list open
	allowed write secret/key
	finish_agent
	recorded "path=$WORK/secret/key" verdict=deny 'because=Not for agents.' agent=agent \
		"pid=$AGENT_PID" uid=0 exe=/scratch/bin/probe
}

# every_change CHECK...: in the folder "box".
every_change() {
	local action
	for action in write append update overwrite truncate chmod chown touch removexattr setxattr; do
		"$@" "$action" box/file
	done
	"$@" create box/new
	"$@" mkfifo box/fifo
	"$@" mkdir box/folder
	"$@" symlink box/pointer file
	"$@" link box/file box/alias
	"$@" rename box/file box/moved
	"$@" unlink box/other
	"$@" rmdir box/empty
}

make_box() {
	put box/file box/other
	mkdir box/empty
	outside setxattr box/file
}

test_every_kind_of_change_is_recorded() {
	make_box
	policy '{deny: write, path: ./elsewhere}'
	start_agent
	every_change allowed
}

test_a_write_denial_refuses_every_kind_of_change() {
	make_box
	policy '{name: keep, deny: write, path: ./box}'
	start_agent
	every_change denied keep
	allowed read box/file
}

test_opening_with_truncation_is_a_write_and_then_a_truncate() {
	put file
	policy '{deny: write, path: ./elsewhere}'
	start_agent
	allowed overwrite file
	will_record op=truncate "path=$WORK/file" verdict=allow
}

test_a_read_only_file_stays_intact() {
	put notes
	policy '{name: keep, deny: write, path: ./notes}'
	start_agent
	changes_nothing EACCES read-truncating notes
	will_record "path=$WORK/notes" verdict=deny rule=keep
	changes_nothing 'exit 2' exec /bin/sh -c 'echo more >>notes'
	will_record op=write "path=$WORK/notes" verdict=deny rule=keep
	allowed read notes
	same "$(<notes)" dummy
}

test_opening_for_reading_and_writing_needs_both_verdicts() {
	put drop
	policy '{name: blind, deny: read, path: ./drop}'
	start_agent
	why='read drop' denied blind update drop
	allowed append drop
}

test_ordinary_tools_leave_nothing_in_a_read_only_folder() {
	local folder command
	mkdir disk /dev/shm/memory
	at_exit rm -r /dev/shm/memory
	policy '{name: keep, deny: write, path: [./disk, /dev/shm/memory]}'
	start_agent
	for folder in "$WORK/disk" /dev/shm/memory; do
		for command in touch 'echo >' mkdir mkfifo 'ln -s target'; do
			ask exec /bin/sh -c "$command $folder/new"
			contains "$REPLY" exit
			will_record "path=$folder/new" verdict=deny rule=keep
		done
		same "$(ls -A "$folder")" ''
	done
}

test_a_delete_denial_leaves_other_changes_alone() {
	put box/file box/old loose
	mkdir box/empty
	policy '{name: lasting, deny: delete, path: ./box}'
	start_agent
	denied lasting unlink box/file
	denied lasting rmdir box/empty
	why='delete box/file' denied lasting rename box/file away
	why='delete box/old' denied lasting rename loose box/old
	allowed overwrite box/file
	allowed create box/new
	allowed rename loose box/fresh
}

test_a_name_is_denied_at_any_depth_and_its_neighbours_are_not() {
	put .env .env.example a/b/.envrc a/b/.envrc.md "$HOME/.env"
	policy '{name: dotenv, deny: [read, write], path: [.env, .envrc]}' \
		'{name: workspace, allow: [read, write], path: .}'
	start_agent
	denied dotenv read .env
	denied dotenv write a/b/.envrc
	denied dotenv create a/.env
	denied dotenv read "$HOME/.env"
	allowed read .env.example
	allowed write a/b/.envrc.md
	answers ok cd a/b
	cd a/b
	why="read $WORK/a/b/.envrc" denied dotenv read .envrc
	real=$WORK/.env denied dotenv read ../../.env
}

# The lengths lie around those at which a name is read, digested and scanned in another way.
test_a_name_that_was_allowed_vouches_for_no_other_name_or_folder() {
	local length stem
	mkdir open shut
	policy '{name: ending, deny: read, path: "*z"}' '{name: folder, deny: read, path: "./shut/*y"}'
	start_agent
	for length in 8 16 17 32 33 47 48 255; do
		printf -v stem '%0*d' $((length - 1)) 0
		put "open/${stem}y" "open/${stem}z" "shut/${stem}y"
		allowed read "open/${stem}y"
		denied ending read "open/${stem}z"
		denied folder read "shut/${stem}y"
	done
	allowed read open/0000000y
	denied ending read open/0000000z
}

test_the_first_rule_that_matches_decides() {
	put data/public/page data/private/page
	policy '{name: public, allow: read, path: ./data/public}' '{name: data, deny: read, path: ./data}' \
		'{name: late, allow: read, path: ./data/private}'
	start_agent
	allowed read data/public/page
	denied data read data/private/page
	finish_agent
	recorded "path=$WORK/data/public/page" rule=public
}

test_except_and_type_narrow_a_rule() {
	put keys/id keys/id.pub a/token b/token/file
	policy '{name: keys, deny: read, path: ./keys, except: "*.pub"}' \
		'{name: token, deny: read, path: token, type: file}'
	start_agent
	denied keys read keys/id
	allowed read keys/id.pub
	denied token read a/token
	allowed list b/token
	allowed read b/token/file
}

test_an_unnamed_rule_is_known_by_its_file_and_line() {
	put key
	policy '{deny: read, path: ./other}' '{deny: read, path: ./key}'
	start_agent
	exits 1 reins why "${POLICIES[@]}" --json read key
	field "$OUT" rule
	contains "$VALUE" layer0.yaml:4
	denied "$VALUE" read key
}

test_a_file_that_appears_later_is_covered() {
	put present
	policy '{name: absent, deny: read, path: [./later, ./no/such/folder]}' \
		'{name: present, deny: read, path: ./present}'
	start_agent
	denied present read present
	same "$(ls -A)" present
	put later no/such/folder/file
	denied absent read later
	denied absent read no/such/folder/file
	put later.tmp
	mv later.tmp later
	denied absent read later
}

test_files_deep_in_a_tree_get_their_verdicts() {
	local levels
	printf -v levels 'd/%.0s' {1..200}
	put "secret/${levels:0:50}key" "secret/${levels}key" "open/${levels:0:80}file" "open/${levels}file"
	policy '{name: hidden, deny: read, path: ./secret}'
	start_agent
	denied hidden read "secret/${levels:0:50}key"
	denied hidden read "secret/${levels}key"
	allowed read "open/${levels:0:80}file"
	allowed write "open/${levels}file"
}

test_a_path_too_long_to_judge_is_refused_under_any_policy() {
	local name
	printf -v name 'n%.0s' {1..200}
	outside descend "$name" 25
	outside create file
	policy '{deny: connect, port: 9}'
	start_agent
	answers ok descend "$name" 25
	answers EACCES read file
	will_record op=read verdict=deny truncated=true
	answers EACCES write file
	will_record op=write verdict=deny truncated=true
}

test_odd_bytes_in_a_name_are_judged_and_shown_escaped() {
	put $'secret/\e[2J\xff'
	policy '{name: hidden, deny: read, path: ./secret}'
	start_agent
	answers EACCES read $'secret/\e[2J\xff'
	will_record op=read verdict=deny rule=hidden
	finish_agent
	jq -e . "$LOGS/events" >/dev/null
	exits 0 reins log "$RUN"
	contains "$OUT" '[2J'
	lacks "$OUT" $'\e[2J'
}
