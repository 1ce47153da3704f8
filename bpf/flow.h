/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The grounds on which a socket may send. When its run's labels change they no longer hold, and it
 * is judged again. A socket with no flow was judged under no labels.
 */
#pragma once

#include "ask.h"
#include "bindings.h"
#include "connection.h"

struct flow {
	/* These digests hold the peer's, since a connect() that was allowed may still fail. */
	u64 judged; /* of the labels */
	u64 approved[ASKING_COUNT];
	u64 labels;
	u64 peer;
	struct tools named, granted;
	u64 sends;	       /* the labels that its latest sender carried */
	u64 brought;	       /* those that came before it was accepted */
	struct endpoint local; /* of a listener */
	bool is_judged;
	bool is_held;	   /* a send waits for an answer */
	bool was_deferred; /* some connect() has left its question to the first send */
	u8 padding;
	u32 counted[MAX_TALLIES]; /* the limits that counted its connect() */
};
_Static_assert(sizeof(struct flow) == 128, "flow is pinned");

/* A TCP connection starts with its listener's. */
struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC | BPF_F_CLONE);
	__type(key, int);
	__type(value, struct flow);
	PINNED;
} flows_map __weak SEC(".maps");

static __always_inline struct flow *flow_find(void *sk)
{
	return bpf_sk_storage_get(&flows_map, sk, NULL, 0);
}

static __always_inline struct flow *flow_make(void *sk)
{
	return bpf_sk_storage_get(&flows_map, sk, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

static __always_inline bool host_has_labels(void)
{
	const struct contexts *contexts = all_contexts();

	return contexts && contexts->named;
}

static __always_inline bool tables_need_flows(const struct tables_header *header)
{
	return !header ||
	       header->has_labels | header->tool_start | header->asked | header->has_limits;
}

static __always_inline u64 peer_digest(u64 number)
{
	const struct contexts *contexts = all_contexts();

	return digest_mix(contexts ? contexts->seed : 0, number);
}

static __always_inline u64 endpoint_digest(const struct endpoint *endpoint)
{
	return host_key_of_block(peer_digest(endpoint->port), HOST_KEY_BLOCK, &endpoint->address,
				 8 * sizeof(struct address));
}

/* Must the socket be judged before it sends to that peer? */
int flow_is_stale(const struct connection *connection, const struct flow *flow, u64 peer);
/*
 * The same for an Internet socket, whose address is `sk`. `target` comes with a packet's
 * destination or zeroed, and is left with what must be judged. `diverted` is diverted_peer().
 */
int flow_has_stale_target(const struct connection *connection, const struct flow *flow, u64 sk,
			  const struct endpoint *diverted, struct endpoint *target);
/* Notes in action->grounds which rule asks, if any. */
int grounds_note(struct action *action, u32 asking);
/* Remembers the grounds of an action that was allowed. */
int flow_stamp(struct flow *flow, const struct action *action);
/* After the rules were asked again: an approval stands, and what still passes is no event. */
int flow_review(const struct flow *flow, struct action *action);
/* Acts on the final verdict. A TCP connection that is refused is cut. */
int flow_conclude(struct flow *flow, struct action *action, struct connection *connection);
/* Fills in action->socket, for the socket at that address. */
int socket_identify(struct action *action, u64 address, u64 cookie);
/* Makes action->endpoint the host to judge, and adds it to the record. */
int endpoint_describe(struct action *action);
/* Says what a standing approval of the connection is for. */
int endpoint_aim(struct action *action);

/* Before the first verdict on a peer is settled. */
static __always_inline void grounds_begin(struct action *action, u64 peer)
{
	action->grounds = (struct grounds){ .peer = peer };
	grounds_note(action, ASKING_PEER);
}

/* A socket keeps the rights of the program that opened it. */
static __always_inline void flow_lend_tools(const struct flow *flow, struct action *action)
{
	if (flow->is_judged || flow->was_deferred) {
		action->matcher.situation.named = flow->named;
		action->matcher.situation.granted = flow->granted;
	}
}

static __always_inline void flow_resume(const struct flow *flow, struct action *action, u64 peer)
{
	flow_lend_tools(flow, action);
	action->record.flags |= RECORD_JUDGED;
	action->grounds = (struct grounds){ .peer = peer };
	action->grounds.is_first = flow->was_deferred && flow->peer != peer;
	if (!action->grounds.is_first)
		action->matcher.situation.supposition = SUPPOSE_COUNTED;
	else if (!action->can_wait) /* a limit may be why its connect() was asked about */
		action->matcher.situation.supposition = SUPPOSE_SPENT;
}

/* As a new connection with the same hello would be. Inline, for the verifier's eight frames. */
static __always_inline void judge_client(struct action *action, const struct connection *connection)
{
	struct grounds *grounds = &action->grounds;
	struct decision *decision = &action->matcher.decision;

	if (connection->talks_dns && action->endpoint.port == DNS_PORT &&
	    address_is_resolver(action->tables, &action->endpoint.address))
		return;
	grounds->of_hello = decision_none();
	if (connection->hello.result == HELLO_NAMED) {
		host_name_take(action, &connection->hello.name);
		host_decide(action, RIGHT_CONNECT);
		grounds_note(action, ASKING_HELLO);
		grounds->of_hello = *decision;
	}
	bindings_judge(action);
	/* The binding may have had to make room. */
	if (!action->host.names.bytes[0] && connection->host.bytes[0] &&
	    address_equal(&connection->peer.address, &action->endpoint.address)) {
		host_name_take(action, &connection->host);
		host_decide(action, RIGHT_CONNECT);
	}
	grounds_note(action, ASKING_PEER);
	if (decision_is_milder(decision, &grounds->of_hello)) {
		*decision = grounds->of_hello;
		host_name_take(action, &connection->hello.name);
	}
	record_host(action, action->host.names.bytes);
	endpoint_aim(action);
}

/* Judges action->endpoint for an open Internet socket. A question is left to be settled. */
static __always_inline void flow_judge(const struct flow *flow, struct action *action,
				       const struct connection *connection)
{
	flow_resume(flow, action, endpoint_digest(&action->endpoint));
	endpoint_describe(action);
	if (connection_is_accepted(connection)) {
		host_decide(action, RIGHT_LISTEN);
		grounds_note(action, ASKING_PEER);
	} else {
		judge_client(action, connection);
	}
	flow_review(flow, action);
}
