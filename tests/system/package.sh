# shellcheck shell=bash
# boot: init=systemd
# kernels: 6.12
# seconds: 400
# `make install` and the Debian package, each from its installation to its removal.

# shellcheck source=tests/harness/containers.sh
source "$TOP/tests/harness/containers.sh"

WITHOUT_DAEMON=1

hide_checkout() {
	cp "$BUILD"/reins_*.deb "$CASE/reins.deb"
	rm -f /scratch/bin/reins*
	mount_for_test -t tmpfs none "$BUILD"
	mount_for_test -t tmpfs none "$TOP"
}

# Without the lists of this machine's files, which take long to read, and without man-db's trigger.
empty_dpkg_lists() {
	mkdir -p "$CASE"/dpkg/{info,triggers,updates}
	cp /var/lib/dpkg/status "$CASE/dpkg"
	cp /var/lib/dpkg/info/{format,systemd.list} "$CASE/dpkg/info" # or dpkg would remove the link /lib
	mount_for_test --bind "$CASE/dpkg" /var/lib/dpkg
	dpkg-query -W -f '/var/lib/dpkg/info/${binary:Package}.list\n' | xargs touch
}

unit_shows() {
	[[ $(systemctl show -P "$1" reinsd) == "$2" ]]
}

# Sets DAEMON to a healthy one that is systemd's, and not the one before.
new_daemon_is_ready() {
	local state
	state=$(systemctl show -p MainPID -p StatusText -p SubState reinsd)
	[[ $state =~ MainPID=([0-9]+) && ${BASH_REMATCH[1]} != "${DAEMON:-}" ]] || return
	[[ $state == *SubState=running* && $state == *StatusText=healthy* ]] || return
	DAEMON=${BASH_REMATCH[1]}
}

rule_holds() {
	answers ok write notes
	answers EACCES unlink key
	[[ -e key ]]
}

# The daemon's helpers need its capabilities and system calls too.
helpers_work() {
	local port=8080
	mkdir site && echo served >site/page
	serve_for_test busybox httpd -f -p "127.0.0.1:$port" -h site
	eventually busybox wget -qO /dev/null "127.0.0.1:$port/page"
	cat >"$CASE/helpers.yaml" <<-EOF
		version: 1
		approver: {command: [echo, allow]}
		credentials: {env: KEY, from: {command: [echo, the-real-key]}, host: 127.0.0.1, port: $port}
		rules:
		  - {ask: delete, path: ./scrap}
		  - {deny: request, url: /secret}
	EOF
	put home/scrap
	chown -R dev: home
	cd home || return
	exits 0 as_dev reins run -p "$CASE/helpers.yaml" --name helped --undo -- busybox sh -c \
		"rm scrap && wget -qO- 127.0.0.1:$port/page && ! wget -qO- 127.0.0.1:$port/secret"
	same "$OUT" served
	contains "$ERR" 403
	[[ ! -e scrap ]]
	as_dev reins undo helped --yes
	[[ -e scrap ]]
	cd "$WORK" || return
}

unit_is_governed() {
	printf '%s\n' '[Service]' Type=oneshot "WorkingDirectory=$WORK" "StandardOutput=append:$CASE/job.out" \
		'ExecStart=/scratch/bin/probe create made' 'ExecStart=-/scratch/bin/probe unlink key' \
		>/etc/systemd/system/job.service
	reins attach --unit job --always "${POLICIES[@]}"
	systemctl start job
	same "$(<"$CASE/job.out")" $'ok\nEACCES'
	[[ -e made && -e key ]]
}

# The daemon must enter its namespaces.
container_is_governed() {
	policy '{deny: read, path: [./key, /link/key]}'
	make_bundle "${POLICIES[@]}"
	create runc
	runc start box
	answers EACCES read key
	answers EACCES read /real/key
	answers ok read plain
	runc delete --force box
}

reload_starts_an_exporter() {
	echo "export: [{to: 'file://$CASE/copy', only: {verdict: [deny]}}]" >/etc/reins/reinsd.yaml
	systemctl reload reinsd
	eventually grep -qs '"rule":"kept"' "$CASE/copy"
	unit_shows MainPID "$DAEMON"
}

# From the next reload of systemd and start of the daemon on.
shorten_watchdog() {
	mkdir /etc/systemd/system/reinsd.service.d
	printf '[Service]\nWatchdogSec=10\n' >/etc/systemd/system/reinsd.service.d/impatient.conf
}

watchdog_was_fed_after() {
	! unit_shows WatchdogTimestampMonotonic "$1"
}

comes_back() {
	kill -KILL "$DAEMON"
	eventually is_gone "$DAEMON"
	rule_holds
	reins run -- probe pid # must leave the start to systemd
	new_daemon_is_ready
	eventually watchdog_was_fed_after "$(systemctl show -P WatchdogTimestampMonotonic reinsd)"
	kill -STOP "$DAEMON"
	rule_holds
	eventually new_daemon_is_ready
	rule_holds
}

upgrade_leaves_no_gap() {
	local upgrade
	dpkg -i "$CASE/reins.deb" &
	upgrade=$!
	until is_gone "$upgrade"; do
		rule_holds
		pause 0.1
	done
	wait "$upgrade"
	new_daemon_is_ready
}

removal_waits_for_the_runs() {
	exits 1 dpkg -r reins
	contains "$ERR" 'runs are alive'
	unit_shows MainPID "$DAEMON"
	rule_holds
	stop_agent
	load_events "$RUN" --verdict deny
	recorded rule=kept "path=$WORK/key"
	exits 0 dpkg --purge reins
	contains "$OUT" /var/lib/reins
	contains "$ERR" job.service.d
	is_gone "$DAEMON"
	[[ ! -e /usr/bin/reins && ! -e /sys/fs/bpf/reins && -d /var/lib/reins/journal ]]
}

# The objects' names hold the build folder's, as `make test` spelt it.
make_goal() {
	make -sC "$TOP" "BUILD=${BUILD#"$TOP"/}" "$1"
}

test_a_build_governs_until_it_is_uninstalled() {
	rm -f /scratch/bin/reins*
	at_exit journalctl -u reinsd -n 10 -o cat
	eventually test -S /run/systemd/private
	make_goal install
	systemctl enable --now reinsd
	new_daemon_is_ready
	[[ /proc/$DAEMON/exe -ef /usr/local/bin/reinsd ]]
	put key notes
	policy '{name: kept, deny: delete, path: ./key}' '{include: default}'
	start_agent
	rule_holds
	unit_is_governed
	reins detach --unit job
	exits 2 make_goal uninstall
	contains "$ERR" 'runs are alive'
	rule_holds
	stop_agent
	make_goal uninstall
	is_gone "$DAEMON"
	[[ ! -e /usr/local/bin/reins && ! -e /sys/fs/bpf/reins && -d /var/lib/reins/journal ]]
}

test_the_package_governs_until_it_is_removed() {
	hide_checkout
	empty_dpkg_lists
	at_exit journalctl -u reinsd -n 10 -o cat
	eventually test -S /run/systemd/private
	dpkg -i "$CASE/reins.deb"
	new_daemon_is_ready
	unit_shows UnitFileState enabled
	container_is_governed
	put key notes
	policy '{name: kept, deny: delete, path: ./key}' '{include: default}'
	start_agent
	rule_holds
	helpers_work
	reload_starts_an_exporter
	shorten_watchdog
	unit_is_governed
	comes_back
	upgrade_leaves_no_gap
	removal_waits_for_the_runs
}
