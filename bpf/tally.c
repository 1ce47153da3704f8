// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A limit of N is a ring of N slots, each taken for one window by a compare-and-swap. So the window
 * slides exactly, and no race lets more than N through. A slot also holds the turn at which it was
 * taken, so that others can move the ring on for a task that was preempted before it could.
 */
#include "tally.h"

#include "subject.h"

enum {
	PAGE_SLOTS = 128,
	TURN_BITS = 20,
	TURN_MASK = (1 << TURN_BITS) - 1,
	MS_PER_SECOND = 1000,
	NS_PER_MS = 1000000,
};

struct tally_page {
	u64 turn;	       /* the next; only in the first page, if the run has no head for it */
	u64 slots[PAGE_SLOTS]; /* the millisecond at which it is free again << TURN_BITS | turn + 1
				*/
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 65536);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, struct tally_key);
	__type(value, struct tally_page);
	PINNED;
} tallies_map SEC(".maps");

/* By thread: the limit that a held call found spent. Its answer counts though the window moves. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__type(key, u32);
	__type(value, u32);
} spent_map SEC(".maps");

static const struct tally_page blank_page;

static __always_inline struct tally_page *page_of(const struct situation *situation, u32 rule,
						  u32 number)
{
	struct tally_key key = { rule, situation->run_slot, number };
	struct tally_page *page = bpf_map_lookup_elem(&tallies_map, &key);
	struct run_context *context = page ? NULL : context_in_slot(situation->run_slot);

	if (!context)
		return page;
	context->has_tallies = true;
	bpf_map_update_elem(&tallies_map, &key, &blank_page, BPF_NOEXIST);
	return bpf_map_lookup_elem(&tallies_map, &key);
}

static __always_inline u64 *turn_of(const struct situation *situation, struct run_context *context,
				    u32 key)
{
	struct tally_page *first;

	for (u32 i = 0; i < MAX_TALLIES; i++) {
		struct tally_head *head = &context->heads[i];

		if (!head->key)
			__sync_val_compare_and_swap(&head->key, 0, key);
		if (head->key == key)
			return &head->turn;
	}
	first = page_of(situation, key, 0);
	return first ? &first->turn : NULL;
}

static __always_inline u64 *slot_of(const struct situation *situation,
				    const struct tally_turn *tally)
{
	u32 index = tally->turn % tally->limit;
	struct tally_page *page = page_of(situation, tally->key, index / PAGE_SLOTS);

	if (!page)
		return NULL;
	barrier_var(page);
	return &page->slots[index % PAGE_SLOTS];
}

static __always_inline bool was_spent(const struct situation *situation, u32 key)
{
	u32 task = situation->task;
	const u32 *spent = bpf_map_lookup_elem(&spent_map, &task);

	return spent && *spent == key;
}

static __always_inline enum attempt try_turn(struct situation *situation, struct tally_turn *tally,
					     const struct table_rule *rule)
{
	struct run_context *context = context_in_slot(situation->run_slot);
	u64 *turn, *slot, mine, old, tag, now;

	if (!context || (context->has_spent && was_spent(situation, rule->key)))
		return ATTEMPT_SPENT;
	turn = turn_of(situation, context, rule->key);
	if (!turn)
		return ATTEMPT_SPENT;
	mine = *(volatile u64 *)turn;
	*tally = (struct tally_turn){ mine, rule->key, rule->limit };
	slot = slot_of(situation, tally);
	if (!slot)
		return ATTEMPT_SPENT;
	old = *(volatile u64 *)slot;
	situation->tallies.time = bpf_ktime_get_boot_ns();
	now = situation->tallies.time / NS_PER_MS;
	tag = (mine + 1) & TURN_MASK;
	if (!old || (old & TURN_MASK) != tag) {
		u64 free_again = now + period_seconds(rule->period) * MS_PER_SECOND;

		if (old >> TURN_BITS >= now)
			return sequence_of(turn) == mine ? ATTEMPT_SPENT : ATTEMPT_OVERTAKEN;
		if (__sync_val_compare_and_swap(slot, old, free_again << TURN_BITS | tag) == old) {
			__sync_val_compare_and_swap(turn, mine, mine + 1);
			situation->tallies.count++;
			return ATTEMPT_TAKEN;
		}
	}
	__sync_val_compare_and_swap(turn, mine, mine + 1);
	return ATTEMPT_OVERTAKEN;
}

__noinline int tally_attempt(struct situation *situation, const struct table_rule *rule)
{
	struct tallies *tallies;
	u64 count;

	if (!situation || !rule)
		return ATTEMPT_IMPOSSIBLE;
	tallies = &situation->tallies;
	for (u32 i = 0; i < MAX_TALLIES && i < *(volatile u32 *)&tallies->count; i++)
		if (tallies->taken[i].key == rule->key)
			return ATTEMPT_TAKEN;
	count = tallies->count;
	barrier_var(count);
	return count < MAX_TALLIES ? try_turn(situation, &tallies->taken[count], rule)
				   : ATTEMPT_IMPOSSIBLE;
}

/* If others have taken later slots meanwhile, this one serves again when the ring comes round. */
__noinline int tally_return(const struct situation *situation, const struct tally_turn *tally)
{
	struct run_context *context = situation ? context_in_slot(situation->run_slot) : NULL;
	u64 *turn, *slot, mine;

	if (!situation || !tally || !context || !tally->limit)
		return 0;
	turn = turn_of(situation, context, tally->key);
	slot = slot_of(situation, tally);
	mine = slot ? *slot : 0;
	if (!turn || !slot || (mine ^ (tally->turn + 1)) & TURN_MASK)
		return 0;
	__sync_val_compare_and_swap(slot, mine, 0);
	__sync_val_compare_and_swap(turn, tally->turn + 1, tally->turn);
	return 0;
}

__noinline int tallies_close(struct situation *situation, bool has_happened, bool is_held)
{
	struct run_context *context = situation ? context_in_slot(situation->run_slot) : NULL;
	u32 task, key;

	if (!situation || !context)
		return 0;
	for (u32 i = MAX_TALLIES; !has_happened && i-- > 0;)
		if (i < *(volatile u32 *)&situation->tallies.count)
			tally_return(situation, &situation->tallies.taken[i]);
	task = situation->task;
	key = situation->tallies.spent_key;
	if (key && is_held) {
		context->has_spent = true;
		bpf_map_update_elem(&spent_map, &task, &key, BPF_ANY);
	} else if (key && context->has_spent) {
		bpf_map_delete_elem(&spent_map, &task);
	}
	return 0;
}
