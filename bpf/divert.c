// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Leads connections to the gateway, and tells it whose they are. These programs are attached only
 * once a policy takes a host, each where the end of its name says.
 */
#include "divert.h"

enum {
	REFUSE,
	PROCEED,
};

/* An entry lasts until the gateway's socket exists, and at most as long as the client's. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_HANDSHAKES);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, struct handshake);
	__type(value, struct origin);
	PINNED;
} handshakes_map SEC(".maps");

/* Of the gateway's sockets. */
struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct origin);
	PINNED;
} origins_map SEC(".maps");

static __always_inline bool follow_permit(struct diversion *diversion, struct endpoint *target)
{
	const struct permit *permit = &diversion->permit;
	const struct address *destination = &permit->origin.destination.address;
	const struct run_slot *run = run_in_slot(permit->run_slot);
	struct endpoint gateway = { .port = gateway_port_for(permit->run_slot, destination) };

	if (!permit->is_taken)
		return endpoint_equal(target, &permit->asked);
	if (address_is_ipv4(destination))
		set_ipv4(&gateway.address, bpf_htonl(INADDR_LOOPBACK));
	else
		gateway.address.bytes[15] = 1;
	/* While an upgrade has two builds attached, the second sees what the first has written. */
	if (!run || run->id != permit->origin.actor.run || !gateway.port ||
	    !(endpoint_equal(target, &permit->asked) || endpoint_equal(target, &gateway)))
		return false;
	bpf_probe_read_kernel(&diversion->origin, sizeof(diversion->origin), &permit->origin);
	*target = gateway;
	return true;
}

/* Returns whether the call may go on, to what it leaves in `target`. */
static __always_inline bool steer(struct diversion *diversion, struct endpoint *target)
{
	bool proceeds;

	if (!permit_lock(&diversion->permit))
		return false;
	proceeds = follow_permit(diversion, target);
	diversion->is_diverted = proceeds && diversion->permit.is_taken;
	permit_unlock(&diversion->permit);
	return proceeds;
}

/* A context is read and written word by word. */
static __always_inline void write_ipv4(struct bpf_sock_addr *call, const struct endpoint *endpoint)
{
	const u32 *words = (const u32 *)endpoint->address.bytes;

	call->user_ip4 = words[3];
	call->user_port = bpf_htons(endpoint->port);
}

static __always_inline void write_ipv6(struct bpf_sock_addr *call, const struct endpoint *endpoint)
{
	const u32 *words = (const u32 *)endpoint->address.bytes;

	call->user_ip6[0] = words[0];
	call->user_ip6[1] = words[1];
	call->user_ip6[2] = words[2];
	call->user_ip6[3] = words[3];
	call->user_port = bpf_htons(endpoint->port);
}

SEC("cgroup/connect4")
int divert_connect4(struct bpf_sock_addr *call)
{
	struct diversion *diversion = diversion_find(call->sk);
	struct endpoint target = { .port = bpf_ntohs(call->user_port) };

	if (!diversion)
		return PROCEED;
	set_ipv4(&target.address, call->user_ip4);
	if (!steer(diversion, &target))
		return REFUSE;
	write_ipv4(call, &target);
	return PROCEED;
}

SEC("cgroup/connect6")
int divert_connect6(struct bpf_sock_addr *call)
{
	struct diversion *diversion = diversion_find(call->sk);
	struct endpoint target = { .port = bpf_ntohs(call->user_port) };
	u32 words[] = { call->user_ip6[0], call->user_ip6[1], call->user_ip6[2],
			call->user_ip6[3] };

	if (!diversion)
		return PROCEED;
	__builtin_memcpy(target.address.bytes, words, sizeof(words));
	if (!steer(diversion, &target))
		return REFUSE;
	write_ipv6(call, &target);
	return PROCEED;
}

SEC("cgroup/getpeername4")
int divert_getpeername4(struct bpf_sock_addr *call)
{
	const struct endpoint *peer = diverted_peer(call->sk);

	if (peer)
		write_ipv4(call, peer);
	return PROCEED;
}

