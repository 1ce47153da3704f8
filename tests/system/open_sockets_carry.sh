# shellcheck shell=bash
# Carried labels pass over local sockets. The agent reads the secret; a second run is its peer.

begin() {
	put secret
	policy '{deny: read, path: ./other}'
	start_agent
	PEER=$RUN PEER_JOB=$AGENT_JOB TO_PEER=$TO_AGENT FROM_PEER=$FROM_AGENT
	policy '{label: private, after: read, path: ./secret, carry: true}'
	start_agent
}

# peer REPLY ACTION...
peer() {
	TO_AGENT=$TO_PEER FROM_AGENT=$FROM_PEER answers "$@"
}

peer_has_no_label() {
	! reins release "$PEER" private 2>"$LOGS/err" || fail "the peer has the label"
	contains "$(<"$LOGS/err")" 'has no label'
}

# Once the peer has the byte, it has the label. A release fails if it has not.
peer_gets_label() {
	peer 1 "$@" receive 1
	reins release "$PEER" private >/dev/null
}

# finish COUNT: of the labels that the peer got.
finish() {
	TO_AGENT=$TO_PEER AGENT_JOB=$PEER_JOB stop_agent
	load_events "$PEER"
	recorded_times "$1" op=label label=private rule=reins:carry
}

test_a_label_goes_with_the_data_over_sockets_that_were_open() {
	local number=20 socket
	begin
	for socket in 'tcp ::1 8000' 'udp 127.0.0.1 8000' 'stream s' 'seqpacket @q' 'datagram d'; do
		read -ra socket <<<"$socket"
		peer ok offer "${socket[@]}"
		answers ok dial "${socket[@]}"
		[[ ${socket[0]} == @(udp|datagram) ]] || peer ok pick-up
		peer ok keep "$number"
		answers ok keep $((number++))
		answers ok send 1
		peer 1 receive 1
	done
	answers ok read secret
	peer_has_no_label
	for number in {20..24}; do
		answers ok on "$number" send 1
		peer_gets_label on "$number"
	done
	finish 5
	recorded op=label proto=udp addr=127.0.0.1
	recorded op=label proto=unix "path=$WORK/s"
}

test_a_labelled_server_passes_it_on_only_by_answering() {
	local socket
	begin
	answers ok read secret
	for socket in 'tcp 127.0.0.1 8000' 'stream s' 'udp ::1 8000'; do
		read -ra socket <<<"$socket"
		answers ok offer "${socket[@]}"
		peer ok dial "${socket[@]}"
		peer ok send 1
		if [[ ${socket[0]} == udp ]]; then
			answers ok echo
		else
			answers ok pick-up
			answers 1 receive 1
			peer_has_no_label
			answers ok send 1
		fi
		peer_gets_label
	done
	finish 3
}

test_data_sent_before_accept_brings_the_label() {
	local socket
	begin
	answers ok read secret
	for socket in 'tcp 127.0.0.1 8000' 'stream s'; do
		read -ra socket <<<"$socket"
		peer ok offer "${socket[@]}"
		answers ok dial "${socket[@]}"
		answers ok send 1
		answers ok close
		peer ok pick-up
		peer_gets_label
	done
	peer ok offer udp 127.0.0.1 8000
	answers ok sendto 127.0.0.1 8000
	peer_gets_label
	finish 3
}
