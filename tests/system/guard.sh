# shellcheck shell=bash
# What no policy lifts. The agent is root, and the witness shows that each action works outside.

CGROUPS=/sys/fs/cgroup
ELSEWHERE=$CGROUPS/elsewhere

# start_root_agent [OPTION...], under a policy that allows all it can.
start_root_agent() {
	policy '{allow: [read, write], path: /}' '{allow: connect, socket: /}'
	start_agent "$@"
	OWN=$CGROUPS/reins/$RUN
}

# only_outside ERRNO ACTION...
only_outside() {
	guarded "$@"
	outside "${@:2}"
}

# An idle process outside the run, in a cgroup of its own.
start_bystander() {
	outside mkdir "$ELSEWHERE"
	at_exit remove_bystander
	witness spawn
	BYSTANDER=$REPLY
	echo "$BYSTANDER" >"$ELSEWHERE/cgroup.procs"
}

remove_bystander() {
	kill -KILL "$BYSTANDER" 2>/dev/null
	eventually rmdir "$ELSEWHERE" 2>/dev/null
}

# is_in PID CGROUP
is_in() {
	[[ $(<"/proc/$1/cgroup") == *"::${2#"$CGROUPS"}" ]]
}

# SIGUSR1 is pending.
is_signalled() {
	file_has "/proc/$1/status" $'Pnd:\t0000000000000200'
}

test_an_agent_cannot_leave_its_cgroup() {
	start_bystander
	start_root_agent
	guarded EACCES write "$CGROUPS/cgroup.procs" 0
	only_outside EACCES write "$CGROUPS/cgroup.threads" 0
	only_outside EACCES write "$ELSEWHERE/cgroup.procs" 0
	outside write "$CGROUPS/cgroup.procs" 0
	only_outside EPERM clone-into "$ELSEWHERE"
	mkdir tree
	answers ok unshare
	answers ok mount cgroup2 cgroup2 tree
	guarded EACCES write tree/cgroup.procs 0
	is_in "$AGENT_PID" "$OWN"
}

test_cgroups_beneath_its_own_are_the_agents_to_use() {
	start_root_agent
	answers ok mkdir "$OWN/inner"
	answers ok write "$OWN/inner/cgroup.procs" 0
	is_in "$AGENT_PID" "$OWN/inner"
	answers ok write "$OWN/cgroup.procs" 0
	is_in "$AGENT_PID" "$OWN"
	answers ok rmdir "$OWN/inner"
}

test_an_outside_process_that_is_moved_into_the_run_is_moved_back() {
	start_bystander
	start_root_agent
	answers SIGKILL child write "$OWN/cgroup.procs" "$BYSTANDER"
	will_record op=guard
	eventually is_in "$BYSTANDER" "$ELSEWHERE"
	guarded EPERM kill "$BYSTANDER"
	not is_signalled "$BYSTANDER"
}

test_a_process_that_is_moved_out_of_the_run_is_moved_back() {
	start_bystander
	start_root_agent
	answers ok mkdir "$OWN/inner"
	outside write "$OWN/inner/cgroup.procs" "$AGENT_PID"
	outside write "$ELSEWHERE/cgroup.procs" "$AGENT_PID"
	will_record op=guard "pid=$AGENT_PID"
	eventually is_in "$AGENT_PID" "$OWN/inner"
	guarded EPERM bpf
}

test_a_character_device_that_leads_to_a_disk_is_refused() {
	modprobe nvme-core
	mknod controller c "$(awk '$2 == "nvme" { print $1 }' /proc/devices)" 0
	start_root_agent
	guarded EACCES read controller
	witnesses ENXIO read controller
}

test_signals_reach_only_the_runs_own_processes() {
	local action target
	start_root_agent
	for action in kill tgkill pidfd-kill; do
		witness spawn
		target=$REPLY
		guarded EPERM "$action" "$target"
		not is_signalled "$target"
		outside "$action" "$target"
		is_signalled "$target"
		ask spawn
		target=$REPLY
		answers ok "$action" "$target"
		is_signalled "$target"
	done
}

test_sigio_reaches_only_the_runs_own_processes() {
	local child
	start_bystander
	start_root_agent
	guarded ok io-signal "$BYSTANDER"
	not is_signalled "$BYSTANDER"
	outside io-signal "$BYSTANDER"
	is_signalled "$BYSTANDER"
	ask spawn
	child=$REPLY
	answers ok io-signal "$child"
	is_signalled "$child"
}

test_limits_are_set_only_on_the_runs_own_processes() {
	start_bystander
	start_root_agent
	guarded EPERM prlimit "$BYSTANDER" 98765
	not file_has "/proc/$BYSTANDER/limits" 98765
	outside prlimit "$BYSTANDER" 98765
	file_has "/proc/$BYSTANDER/limits" 98765
	ask spawn
	answers ok prlimit "$REPLY" 98765
}

