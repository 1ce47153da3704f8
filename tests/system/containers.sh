# shellcheck shell=bash
# Real runtimes, with the probe as the container's program, in namespaces of its own.

# shellcheck source=tests/harness/containers.sh
source "$TOP/tests/harness/containers.sh"

host_policy() {
	write_policy /etc/reins/policy.yaml "$@"
	at_exit rm /etc/reins/policy.yaml
}

# governs_own_paths RUNTIME
governs_own_paths() {
	policy '{name: hidden, deny: read, path: [./key, ~/token, /link/key, /etc/named]}' \
		'{name: far, deny: connect, host: 127.0.0.9}' '{include: default}'
	make_bundle "${POLICIES[@]}"
	create "$1"
	latest_run agent=box workspace=/work attached=true
	"$1" start box
	answers EACCES read key
	answers EACCES read /home/agent/token
	answers EACCES read /real/key
	answers EACCES read /etc/twin
	answers ok read /etc/plain
	answers ok read plain
	answers EACCES connect 127.0.0.9 80
	answers ECONNREFUSED connect 127.0.0.8 80
	outside read data/key
	"$1" delete --force box
	eventually run_is "$RUN" state=ended denials=5
	load_events "$RUN"
	recorded op=exec path=/probe
	recorded op=read path=/work/key rule=hidden
}

test_crun_s_hook_governs_a_container_by_its_own_paths() {
	governs_own_paths crun
}

test_runc_s_hook_governs_a_container_by_its_own_paths() {
	governs_own_paths runc
}

test_the_first_instruction_is_governed_or_never_runs() {
	policy '{name: no-probe, deny: exec, program: probe}'
	make_bundle "${POLICIES[@]}"
	not crun run box <<<$'create\tran'
	load_events box
	recorded op=exec path=/probe rule=no-probe
	policy '{deny: reed}'
	not crun run box <<<$'create\tran'
	policy '{deny: read, path: /nothing}'
	stop_daemon
	not crun run box <<<$'create\tran'
	[[ ! -e data/ran ]]
	start_daemon
	crun run box <<<$'create\tran'
	[[ -e data/ran ]]
}

test_the_guard_and_the_host_judge_a_volume_by_its_host_path() {
	policy "{name: own, deny: read, path: $WORK/data/plain}"
	make_bundle -p "$WORK/data/policy.yaml"
	mv "$LAYER" data/policy.yaml
	put data/inner/key
	mount_for_test --bind data/inner "$CASE/alias"
	host_policy "{name: host, deny: read, path: [$WORK/data/key, $CASE/alias, $WORK/rootfs, /link]}"
	create crun
	crun start box
	answers EACCES read key
	answers EACCES read inner/key
	answers EACCES read /real/key
	answers EACCES append policy.yaml
	answers ok read plain
	answers ok read /etc/plain
	load_events box
	recorded path=/work/key rule=host
	recorded path=/work/policy.yaml rule=reins:policy
}

test_the_wrapper_governs_a_container_but_not_its_making() {
	local wrapper
	policy '{allow: [read, write], path: .}' '{allow: read, path: /proc/self}' \
		'{name: outside, deny: [read, write]}'
	wrapper=(reins oci-runtime "${POLICIES[@]}" -- runc --root "$CASE/runc")
	make_bundle
	exits 2 "${wrapper[@]}" run box
	contains "$ERR" ungoverned
	create "${wrapper[@]}"
	exits 2 reins oci-runtime -p ./absent.yaml -- runc --root "$CASE/runc" start box
	exits 0 "${wrapper[@]}" state box
	contains "$OUT" '"created"'
	exits 0 "${wrapper[@]}" start box
	answers ok read key
	answers EACCES read /etc/plain
	latest_run agent=box denials=1
	policy '{name: later, deny: read, path: /link/key}'
	exits 0 reins reload box "${POLICIES[@]}"
	answers ok read /etc/plain
	answers EACCES read /real/key
	exits 1 "${wrapper[@]}" exec box /probe read /real/key
	same "$OUT" EACCES
}

policies_were() {
	load_events "$RUN" --op policy
	((${#EVENTS[@]} == $1))
}

test_a_running_container_keeps_its_own_names_until_a_reload() {
	policy '{allow: connect, host: shop.test}' '{deny: connect}'
	make_bundle
	echo '127.0.0.7 shop.test' >rootfs/etc/hosts
	create crun
	crun start box
	answers ECONNREFUSED connect 127.0.0.8 80
	exits 0 reins attach --pid "$(</sys/fs/cgroup/box/cgroup.procs)" "${POLICIES[@]}"
	latest_run agent=box workspace=/work
	answers ECONNREFUSED connect 127.0.0.7 80
	answers EACCES connect 127.0.0.8 80
	echo '127.0.0.8 shop.test' >rootfs/etc/hosts
	host_policy "{deny: read, path: [$WORK/data/key, ~/token]}"
	daemon_pid
	kill -HUP "$DAEMON"
	eventually policies_were 2
	answers EACCES read key
	answers EACCES read /home/agent/token
	answers EACCES connect 127.0.0.8 80
	exits 0 reins reload box
	answers ECONNREFUSED connect 127.0.0.8 80
	answers EACCES connect 127.0.0.7 80
}

test_a_run_started_in_another_mount_namespace_keeps_the_host_s_names() {
	mkdir alias
	mount_for_test -t tmpfs none disk
	put disk/key disk/plain
	host_policy "{name: host, deny: read, path: $WORK/disk/key}"
	exits 0 unshare -m sh -c 'mount --move disk alias && exec reins run -- probe' \
		<<<$'read\talias/key\nread\talias/plain'
	same "$OUT" $'EACCES\nok'
}

test_a_container_with_the_sockets_folder_can_ask_about_its_run() {
	local folder mounts=''
	policy '{name: hidden, deny: read, path: ./key}'
	make_bundle "${POLICIES[@]}"
	for folder in /usr /lib /lib64 /scratch/bin /run/reins/inside; do
		mounts+="{\"destination\": \"$folder\", \"source\": \"$folder\", \"options\": [\"rbind\", \"ro\"]},"
	done
	sed -i "s|\"mounts\": \[|&$mounts|" config.json
	create crun
	crun start box
	stop_daemon
	start_daemon
	answers EACCES read key
	answers 'exit 1' exec /scratch/bin/reins why --json read key
	check "$(<"$LOGS/test")" path=/work/key rule=hidden
}
