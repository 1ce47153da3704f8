# shellcheck shell=bash
# shellcheck disable=SC2016 # an inner shell expands these
# Rules with `by` and `under`. The folder bin is root's, and mine is the user dev's.
# shellcheck source=tests/harness/tools.sh
source "$TOP/tests/harness/tools.sh"

PROTECTED='{name: protected, deny: write, path: ./bin}'
LIBC=/usr/lib/x86_64-linux-gnu/libc.so.6

install_tool() {
	install -D /scratch/bin/probe bin/tool
	dev_makes mine
}

reload() {
	exits 0 reins reload agent "${POLICIES[@]}"
}

test_a_grant_goes_to_the_installed_file_alone() {
	install_tool
	dev_makes mine/{copy,link,symlink}
	install -o dev bin/tool mine/copy/tool
	install -D -m 775 bin/tool shared/tool
	install -D bin/tool sticky/tool
	install -D bin/tool sticky/roots/tool
	chmod 1777 sticky
	ln /scratch/bin/probe mine/link/tool
	ln -s /scratch/bin/probe mine/symlink/tool
	ln -s ../bin/tool mine/alias
	lend_key 'by: tool'
	start_agent --user dev
	gets_key exec bin/tool read key
	gets_key exec mine/alias read key
	gets_key exec sticky/roots/tool read key
	gets_key exec bin/tool orphan read key
	misses_key - read key
	misses_key - exec bin/tool become /scratch/bin/probe read key
	for folder in mine/copy mine/link shared sticky; do
		misses_key 'could write the program' exec "$folder/tool" read key
	done
	misses_key 'only called by that name' exec mine/symlink/tool read key
	misses_key - exec-memfd bin/tool read key
	finish_with_causes
}

test_root_is_granted_only_what_the_policy_always_protects() {
	install_tool
	for folder in open asked depends; do install -D bin/tool "$folder/tool"; done
	lend_key 'by: tool' "$PROTECTED" '{ask: write, path: ./asked}' \
		'{allow: write, path: ./depends, by: installer}' '{deny: write, path: ./depends}'
	ln bin/tool mine/other-name
	start_agent
	gets_key exec bin/tool read key
	for folder in open asked depends; do
		misses_key 'could write the program' exec "$folder/tool" read key
	done
	outside touch mine/other-name
	misses_key 'has changed since the run began' exec bin/tool read key
	finish_with_causes
}

test_a_run_that_becomes_root_loses_what_rested_on_modes() {
	install_tool
	install -m 4755 bin/tool bin/elevate
	lend_key 'under: tool'
	start_agent --user dev
	answers ok become bin/tool serve
	gets_key read key
	answers ok exec bin/elevate true
	misses_key 'could write the program' read key
	misses_key 'could write the program' exec bin/tool read key
	finish_with_causes
}

test_a_refusal_follows_any_name_and_under_outlasts_forks_and_execs() {
	install_tool
	put key notes
	ln -s /scratch/bin/probe mine/tool
	policy '{name: below, deny: read, path: ./key, under: tool}' \
		'{name: itself, deny: read, path: ./notes, by: tool}'
	start_agent
	for tool in bin/tool mine/tool; do
		answers 'exit 1' exec "$tool" read notes
		will_record rule=itself verdict=deny
	done
	answers ok exec bin/tool become /scratch/bin/probe read notes
	answers ok read key
	answers ok become bin/tool become /scratch/bin/probe serve
	answers EACCES orphan read key
	will_record rule=below verdict=deny
	answers ok read notes
}

test_by_names_the_caller_of_an_exec_and_of_a_connection() {
	install_tool
	outside listen 127.0.0.1 7001
	policy "$PROTECTED" '{allow: exec, program: probe32, by: tool}' \
		'{name: no-exec, deny: exec, program: probe32}' '{allow: connect, port: 7001, by: tool}' \
		'{name: no-net, deny: connect, port: 7001}'
	start_agent
	answers ok exec bin/tool exec /scratch/bin/probe32 true
	denied no-exec exec /scratch/bin/probe32 true
	answers ok exec bin/tool connect 127.0.0.1 7001
	denied no-net connect 127.0.0.1 7001
}

test_a_holder_cannot_be_traced_or_read() {
	local tool plain file verb
	install_tool
	set_for_test /proc/sys/kernel/core_pattern core
	lend_key 'by: tool' "$PROTECTED"
	start_agent
	ask launch bin/tool
	tool=$REPLY
	ask launch /scratch/bin/probe
	plain=$REPLY
	for verb in ptrace peek take-fd; do
		answers ok "$verb" "$plain"
		answers EPERM "$verb" "$tool"
		will_record op=guard rule=reins:tool verdict=deny
	done
	for file in mem environ fd/2; do
		answers ok read "/proc/$plain/$file"
		answers EACCES read "/proc/$tool/$file"
		will_record op=guard rule=reins:tool verdict=deny
	done
	answers ok exec bin/tool peek "$tool"
	answers ok exec /bin/ps -p "$tool" -o args
	file_has "$LOGS/test" 'bin/tool serve'
	answers SIGABRT exec bin/tool dump-core
	will_record op=guard rule=reins:tool verdict=deny
	[[ ! -e core ]]
	answers SIGABRT exec /scratch/bin/probe dump-core
	[[ -s core ]]
}

