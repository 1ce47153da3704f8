/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Counting actions against the limits of rules. */
#pragma once

#include "portable.h"

#ifdef __bpf__

enum {
	MAX_TALLY_TRIES = 8,
};

enum attempt {
	ATTEMPT_TAKEN,
	ATTEMPT_OVERTAKEN, /* by another task */
	ATTEMPT_SPENT,
	ATTEMPT_IMPOSSIBLE, /* too many limits count this action */
};

int tally_attempt(struct situation *situation, const struct table_rule *rule);

/* Returns whether the limit had room. One action is counted once, however often this is called. */
static __always_inline bool tally_take(struct situation *situation, const struct table_rule *rule)
{
#pragma unroll
	for (int i = 0; i < MAX_TALLY_TRIES; i++) {
		enum attempt attempt = tally_attempt(situation, rule);

		if (attempt == ATTEMPT_TAKEN)
			return true;
		if (attempt == ATTEMPT_IMPOSSIBLE)
			return false;
		if (attempt == ATTEMPT_SPENT)
			break;
	}
	situation->tallies.spent_key = rule->key;
	return false;
}

/* Ends an action. One that did not happen gives back what it took. */
int tallies_close(struct situation *situation, bool has_happened, bool is_held);

/* For the later hooks of the same call, which must not count it again. Unused keys are 0. */
static __always_inline void tallies_list(const struct tallies *tallies, u32 keys[MAX_TALLIES])
{
	for (u32 i = 0; i < MAX_TALLIES; i++)
		keys[i] = i < tallies->count ? tallies->taken[i].key : 0;
}

static __always_inline void tallies_inherit(struct tallies *tallies, const u32 keys[MAX_TALLIES])
{
	for (u32 i = 0; i < MAX_TALLIES && keys[i]; i++) {
		tallies->taken[i] = (struct tally_turn){ .key = keys[i] };
		tallies->count = i + 1;
	}
}

#else

/* User space only notes the limits that count the action. */
static inline bool tally_take(struct situation *situation, const struct table_rule *rule)
{
	struct tallies *tallies = &situation->tallies;

	for (u32 i = 0; i < tallies->count; i++)
		if (tallies->taken[i].key == rule->key)
			return true;
	if (tallies->count == MAX_TALLIES || (situation->has_room && !situation->has_room(rule)))
		return false;
	tallies->taken[tallies->count++].key = rule->key;
	return true;
}

#endif

/* Has a rule's limit room for the action? Inline, as the verifier allows only eight frames. */
static __always_inline bool limit_admits(struct situation *situation, const struct table_rule *rule)
{
	if (situation->supposition != SUPPOSE_NOTHING)
		return situation->supposition != SUPPOSE_SPENT;
	return tally_take(situation, rule);
}
