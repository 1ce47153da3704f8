# shellcheck shell=bash
# The ways to the gateway and through it, with curl: both families, containers and streams.
# shellcheck disable=SC2016 # the agent's shell expands these

# shellcheck source=tests/harness/gateway.sh
source "$TOP/tests/harness/gateway.sh"

export API_KEY=$REAL_KEY
JUDGED='{name: no-admin, deny: request, url: /admin, because: That is for people.}'

# was_judged_on_both_families RUN RESPONSES: to requests for / and /admin, of api.test and six.test.
was_judged_on_both_families() {
	local address
	same "$(grep -c '^ok$' <<<"$2") $(grep -c 'That is for people.' <<<"$2")" '2 2'
	never_received target=/admin
	load_events "$1" --op request
	for address in 198.51.100.1 2001:db8:7::1; do
		received_times 1 addr=$address "authorization=Bearer $REAL_KEY"
		recorded_times 1 addr=$address url=/ status=200 credential=API_KEY exe=/usr/bin/curl
		recorded_times 1 addr=$address url=/admin verdict=deny rule=no-admin
	done
}

test_an_ordinary_user_s_requests_are_judged_on_ipv4_and_ipv6() {
	start_mock
	policy "$JUDGED"
	credential API_KEY '[api.test, six.test]'
	exits 0 governed --user dev -- sh -c 'exec curl -sS --oauth2-bearer "$API_KEY" "$@"' curl \
		https://{api,six}.test/{,admin}
	was_judged_on_both_families job "$OUT"
}

# The network namespace "box", with a route to the servers.
make_network() {
	modprobe veth
	at_exit ip netns delete box
	at_exit ip link delete to-box
	ip -batch - <<-IP
		netns add box
		link add to-box up type veth peer name eth0 netns box
		address add 203.0.113.1/24 dev to-box
		address add 2001:db8:8::1/64 dev to-box nodad
	IP
	ip -netns box -batch - <<-IP
		link set lo up
		link set eth0 up
		address add 203.0.113.2/24 dev eth0
		address add 2001:db8:8::2/64 dev eth0 nodad
		route add default via 203.0.113.1
		route add default via 2001:db8:8::1
	IP
}

# make_bundle HOOK COMMAND: it has the host's programs, and no variable of the caller's.
make_bundle() {
	local folder mounts=''
	mkdir -p rootfs/etc
	cp /etc/hosts rootfs/etc
	for folder in /usr /lib /lib64 /scratch/bin /run/reins/inside; do
		mounts+="{\"destination\": \"$folder\", \"source\": \"$folder\", \"options\": [\"rbind\", \"ro\"]},"
	done
	cat >config.json <<-JSON
		{"ociVersion": "1.0.2", "root": {"path": "rootfs"}, "hooks": {$1},
		 "process": {"args": ["sh", "-c", "$2"], "cwd": "/", "user": {"uid": 0, "gid": 0},
		  "env": ["PATH=/usr/bin:/scratch/bin"]},
		 "mounts": [$mounts {"destination": "/proc", "type": "proc", "source": "proc"},
		  {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"}],
		 "linux": {"cgroupsPath": "/box", "namespaces": [{"type": "pid"}, {"type": "mount"},
		  {"type": "network", "path": "/run/netns/box"}]}}
	JSON
}

test_a_container_with_its_own_network_is_judged_once_attached() {
	local job
	start_mock
	make_network
	policy "$JUDGED"
	credential API_KEY '[api.test, six.test]'
	make_bundle '' 'reins env -- sh /job'
	echo 'curl -sS --oauth2-bearer "$API_KEY"' https://{api,six}.test/{,admin} >rootfs/job
	at_exit crun delete --force box
	crun create box >responses
	job=$(</sys/fs/cgroup/box/cgroup.procs)
	exits 0 reins attach --pid "$job" "${POLICIES[@]}"
	crun start box
	eventually is_gone "$job"
	was_judged_on_both_families box "$(<responses)"
}

# Has the agent print a stream, which is what the test writes to STREAM. Sets JOB.
open_stream() {
	exec {STREAM}<>"$MOCK/stream"
	governed -- sh -c 'exec curl -sSN --oauth2-bearer "$API_KEY" https://api.test/stream' >"$1" 2>&1 &
	JOB=$!
	echo first >&"$STREAM"
	eventually file_has "$1" 'data: first'
}

# The benchmark sets PAUSE_SECONDS to minutes.
test_g5_a_stream_arrives_as_it_is_sent_and_outlasts_a_pause() {
	start_mock
	policy "$JUDGED"
	credential API_KEY api.test
	open_stream events
	pause "${PAUSE_SECONDS:-1}"
	echo "second, with $REAL_KEY" >&"$STREAM"
	eventually file_has events 'data: second, with reins-placeholder-API_KEY'
	echo end >&"$STREAM"
	wait "$JOB"
}

test_g5_a_stream_whose_server_dies_ends_in_an_error() {
	start_mock
	policy "$JUDGED"
	credential API_KEY api.test
	open_stream events
	echo die >&"$STREAM"
	not wait "$JOB"
	[[ $(<events) == *'curl: ('@(18|56)')'* ]] || fail "curl saw no broken stream: $(<events)"
}
