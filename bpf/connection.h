/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What a socket remembers. Its packets and its end may be seen in any task, or in none. */
#pragma once

#include "bindings.h"
#include "hello.h"

#include <bpf/bpf_endian.h>

struct connection {
	struct record_actor actor;
	struct endpoint peer; /* its padding is set if the connection was accepted */
	u32 run_slot;
	bool is_open; /* its end is still to be recorded */
	/* These are never cleared, so that no second connect() can lift them. */
	bool talks_dns;
	bool is_watched; /* the name in its first bytes is judged */
	bool is_cut;
	u32 first_sent;	   /* TCP sequence numbers: of the first byte, */
	u32 next_sent;	   /* and of the first that was not judged */
	u32 question_size; /* after a segment that held only that */
	struct chunk host;
	struct hello hello;
};

/* The answers of a TCP connection to a resolver. */
struct dns_stream {
	u64 is_busy;
	u32 next_received;
	u32 seen; /* of the present message, its two bytes of size included */
	u32 size;
	struct packet message;
	char slack[PACKET_SIZE]; /* lets the verifier see that a part fits */
};

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct connection);
	PINNED;
} connections_map __weak SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct dns_stream);
	PINNED;
} dns_streams_map __weak SEC(".maps");

static __always_inline struct connection *connection_find(void *sk)
{
	return bpf_sk_storage_get(&connections_map, sk, NULL, 0);
}

/* Makes the socket the acting run's. */
static __always_inline struct connection *connection_claim(const struct action *action, void *sk)
{
	struct connection *connection =
		bpf_sk_storage_get(&connections_map, sk, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (connection) {
		connection->actor = action->record.actor;
		connection->run_slot = action->run_slot;
	}
	return connection;
}

static __always_inline bool connection_is_accepted(const struct connection *connection)
{
	return connection->peer.padding;
}

static __always_inline void connection_mark_accepted(struct connection *connection)
{
	connection->peer.padding = true;
}

/* The operation by whose rules it is judged. */
static __always_inline enum op connection_op(const struct connection *connection)
{
	return connection_is_accepted(connection) ? OP_LISTEN : OP_CONNECT;
}

static __always_inline bool connection_has_run(const struct connection *connection)
{
	const struct run_slot *run = run_in_slot(connection->run_slot);

	return run && run->id && run->id == connection->actor.run;
}

/* Is the current task in its run? */
static __always_inline bool connection_is_current(const struct connection *connection)
{
	return current_slot() == (int)connection->run_slot;
}

/* An action in the name of the socket's owner. */
static __always_inline struct action *connection_act(const struct connection *connection,
						     enum op op)
{
	struct action *action = action_at(action_claim(connection->run_slot, op));

	if (action)
		action->record.actor = connection->actor;
	return action;
}

static __always_inline void set_ipv4(struct address *address, __be32 ipv4)
{
	u32 words[] = { 0, 0, bpf_htonl(0xffff), ipv4 };

	__builtin_memcpy(address->bytes, words, sizeof(words));
}

static __always_inline bool endpoint_equal(const struct endpoint *one, const struct endpoint *other)
{
	return one->port == other->port && address_equal(&one->address, &other->address);
}

static __always_inline void read_local(struct address *address, const struct sock *sk)
{
	if (BPF_CORE_READ(sk, __sk_common.skc_family) == AF_INET)
		set_ipv4(address, BPF_CORE_READ(sk, __sk_common.skc_rcv_saddr));
	else
		bpf_core_read(address, sizeof(*address), &sk->__sk_common.skc_v6_rcv_saddr);
}

static __always_inline void read_remote(struct address *address, const struct sock *sk)
{
	if (BPF_CORE_READ(sk, __sk_common.skc_family) == AF_INET)
		set_ipv4(address, BPF_CORE_READ(sk, __sk_common.skc_daddr));
	else
		bpf_core_read(address, sizeof(*address), &sk->__sk_common.skc_v6_daddr);
}

static __always_inline enum protocol protocol_from(u32 type, u32 protocol)
{
	if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6)
		return PROTOCOL_ICMP;
	if (type == SOCK_RAW)
		return PROTOCOL_OTHER;
	if (protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP)
		return PROTOCOL_TCP;
	return protocol == IPPROTO_UDP || protocol == IPPROTO_UDPLITE ? PROTOCOL_UDP
								      : PROTOCOL_OTHER;
}

static __always_inline void record_host(struct action *action, const char *name)
{
	struct field_header *header = *name ? field_begin(action, FIELD_HOST) : NULL;

	if (header)
		field_end(action, header, name_copy((char *)(header + 1), name));
}
