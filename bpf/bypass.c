// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "bypass.h"

__noinline int route_clear(struct route *route, const struct action *action)
{
	if (route && action)
		route->cleared =
			digest_mix(endpoint_digest(&action->endpoint), action->record.policy);
	return 0;
}

/* Returns false if another thread is connecting the same socket. */
__noinline int permit_write(struct permit *permit, struct action *action,
			    const struct endpoint *asked)
{
	if (!permit || !action || !asked || !permit_lock(permit))
		return false;
	action->origin.actor = action->record.actor;
	action->origin.named = action->matcher.situation.named;
	action->origin.granted = action->matcher.situation.granted;
	action->origin.destination = action->endpoint;
	bpf_probe_read_kernel(&permit->origin, sizeof(permit->origin), &action->origin);
	permit->asked = *asked;
	permit->run_slot = action->run_slot;
	permit->is_taken = action->is_taken;
	permit_unlock(permit);
	return true;
}

__noinline int hello_judge_bypass(struct action *action, u32 result)
{
	const struct tables_header *header = action ? table_header(action->tables) : NULL;
	struct position *position;

	if (!action || !header || action_is_refused(action))
		return 0;
	action->kept = action->matcher.decision;
	if (result == HELLO_NAMED) {
		host_decide(action, RIGHT_BYPASS);
	} else {
		position = &action->host.position;
		*position = (struct position){ 0 };
		position_add(position, header->taken_names);
		matcher_reset(&action->matcher);
		action->matcher.port = action->endpoint.port;
		judge(action->tables, &action->matcher, position, RIGHT_BYPASS);
	}
	action->is_taken = action_is_refused(action);
	action->matcher.decision = action->kept;
	if (action->is_taken)
		action_refuse(action, REFUSAL_DIRECT);
	return 0;
}

__noinline int proxy_describe(struct action *action, const struct proxy_request *request)
{
	if (!action || !request)
		return 0;
	action->endpoint.port = request->host.port;
	action->host.address = request->host.address;
	action->host.has_address = true;
	return host_name_take(action, &request->host.name);
}

__noinline int connection_meets_gateway(const struct connection *connection)
{
	const struct run_slot *run = connection ? run_in_slot(connection->run_slot) : NULL;
	const struct tables_header *header;

	if (!connection || !run || !connection_has_run(connection) ||
	    connection_is_accepted(connection) || connection->talks_dns)
		return false;
	header = table_header((u32)run->policy);
	return !header || header->denied & 1U << RIGHT_BYPASS;
}

static __always_inline void read_peer(struct endpoint *peer, const struct sock *sk)
{
	read_remote(&peer->address, sk);
	peer->port = bpf_ntohs(BPF_CORE_READ(sk, __sk_common.skc_dport));
	peer->protocol = protocol_from(BPF_CORE_READ(sk, sk_type), BPF_CORE_READ(sk, sk_protocol));
	peer->padding = 0;
}

__noinline int route_is_stale(const struct route *route, const struct connection *connection,
			      u64 sk)
{
	const struct run_slot *run = connection ? run_in_slot(connection->run_slot) : NULL;
	struct endpoint peer = { 0 };

	/* The bar holds even with no peer, which another thread may just have removed. */
	if (!route || !run || route->is_barred)
		return true;
	read_peer(&peer, (const void *)sk);
	return peer.port && peer.protocol != PROTOCOL_ICMP &&
	       route->cleared != digest_mix(endpoint_digest(&peer), run->policy >> 32);
}

__noinline int route_describe(struct action *action, const struct connection *connection, u64 sk)
{
	if (!action || !connection)
		return 0;
	action->record.flags = RECORD_JUDGED;
	read_peer(&action->endpoint, (const void *)sk);
	endpoint_describe(action);
	host_name_take(action, connection->hello.result == HELLO_NAMED ? &connection->hello.name
								       : &connection->host);
	record_host(action, action->host.names.bytes);
	return 0;
}
