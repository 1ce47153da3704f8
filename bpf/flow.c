// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "flow.h"

/* Can anything turn on the labels? It leaves them in `labels`. */
static __always_inline bool is_in_doubt(const struct connection *connection,
					const struct flow *flow, u64 *labels)
{
	const struct run_context *context = context_in_slot(connection->run_slot);
	const struct run_slot *run = run_in_slot(connection->run_slot);
	const struct tables_header *header;

	if (!context || !run || !connection_has_run(connection))
		return false;
	*labels = context->labels;
	if (flow && flow->was_deferred)
		return true;
	if (!*labels && !(flow && flow->labels))
		return false;
	header = table_header((u32)run->policy);
	return !header || header->has_labels;
}

__noinline int flow_is_stale(const struct connection *connection, const struct flow *flow, u64 peer)
{
	u64 labels = 0;

	return connection && is_in_doubt(connection, flow, &labels) &&
	       (!flow || flow->judged != digest_mix(peer, labels));
}

/* From the socket, since a packet's own address may have been translated. */
static __always_inline bool find_target(const struct connection *connection,
					const struct flow *flow, const struct sock *sk,
					const struct endpoint *diverted, struct endpoint *target)
{
	const struct udp_sock *udp = (const void *)sk;
	u32 state = BPF_CORE_READ(sk, __sk_common.skc_state);

	/* A corked datagram goes where its first part was sent, whatever the later ones say. */
	if (target->protocol == PROTOCOL_UDP && BPF_CORE_READ(sk, sk_type) == SOCK_DGRAM &&
	    BPF_CORE_READ(udp, pending))
		return true;
	if (state == TCP_CLOSE || state == TCP_LISTEN)
		return false;
	target->protocol =
		protocol_from(BPF_CORE_READ(sk, sk_type), BPF_CORE_READ(sk, sk_protocol));
	if (diverted) {
		*target = *diverted;
	} else if (!connection_is_accepted(connection)) {
		read_remote(&target->address, sk);
		target->port = target->protocol == PROTOCOL_ICMP
				       ? 0
				       : bpf_ntohs(BPF_CORE_READ(sk, __sk_common.skc_dport));
	} else if (flow && flow->local.port) {
		*target = flow->local;
	} else {
		read_local(&target->address, sk);
		target->port = BPF_CORE_READ(sk, __sk_common.skc_num);
	}
	return true;
}

__noinline int flow_has_stale_target(const struct connection *connection, const struct flow *flow,
				     u64 sk, const struct endpoint *diverted,
				     struct endpoint *target)
{
	u64 labels = 0;

	return connection && target && is_in_doubt(connection, flow, &labels) &&
	       find_target(connection, flow, (const void *)sk, diverted, target) &&
	       (!flow || flow->judged != digest_mix(endpoint_digest(target), labels));
}

__noinline int grounds_note(struct action *action, u32 asking)
{
	const struct decision *decision;

	if (!action || action->matcher.decision.verdict != VERDICT_ASK)
		return 0;
	decision = &action->matcher.decision;
	action->grounds.asking[asking % ASKING_COUNT] =
		digest_mix(action->grounds.peer, (u32)rule_key(action->tables, decision->rule)) | 1;
	action->grounds.is_shared |= decision->asking_layer == SEVERAL_LAYERS;
	return 0;
}

__noinline int flow_stamp(struct flow *flow, const struct action *action)
{
	const struct situation *situation;

	if (!flow || !action)
		return 0;
	situation = &action->matcher.situation;
	for (int i = 0; i < ASKING_COUNT; i++)
		flow->approved[i] = action->grounds.asking[i];
	flow->named = situation->named;
	flow->granted = situation->granted;
	flow->peer = action->grounds.peer;
	flow->labels = situation->labels;
	flow->judged = digest_mix(action->grounds.peer, situation->labels);
	flow->is_judged = true;
	return 0;
}

/* Where several layers ask, the first one's rule may hide a new one. */
static __always_inline bool is_approved(const struct flow *flow, const struct grounds *grounds)
{
	for (int i = 0; i < ASKING_COUNT; i++)
		if (grounds->asking[i] && grounds->asking[i] != flow->approved[i])
			return false;
	return !grounds->is_shared;
}

__noinline int flow_review(const struct flow *flow, struct action *action)
{
	struct decision *decision;

	if (!flow || !action || action->grounds.is_first)
		return 0;
	decision = &action->matcher.decision;
	if (decision->verdict == VERDICT_ASK && is_approved(flow, &action->grounds))
		decision->verdict = VERDICT_ALLOW;
	action->silent = action_is_allowed(action) && !decision->would;
	/* It is no new action, so it sets no label: not even one that was just released. */
	action->matcher.situation.gain.labels = action->matcher.situation.carried = 0;
	return 0;
}

__noinline int flow_conclude(struct flow *flow, struct action *action,
			     struct connection *connection)
{
	if (!flow || !action || !connection)
		return 0;
	flow->is_held = action->is_held;
	if (action_is_allowed(action))
		flow_stamp(flow, action);
	if (!action_is_refused(action))
		return 0;
	connection->is_cut = action->socket.is_tcp;
	action_add_value(action, FIELD_SOCKET, &action->socket);
	action->can_wait = false;
	return 0;
}

__noinline int socket_identify(struct action *action, u64 address, u64 cookie)
{
	const struct sock *sk = (const void *)address;

	if (!action)
		return 0;
	action->socket = (struct socket_id){
		.cookie = cookie,
		.family = BPF_CORE_READ(sk, __sk_common.skc_family),
		.device = BPF_CORE_READ(sk, __sk_common.skc_bound_dev_if),
		.local_port = BPF_CORE_READ(sk, __sk_common.skc_num),
		.remote_port = bpf_ntohs(BPF_CORE_READ(sk, __sk_common.skc_dport)),
		.is_tcp = BPF_CORE_READ(sk, sk_type) == SOCK_STREAM,
	};
	read_local(&action->socket.local, sk);
	read_remote(&action->socket.remote, sk);
	return 0;
}