test_a_tool_that_starts_in_other_hands_is_granted_nothing() {
	local long
	install_tool
	printf -v long '%0256d' 0
	lend_key 'under: tool' "$PROTECTED"
	start_agent
	misses_key 'under a tracer' exec-traced bin/tool read key
	misses_key 'under a tracer' child listened filtered become bin/tool read key
	misses_key 'under a tracer' child profiled become bin/tool read key
	gets_key child filtered become bin/tool read key
	for variable in LD_PRELOAD=x LD_AUDIT=x NODE_OPTIONS=x 'BASH_FUNC_cat%%=() { :; }'; do
		misses_key 'variable that loads code' child with "A=$long" with "$variable" become bin/tool read key ''
	done
	gets_key child with LD_PRELOAD= with "A=${long:2}LD_PRELOAD=x" become bin/tool read key LD_AUDIT=x
	gets_key exec bin/tool with LD_PRELOAD=x become /scratch/bin/probe read key
	finish_with_causes
}

test_a_grant_ends_with_a_library_that_the_run_could_write() {
	install_tool
	install /bin/cat bin/reader
	install -o dev "$LIBC" mine
	install -D "$LIBC" lib/libc.so.6
	lend_key 'by: [tool, reader]'
	start_agent --user dev
	gets_key exec bin/reader key
	gets_key child with LD_LIBRARY_PATH=lib become bin/reader key
	misses_key 'loaded a library' child with LD_LIBRARY_PATH=mine become bin/reader key
	gets_key exec bin/tool mapped data mine/libc.so.6 read key
	misses_key 'loaded a library' exec bin/tool mapped code mine/libc.so.6 read key
	misses_key 'loaded a library' exec bin/tool mapped library mine/libc.so.6 read key
	finish_with_causes

	lend_key 'by: [tool, reader]' "$PROTECTED"
	start_agent
	gets_key exec bin/reader key
	misses_key 'loaded a library' child with LD_LIBRARY_PATH=lib become bin/reader key
	answers ok touch lib/libc.so.6
	answers ok unshare
	gets_key exec bin/reader key
	answers ok bind lib/libc.so.6 "$LIBC"
	misses_key 'loaded a library' exec bin/reader key
	finish_with_causes
}

test_a_script_needs_a_sound_interpreter_and_a_firm_name() {
	install_tool
	dev_makes mine/{copy,link,folder}
	install -o dev /bin/dash mine/copy/dash
	ln -s /bin/dash mine/link/dash
	ln -s ../bin/direct.sh mine/alias
	ln -s direct.sh bin/alias
	ln -s bin/direct.sh roots-alias
	write_script bin/direct.sh '#!/bin/sh' ': <key'
	write_script bin/hop.sh '#!/usr/bin/env dash' ': <key'
	write_script bin/loose.sh "#!$WORK/mine/copy/dash" ': <key'
	write_script bin/nested.sh "#!$WORK/mine/shell" ': <key'
	write_script mine/shell '#!/bin/sh' ': <key'
	write_script bin/wrapper.sh '#!/bin/sh' 'exec probe read key'
	lend_key 'by: "*.sh"'
	start_agent --user dev
	gets_key exec bin/direct.sh
	gets_key exec bin/alias
	gets_key exec bin/hop.sh
	gets_key child with PATH=mine/folder:/usr/bin become bin/hop.sh
	misses_key - exec /bin/sh bin/direct.sh
	misses_key - exec bin/wrapper.sh
	misses_key "script's interpreter" exec bin/loose.sh
	misses_key "script's interpreter" exec bin/nested.sh
	misses_key "script's interpreter" child with PATH=mine/copy become bin/hop.sh
	misses_key 'redirect the name' child with PATH=mine/link become bin/hop.sh
	misses_key 'redirect the name' exec mine/alias
	misses_key 'redirect the name' exec mine/folder/../../bin/direct.sh
	finish_with_causes

	lend_key 'by: "*.sh"' "$PROTECTED"
	start_agent
	gets_key exec bin/hop.sh
	gets_key exec bin/alias
	misses_key 'redirect the name' exec roots-alias
	answers ok unshare
	misses_key 'redirect the name' exec bin/hop.sh
	finish_with_causes
}

test_a_reload_names_what_is_running_and_grants_it_nothing() {
	install_tool
	install bin/tool bin/outer
	put notes
	policy "$PROTECTED"
	start_agent
	answers ok become bin/outer delegate bin/tool
	lend_key 'by: tool' "$PROTECTED" '{name: below, deny: read, path: ./notes, under: outer}'
	reload
	answers EACCES orphan read notes
	will_record rule=below verdict=deny
	misses_key 'started before the rule' read key
	gets_key exec bin/tool read key
	finish_with_causes
}

test_a_grant_outlasts_the_daemon_and_reloads_that_protect_the_tool() {
	install_tool
	lend_key 'by: tool' "$PROTECTED"
	start_agent
	answers ok become bin/tool serve
	stop_daemon KILL
	gets_key read key
	start_daemon
	lend_key 'by: tool' '{deny: read, path: ./notes, by: other}' "$PROTECTED"
	reload
	gets_key read key
	lend_key 'by: tool'
	reload
	misses_key 'could write the program' read key
	lend_key 'by: tool' "$PROTECTED"
	reload
	misses_key 'could write the program' read key
	answers ok become bin/tool serve
	gets_key read key
	policy "$PROTECTED"
	reload
	answers ok become /scratch/bin/probe serve
	lend_key 'by: tool' "$PROTECTED"
	reload
	misses_key - read key
	finish_with_causes
}
