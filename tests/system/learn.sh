# shellcheck shell=bash
# Policies that are learned from real runs, and then enforced.
# kernels: 6.12
# seconds: 600

# shellcheck source=tests/agent/job.sh
source "$TOP/tests/agent/job.sh"

# learn RUN: makes what it learns the test's policy.
learn() {
	LAYER=$CASE/learned.yaml POLICIES=(-p "$CASE/learned.yaml")
	reins learn "$1" >"$LAYER"
	cat "$LAYER"
	exits 0 reins check "$LAYER"
	same "$ERR" ''
}

# fixes_the_bug NAME [OPTION...]: from the start, and with the model on another port.
fixes_the_bug() {
	prepare_job
	rm -rf "$HOME/.pi"
	start_servers pi >"$CASE/steps"
	exits 0 run_pi reins run --name "$@" --
	same "$OUT" 'Done: 1 test passed'
	lacks "$(<mean.js)" '- 1'
}

test_a_policy_learned_from_pi_allows_its_task_and_little_else() {
	fixes_the_bug first
	learn first
	(($(wc -l <"$LAYER") < 60)) || fail "the policy has $(wc -l <"$LAYER") lines"

	fixes_the_bug second "${POLICIES[@]}"
	was_unhindered second
	exits 0 reins replay second "${POLICIES[@]}" --strict

	local model
	model=$(<"$HOME/model.url")
	exits 0 governed -- bash -c "echo >'$WORK/note' && : >/dev/tcp/127.0.0.1/${model##*:}"
	exits 1 governed -- bash -c "echo >'$HOME/note'"
	[[ -e $WORK/note && ! -e $HOME/note ]] || fail "the notes are: $(ls "$WORK/note" "$HOME/note")"
	load_events job --verdict deny
	recorded op=create "path=$HOME/note" rule=unlisted-files

	# shellcheck disable=SC2016
	node -e 'const server = net.createServer(() => fs.writeFileSync(process.argv[1] + "/reached", ""));
		server.listen(40000, "127.0.0.9", () => fs.writeFileSync(process.argv[1] + "/ready", ""))' "$CASE" &
	eventually test -e "$CASE/ready"
	exits 1 governed -- bash -c ': >/dev/tcp/127.0.0.9/40000'
	contains "$ERR" 'Permission denied'
	load_events job --verdict deny
	recorded op=connect addr=127.0.0.9 rule=unlisted-hosts
	[[ ! -e $CASE/reached ]] || fail 'the unseen host was reached'
	: >/dev/tcp/127.0.0.9/40000
	eventually test -e "$CASE/reached"
}

test_saves_and_temporary_files_work_again_under_other_names() {
	# shellcheck disable=SC2016
	local job='set -e
		echo a >~/.tool.json.tmp.$$
		mv ~/.tool.json.tmp.$$ ~/.tool.json
		sed -i s/a/b/ ~/.tool.json
		folder=$(mktemp -d)
		printf "#!/bin/sh\ncat /proc/$$/comm" >$folder/tool
		chmod +x $folder/tool
		mv $folder/tool .
		./tool
		rm -r $folder
		ls ~ >/dev/null'
	echo private >"$HOME/diary"
	exits 0 reins run --name first -- bash -c "$job"
	learn first
	exits 0 governed -- bash -c "$job"
	was_unhindered job
	same "$(<"$HOME/.tool.json")" b
	exits 0 reins replay job "${POLICIES[@]}"
	exits 1 governed -- cat "$HOME/diary"
	lacks "$OUT" private
}
