// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Reaching out and listening, by address and port. */
#include "bypass.h"
#include "guard.h"
#include "handover.h"
#include "tally.h"

enum {
	SOCKADDR_IN6_MIN = sizeof(struct sockaddr_in6),
};

static __always_inline bool is_internet(const struct sock *sk)
{
	return sk &&
	       (sk->__sk_common.skc_family == AF_INET || sk->__sk_common.skc_family == AF_INET6);
}

static __always_inline enum protocol protocol_of(const struct sock *sk)
{
	return protocol_from(sk->sk_type, sk->sk_protocol);
}

static __always_inline void local_address(struct address *address, const struct sock *sk)
{
	if (sk->__sk_common.skc_family == AF_INET)
		set_ipv4(address, sk->__sk_common.skc_rcv_saddr);
	else
		bpf_core_read(address, sizeof(*address), &sk->__sk_common.skc_v6_rcv_saddr);
}

static __always_inline void remote_address(struct address *address, const struct sock *sk)
{
	if (sk->__sk_common.skc_family == AF_INET)
		set_ipv4(address, sk->__sk_common.skc_daddr);
	else
		bpf_core_read(address, sizeof(*address), &sk->__sk_common.skc_v6_daddr);
}

/* Reads a socket address as `family`. The kernel refuses by itself what this does not take. */
static __always_inline bool read_endpoint(struct endpoint *endpoint, const void *name, u32 family,
					  int size)
{
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} copy;

	bpf_probe_read_kernel(&copy, sizeof(copy), name);
	endpoint->port = bpf_ntohs(copy.v4.sin_port);
	if (family == AF_INET)
		set_ipv4(&endpoint->address, copy.v4.sin_addr);
	else
		__builtin_memcpy(&endpoint->address, copy.v6.sin6_addr, sizeof(endpoint->address));
	return family == AF_INET || (family == AF_INET6 && size >= SOCKADDR_IN6_MIN);
}

static __always_inline u32 family_of(const void *name)
{
	u16 family = AF_UNSPEC;

	bpf_probe_read_kernel(&family, sizeof(family), name);
	return family;
}

/* 0.0.0.0 and :: lead to this host: to loopback, or to the IPv4 address that the socket has. */
static __always_inline void resolve_unspecified(struct address *address, const struct sock *sk)
{
	const u32 loopback = bpf_htonl(INADDR_LOOPBACK);
	u32 words[4], own = sk->__sk_common.skc_rcv_saddr;
	struct address local = { 0 };

	__builtin_memcpy(words, address->bytes, sizeof(words));
	if (words[0] | words[1] | words[3])
		return;
	local_address(&local, sk);
	if (words[2] == bpf_htonl(0xffff))
		set_ipv4(address, own && address_is_ipv4(&local) ? own : loopback);
	else if (!words[2] && address_is_ipv4(&local))
		set_ipv4(address, loopback);
	else if (!words[2])
		address->bytes[15] = 1;
}

__noinline int endpoint_describe(struct action *action)
{
	if (!action)
		return 0;
	if (action->endpoint.protocol == PROTOCOL_ICMP)
		action->endpoint.port = 0;
	action->host.address = action->endpoint.address;
	action->host.has_address = true;
	action->host.names.bytes[0] = 0;
	return action_add_value(action, FIELD_ENDPOINT, &action->endpoint);
}

/* In another network namespace, the resolver's address may be anybody's. */
static __always_inline const struct tables_header *if_resolver_port(const struct action *action,
								    const struct sock *sk)
{
	const struct tables_header *header;

	if (action->endpoint.port != DNS_PORT || (action->endpoint.protocol != PROTOCOL_TCP &&
						  action->endpoint.protocol != PROTOCOL_UDP))
		return NULL;
	header = table_header(action->tables);
	return header && header->resolver_netns ==
				       BPF_CORE_READ(sk, __sk_common.skc_net.net, ns.inum)
		       ? header
		       : NULL;
}