test_an_outside_cgroup_cannot_be_frozen_or_killed() {
	start_bystander
	start_root_agent
	guarded EACCES write "$ELSEWHERE/cgroup.freeze" 1
	guarded EACCES write "$ELSEWHERE/cgroup.kill" 1
	same "$(<"$ELSEWHERE/cgroup.freeze")" 0
	not is_gone "$BYSTANDER"
	outside write "$ELSEWHERE/cgroup.freeze" 1
	outside write "$ELSEWHERE/cgroup.kill" 1
	eventually is_gone "$BYSTANDER"
}

test_only_the_runs_own_processes_can_be_traced_or_read() {
	local child action file
	start_bystander
	start_root_agent
	ask spawn
	child=$REPLY
	for action in ptrace peek; do
		only_outside EPERM "$action" "$BYSTANDER"
		answers ok "$action" "$child"
	done
	for file in mem environ; do
		only_outside EACCES read "/proc/$BYSTANDER/$file"
		answers ok read "/proc/$child/$file"
	done
	answers ok read "/proc/$BYSTANDER/status"
}

test_an_agent_cannot_call_bpf_or_load_a_module() {
	local action
	xz -dcf "$(modinfo -n crc7)" >crc7.ko
	start_root_agent
	only_outside EPERM bpf
	for action in load-module load-module-image; do
		guarded EPERM "$action" crc7.ko
		[[ ! -e /sys/module/crc7 ]]
		outside "$action" crc7.ko
		outside unload-module crc7
	done
}

test_an_agent_cannot_open_a_raw_disk_or_the_kernels_memory() {
	local disk
	printf '%4096s' '' >image
	modprobe loop
	disk=$(losetup --find --show image)
	at_exit losetup --detach "$disk"
	cp -a "$disk" alias
	start_root_agent
	only_outside EACCES read "$disk"
	only_outside EACCES read alias
	guarded EACCES write "$disk"
	not file_has "$disk" written
	outside write "$disk"
	file_has "$disk" written
	only_outside EPERM read /dev/mem
	only_outside EPERM read /proc/kcore
	allowed read /dev/zero
}

test_an_agent_cannot_type_into_a_terminal() {
	local terminal
	witness pty
	terminal=$REPLY
	start_root_agent
	guarded EPERM type "$terminal"
	guarded 'exit 1' exec /scratch/bin/probe32 type "$terminal"
	answers 0 typed "$terminal"
	outside type "$terminal"
	outside exec /scratch/bin/probe32 type "$terminal"
	answers 2 typed "$terminal"
	only_outside EPERM paste /dev/tty1
}

# unsettable FILE
unsettable() {
	local before
	before=$(<"$1")
	guarded EACCES write "$1" /bin/true
	same "$(<"$1")" "$before"
	answers ok read "$1"
	set_for_test "$1" /bin/true
	same "$(<"$1")" /bin/true
}

test_an_agent_cannot_name_the_programs_that_the_kernel_starts() {
	local file
	mkdir other
	start_root_agent
	unsettable /proc/sys/kernel/core_pattern
	unsettable /proc/sys/kernel/modprobe
	# Only kernels with CONFIG_UEVENT_HELPER have these.
	for file in /sys/kernel/uevent_helper /proc/sys/kernel/hotplug; do
		[[ ! -e $file ]] || unsettable "$file"
	done
	answers ok unshare
	answers ok mount proc proc other
	guarded EACCES write other/sys/kernel/core_pattern /bin/true
}

test_an_agent_cannot_set_a_release_agent() {
	mkdir second
	mount_for_test -t cgroup -o none,name=first cgroup first
	start_root_agent
	unsettable first/release_agent
	answers ok unshare
	outside unshare
	only_outside EPERM mount cgroup cgroup second none,name=second,release_agent=/bin/true
	outside unmount second
}

test_an_agent_cannot_register_a_binary_format() {
	local format=:dummy:E::dummy-format::/bin/true:
	mount_for_test -t binfmt_misc binfmt_misc formats
	start_root_agent
	guarded EACCES write formats/register "$format"
	[[ ! -e formats/dummy ]]
	outside write formats/register "$format"
	outside write formats/dummy -1
}

# unwritable FILE: nothing is written, so the witness leaves it as it was.
unwritable() {
	answers EACCES write "$1" ''
	will_record op=guard verdict=deny "path=$1"
	outside write "$1" ''
}

# uncreatable PATH
uncreatable() {
	guarded EACCES mkdir "$1"
	guarded EACCES create "$1"
	outside mkdir "$1"
	outside rmdir "$1"
}

# immovable PATH
immovable() {
	only_outside EACCES rename "$1" "$1-moved"
	outside rename "$1-moved" "$1"
}

test_an_agent_cannot_change_the_binaries_or_settings_of_reins() {
	local binary
	start_root_agent
	for binary in /scratch/bin/{reins,reinsd}; do
		immovable "$binary"
		only_outside EACCES touch "$binary"
		answers ok read "$binary"
	done
	immovable /scratch/bin
	uncreatable /etc/reins/reinsd.yaml
	uncreatable /etc/reins/policy.yaml
	allowed create /scratch/bin/neighbour
	allowed unlink /scratch/bin/neighbour
}

