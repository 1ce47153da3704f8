# shellcheck shell=bash
# Containers of real runtimes, with the probe as their program, in namespaces of their own.

# make_bundle [HOOK OPTION...]: with `data` as the volume /work. With options, it has the hook.
make_bundle() {
	local hooks='' words
	put rootfs/{real/key,etc/plain,home/agent/token,etc/named} data/{key,plain}
	ln -s /real rootfs/link
	ln rootfs/etc/named rootfs/etc/twin
	cp /scratch/bin/probe rootfs
	echo 'agent:x:0:0::/home/agent:/probe' >rootfs/etc/passwd
	printf -v words ', "%s"' "$@"
	((!$#)) || hooks='"createRuntime": [{"path": "'$(type -P reins)'", "args": ["reins", "oci-hook"'$words']}]'
	cat >config.json <<-JSON
		{"ociVersion": "1.0.2", "root": {"path": "rootfs"}, "hooks": {$hooks},
		 "process": {"args": ["/probe"], "cwd": "/work", "user": {"uid": 0, "gid": 0}, "env": []},
		 "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
		  {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
		  {"destination": "/work", "type": "bind", "source": "$WORK/data", "options": ["rbind"]}],
		 "linux": {"cgroupsPath": "/box", "maskedPaths": ["/proc/kcore"], "readonlyPaths": ["/proc/sys"],
		  "namespaces": [{"type": "pid"}, {"type": "mount"}, {"type": "network"}, {"type": "ipc"},
		   {"type": "uts"}, {"type": "cgroup"}]}}
	JSON
}

# create RUNTIME...: the container "box", whose probe takes orders once it is started.
create() {
	mkfifo "$CASE"/box.{in,out}
	at_exit "$@" delete --force box
	"$@" create box <"$CASE/box.in" >"$CASE/box.out" &
	# shellcheck disable=SC2034 # the harness talks through these
	exec {TO_AGENT}>"$CASE/box.in" {FROM_AGENT}<"$CASE/box.out"
	wait $!
}

# latest_run KEY=VALUE...: sets RUN.
latest_run() {
	exits 0 reins ps --json
	check "${OUT##*$'\n'}" "$@"
	field "${OUT##*$'\n'}" run
	RUN=$VALUE
}
