# shellcheck shell=bash
# shellcheck disable=SC2016 # these dollars are for other programs
# `reins hook install`, and a hook's bad input. What needs a daemon is in system/hooks.sh.

unset SUDO_UID CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME PI_CODING_AGENT_DIR
PATH=$BUILD/sanitized:$PATH
SETTINGS=.claude/settings.json

# settings FORMAT: of printf.
settings() {
	mkdir -p .claude
	# shellcheck disable=SC2059
	printf "$1" >"$SETTINGS"
}

# commands_in FILE EVENT
commands_in() {
	jq -r --arg event "$2" '.hooks[$event][].hooks[] | select(.type == "command").command' "$1"
}

# installs AGENT FILE EVENT...
installs() {
	local event first
	exits 0 reins hook install "$1"
	contains "$OUT" "/$2"
	same "$(jq -r '.hooks | keys_unsorted | join(" ")' "$2")" "${*:3}"
	first=$(stat -c %i "$2")
	exits 0 reins hook install "$1"
	contains "$OUT" already
	same "$(stat -c %i "$2")" "$first"
	for event in "${@:3}"; do
		same "$(commands_in "$2" "$event")" "'$BUILD/sanitized/reins' hook || true"
	done
}

test_each_agent_gets_its_events_once() {
	installs claude .claude/settings.json PreToolUse PostToolUse PostToolUseFailure
	installs codex .codex/hooks.json PreToolUse PostToolUse
	installs gemini .gemini/settings.json BeforeTool AfterTool
	CLAUDE_CONFIG_DIR=$CASE/a/b installs claude a/b/settings.json PreToolUse PostToolUse PostToolUseFailure
	CODEX_HOME=$CASE/c installs codex c/hooks.json PreToolUse PostToolUse
	GEMINI_CLI_HOME=$CASE/g installs gemini g/.gemini/settings.json BeforeTool AfterTool
	exits 2 reins hook install cursor
	contains "$ERR" 'claude, codex, gemini or pi'
}

test_other_settings_keep_their_order_mode_and_link() {
	local theirs='{"z":0.1,"hooks":{"Stop":[],"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"mine"}]}]},"a":"é"}'
	mkdir .claude dotfiles
	echo "$theirs" >dotfiles/claude.json
	chmod 640 dotfiles/claude.json
	ln -s ../dotfiles/claude.json "$SETTINGS"
	exits 0 reins hook install claude
	same "$(stat -c %F "$SETTINGS") $(stat -c %a dotfiles/*)" 'symbolic link 640'
	same "$(jq -c 'del(.hooks | .PreToolUse[1], .PostToolUse, .PostToolUseFailure)' "$SETTINGS")" "$theirs"
	contains "$(commands_in "$SETTINGS" PreToolUse)" "mine"$'\n'"'$BUILD/"
	contains "$(<"$SETTINGS")" '"z": 0.1,'
}

test_a_byte_order_mark_tabs_and_line_ends_stay() {
	settings '\xef\xbb\xbf{\r\n\t"a": 0.30000000000000004\r\n}\r\n'
	exits 0 reins hook install claude
	contains "$(<"$SETTINGS")" $'\xef\xbb\xbf{\r\n\t"a": 0.30000000000000004,\r\n\t"hooks": {\r\n\t\t"PreToolUse"'
	settings '\n'
	installs claude "$SETTINGS" PreToolUse PostToolUse PostToolUseFailure
}

# is_left CONTENT CAUSE
is_left() {
	settings "$1"
	cp "$SETTINGS" before
	exits 2 reins hook install claude
	contains "$ERR" "$2"
	cmp "$SETTINGS" before
	same "$(ls .claude)" settings.json
}

test_settings_that_cannot_be_merged_are_left() {
	is_left '{\n// mine\n"a": 1}' 'line 2 has a comment'
	is_left '{"a": 1,}' 'line 1 is not valid JSON'
	is_left '{"a": 1, "a": 2}' duplicate
	is_left '\xff\xfe{\0}\0' 'not UTF-8'
	is_left '[]' 'not a JSON object'
	is_left '{"hooks": {"PostToolUse": {}}}' 'hooks.PostToolUse is not a list'
}

test_the_command_survives_an_odd_folder_a_move_and_a_removal() {
	local folder=$CASE/$'it\'s $HOME `and` "so"\non' command
	mkdir "$folder"
	cp "$BUILD/reins" "$folder"
	reins hook install gemini
	"$folder/reins" hook install gemini
	command=$(commands_in .gemini/settings.json AfterTool)
	lacks "$command" "$BUILD"
	lacks "$command" '$HOME'
	exits 0 sh -c "$command" </dev/null
	contains "$ERR" 'not JSON'
	rm "$folder/reins"
	exits 0 sh -c "$command" </dev/null
}

test_pis_extension_replaces_only_itself_and_never_throws() {
	local file=.pi/agent/extensions/reins.js
	cp "$BUILD/reins" .
	reins hook install pi
	./reins hook install pi
	contains "$(<"$file")" "\"$CASE/reins\""
	exits 0 ./reins hook install pi
	contains "$OUT" already
	rm reins
	exits 0 "$CACHE/node/bin/node" -e 'require(process.argv[1])({
		on: async (name, handle) => console.log(name, await handle({ toolCallId: "a" })) })' "./$file"
	same "$OUT" $'tool_call undefined\ntool_result undefined'
	echo '// mine' >"$file"
	exits 2 reins hook install pi
	same "$(<"$file")" '// mine'
}

# does_nothing CAUSE
does_nothing() {
	exits 0 reins hook
	same "$OUT" '{}'
	contains "$ERR" "$1"
}

test_bad_input_never_blocks_a_tool() {
	does_nothing 'not JSON' </dev/null
	does_nothing 'not JSON' <<<'{"hook_event_name": "\ud8'
	does_nothing hook_event_name <<<'[]'
	does_nothing "'Stop'" <<<'{"hook_event_name": "Stop"}'
	does_nothing 'more than 64 MB' </dev/zero
	does_nothing 'gave up' <&"$SILENCE"
	exits 1 reins hook --unknown
	exits 1 reins hook unknown
}