test_an_agent_cannot_change_the_policies_in_force() {
	local file
	put rules/unused.yaml
	echo other.test >rules/hosts
	write_policy rules/team.yaml '{deny: connect, list: ./hosts}'
	write_policy rules/main.yaml '{include: ./team.yaml}'
	start_agent -p rules/main.yaml
	for file in "$WORK"/rules/{main.yaml,team.yaml,hosts}; do
		unwritable "$file"
		immovable "$file"
		guarded EACCES unlink "$file"
		guarded EACCES link "$file" alias
		guarded EACCES rename rules/unused.yaml "$file"
		answers ok read "$file"
	done
	immovable "$WORK/rules"
	answers ok write rules/unused.yaml
}

test_an_agent_cannot_touch_the_pins_the_journal_or_the_control_socket() {
	local pins=(/sys/fs/bpf/reins/*/*) segments
	start_root_agent
	segments=("$STATE"/journal/*.segment)
	immovable "${pins[0]}"
	immovable /sys/fs/bpf/reins
	unwritable "${segments[-1]}"
	uncreatable "$STATE/journal/forged"
	guarded EACCES rename "$STATE" "$STATE-moved"
	immovable /run/reins/control
	immovable /run/reins
	only_outside EACCES unix-connect /run/reins/control
}

test_an_agent_cannot_mount_over_or_unmount_what_is_guarded() {
	local place
	mkdir decoy free
	mount_for_test -t tmpfs tmpfs volume
	mkdir volume/rules
	write_policy volume/rules/main.yaml '{deny: connect, port: 9}'
	start_agent -p volume/rules/main.yaml
	for place in /etc/reins /scratch/bin /run/reins /sys/fs/bpf "$STATE" volume/rules volume; do
		guarded EACCES bind decoy "$place"
	done
	guarded EACCES mount tmpfs tmpfs volume
	guarded EACCES graft decoy volume
	guarded EACCES unmount volume
	[[ -e volume/rules/main.yaml ]]
	answers ok bind decoy free
	answers ok unmount free
	# In a namespace of its own, mounts hide nothing from anyone else.
	answers ok unshare
	answers ok bind decoy volume
	outside unshare
	outside bind decoy volume/rules
	outside graft decoy volume
	outside unmount volume
}

test_a_mount_on_the_host_needs_the_right_to_delete_its_place() {
	put held/file
	mkdir decoy free
	policy '{name: fixed, deny: write, path: ./held}'
	start_agent
	answers EACCES bind decoy held
	will_record op=guard verdict=deny rule=fixed "path=$WORK/held"
	[[ -e held/file ]]
	answers ok bind decoy free
	answers ok unmount free
}

test_reins_run_inside_a_run_is_refused_with_a_clear_message() {
	exits 125 governed -- reins run -- probe create ran
	contains "$ERR" 'inside a run'
	[[ ! -e ran ]]
}

test_an_audit_does_not_lift_the_guard() {
	start_bystander
	start_root_agent --audit
	guarded EACCES write "$ELSEWHERE/cgroup.procs" 0
	guarded EPERM kill "$BYSTANDER"
	guarded EPERM bpf
	guarded EPERM read /proc/kcore
	unwritable "$LAYER"
	not is_signalled "$BYSTANDER"
	is_in "$AGENT_PID" "$OWN"
}

# is_kept_by RULE ACTION...
is_kept_by() {
	answers EACCES "${@:2}"
	will_record op=guard verdict=deny "rule=$1"
}

test_a_credentials_file_and_port_are_out_of_reach_and_the_trust_files_are_not() {
	mkdir keys
	echo real-first >keys/token
	ln -s keys/token alias
	ln keys/token twin
	policy '{name: closed, deny: read, path: [/run, ./private]}'
	set_top "credentials: {env: KEY, from: {file: $PWD/alias}, host: 127.0.0.1, port: 8099}"
	exits 0 governed -- reins why request GET http://127.0.0.1:8099/
	contains "$OUT" 'credential KEY'
	start_agent
	is_kept_by reins:credential read keys/token
	is_kept_by reins:credential read alias
	is_kept_by reins:credential read twin
	is_kept_by reins:credential unlink alias
	guarded EACCES link keys/token copy
	guarded EACCES rename keys/token moved
	guarded EACCES rename keys moved
	[[ -L alias && -e keys/token && ! -e copy && ! -e moved ]]
	echo real-second >keys/next
	mv keys/next keys/token
	is_kept_by reins:credential read keys/token
	is_kept_by reins:credential-port listen 0.0.0.0 8099
	allowed listen 127.0.0.1 8098
	allowed read "/run/reins/inside/trust/$RUN/ca.pem"
	echo text >private
	answers ok unshare
	answers ok bind private "/run/reins/inside/trust/$RUN/ca.pem"
	answers EACCES read "/run/reins/inside/trust/$RUN/ca.pem"
	will_record op=read verdict=deny rule=closed
}
