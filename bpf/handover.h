/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Carried labels go ahead of the data that a run sends to another over a local socket. */
#pragma once

#include "flow.h"

static __always_inline u64 labels_carried_by(int slot)
{
	const struct run_context *context = slot < 0 ? NULL : context_in_slot(slot);

	return context ? context->carried : 0;
}

/* Those of the socket's owner. */
static __always_inline u64 labels_carried_over(const struct connection *connection)
{
	return connection && connection_has_run(connection)
		       ? labels_carried_by((int)connection->run_slot)
		       : 0;
}

/* What is queued may leave after the sender's run has ended. Fails for want of memory. */
static __always_inline bool handover_note_sender(struct sock *sk)
{
	u64 labels = labels_carried_by(current_slot());
	struct flow *flow = labels ? flow_make(sk) : flow_find(sk);

	if (flow)
		flow->sends = labels;
	return flow || !labels;
}

/*
 * Leaves the labels on the receiving socket, for whoever accepts it, and returns its owner. An
 * accept() at the same moment claims it first and looks then, so one of the two sees the other.
 */
static __always_inline const struct connection *handover_prepare(void *receiver, u64 labels)
{
	struct flow *flow = flow_make(receiver);

	if (flow)
		__sync_fetch_and_or(&flow->brought, labels);
	return connection_find(receiver);
}

/* Does the receiver's run lack any of them? */
static __always_inline bool handover_is_due(const struct connection *receiver, u64 labels)
{
	return connection_has_run(receiver) && labels & ~labels_carried_over(receiver);
}

static __always_inline void handover_finish(struct action *action, u64 labels)
{
	situation_receive(&action->matcher.situation, labels);
	action_record(action);
	action_release(action);
}

/* For accept(), once it has claimed the socket. Returns whether the run gains anything. */
static __always_inline bool handover_collect(struct action *action, struct sock *sk)
{
	struct flow *flow = host_carries() ? flow_find(sk) : NULL;
	u64 labels = flow ? sequence_of(&flow->brought) : 0;

	if (!labels)
		return false;
	situation_receive(&action->matcher.situation, labels);
	return labels & ~labels_carried_by((int)action->run_slot);
}

/* For a packet on the loopback device. Returns whether it may go on. */
int handover_packet(struct __sk_buff *skb, const struct connection *sender,
		    const struct flow *flow);
