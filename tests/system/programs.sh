# shellcheck shell=bash
# Rules on programs and their arguments.

# install_probe NAME...: copies, which do nothing when their first argument is "true".
install_probe() {
	local name
	for name; do
		install -D /scratch/bin/probe "$name"
	done
}

# script FILE INTERPRETER [ARGUMENT]
script() {
	echo "#!${*:2}" >"$1"
	chmod +x "$1"
}

test_a_program_is_denied_by_name_or_by_path() {
	install_probe bin/tool bin/tools vendor/anything
	policy '{name: by-name, deny: exec, program: tool}' '{name: by-path, deny: exec, program: ./vendor}'
	start_agent
	denied by-name exec bin/tool create ran
	denied by-path exec vendor/anything create ran
	allowed exec bin/tools create ran
	[[ -e ran ]]
}

test_fork_exec_and_exit_tell_a_process_s_life() {
	local process
	install_probe tool
	policy '{deny: exec, program: other}'
	start_agent
	answers 'exit 7' exec ./tool exit 7 '' 'two words'
	finish_agent
	recorded_times 1 op=exec "path=$WORK/tool" "cwd=$WORK" called_as=./tool "ppid=$AGENT_PID" \
		'argv=["./tool","exit","7","","two words"]' verdict=allow interpreter= anonymous=
	field "$EVENT" process
	process=$VALUE
	recorded_times 1 op=fork "process=$process"
	recorded_times 1 op=exit "process=$process" exit_code=7 "exe=$WORK/tool" signal=
	field "$EVENT" parent
	recorded op=exit "process=$VALUE" "pid=$AGENT_PID" exit_code=0
}

test_starting_a_program_needs_no_right_to_read_it() {
	install_probe tool
	policy '{name: blind, deny: read, path: ./tool}'
	start_agent
	allowed exec ./tool true
	denied blind read tool
}

test_a_denied_name_that_is_a_symlink_is_refused_with_both_names() {
	install_probe bin/multi
	ln -s multi bin/danger
	ln -s multi bin/harmless
	policy '{name: no-danger, deny: exec, program: danger}'
	start_agent
	real=bin/multi denied no-danger exec bin/danger create ran
	real=bin/multi allowed exec bin/harmless true
	finish_agent
	recorded verdict=deny "path=$WORK/bin/multi" called_as=bin/danger
}

test_loading_warns_when_other_commands_share_a_denied_target() {
	install_probe bin/multi
	ln -s multi bin/danger
	ln -s multi bin/harmless
	policy '{name: no-danger, deny: exec, program: ./bin/danger}'
	exits 0 reins check "$LAYER"
	contains "$OUT$ERR" bin/multi
	start_agent
	real=bin/multi denied no-danger exec bin/danger true
	real=bin/multi denied no-danger exec bin/harmless true
}

test_a_symlink_neither_hides_a_denied_program_nor_fakes_an_allowed_one() {
	install_probe bin/denied bin/unlisted bin/listed
	ln -s bin/denied disguise
	ln -s bin/unlisted listed
	policy '{name: named, deny: exec, program: denied}' '{allow: exec, program: [listed, probe]}' \
		'{name: rest, deny: exec}'
	start_agent
	real=bin/denied denied named exec ./disguise true
	real=bin/unlisted denied rest exec ./listed true
	allowed exec bin/listed true
}

test_a_script_and_its_interpreter_are_both_judged() {
	install_probe good evil
	script denied.sh "$WORK/good" true
	script uses-evil "$WORK/evil" true
	script fine "$WORK/good" true
	policy '{name: script, deny: exec, program: ./denied.sh}' '{name: evil, deny: exec, program: evil}'
	exits 0 reins check "$LAYER"
	contains "$OUT$ERR" read
	start_agent
	denied script exec ./denied.sh
	denied evil exec ./uses-evil
	allowed exec ./fine
	finish_agent
	recorded "path=$WORK/denied.sh" "interpreter=$WORK/good"
	recorded "path=$WORK/uses-evil" "interpreter=$WORK/evil"
	recorded_times 1 op=exec "path=$WORK/fine" "interpreter=$WORK/good"
}

test_programs_without_a_name_are_recorded_as_such() {
	install_probe tool
	policy '{deny: exec, program: other}'
	start_agent
	answers ok exec-memfd tool true
	will_record op=exec anonymous=true verdict=allow
	answers ok exec-unlinked tool true
	will_record op=exec anonymous=true verdict=allow
}

test_an_allow_list_refuses_programs_without_a_name() {
	install_probe tool
	policy '{allow: exec, program: [probe, tool, "*copy*"]}' '{name: rest, deny: exec}'
	start_agent
	allowed exec ./tool true
	changes_nothing EACCES exec-memfd tool create ran
	will_record op=exec anonymous=true verdict=deny rule=rest
	answers EACCES exec-unlinked tool create ran
	will_record op=exec anonymous=true verdict=deny rule=rest
	[[ ! -e ran ]]
}

forbid_force_push() {
	install_probe git
	policy '{name: force, deny: exec, program: git, args: [push, "{-f,--force*}"]}'
	start_agent
}

test_an_args_rule_needs_all_its_words_in_any_order() {
	forbid_force_push
	denied force exec ./git true push -f
	denied force exec ./git true --force-with-lease origin push
	allowed exec ./git true push origin
	allowed exec ./git true fetch -f
	allowed exec ./git true 'push -f'
	allowed exec /scratch/bin/probe true push -f
}

test_an_args_rule_covers_a_called_name_a_script_and_an_interpreter() {
	install_probe tool shell
	ln -s tool git
	script deploy "$WORK/tool" true
	script job "$WORK/shell" true
	policy '{name: force, deny: exec, program: [git, deploy, shell], args: -f}'
	start_agent
	real=tool denied force exec ./git true -f
	denied force exec "$WORK/shell" true -f
	denied force exec ./deploy -f
	denied force exec ./job -f
	allowed exec ./tool true -f
	allowed exec ./deploy -n
	allowed exec ./job -n
}

test_the_last_word_of_a_very_long_argument_list_is_judged() {
	local shape
	install_probe git
	policy '{name: force, deny: exec, program: git, args: -f}'
	start_agent
	for shape in '50000 1' '12 130000'; do
		answers EACCES exec-padded ./git "${shape% *}" "${shape#* }" -f
		will_record op=exec verdict=deny rule=force truncated=true
		answers ok exec-padded ./git "${shape% *}" "${shape#* }" -n
		will_record op=exec verdict=allow truncated=true
	done
}

test_secrets_in_arguments_are_masked() {
	local token=ghp_dummy0dummy0dummy0dummy0dummy0dummy0
	exits 0 governed -- probe true --password=dummy-password "$token" plain
	exits 0 reins log job --json --op exec
	contains "$OUT" plain
	lacks "$OUT" dummy-password
	lacks "$OUT" "$token"
}

test_a_kill_rule_ends_the_acting_process_alone() {
	put canary plain
	install_probe forbidden
	policy '{name: trap, kill: [read, write], path: ./canary}' \
		'{name: never, kill: exec, program: forbidden}' '{name: far, kill: connect, host: 127.0.0.9}'
	start_agent
	killed trap read canary
	killed trap unlink canary
	killed never exec ./forbidden create ran
	killed far connect 127.0.0.9 8000
	allowed read plain
}