/* A resolver needs no rule: each question to it is judged instead. */
static __always_inline void follow_questions(struct action *action, struct sock *sk)
{
	struct connection *connection = connection_claim(action, sk);

	action->silent = true;
	if (connection)
		connection->talks_dns = true;
	else
		action_give_up(action, DENIED_NETWORK);
}

static __always_inline struct connection *follow_connection(struct action *action, struct sock *sk)
{
	struct connection *connection = connection_claim(action, sk);

	if (connection) {
		connection->peer = action->endpoint;
		connection->is_open = true;
	}
	return connection;
}

/* Its tools would be lost without a flow. */
static __always_inline void remember_grounds(struct action *action, struct sock *sk)
{
	struct flow *flow = flow_make(sk);

	if (!flow) {
		action_give_up(action, DENIED_NETWORK);
		return;
	}
	flow->local = action->endpoint;
	tallies_list(&action->matcher.situation.tallies, flow->counted);
	flow_stamp(flow, action);
}

static __always_inline void follow_client(struct action *action, struct sock *sk,
					  const struct tables_header *header)
{
	struct connection *connection = follow_connection(action, sk);
	bool has_names = !header || header->has_names || action_meets_gateway(action);

	if (connection) {
		connection->is_watched |= has_names;
		name_copy(connection->host.bytes, action->host.names.bytes);
	} else if (has_names || tables_need_flows(header)) {
		action_give_up(action, DENIED_NETWORK);
	}
}

static __always_inline void action_abandon(struct action *action)
{
	tallies_close(&action->matcher.situation, false, false);
	action_release(action);
}

/* Is it in use, and not connected to that endpoint? */
static __always_inline bool has_other_peer(struct sock *sk, const struct endpoint *endpoint)
{
	const struct endpoint *diverted;
	struct endpoint peer;

	if (sk->__sk_common.skc_state == TCP_CLOSE)
		return false;
	diverted = diverted_peer(sk);
	if (diverted)
		return !endpoint_equal(diverted, endpoint);
	remote_address(&peer.address, sk);
	peer.port = bpf_ntohs(sk->__sk_common.skc_dport);
	return !endpoint_equal(&peer, endpoint);
}

/*
 * The connect() of a UDP socket sends nothing, and getaddrinfo() makes one for each address that
 * it found. So the first send asks.
 */
static __always_inline bool defer_question(struct action *action, struct sock *sk)
{
	struct flow *flow = connection_claim(action, sk) ? flow_make(sk) : NULL;

	if (!flow)
		return false;
	flow->was_deferred = true;
	flow->named = action->matcher.situation.named;
	flow->granted = action->matcher.situation.granted;
	action_abandon(action);
	return true;
}

/* A standing approval is for a name, or else an address, and a port. */
__noinline int endpoint_aim(struct action *action)
{
	long size;

	if (!action || action->matcher.decision.verdict != VERDICT_ASK)
		return 0;
	size = bpf_probe_read_kernel_str(action->dns.names.bytes, CHUNK_SIZE,
					 action->host.names.bytes);
	digest_start(action);
	digest_add(action, address_of(&action->endpoint.port), sizeof(action->endpoint.port));
	digest_add(action, address_of(action->host.names.bytes), size);
	if (size <= 1)
		digest_add(action, address_of(&action->endpoint.address), sizeof(struct address));
	action->target = action->digest;
	return 0;
}

__noinline int endpoint_settle(struct action *action)
{
	if (!action)
		return 0;
	grounds_begin(action, endpoint_digest(&action->endpoint));
	return action_settle(action);
}

