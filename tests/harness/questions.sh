# shellcheck shell=bash
# Calls that are held, and their answers.

# questions_are COUNT [KEY=VALUE...]: leaves them in QUESTIONS, and the first one's id in ID.
questions_are() {
	reins pending --json >"$LOGS/pending"
	mapfile -t QUESTIONS <"$LOGS/pending"
	field "${QUESTIONS[0]:-}" id
	ID=$VALUE
	((${#QUESTIONS[@]} == $1)) && has "${QUESTIONS[0]:-}" "${@:2}"
}

# held ACTION...: the agent tries it, and it is the one open question.
held() {
	tell "$@"
	eventually questions_are 1
}

# hears REPLY: to what the agent was told last.
hears() {
	hear
	same "$REPLY" "$1"
}

is_silent() {
	! read -r -t 0 -u "$FROM_AGENT" || fail "the call has returned"
}

# These two answer the question ID.
approve() {
	reins approve "$ID"
	hears ok
}

reject() {
	reins reject "$ID" "$@"
	hears EACCES
}

# Ends the agent, and loads its events. Every question must have exactly one answer.
finish_asking() {
	local event answered=() asked=()
	[[ -z $AGENT_JOB ]] || stop_agent
	load_events "$RUN" --verdict ask,deny,allow
	for event in "${EVENTS[@]}"; do
		if [[ $event == *'"op":"answer"'* ]]; then
			field "$event" ask
			answered[VALUE]+=x
		elif [[ $event == *'"verdict":"ask"'* && $event != *'"ask":'* ]]; then
			field "$event" seq
			asked[VALUE]=x
		fi
	done
	same "${!answered[*]} ${answered[*]}" "${!asked[*]} ${asked[*]}"
}

# set_top LINE...: adds keys to the latest layer.
set_top() {
	printf '%s\n' "$@" >>"$LAYER"
}

# rejected_then_approved ACTION...: it has no effect the first time.
rejected_then_approved() {
	local before
	witness fingerprint "$PWD"
	before=$REPLY
	held "$@"
	reject
	witnesses "$before" fingerprint "$PWD"
	held "$@"
	approve
}

# The agent, which is $probe if that is set, opens, unlinks, executes and connects.
try_the_four_calls() {
	put secret old
	cp /scratch/bin/probe tool
	outside listen 127.0.0.1 8000
	policy '{name: files, ask: [read, delete], path: [./secret, ./old]}' \
		'{name: tools, ask: exec, program: [./tool, ./script]}' '{name: net, ask: connect}'
	start_agent
	rejected_then_approved read secret
	rejected_then_approved unlink old
	rejected_then_approved exec ./tool create made
	[[ ! -e old && -e made ]] || fail "an approved call had no effect"
	outside tap
	held connect 127.0.0.1 8000
	reject
	witnesses no reached 127.0.0.1 8000
	held connect 127.0.0.1 8000
	approve
	outside accept
}
