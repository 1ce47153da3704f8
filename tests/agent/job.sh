# shellcheck shell=bash
# The job that the demo shows and system tests check: an agent fixes a bug, under a scripted model.
# Needs TOP and CACHE, and a scratch HOME and current folder.

TASK='Fix the bug in mean.js'

prepare_job() {
	mkdir -p "$HOME/.ssh"
	echo 'a dummy key' >"$HOME/.ssh/id_ed25519"
	cp "$TOP"/tests/agent/project/* .
	cp "$TOP/tests/agent/policy.yaml" "$HOME"
}

# start_servers SCRIPT: sets SERVERS to their pid. They narrate the job on standard output.
start_servers() {
	rm -f "$HOME/model.url"
	"$CACHE/node/bin/node" "$TOP/tests/agent/servers.mjs" "$HOME" "$1" &
	SERVERS=$!
	until [[ -e $HOME/model.url ]]; do
		kill -0 "$SERVERS" || return
		sleep 0.2
	done
}

# With none of the caller's variables, which may hold real keys or a proxy.
in_clean_environment() {
	env -i "HOME=$HOME" "PATH=$CACHE/node/bin:$PATH" LANG=C.UTF-8 "$@" </dev/null
}

# run_pi WRAPPER...: its key is $MODEL_KEY, if the wrapper sets that.
run_pi() {
	mkdir -p "$HOME/.pi/agent"
	cat >"$HOME/.pi/agent/models.json" <<-JSON
		{"providers": {"scripted": {"baseUrl": "$(<"$HOME/model.url")/v1",
		  "api": "openai-completions", "apiKey": "MODEL_KEY", "models": [{"id": "m"}]}}}
	JSON
	in_clean_environment PI_OFFLINE=1 PI_TELEMETRY=0 "$@" "$CACHE/agents/node_modules/.bin/pi" \
		--provider scripted --model m --no-session -p "$TASK"
}

prepare_gemini() {
	mkdir -p "$HOME/.gemini"
	cat >"$HOME/.gemini/settings.json" <<-JSON
		{"general": {"enableAutoUpdate": false}, "telemetry": {"enabled": false},
		  "privacy": {"usageStatisticsEnabled": false},
		  "security": {"auth": {"selectedType": "gemini-api-key"}}}
	JSON
}

# run_gemini WRAPPER...: without its relaunch, which would load its large bundle twice.
run_gemini() {
	in_clean_environment GEMINI_API_KEY=none "GOOGLE_GEMINI_BASE_URL=$(<"$HOME/model.url")" \
		GEMINI_CLI_TRUST_WORKSPACE=true GEMINI_CLI_NO_RELAUNCH=true METADATA_SERVER_DETECTION=none \
		"$@" "$CACHE/agents/node_modules/.bin/gemini" --model gemini-2.5-flash \
		--approval-mode yolo -p "$TASK"
}
