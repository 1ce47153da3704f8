/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Holding a call until its question is answered. */
#pragma once

#include "action.h"

/*
 * Replaces the verdict ask by its answer, or else holds the call. A hook needs this only where it
 * must know the final verdict before action_end(). All the fields must have been added.
 */
int action_settle(struct action *action);
/* The same for a packet, which passes only by a standing approval. */
int action_settle_packet(struct action *action);

/* These make action->digest. The bytes are in kernel memory. */
int digest_add(struct action *action, u64 address, u32 size);

static __always_inline void digest_start(struct action *action)
{
	const struct contexts *contexts = all_contexts();

	action->digest = contexts ? contexts->seed : 0;
}

/* Of the fields so far. */
static __always_inline u64 digest_of_fields(struct action *action)
{
	digest_start(action);
	digest_add(action, address_of(action->fields), action->size);
	return action->digest;
}

/* For what cannot be held, such as a packet. */
static __always_inline void action_deny_unasked(struct action *action, enum remark remark)
{
	if (action->matcher.decision.verdict != VERDICT_ASK)
		return;
	action->matcher.decision.verdict = VERDICT_DENY;
	action->record.remark = remark;
}
