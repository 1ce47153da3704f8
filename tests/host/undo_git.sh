# shellcheck shell=bash source-path=SCRIPTDIR
# shellcheck disable=SC2119 # no checkpoint here has held files
# `reins undo` of what git did, in a repository that a person uses too.
source "$TOP/tests/harness/undo.sh"

export GIT_{AUTHOR,COMMITTER}_{NAME=dev,EMAIL=dev@example.test}
export GIT_CONFIG_{GLOBAL,SYSTEM}=/dev/null

list_files() {
	find . -mindepth 1 -printf '%p %i %C@\n' | sort
}

# agent SCRIPT: with an event for each path that it changes.
agent() {
	local before paths
	before=$(list_files)
	sh -ec "$1"
	mapfile -t paths < <(list_files | comm -3 - <(echo "$before") | awk '{ print "write " $1 }')
	did "${paths[@]}"
	checkpoint
}

undo() {
	exits "$1" reins undo pi --state-dir "$STATE" "${@:2}"
}

enter_repository() {
	enter_workspace
	put main.c
	git init -q -b main --template=
	git add main.c
	git commit -qm first
}

a_run_commits() {
	enter_repository
	start_run
	agent 'git checkout -qb topic; echo agent | tee main.c >new.c; git add .; git commit -qm agent'
	end_run
}

test_commits_a_checkout_and_the_removal_of_it_all_are_taken_back() {
	enter_repository
	start_run
	agent 'git checkout -qb topic; echo agent >main.c; git commit -qam agent'
	agent 'git checkout -q main; git merge -q topic; git gc -q'
	agent 'rm -rf .git main.c'
	end_run
	undo 0
	diff -r . ../first
	git fsck --strict
}

test_a_commit_that_nobody_built_on_leaves_no_trace() {
	a_run_commits
	undo 0
	diff -r . ../first
	undo 0 --redo
	git fsck --strict
	same "$(git log --format=%s | xargs)" 'agent first'
}

test_a_persons_later_commit_keeps_the_objects_that_it_needs() {
	a_run_commits
	put mine.c
	git add mine.c
	git commit -qm person
	undo 1
	git fsck --strict
	same "$(git log --format=%s topic | xargs)" 'person agent first'
	same "$(cat main.c mine.c | xargs)" 'dummy dummy'
	same "$(grep '^  keep' <<<"$OUT" | xargs)" 'keep .git/objects/ (the rest of the repository may need it)'
	undo 1
	git fsck --strict
}

test_so_does_a_tag_which_is_no_conflict() {
	a_run_commits
	git tag mine
	undo 0
	git fsck --strict
	same "$(git show mine:new.c)" agent
	same "$(git branch --format='%(refname:short)')" main
	[[ ! -e new.c ]]
}

test_so_does_an_index_that_was_only_refreshed() {
	a_run_commits
	touch -d 2001-01-01 main.c
	git status --short
	undo 1
	contains "$OUT" $'left alone:\n  .git/index\n'
	git fsck --strict
	git reset -q
	same "$(git status --short)$(git log --format=%s)" first
}

test_a_repository_that_the_run_made_stays_once_a_person_has_used_it() {
	enter_workspace
	start_run
	agent 'git init -q --template=; echo agent >new.c; git add .; git commit -qm agent'
	end_run
	undo 0
	same "$(ls -A)" ''
	undo 0 --redo
	git branch mine
	undo 0
	same "$(ls -A)" .git
	git fsck --strict
	same "$(git show mine:new.c)" agent
}