SEC("cgroup/getpeername6")
int divert_getpeername6(struct bpf_sock_addr *call)
{
	const struct endpoint *peer = diverted_peer(call->sk);

	if (peer)
		write_ipv6(call, peer);
	return PROCEED;
}

/* The socket has its port and its first sequence number, and is about to send its SYN. */
static __always_inline void announce(struct bpf_sock_ops *event, struct bpf_sock *socket)
{
	const struct sock *sk = (const void *)address_of(socket);
	struct diversion *diversion = diversion_find(socket);
	struct handshake *handshake;

	if (!diversion || !diversion->is_diverted)
		return;
	handshake = &diversion->handshake;
	handshake->network = bpf_get_netns_cookie(event);
	read_local(&handshake->client, sk);
	handshake->client_port = BPF_CORE_READ(sk, __sk_common.skc_num);
	handshake->gateway_port = bpf_ntohs(BPF_CORE_READ(sk, __sk_common.skc_dport));
	handshake->sequence = BPF_CORE_READ((const struct tcp_sock *)sk, write_seq) + 1;
	if (bpf_sock_ops_cb_flags_set(event, event->bpf_sock_ops_cb_flags |
						     BPF_SOCK_OPS_STATE_CB_FLAG) >= 0)
		bpf_map_update_elem(&handshakes_map, handshake, &diversion->origin, BPF_ANY);
}

/* This comes before accept() can return the socket. */
static __always_inline void recognize(struct bpf_sock_ops *event, struct bpf_sock *socket)
{
	const struct sock *sk = (const void *)address_of(socket);
	struct handshake handshake = {
		.network = bpf_get_netns_cookie(event),
		.client_port = bpf_ntohs(BPF_CORE_READ(sk, __sk_common.skc_dport)),
		.gateway_port = BPF_CORE_READ(sk, __sk_common.skc_num),
		.sequence = event->rcv_nxt,
	};
	struct origin *origin;

	read_remote(&handshake.client, sk);
	origin = bpf_map_lookup_elem(&handshakes_map, &handshake);
	if (!origin)
		return;
	bpf_sk_storage_get(&origins_map, socket, origin, BPF_LOCAL_STORAGE_GET_F_CREATE);
	bpf_map_delete_elem(&handshakes_map, &handshake);
}

static __always_inline void withdraw(struct bpf_sock *socket)
{
	const struct diversion *diversion = diversion_find(socket);

	if (diversion)
		bpf_map_delete_elem(&handshakes_map, &diversion->handshake);
}

/* Where any of this fails, the gateway learns no origin, and closes the connection. */
SEC("sockops")
int divert_sockops(struct bpf_sock_ops *event)
{
	struct bpf_sock *socket = event->sk;
	u32 op = event->op, new_state = event->args[1];

	if (!socket)
		return PROCEED;
	if (op == BPF_SOCK_OPS_TCP_CONNECT_CB)
		announce(event, socket);
	else if (op == BPF_SOCK_OPS_PASSIVE_ESTABLISHED_CB)
		recognize(event, socket);
	else if (op == BPF_SOCK_OPS_STATE_CB && new_state == TCP_CLOSE)
		withdraw(socket);
	return PROCEED;
}

/* The kernel has answered already, and for this level with an error. */
SEC("cgroup/getsockopt")
int divert_getsockopt(struct bpf_sockopt *call)
{
	char *answer = call->optval, *end = call->optval_end;
	const struct origin *origin = NULL;

	if (call->level == SOL_REINS && call->optname == SO_REINS_ORIGIN)
		origin = bpf_sk_storage_get(&origins_map, call->sk, NULL, 0);
	if (origin && answer + sizeof(*origin) <= end) {
		*(struct origin *)answer = *origin;
		call->optlen = sizeof(*origin);
		barrier();
		call->retval = 0;
	} else if (call->optlen > end - answer) {
		/* Programs see at most a page. With 0, the caller gets the kernel's own answer. */
		call->optlen = 0;
	}
	return PROCEED;
}
