// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "flow.h"

enum {
	BUCKETS = 2048,
	WAYS = 8, /* so also the most names that one address has */
	CLEARANCES = 4096,
	RULE_BITS = 16,
};

struct binding {
	u64 sequence; /* odd while it is written */
	u64 time;
	u64 digest;
	u32 run, run_slot;
	struct address address;
	u32 is_refused; /* when it was made. To lose such a binding would widen access */
	u32 padding;
	char names[HOST_NAMES_SIZE];
};

struct bucket {
	struct binding ways[WAYS];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, BUCKETS);
	__type(key, u32);
	__type(value, struct bucket);
	PINNED;
} bindings_map SEC(".maps");

static __always_inline struct bucket *bucket_of(const struct action *action)
{
	u64 key = host_key_of_block(action->record.actor.run, HOST_KEY_KNOWN, &action->host.address,
				    8 * sizeof(struct address));
	u32 index = (key >> 32) % BUCKETS;

	return bpf_map_lookup_elem(&bindings_map, &index);
}

static __always_inline bool is_for(const struct binding *binding, const struct action *action)
{
	return binding->run == action->record.actor.run &&
	       address_equal(&binding->address, &action->host.address);
}

/* Endpoints that were found allowed: the high bits of a secret digest, above the rule. */
static u64 clearances[CLEARANCES];

/* 0 unless the verdict turns on nothing but the tables, the address and the port. */
static __always_inline u64 clearance_key(const struct action *action, u32 right)
{
	const struct tables_header *header = table_header(action->tables);
	u64 seed;

	if (right != RIGHT_CONNECT || !action->host.has_address || tables_need_flows(header) ||
	    header->has_names)
		return 0;
	seed = digest_mix(header->host_seed, (u64)action->record.policy << 32 | action->tables);
	return host_key_of_block(digest_mix(seed, action->endpoint.port), HOST_KEY_BLOCK,
				 &action->host.address, 8 * sizeof(struct address));
}

__noinline int host_decide(struct action *action, u32 right)
{
	struct decision *decision;
	u64 key, known;

	if (!action)
		return 0;
	matcher_reset(&action->matcher);
	action->record.refusal = REFUSAL_NONE;
	action->matcher.port = action->endpoint.port;
	action->matcher.any_port = !action->host.has_address;
	decision = &action->matcher.decision;
	key = clearance_key(action, right);
	known = *(volatile u64 *)&clearances[key % CLEARANCES];
	if (key && !((known ^ key) >> RULE_BITS))
		decision->rule = (u16)known;
	else if (!host_judge(action->tables, &action->matcher, &action->host, right))
		action_give_up(action, 1U << right);
	else if (key && action_is_allowed(action) && decision->would_rule == NO_RULE)
		clearances[key % CLEARANCES] = key >> RULE_BITS << RULE_BITS | decision->rule;
	return 0;
}

__noinline int chunk_copy(struct chunk *to, const struct chunk *from)
{
	const u64 ones = ~0ULL / 0xff;

	if (!to || !from)
		return 0;
#pragma unroll
	for (u32 i = 0; i < CHUNK_SIZE / sizeof(u64); i++) {
		u64 word = ((const u64 *)from)[i], nuls = (word - ones) & ~word & ones << 7;

		((u64 *)to)[i] = word;
		/* The product counts the bytes before the first NUL. */
		if (nuls)
			return (int)(i * sizeof(u64) +
				     ((((nuls - 1) & ~nuls) >> 7 & ones) * ones >> 56));
	}
	to->bytes[MAX_NAME] = 0;
	return MAX_NAME;
}

__noinline int host_name_take(struct action *action, const struct chunk *name)
{
	if (!action || !name)
		return 0;
	__builtin_memset(action->host.names.bytes, 0, CHUNK_SIZE + sizeof(u64));
	bpf_probe_read_kernel_str(action->host.names.bytes, CHUNK_SIZE, name->bytes);
	return 0;
}

__noinline int host_is_named(const struct action *action, const struct chunk *name)
{
	for (int i = 0; action && name && i < CHUNK_SIZE; i++) {
		if (action->host.names.bytes[i] != name->bytes[i])
			return false;
		if (!name->bytes[i])
			return true;
	}
	return false;
}

/* How much it would cost to lose a binding: nothing once its run has ended. */
__noinline int binding_weigh(struct action *action, const struct binding *binding)
{
	const struct run_slot *run = binding ? run_in_slot(binding->run_slot) : NULL;

	if (action && binding)
		action->weight = run && binding->run && run->id == binding->run
					 ? (u64)binding->is_refused << 63 | binding->time
					 : 0;
	return 0;
}

__noinline int binding_write(struct action *action, struct binding *binding)
{
	if (!action || !binding)
		return 0;
	binding->time = bpf_ktime_get_boot_ns();
	binding->digest = action->dns.digest;
	binding->run = action->record.actor.run;
	binding->run_slot = action->run_slot;
	binding->address = action->host.address;
	binding->is_refused = !action_is_allowed(action);
	bpf_probe_read_kernel(binding->names, sizeof(binding->names), action->dns.names.bytes);
	return 0;
}

