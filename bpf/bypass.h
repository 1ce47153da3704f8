/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Which connections go to the gateway, and what becomes of those that would go round it. */
#pragma once

#include "divert.h"
#include "flow.h"
#include "proxy.h"

/* Of a client's socket, in a run whose tables take some host. */
struct route {
	u64 cleared;	/* a digest of the peer and the policy for which it may go direct */
	bool is_barred; /* it is for datagrams, and was once connected to a taken host */
	struct proxy_request request;
};

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct route);
	PINNED;
} routes_map __weak SEC(".maps");

static __always_inline struct route *route_make(void *sk)
{
	return bpf_sk_storage_get(&routes_map, sk, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

static __always_inline bool action_meets_gateway(const struct action *action)
{
	return action->denied & 1U << RIGHT_BYPASS;
}

/* Notes that action->endpoint is not taken under the present policy. */
int route_clear(struct route *route, const struct action *action);
/* Leaves the permit for an allowed connect(), which the caller wrote as `asked`. */
int permit_write(struct permit *permit, struct action *action, const struct endpoint *asked);
/* Refuses a hello that names a taken host, or that might, from action->host.names. */
int hello_judge_bypass(struct action *action, u32 result);
/* Makes action->host and its port those that a proxy is asked for. */
int proxy_describe(struct action *action, const struct proxy_request *request);

/*
 * For a connect() or a send that no rule refuses; it sets action->is_taken. This and the others
 * that call bindings_find_taken() are inline, for the verifier's eight frames.
 */
static __always_inline void reach_judge_bypass(struct action *action, struct sock *sk, bool sends)
{
	bool is_tcp = sk->sk_type == SOCK_STREAM && sk->sk_protocol == IPPROTO_TCP;
	struct route *route;

	bindings_find_taken(action);
	if (action->endpoint.protocol == PROTOCOL_ICMP || (sends && !is_tcp && !action->is_taken))
		return;
	if (action->is_taken && is_tcp) {
		if (!gateway_port_for(action->run_slot, &action->endpoint.address))
			action_refuse(action, REFUSAL_GATEWAY_DOWN);
		return;
	}
	if (action->is_taken && (sends || action->endpoint.protocol != PROTOCOL_UDP)) {
		action_refuse(action, REFUSAL_NOT_TCP);
		return;
	}
	/* The connect() of a UDP socket may only be getaddrinfo()'s, so its packets are refused. */
	route = route_make(sk);
	if (!route)
		action_give_up(action, DENIED_NETWORK);
	else if (action->is_taken)
		route->is_barred = true;
	else
		route_clear(route, action);
}

/* For a TCP connect() that is allowed. */
static __always_inline void reach_permit(struct action *action, struct sock *sk,
					 const struct endpoint *asked)
{
	struct diversion *diversion = bpf_sk_storage_get(
		&diversions_map, sk, NULL, action->is_taken ? BPF_LOCAL_STORAGE_GET_F_CREATE : 0);

	if (diversion ? !permit_write(&diversion->permit, action, asked) : action->is_taken)
		action_give_up(action, DENIED_NETWORK);
}

/* Could the connection be going round a gateway? */
int connection_meets_gateway(const struct connection *connection);
/* Must the socket at that address be judged before it sends? */
int route_is_stale(const struct route *route, const struct connection *connection, u64 sk);
/* Makes action->host the peer of action->socket, under the name that the client has given it. */
int route_describe(struct action *action, const struct connection *connection, u64 sk);

/* A reload may have taken the host of a socket that is open. */
static __always_inline bool route_may_leave(struct __sk_buff *skb, struct bpf_sock *sk,
					    struct connection *connection, struct route *route)
{
	struct action *action;
	bool passes;

	if (!route_is_stale(route, connection, address_of(sk)))
		return true;
	action = connection_act(connection, OP_CONNECT);
	if (!action)
		return false;
	socket_identify(action, address_of(sk), bpf_get_socket_cookie(skb));
	route_describe(action, connection, address_of(sk));
	bindings_find_taken(action);
	passes = !action->is_taken && !route->is_barred;
	if (passes) {
		route_clear(route, action);
	} else {
		action_refuse(action, action->socket.is_tcp ? REFUSAL_DIRECT : REFUSAL_NOT_TCP);
		connection->is_cut = action->socket.is_tcp;
		action_add_value(action, FIELD_SOCKET, &action->socket);
		action_record(action);
	}
	action_release(action);
	return passes;
}

/* For a request that has just been read. action->endpoint is the proxy. */
static __always_inline bool proxy_may_leave(struct action *action,
					    const struct proxy_request *request)
{
	u16 port = action->endpoint.port;

	if (request->result == PROXY_HOST) {
		proxy_describe(action, request);
		bindings_find_taken(action);
		action->endpoint.port = port;
		if (!action->is_taken)
			return true;
	} else if (request->result != PROXY_MALFORMED) {
		return true;
	}
	action->record.flags = RECORD_JUDGED;
	action_refuse(action, request->result == PROXY_HOST ? REFUSAL_PROXY : REFUSAL_HELLO);
	action_add_value(action, FIELD_ENDPOINT, &action->endpoint);
	if (request->result == PROXY_HOST)
		record_host(action, request->host.name.bytes);
	return false;
}
