# shellcheck shell=bash
# The same operations under AppArmor, which only enforces, and auditd, which only records.

RIVALS=$CACHE/rivals
AUDIT_LOG=/scratch/audit/audit.log
AUDITED_USER=65534 # one with a name, or auditd would search for that at each record
# What reins makes events of.
AUDITED_CALLS=open,openat,openat2,creat,mknodat,mkdir,mkdirat,unlink,unlinkat,rmdir,rename,renameat,renameat2
AUDITED_CALLS+=,link,linkat,symlink,symlinkat,truncate,ftruncate,chmod,fchmod,fchmodat,chown,fchown,fchownat
AUDITED_CALLS+=,utimensat,clone,clone3,fork,vfork,execve,execveat,exit_group,connect,accept,accept4,listen
declare -A CALLS=([open]=openat [create]='openat unlink' [connect]='connect accept' [exec]='clone execve' [read]='')
# An audited call costs so much that fewer will do.
declare -A AUDIT_PERCENT=([open]=5 [create]=10 [connect]=15 [exec]=30 [read]=10)

# rival PROGRAM ARGUMENT...
rival() {
	LD_LIBRARY_PATH=$RIVALS/lib/x86_64-linux-gnu:$RIVALS/usr/lib/x86_64-linux-gnu "$RIVALS/$1" "${@:2}"
}

under_apparmor() {
	"$RIVALS/usr/bin/aa-exec" --profile agent -- "$@"
}

load_profile() {
	rival sbin/apparmor_parser --config-file /dev/null --base "$RIVALS/etc/apparmor.d" --skip-cache \
		--add "$BUILD/tests/bench/default.apparmor"
	prove_enforcement AppArmor under_apparmor
}

apparmor_cost() {
	once profile load_profile >/dev/null
	once "apparmor-$1" print_cost "$1" under_apparmor
}

# With Debian's settings, but for a single log on the guest's disk.
start_auditd() {
	mkdir -p /scratch/audit/plugins
	sed -e "s|^log_file .*|log_file = $AUDIT_LOG|" -e 's|^plugin_dir .*|plugin_dir = /scratch/audit/plugins|' \
		-e 's|^max_log_file_action .*|max_log_file_action = IGNORE|' \
		"$RIVALS/etc/audit/auditd.conf" >/scratch/audit/auditd.conf
	rival sbin/auditd -n -c /scratch/audit &
	await grep -q DAEMON_START "$AUDIT_LOG"
	rival sbin/auditctl -b 8192 >/dev/null
	rival sbin/auditctl --backlog_wait_time 60000 >/dev/null
	rival sbin/auditctl -a always,exit -F arch=b64 -F "auid=$AUDITED_USER" -S "$AUDITED_CALLS"
}

under_audit() (
	echo "$AUDITED_USER" >/proc/self/loginuid
	exec "$@"
)

# audit_cost OP: as cost_of. Each call must be in the log.
audit_cost() {
	local start call found
	start=$(stat -c %s "$AUDIT_LOG")
	SCALE=$(((SCALE * ${AUDIT_PERCENT[$1]} + 99) / 100)) cost_of "$1" under_audit
	for call in ${CALLS[$1]}; do
		found=$(tail -c "+$start" "$AUDIT_LOG" | LC_ALL=C grep -aF 'comm="opbench"' | grep -acF "SYSCALL=$call ") || true
		((found >= MADE)) || fault "auditd recorded $found of $MADE calls to $call"
	done
}

before_rivals() {
	local op
	for op in "${OPS[@]}"; do
		bare_cost "$op" >/dev/null
	done
	for op in "${OPS[@]}"; do
		apparmor_cost "$op" >/dev/null
	done
}

# Auditing taxes every task that starts once it has been on, so it comes last of all.
after_rivals() {
	local op bare apparmor
	bare=$(bare_cost open)
	cost_of open
	printf '\nWith reins unloaded again, an open takes %s times its first cost.\n' "$(ratio "$COST" "$bare")"
	((COST * 100 <= bare * 102)) || fault 'something of reins or AppArmor is left, and adds to the cost of auditd'

	start_auditd
	heading operation AppArmor 'times bare' auditd 'times bare'
	for op in "${OPS[@]}"; do
		bare=$(bare_cost "$op") apparmor=$(apparmor_cost "$op")
		audit_cost "$op"
		row "${TITLE[$op]}" "$(grouped "$apparmor")" "$(ratio "$apparmor" "$bare")" \
			"$(grouped "$COST")" "$(ratio "$COST" "$bare")"
	done
}