__noinline int binding_add(struct action *action)
{
	struct bucket *bucket = action ? bucket_of(action) : NULL;
	struct shared *shared = shared_state();
	struct binding *binding;
	u64 sequence;

	if (!action || !bucket || !shared)
		return false;
	action->kept_weight = ~0ULL;
	for (u32 way = 0; way < WAYS; way++) {
		binding = &bucket->ways[way];
		if (is_for(binding, action) && binding->digest == action->dns.digest) {
			binding->time = bpf_ktime_get_boot_ns();
			return true;
		}
		binding_weigh(action, binding);
		if (action->weight < action->kept_weight) {
			action->kept_weight = action->weight;
			action->way = way;
		}
	}
	binding = &bucket->ways[*(volatile u32 *)&action->way % WAYS];
	sequence = binding->sequence & ~1ULL;
	if (__sync_val_compare_and_swap(&binding->sequence, sequence, sequence + 1) != sequence)
		return false;
	if (action->kept_weight)
		__sync_fetch_and_add(&shared->evicted_names, 1);
	binding_write(action, binding);
	__sync_lock_test_and_set(&binding->sequence, sequence + 2);
	return true;
}

struct bindings_loop {
	struct action *action;
};

static long bind_address(u32 turn, struct bindings_loop *loop)
{
	struct action *action = loop->action;

	action->host.address = action->dns.addresses[turn % MAX_ANSWER_ADDRESSES];
	action->is_bound = binding_add(action);
	return stop_if(!action->is_bound);
}

__noinline int bindings_add(struct action *action)
{
	struct bindings_loop loop = { action };

	if (!action)
		return false;
	action->is_bound = true;
	repeat(action->dns.count, bind_address, &loop);
	return action->is_bound;
}

/* Copies a binding's names into action->host, and its time into action->weight. */
static __always_inline bool binding_take(struct action *action, struct binding *binding)
{
	u64 sequence = sequence_of(&binding->sequence);

	bpf_probe_read_kernel(action->host.names.bytes, sizeof(binding->names), binding->names);
	action->weight = binding->time;
	return !(sequence & 1) && is_for(binding, action) &&
	       sequence_of(&binding->sequence) == sequence;
}

/* Among equals the latest name wins, as the one that the agent most likely means. */
__noinline int keep_if_milder(struct action *action)
{
	const struct decision *decision;

	if (!action)
		return 0;
	decision = &action->matcher.decision;
	if (action->is_bound && !decision_is_milder(decision, &action->kept) &&
	    (decision_is_milder(&action->kept, decision) || action->weight <= action->kept_weight))
		return 0;
	action->is_bound = true;
	action->kept = *decision;
	action->kept_weight = action->weight;
	action->kept_refusal = action->record.refusal;
	name_copy(action->dns.names.bytes, action->host.names.bytes);
	return 0;
}

static __always_inline bool is_settled(const struct action *action)
{
	return action->is_bound && !(action->kept.verdict | action->kept.would);
}

/* Inline loops, since callbacks would pass the verifier's eight frames. */
__noinline int bindings_judge(struct action *action)
{
	struct bucket *bucket = action ? bucket_of(action) : NULL;

	if (!action || !bucket)
		return 0;
	action->is_bound = false;
	for (u32 way = 0; way < WAYS; way++) {
		if (is_for(&bucket->ways[way], action) &&
		    binding_take(action, &bucket->ways[way])) {
			host_decide(action, RIGHT_CONNECT);
			keep_if_milder(action);
		}
	}
	for (u32 index = 0; index < MAX_KNOWN_NAMES && !is_settled(action) &&
			    host_take_known_name(action->tables, &action->host, index);
	     index++) {
		host_decide(action, RIGHT_CONNECT);
		if (!(action->matcher.decision.verdict | action->matcher.decision.would))
			return 0;
		action->weight = 0;
		keep_if_milder(action);
	}
	if (!action->is_bound) {
		action->host.names.bytes[0] = 0;
		return host_decide(action, RIGHT_CONNECT);
	}
	action->matcher.decision = action->kept;
	action->record.refusal = action->kept_refusal;
	name_copy(action->host.names.bytes, action->dns.names.bytes);
	return 0;
}

/*
 * Takes in the verdict on action->host.names, where what cannot be judged counts as taken. Only
 * the first name is listed: its owner chooses the aliases.
 */
__noinline int origin_note_name(struct action *action)
{
	char *names;
	u64 used;
	long size;

	if (!action)
		return 0;
	action->is_taken |= action_is_refused(action);
	names = action->origin.names;
	used = action->names_size;
	barrier_var(used);
	if (used >= HOST_NAMES_SIZE || (used && host_is_named(action, (const struct chunk *)names)))
		return 0;
	size = bpf_probe_read_kernel_str(names + used, CHUNK_SIZE, action->host.names.bytes);
	if (size > 1 && used + size < HOST_NAMES_SIZE)
		action->names_size += size;
	else
		names[used] = 0;
	return 0;
}

static __always_inline void consider_name(struct action *action)
{
	host_decide(action, RIGHT_BYPASS);
	origin_note_name(action);
}

__noinline int bindings_find_taken(struct action *action)
{
	struct bucket *bucket = action ? bucket_of(action) : NULL;

	if (!action)
		return 0;
	action->is_taken = !bucket;
	if (!bucket)
		return 0;
	action->kept = action->matcher.decision;
	action->kept_refusal = action->record.refusal;
	action->names_size = 0;
	__builtin_memset(&action->origin, 0, sizeof(action->origin));
	bpf_probe_read_kernel_str(action->dns.names.bytes, CHUNK_SIZE, action->host.names.bytes);
	host_name_take(action, (const struct chunk *)action->dns.names.bytes);
	consider_name(action);
	for (u32 way = 0; way < WAYS; way++)
		if (is_for(&bucket->ways[way], action) && binding_take(action, &bucket->ways[way]))
			consider_name(action);
	for (u32 index = 0;
	     index < MAX_KNOWN_NAMES && host_take_known_name(action->tables, &action->host, index);
	     index++)
		consider_name(action);
	action->matcher.decision = action->kept;
	action->record.refusal = action->kept_refusal;
	return host_name_take(action, (const struct chunk *)action->dns.names.bytes);
}
