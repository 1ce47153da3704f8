# shellcheck shell=bash
# kernels: 6.12
# A replay, held against what the kernel and the gateway did and then do.
# shellcheck source=tests/harness/gateway.sh
source "$TOP/tests/harness/gateway.sh"

STRICT_RULES=(
	'{name: hidden, deny: read, path: ./secret}'
	'{name: frozen, deny: write, path: [./frozen, ./bin]}'
	'{name: pems, deny: read, path: "*.pem", type: file}'
	'{name: no-force, deny: exec, program: "true", args: [--force]}'
	'{name: no-script, deny: exec, program: ./bad-script}'
	'{label: private, after: read, path: ./customers}'
	'{name: sealed, deny: write, path: ./outbox, when: private}'
	'{name: few, allow: write, path: ./counted, limit: 2/hour}'
	'{name: excess, deny: write, path: ./counted}'
	'{name: lent, allow: read, path: ./key, by: tool}'
	'{name: kept, deny: read, path: ./key}'
	'{name: boxed, deny: read, path: ./notes, under: ./script}'
	'{name: listed, allow: connect, host: api.test, port: 7701}'
	'{name: rest, deny: connect}'
	'{name: no-server, deny: listen, port: 7703}'
	'{name: no-socket, deny: connect, socket: [./other.sock, ./own.sock]}'
)

furnish() {
	put secret/{a,b} frozen/a customers/list outbox/letter counted/old key notes tree/leaf \
		folder.pem/inner file.pem
	printf '#!/bin/sh\nprobe read notes\n' | tee script >bad-script
	chmod +x script bad-script
	install -D /scratch/bin/probe bin/tool
}

serve() {
	set_for_test /etc/hosts $'127.0.0.1 localhost\n127.0.1.1 api.test\n127.0.1.2 other.test'
	outside listen 0.0.0.0 7701
	outside unix-listen other.sock
}

# No action depends on the success of an earlier one.
do_varied_work() {
	local action
	while read -ra action; do
		ask "${action[@]}"
	done <<-EOF
		read secret/a
		read notes
		list folder.pem
		read folder.pem/inner
		read file.pem
		create frozen/new
		overwrite frozen/a
		link secret/b leaked
		rename tree moved
		exec /usr/bin/true --force
		exec /usr/bin/true --gently
		exec ./bad-script
		exec ./script
		write outbox/letter
		read customers/list
		write outbox/letter
		create counted/new
		overwrite counted/old
		overwrite counted/old
		read key
		exec bin/tool read key
		connect 127.0.1.1 7701
		connect 127.0.1.2 7701
		listen 127.0.0.1 7703
		unix-connect other.sock
		unix-listen own.sock
		unix-connect own.sock
	EOF
}

# Of the JSON lines on standard input: each refusal's op, target and rule, sorted.
list_refusals() {
	local line key row
	while read -r line; do
		line=${line%%,\"was\":*}, row=''
		has "$line" verdict=deny || continue
		for key in op path addr port method rule; do
			field "$line" "$key"
			row+="$VALUE "
		done
		echo "$row"
	done | sort
}

test_a_run_replayed_against_its_own_policy_changes_no_verdict() {
	local format rule
	furnish
	put old
	serve
	write_policy /etc/reins/policy.yaml '{name: the-hosts, deny: read, path: /etc/hostname}'
	at_exit rm /etc/reins/policy.yaml
	policy '{name: careful, ask: write, path: [./old, ./fresh]}' "${STRICT_RULES[@]}"
	add_layer '{name: watched, deny: read, path: ./notes}'
	set_top 'mode: audit'
	start_agent
	do_varied_work
	answers EACCES read /etc/hostname
	answers EACCES list "$STATE"
	held unlink old
	reject
	held create fresh
	approve
	reins release "$RUN" private
	answers ok write outbox/letter
	stop_agent
	load_events "$RUN"
	for rule in hidden frozen pems no-force no-script sealed few excess lent kept boxed listed rest \
		no-server no-socket careful watched; do
		recorded "rule=$rule"
	done
	recorded rule=the-hosts by=host
	recorded op=start "cwd=$WORK" "path=$HOME"

	exits 0 reins replay "$RUN" "${POLICIES[@]}"
	contains "$OUT" 'no verdict would change'
	for format in json protobuf; do
		reins export "$RUN" --format "$format" >"$CASE/$format"
	done
	mv "$WORK" "$CASE/gone"
	cd /
	exits 0 as_dev reins replay --from "$CASE/json" "${POLICIES[@]}"
	exits 0 reins replay --from "$CASE/protobuf" "${POLICIES[@]}"
	exits 1 reins replay "$RUN" -p secrets --json
	contains "$OUT" '"was":{"verdict":"ask","rule":"careful"}'
	lacks "$OUT" the-hosts
	lacks "$OUT" reins:state
}

test_another_policys_replay_foretells_what_the_kernel_then_does() {
	local foretold
	furnish
	serve
	policy '{allow: read}'
	start_agent
	do_varied_work
	stop_agent
	policy "${STRICT_RULES[@]}"
	exits 1 reins replay "$RUN" "${POLICIES[@]}" --json
	foretold=$(list_refusals <<<"$OUT")

	rm -r frozen/new leaked moved counted/new own.sock
	furnish
	start_agent
	do_varied_work
	stop_agent
	same "$foretold" "$(reins log "$RUN" --verdict deny --json | list_refusals)"
	same "$(wc -l <<<"$foretold")" 14
}

test_requests_are_replayed_as_the_gateway_judges_them() {
	local round
	start_mock
	policy '{name: any, allow: request, host: api.test}'
	for round in recorded enforced; do
		probe=$TOP/tests/gateway/caller start_agent
		ask send GET /a
		ask send GET /b
		ask send DELETE /a
		ask send GET /x/../admin
		stop_agent
		[[ $round == recorded ]] || break
		policy '{name: closed, deny: request, host: api.test, url: /admin}' \
			'{allow: request, method: GET, limit: 1/hour}' '{name: excess, deny: request}'
		exits 1 reins replay "$RUN" "${POLICIES[@]}" --json
		list_refusals <<<"$OUT" >"$CASE/foretold"
	done
	same "$(<"$CASE/foretold")" "$(reins log "$RUN" --verdict deny --json | list_refusals)"
	same "$(wc -l <"$CASE/foretold")" 3
	exits 0 reins replay "$RUN" "${POLICIES[@]}" --strict
}
