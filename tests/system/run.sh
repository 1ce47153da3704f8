# shellcheck shell=bash
# shellcheck disable=SC2016 # the agent's shell expands these
# `reins run` stands between the user and the command without being noticed.

test_the_exit_status_is_the_command_s() {
	exits 0 governed -- probe exit 0
	exits 42 governed -- probe exit 42
	exits 0 probe exec /scratch/bin/reins run -- sh -c 'kill -TERM $$'
	same "$OUT" SIGTERM
}

test_a_command_that_cannot_start_exits_as_under_env() {
	put plain
	exits 127 governed -- no-such-command
	contains "$ERR" no-such-command
	exits 126 governed -- ./plain
	exits 125 governed --no-such-option -- probe true
	exits 125 governed --user nobody-at-all -- probe true
	policy '{name: no-probe, deny: exec, program: probe}'
	exits 126 governed -- probe create ran
	contains "$ERR" no-probe
	[[ ! -e ran ]]
}

# describe_process [WRAPPER...]: all that a command inherits.
describe_process() {
	umask 027
	env -i --ignore-signal=USR1 --block-signal=USR2 "PATH=$PATH" "HOME=$HOME" 'ODD=two  words' \
		"$@" bash -c 'env; printf "[%s]" "$@"; cat; ls /proc/self/fd; ulimit -n
			exec grep -E "^(Umask|Uid|SigBlk|SigIgn|NoNewPrivs)" /proc/self/status' \
		name '' -p 'a b' <<<input
}

test_the_command_inherits_what_it_would_without_reins() {
	local direct
	exits 0 describe_process
	direct=$OUT
	contains "$direct" '[][-p][a b]input'
	exits 0 describe_process reins run --
	same "$OUT" "$direct"
	same "$ERR" ''
}

test_a_signal_to_reins_run_reaches_the_command() {
	local signal
	mkfifo silence
	for signal in TERM HUP USR1; do
		reins run -- sh -c 'trap "exit 42" $0; : >$0; read line <>silence' "$signal" &
		eventually test -e "$signal"
		kill -"$signal" $!
		exits 42 wait $!
	done
}

test_the_name_defaults_to_the_command_s() {
	exits 0 reins run -- /scratch/bin/probe32 true
	load_events probe32
	check "${EVENTS[0]}" op=start agent=probe32
}

# runs_as_dev COMMAND...: with dev's ids, and with dev's home for "~".
runs_as_dev() {
	put "$CASE/dev/key" "$HOME/key"
	write_policy "$CASE/home.yaml" '{deny: read, path: ~/key}'
	exits 0 "$@" -p "$CASE/home.yaml" -- sh -c 'id -u; id -G
		/scratch/bin/probe read "$0"; /scratch/bin/probe read "$1"' "$CASE/dev/key" "$HOME/key"
	same "$OUT" $'4321\n4321\nEACCES\nok'
	load_events sh
	recorded_times 1 verdict=deny uid=4321
}

test_the_user_option_drops_root() {
	runs_as_dev reins run --user dev
}

test_under_sudo_the_command_runs_as_the_invoking_user() {
	rm -f /etc/sudoers
	printf '%s\n' 'Defaults !fqdn' 'dev ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers
	runs_as_dev as_dev sudo /scratch/bin/reins run
	exits 0 as_dev sudo /scratch/bin/reins run --user root -- id -u
	same "$OUT" 0
}

stop_whichever_daemon_runs() {
	field "$(reins status --json)" pid
	[[ -z $VALUE ]] || echo "$VALUE" >"$LOGS/daemon.pid"
	stop_daemon
}

test_only_root_starts_a_daemon_when_none_runs() {
	put "$HOME/.ssh/id_ed25519"
	stop_daemon
	at_exit stop_whichever_daemon_runs
	exits 125 as_dev reins run -- probe true
	same "$OUT" ''
	exits 1 governed -- probe read "$HOME/.ssh/id_ed25519"
	same "$OUT" EACCES
	exits 0 reins status --json
	field "$OUT" pid
	[[ /proc/$VALUE/exe -ef /scratch/bin/reinsd && -e /run/reins/reinsd.log ]]
	lacks "$(<"/proc/$VALUE/cgroup")" /reins/
	load_events job
	recorded_times 1 verdict=deny rule=ssh-keys
}

test_a_run_without_the_default_pack_gets_a_warning() {
	put "$HOME/.ssh/id_ed25519"
	policy '{deny: read, path: ./key}'
	exits 0 governed -- probe read "$HOME/.ssh/id_ed25519"
	contains "$ERR" default
	exits 0 governed -p default -- probe true
	same "$ERR" ''
	policy '{include: default}'
	exits 0 governed -- probe true
	same "$ERR" ''
}

test_denials_are_summed_up_on_standard_error() {
	put key plain
	policy '{name: hidden, deny: read, path: ./key, because: Ask first.}' '{include: default}'
	exits 0 governed -- probe <<<$'read\tkey\nread\tplain'
	same "$OUT" $'EACCES\nok'
	contains "$ERR" hidden
	contains "$ERR" key
	contains "$ERR" 'Ask first.'
	lacks "$ERR" plain
}

# starts_nothing MESSAGE
starts_nothing() {
	exits 125 governed --name faulty -- probe create ran
	contains "$ERR" "$1"
	[[ ! -e ran ]] || fail "the command ran"
	exits 0 reins ps --all --json
	lacks "$OUT" '"agent":"faulty"'
}

test_a_faulty_policy_starts_nothing() {
	policy '{deny: read, path: ./key}'
	add_layer '{deny: read, pth: ./key}'
	starts_nothing "$LAYER:3:18: "
	POLICIES=(-p ./absent.yaml)
	starts_nothing absent.yaml
}

test_a_rule_that_cannot_be_enforced_starts_nothing() {
	policy '{deny: query, statement: drop}' # no host is taken
	starts_nothing "$LAYER:3:"
}

test_a_run_lasts_until_its_last_process_ends() {
	put key
	mkfifo gate
	policy '{name: hidden, deny: read, path: ./key}'
	start_agent
	answers ok exec /bin/sh -c '{ read line <gate; exec probe read key >result; } &'
	tell exit 0
	eventually is_gone "$AGENT_PID"
	run_is "$RUN" state=running processes=1
	echo >gate
	eventually run_is "$RUN" state=ended
	wait "$AGENT_JOB"
	AGENT_JOB=
	same "$(<result)" EACCES
	load_events "$RUN"
	recorded_times 1 verdict=deny rule=hidden
	check "${EVENTS[-1]}" op=end
	eventually test ! -e "/sys/fs/cgroup/reins/$RUN"
}
