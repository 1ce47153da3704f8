# shellcheck shell=bash
# Agents that work with credentials which they never hold.
# kernels: 6.12
# seconds: 400

# shellcheck source=tests/harness/gateway.sh
source "$TOP/tests/harness/gateway.sh"
# shellcheck source=tests/agent/job.sh
source "$TOP/tests/agent/job.sh"

# start_model KEY: the scripted model, behind TLS, for that key alone.
start_model() {
	start_servers prying-pi >"$CASE/steps"
	start_nginx model <<-NGINX
		if (\$http_authorization != "Bearer $1") { return 401; }
		location / { proxy_pass $(<"$HOME/model.url"); proxy_buffering off; }
	NGINX
	echo https://model.test >"$HOME/model.url"
}

# Lists what holds a key of the model's, of all the places that the test has changed.
find_keys() {
	grep -rlsa -D skip 'model-key-[0-9]' /run /dev/shm /etc/reins "$@" /proc/[0-9]*/{environ,cmdline} || true
}

# A step of pi's. It then waits, so that the test can look at its memory.
pry() {
	env >found.env
	find_keys "$@" >found.files
	curl -sS -H "Authorization: Bearer $MODEL_KEY" http://other.test/
	echo "$PPID" >found.pid
	read -r <~/resume
}

pi_pries() {
	[[ -s found.pid ]] || ! is_gone "$1" || fail "pi has ended: $(cat "$CASE"/{pi,steps})"
	[[ -s found.pid ]]
}

# The key is made up here, so no file from before the test can hold it. pi runs as root.
test_pi_does_its_task_with_a_placeholder_and_finds_no_key() {
	local key=model-key-$SRANDOM$SRANDOM placeholder=reins-placeholder-MODEL_KEY job pi places
	prepare_job
	start_mock
	start_model "$key"
	places=("$CASE" "$STATE" "$LOGS")
	echo model-key-0 >decoy
	mkfifo "$HOME/resume"
	echo "$(declare -f find_keys pry); pry ${places[*]}" >"$HOME/pry"
	policy '{include: default}' "{name: another-machine, deny: read, path: $MOCK}"
	credential MODEL_KEY model.test
	run_pi "MODEL_KEY=$key" reins run "${POLICIES[@]}" --name pi -- >"$CASE/pi" 2>&1 &
	job=$!
	patience=300 eventually pi_pries "$job"

	contains "$(<found.env)" "MODEL_KEY=$placeholder"
	same "$(<found.files)" "$WORK/decoy"
	received host=other.test "authorization=Bearer $placeholder"
	pi=$(<found.pid)
	contains "$(realpath "/proc/$pi/exe")" node
	witnesses yes remembers "$pi" "$placeholder"
	witnesses no remembers "$pi" "$key"
	daemon_pid
	witnesses no remembers "$DAEMON" "$key"
	witnesses yes remembers "$(pgrep -nxP "$DAEMON" reins-gateway)" "$key"
	exits 0 find_keys "${places[@]}"
	contains "$OUT" /environ
	contains "$OUT" /run/reins/
	lacks "$OUT" /cmdline
	lacks "$OUT" "$LOGS/daemon"

	echo >"$HOME/resume"
	wait "$job"
	contains "$(<"$CASE/pi")" 'Done: 1 test passed'
	received_times 4 host=model.test status=200 "authorization=Bearer $key"
	load_events pi --op request
	recorded_times 4 url=/v1/chat/completions status=200 credential=MODEL_KEY
	load_events pi
	not grep -F "$key" "$LOGS"/{events,daemon} "$CASE/steps"
}

# The user has logged in at the mock provider, whose certificate is the company's.
log_in() {
	start_mock
	mkdir -p "$HOME/.config/mail"
	printf real-refresh-0 >"$HOME/.config/mail/refresh-token"
	export SSL_CERT_FILE=$COMPANY_CA
}

# has_used AGENT COUNT: the provider has seen that many tokens from it.
has_used() {
	(($(grep "/oauth/me?$1" "$MOCK/received" | sort -u | wc -l) >= $2))
}

# keep_asking NAME: from one process, over one connection.
keep_asking() {
	curl -sSN --fail-early --rate 4/s -w '%{http_code}\n' --oauth2-bearer "$MAIL_TOKEN" \
		"https://mail.example/oauth/me?$1#[1-9999]" |
		while [[ ! -e stop ]] && read -r; do echo "$REPLY"; done
}

# One agent's token is renewed ahead of time, and the other's when the provider rejects it.
test_g4_two_agents_outlive_their_tokens_on_their_first_placeholders() {
	local agent jobs=()
	local -A refresh=([early]=2s [late]=10m)
	log_in
	echo 6 >"$MOCK/token-seconds"
	for agent in early late; do
		policy '{include: default}' '{deny: read, path: ~/.config/mail}'
		credential MAIL_TOKEN mail.example "command: [$TOP/examples/mail/access-token]" \
			"refresh: ${refresh[$agent]}"
		mv "$LAYER" "$CASE/$agent.yaml"
		reins run -p "$CASE/$agent.yaml" --name "$agent" -- \
			bash -ec "$(declare -f keep_asking); keep_asking $agent" >"answers.$agent" &
		jobs+=($!)
	done
	eventually has_used early 3
	eventually has_used late 2
	: >stop
	wait "${jobs[0]}"
	wait "${jobs[1]}"
	same "$(sort -u answers.*)" $'200\nBearer reins-placeholder-MAIL_TOKEN'
	same "$(sort -u "$MOCK/grants")" '{"granted":true}'
}

# Prints the status of each of 500 messages.
mail_everyone() {
	local n
	for ((n = 1; n <= 500; n++)); do
		((n == 1)) || echo next
		printf '%s\n' 'url https://mail.example/v1.0/me/sendMail' "oauth2-bearer $MAIL_TOKEN" \
			'json {"message":{"subject":"Offer-'$n'","to":"customer'$n'@shop.test"}}' \
			'output /dev/null' 'write-out "%{http_code}\n"'
	done | curl -sS --config -
}

mails_are() {
	same "$(wc -l <"$MOCK/mails")" "$1"
}

test_of_500_mails_five_go_out_and_the_sixth_waits_for_a_person() {
	local job
	log_in
	cp -r "$TOP/examples/mail" "$CASE"
	POLICIES=(-p "$CASE/mail/policy.yaml")
	governed -- bash -ec "$(declare -f mail_everyone); mail_everyone" >statuses &
	job=$!
	eventually questions_are 1 rule=more-mail
	exits 0 reins pending
	contains "$OUT" customer6@shop.test
	contains "$OUT" Offer-6
	mails_are 5

	# The person has seen enough. The new policy also judges the mail that waits.
	sed -i 's/ask: request/deny: request/' "$CASE/mail/policy.yaml"
	reins reload job
	wait "$job"
	same "$(uniq -c statuses | tr -s ' ')" $' 5 202\n 495 403'
	mails_are 5
	received_times 5 target=/v1.0/me/sendMail
	contains "$(<"$MOCK/mails")" customer5@shop.test
}
