// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "ask.h"
#include "syscall.h"
#include "tally.h"

#ifndef REINS_BUILD_TAG
#define REINS_BUILD_TAG 0 /* the upgrade test makes a different object with this */
#endif

/* The loader sets this to a digest of the object. */
const volatile u64 this_build = REINS_BUILD_TAG;

struct claim {
	u32 first;
	int index;
};

static __always_inline struct action *try_claim(int index)
{
	struct action *action = action_at(index);

	return action && !__sync_val_compare_and_swap(&action->claimed, 0, 1) ? action : NULL;
}

static long claim_step(u32 turn, struct claim *claim)
{
	int index = (int)((claim->first + turn) % MAX_ACTIONS);

	if (!try_claim(index))
		return LOOP_CONTINUE;
	claim->index = index;
	return LOOP_STOP;
}

/* Each processor has one to try first, which is taken only while a task sleeps in a hook. */
static __always_inline struct action *claim_any(int *index)
{
	struct action *action;
	struct claim claim;

	*index = (int)(2 * bpf_get_smp_processor_id() % MAX_ACTIONS);
	action = try_claim(*index);
	if (action)
		return action;
	claim = (struct claim){ .first = *index + 1, .index = -1 };
	repeat(MAX_ACTIONS, claim_step, &claim);
	*index = claim.index;
	return action_at(*index);
}

__noinline int action_claim(u32 run_slot, u32 op)
{
	struct run_slot *run = run_in_slot(run_slot);
	struct contexts *contexts = all_contexts();
	const struct run_context *context = context_of(contexts, run_slot);
	const struct tables_header *header;
	struct action *action;
	u64 policy;
	int index;

	if (!run || !contexts || !context)
		return -1;
	action = claim_any(&index);
	if (!action) {
		__sync_fetch_and_add(&run->lost, 1);
		return -1;
	}
	policy = *(volatile u64 *)&run->policy;
	action->run_slot = run_slot;
	action->seed = contexts->seed ^ policy;
	action->tables = (u32)policy;
	header = table_header((u32)policy);
	action->denied =
		header ? header->denied | (header->denies_network ? DENIED_NETWORK : 0) : ~0U;
	action->has_file_anchors = header && header->has_file_anchors;
	action->tools.is_wanted = context->has_tools || (header && header->tool_start);
	action->tools.has_view = context->view;
	action->tools.has_root = context->has_root;
	action->tools.is_starting = false;
	action->tools.withholding = REMARK_WITHHELD;
	action->size = 0;
	action->can_wait = action->silent = action->quiet = false;
	action->is_sequel = action->is_held = false;
	action->target = action->particulars = 0;
	matcher_reset(&action->matcher);
	situation_reset(&action->matcher.situation, context->labels);
	action->matcher.situation.run_slot = run_slot;
	action->record.remark = REMARK_NONE;
	action->record.actor.run = run->id;
	action->record.policy = policy >> 32;
	action->record.op = op;
	action->record.flags = 0;
	action->record.refusal = REFUSAL_NONE;
#ifdef REINS_UNVERIFIABLE /* for the test of a failed load */
	action->fields[op] = 0;
#endif
	return index;
}

__noinline int action_add(struct action *action, u32 field, u64 address, u32 size)
{
	struct field_header *header = action ? field_begin(action, field) : NULL;
	u64 bounded = size;

	barrier_var(bounded);
	if (!header || bounded > MAX_PATH)
		return 0;
	bpf_probe_read_kernel(header + 1, bounded, (const void *)address);
	return field_end(action, header, size);
}

__noinline int action_add_string(struct action *action, u32 field, u64 address)
{
	struct field_header *header = action ? field_begin(action, field) : NULL;
	long size;

	if (!header)
		return 0;
	size = bpf_probe_read_kernel_str(header + 1, MAX_PATH, (const void *)address);
	return size > 0 ? field_end(action, header, size - 1) : 0;
}

/* A run that floods gets only a share of the ring, and the end of it is kept for urgent records. */
static __always_inline bool has_room(const struct run_slot *run, u64 waiting, bool urgent)
{
	if (waiting <= RING_BEHIND)
		return true;
	if (urgent)
		return run->backlog <= BACKLOG_URGENT;
	return run->backlog <= BACKLOG_ORDINARY && waiting <= RING_ORDINARY;
}

/* Returns whether the run got a label that it did not have. */
__noinline int action_set_labels(struct action *action)
{
	struct run_context *context = action ? context_in_slot(action->run_slot) : NULL;
	struct situation *situation;

	if (!action || !context)
		return false;
	situation = &action->matcher.situation;
	if (situation->carried & ~context->carried)
		__sync_fetch_and_or(&context->carried, situation->carried);
	if (!(situation->gain.labels & ~context->labels))
		return false;
	situation->gain.labels &= ~__sync_fetch_and_or(&context->labels, situation->gain.labels);
	action_add_value(action, FIELD_GAIN, &situation->gain);
	return true;
}