static __always_inline int govern_reach(int slot, struct sock *sk, const void *name, u32 family,
					int size, bool sends)
{
	struct endpoint endpoint = { .protocol = protocol_of(sk) };
	const struct tables_header *header;
	struct action *action;

	if (!read_endpoint(&endpoint, name, family, size))
		return 0;
	action = action_begin(slot, OP_CONNECT);
	if (!action)
		return -EACCES;
	action->endpoint = endpoint;
	resolve_unspecified(&action->endpoint.address, sk);
	endpoint_describe(action);
	if (if_resolver_port(action, sk) &&
	    address_is_resolver(action->tables, &action->host.address)) {
		follow_questions(action, sk);
		return action_end(action);
	}
	bindings_judge(action);
	record_host(action, action->host.names.bytes);
	/* getaddrinfo() does this to each address that it found, to learn the route. */
	action->quiet =
		!sends && action->endpoint.protocol == PROTOCOL_UDP && !action->endpoint.port;
	if (action_meets_gateway(action) && !action_is_refused(action))
		reach_judge_bypass(action, sk, sends);
	header = table_header(action->tables);
	if (tables_need_flows(header)) {
		/* The kernel would refuse it too, but the socket would be known by the wrong name.
		 */
		if (action->endpoint.protocol == PROTOCOL_TCP && !action_is_refused(action) &&
		    has_other_peer(sk, &action->endpoint)) {
			action_abandon(action);
			return -EISCONN;
		}
		if (!sends && action->endpoint.protocol == PROTOCOL_UDP &&
		    action->matcher.decision.verdict == VERDICT_ASK && defer_question(action, sk))
			return 0;
		endpoint_aim(action);
		endpoint_settle(action);
		if (action_is_allowed(action) && !(sends && has_other_peer(sk, &action->endpoint)))
			remember_grounds(action, sk);
	}
	if (action_meets_gateway(action) && action_is_allowed(action) &&
	    action->endpoint.protocol == PROTOCOL_TCP)
		reach_permit(action, sk, &endpoint);
	if (action_is_allowed(action) && action->endpoint.protocol == PROTOCOL_TCP)
		follow_client(action, sk, header);
	else if (action_is_allowed(action) && !connection_claim(action, sk))
		action_give_up(action, DENIED_NETWORK);
	return action_end(action);
}

SEC("lsm/socket_connect")
int BPF_PROG(on_connect, struct socket *socket, struct sockaddr *name, int size)
{
	struct sock *sk = socket->sk;
	int slot;

	if (!is_internet(sk))
		return 0;
	slot = current_slot();
	return slot < 0 ? 0 : govern_reach(slot, sk, name, name->sa_family, size, false);
}

/* A sender outside the run is left to the packets' hook. */
static __always_inline int govern_open(struct sock *sk)
{
	struct connection *connection = connection_find(sk);
	struct endpoint target = { 0 };
	struct flow *flow = connection ? flow_find(sk) : NULL;
	struct action *action;

	if (!connection ||
	    !flow_has_stale_target(connection, flow, address_of(sk), diverted_peer(sk), &target)) {
		/* A release may have made its question needless. */
		if (flow)
			flow->is_held = false;
		return 0;
	}
	if (!connection_is_current(connection))
		return 0;
	flow = connection->is_cut ? NULL : flow_make(sk);
	action = flow ? action_begin(connection->run_slot, connection_op(connection)) : NULL;
	if (!flow || !action)
		return -EACCES;
	action->endpoint = target;
	flow_judge(flow, action, connection);
	action_settle(action);
	socket_identify(action, address_of(sk), bpf_get_socket_cookie(sk));
	flow_conclude(flow, action, connection);
	return action_end(action);
}

/* A datagram with its own address, and TCP Fast Open, never pass through connect. */
SEC("lsm/socket_sendmsg")
int BPF_PROG(on_send, struct socket *socket, struct msghdr *message)
{
	const void *name = message->msg_name;
	struct sock *sk = socket->sk;
	u32 family;
	int slot;

	if (!is_internet(sk))
		return 0;
	if (message->msg_controllen &&
	    guard_refuses_route(address_of(message->msg_control), message->msg_controllen))
		return -EACCES;
	if (host_carries() && !handover_note_sender(sk))
		return -EACCES;
	if (!name || (protocol_of(sk) == PROTOCOL_TCP && !(message->msg_flags & MSG_FASTOPEN)))
		return sk->sk_type != SOCK_STREAM || host_has_labels() ? govern_open(sk) : 0;
	slot = current_slot();
	if (slot < 0)
		return 0;
	/* Here the kernel takes an address with no family as one of the socket's own. */
	family = family_of(name);
	if (family == AF_UNSPEC)
		family = sk->__sk_common.skc_family;
	return govern_reach(slot, sk, name, family, message->msg_namelen, true);
}