/* Returns whether the record is urgent for that. */
static __always_inline bool add_situation(struct action *action)
{
	struct situation *situation = &action->matcher.situation;

	if (situation->labels)
		action_add_value(action, FIELD_LABELS, &situation->labels);
	if (situation->withheld && !action->record.remark && !action_is_allowed(action)) {
		action->record.remark = action->tools.withholding;
		action->record.remark_rule = situation->withheld - 1;
	}
	return situation->gain.labels && action_is_allowed(action) && action_set_labels(action);
}

static __always_inline bool submit(struct shared *shared, struct action *action)
{
	const struct decision *decision;
	const struct tallies *tallies;
	u64 size, waiting, wake = BPF_RB_NO_WAKEUP;
	struct run_slot *run;
	bool has_gained;

	if (shared->build != this_build) {
		action->size = 0;
		return false;
	}
	has_gained = add_situation(action);
	size = sizeof(action->record) + action->size;
	action->size = 0;
	run = run_of(shared, action->run_slot);
	barrier_var(size);
	if (!run || size > sizeof(action->record) + sizeof(action->fields))
		return false;

	decision = &action->matcher.decision;
	tallies = &action->matcher.situation.tallies;
	action->record.time = tallies->time ?: bpf_ktime_get_boot_ns();
	action->record.verdict = decision->verdict;
	action->record.would = decision->would;
	action->record.rule = decision_rule(decision);

	waiting = bpf_ringbuf_query(&ring_map, BPF_RB_AVAIL_DATA);
	/* The daemon may have to act on a refusal. */
	if (waiting >= shared->wake_at || action->is_held ||
	    (decision->verdict && !action->can_wait)) {
		shared->wake_at = ~0ULL;
		wake = BPF_RB_FORCE_WAKEUP;
	}
	/* Where agents wait for room, what gets this far could not wait. */
	if (!has_room(run, waiting,
		      decision->verdict | decision->would | has_gained |
			      shared->wait_on_overflow) ||
	    bpf_ringbuf_output(&ring_map, &action->record, size, wake) < 0) {
		__sync_fetch_and_add(&run->lost, 1);
		return false;
	}
	if (waiting > RING_BEHIND)
		__sync_fetch_and_add(&run->backlog, size);
	return true;
}

__noinline int action_record(struct action *action)
{
	struct shared *shared = shared_state();

	return action && shared && submit(shared, action);
}

/* With the ring full, stops the process; the daemon continues it, and its call starts again. */
__noinline int action_hold(struct action *action)
{
	struct shared *shared = shared_state();
	const struct run_slot *run = action ? run_in_slot(action->run_slot) : NULL;
	u64 start;
	u32 pid;

	if (!run || !shared || !action->can_wait ||
	    has_room(run, bpf_ringbuf_query(&ring_map, BPF_RB_AVAIL_DATA), false) || in_io_uring())
		return false;
	/* Linux 6.1 takes no key or value from a global function's argument. */
	pid = action->record.actor.pid;
	start = action->record.actor.start;
	if (bpf_map_update_elem(&held_map, &pid, &start, BPF_ANY) < 0 ||
	    bpf_send_signal_thread(SIGSTOP) < 0)
		return false;
	/* The daemon may have taken the entry before the signal was sent. */
	bpf_map_update_elem(&held_map, &pid, &start, BPF_ANY);
	shared->has_held = true;
	return true;
}

static __always_inline enum outcome settle_and_record(struct shared *shared, struct action *action)
{
	if (action->matcher.decision.verdict == VERDICT_ASK)
		action_settle(action);
	if (action->is_held)
		return OUTCOME_RESTART;
	if (action_is_allowed(action) ? !action->silent : !action->quiet)
		submit(shared, action);
	if (action_is_allowed(action))
		return OUTCOME_PROCEED;
	if (action->matcher.decision.verdict == VERDICT_KILL)
		bpf_send_signal(SIGKILL);
	return action->record.refusal == REFUSAL_DIRECTORY_MOVE ? OUTCOME_CROSS_DEVICE
								: OUTCOME_REFUSE;
}

__noinline int action_conclude(struct action *action)
{
	struct shared *shared = shared_state();
	struct situation *situation;
	enum outcome outcome;

	if (!action || !shared)
		return OUTCOME_REFUSE;
	outcome = shared->wait_on_overflow && action_hold(action)
			  ? OUTCOME_RESTART
			  : settle_and_record(shared, action);
	situation = &action->matcher.situation;
	if (situation->tallies.spent_key ||
	    (situation->tallies.count && outcome != OUTCOME_PROCEED))
		tallies_close(situation, outcome == OUTCOME_PROCEED, outcome == OUTCOME_RESTART);
	action_release(action);
	return outcome;
}