static __always_inline int govern_listen(int slot, struct sock *sk, const struct endpoint *endpoint)
{
	struct action *action = action_begin(slot, OP_LISTEN);

	if (!action)
		return -EACCES;
	action->endpoint = *endpoint;
	endpoint_describe(action);
	host_decide(action, RIGHT_LISTEN);
	endpoint_settle(action);
	if (action_is_allowed(action)) {
		connection_claim(action, sk);
		if (tables_need_flows(table_header(action->tables)))
			remember_grounds(action, sk);
	}
	return action_end(action);
}

SEC("lsm/socket_listen")
int BPF_PROG(on_listen, struct socket *socket)
{
	struct endpoint endpoint = { 0 };
	struct sock *sk = socket->sk;
	int slot = is_internet(sk) ? current_slot() : -1;

	if (slot < 0)
		return 0;
	local_address(&endpoint.address, sk);
	endpoint.port = sk->__sk_common.skc_num;
	endpoint.protocol = protocol_of(sk);
	return govern_listen(slot, sk, &endpoint);
}

static __always_inline bool is_unspecified(const struct address *address)
{
	struct address any = { 0 };

	if (address_is_ipv4(address))
		set_ipv4(&any, 0);
	return address_equal(address, &any);
}

/* Whoever answers at a resolver's address decides what the names in the rules mean. */
static __always_inline bool poses_as_resolver(struct action *action, const struct sock *sk)
{
	const struct tables_header *header = if_resolver_port(action, sk);

	return header && header->has_names &&
	       (is_unspecified(&action->endpoint.address) ||
		address_is_resolver(action->tables, &action->endpoint.address));
}

/* UDP has no listen: a socket that chooses its port is a server. */
static __always_inline int govern_bind(int slot, struct sock *sk, const void *name, int size)
{
	struct endpoint endpoint = { .protocol = protocol_of(sk) };
	struct action *action;

	if (!read_endpoint(&endpoint, name, sk->__sk_common.skc_family, size) ||
	    (endpoint.protocol != PROTOCOL_UDP && endpoint.port != DNS_PORT))
		return 0;
	action = action_begin(slot, OP_LISTEN);
	if (!action)
		return -EACCES;
	action->endpoint = endpoint;
	endpoint_describe(action);
	if (action->endpoint.protocol == PROTOCOL_UDP)
		connection_claim(action, sk);
	action->silent = action->endpoint.protocol != PROTOCOL_UDP || !action->endpoint.port;
	if (!action->silent)
		host_decide(action, RIGHT_LISTEN);
	if (poses_as_resolver(action, sk))
		action_refuse(action, REFUSAL_RESOLVER);
	return action_end(action);
}

SEC("lsm/socket_bind")
int BPF_PROG(on_bind, struct socket *socket, void *name, int size)
{
	struct sock *sk = socket->sk;
	int slot = is_internet(sk) ? current_slot() : -1;

	return slot < 0 ? 0 : govern_bind(slot, sk, name, size);
}

/* accept() gives the new connection its socket here, in the accepting task. */
SEC("lsm/sock_graft")
int BPF_PROG(on_accept, struct sock *sk)
{
	int slot = is_internet(sk) ? current_slot() : -1;
	struct action *action = slot < 0 ? NULL : observation_begin(slot, OP_ACCEPT);
	struct connection *connection;
	struct endpoint *peer;

	if (!action)
		return 0;
	peer = &action->endpoint;
	remote_address(&peer->address, sk);
	peer->port = bpf_ntohs(sk->__sk_common.skc_dport);
	peer->protocol = protocol_of(sk);
	action_add_value(action, FIELD_ENDPOINT, peer);
	connection = peer->protocol == PROTOCOL_TCP ? follow_connection(action, sk) : NULL;
	if (connection)
		connection_mark_accepted(connection);
	handover_collect(action, sk);
	action_end(action);
	return 0;
}
