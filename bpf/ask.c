// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A held call's process is stopped, and the call starts again when it is continued. It is then
 * judged anew, and passes only with a ticket for that task and that very action.
 */
#include "ask.h"

#include "syscall.h"

struct digest_loop {
	struct action *action;
	u64 address;
	u32 size;
};

static long digest_step(u32 turn, struct digest_loop *loop)
{
	u64 word = 0, size = loop->size - turn * sizeof(word);

	barrier_var(size);
	if (size > sizeof(word))
		size = sizeof(word);
	bpf_probe_read_kernel(&word, size, (const void *)loop->address + turn * sizeof(word));
	loop->action->digest = digest_mix(loop->action->digest, word);
	return LOOP_CONTINUE;
}

__noinline int digest_add(struct action *action, u64 address, u32 size)
{
	struct digest_loop loop = { action, address, size };

	if (!action)
		return 0;
	action->digest = digest_mix(action->digest, size);
	repeat((size + sizeof(u64) - 1) / sizeof(u64), digest_step, &loop);
	return 0;
}

static __always_inline u64 scope_of(const struct action *action, u64 fields)
{
	const struct decision *decision = &action->matcher.decision;

	return digest_mix(action->target ?: fields,
			  (u64)decision->other_askers << 32 |
				  (u32)rule_key(action->tables, decision->rule));
}

static __always_inline void describe_hold(struct action *action, struct hold *hold)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	u64 fields = digest_of_fields(action);
	u64 kind = action->record.op << 8 | action->matcher.situation.asked_rights;
	/* The exec that cannot wait any more has been counted already. */
	bool is_new_image = action->record.op == OP_EXEC && !action->can_wait;

	hold->scope = scope_of(action, fields);
	hold->key = (struct ticket_key){
		.task = address_of(task),
		.digest = digest_mix(digest_mix(hold->scope, action->particulars ?: fields), kind),
		.image = task->self_exec_id - is_new_image,
		.run = action->record.actor.run,
	};
	hold->is_shared = action->matcher.decision.asking_layer == SEVERAL_LAYERS;
}

static __always_inline bool take_answer(struct action *action, const struct ticket *ticket)
{
	if (!ticket || ticket->verdict == VERDICT_ASK)
		return false;
	action->matcher.decision.verdict =
		ticket->verdict == VERDICT_ALLOW ? VERDICT_ALLOW : VERDICT_DENY;
	action_add_value(action, FIELD_QUESTION, &ticket->question);
	return true;
}

static __always_inline enum remark open_question(struct action *action, const struct hold *hold)
{
	struct ticket ticket = { .verdict = VERDICT_ASK, .pid = action->record.actor.pid };
	struct run_context *context = context_in_slot(action->run_slot);
	u32 size = action->size;

	if (!context)
		return REMARK_FLOOD;
	if (__sync_fetch_and_add(&context->holds, 1) < MAX_HOLDS &&
	    bpf_map_update_elem(&tickets_map, &hold->key, &ticket, BPF_NOEXIST) == 0) {
		action_add_value(action, FIELD_HOLD, hold);
		if (action_record(action))
			return REMARK_NONE;
		action->size = size;
	}
	__sync_fetch_and_add(&context->holds, -1);
	return REMARK_FLOOD;
}

/* Returns why the call cannot be held. */
static __always_inline enum remark hold_call(struct action *action, const struct hold *hold,
					     bool is_asked)
{
	const struct contexts *contexts = all_contexts();
	enum remark remark = REMARK_NONE;

	if (!action->can_wait || action->quiet || in_io_uring())
		return REMARK_CANNOT_WAIT;
	if (!contexts || !contexts->answerer)
		return REMARK_NO_DAEMON;
	action->is_held = true;
	if (!is_asked)
		remark = open_question(action, hold);
	if (!remark && bpf_send_signal_thread(SIGSTOP) < 0)
		remark = REMARK_CANNOT_WAIT;
	action->is_held = !remark;
	return remark;
}

__noinline int action_settle(struct action *action)
{
	struct ticket_key standing = { 0 };
	const struct ticket *ticket;
	struct hold hold = { 0 };
	enum remark remark;

	if (!action || action->matcher.decision.verdict != VERDICT_ASK || action->is_held)
		return 0;
	if (action->is_sequel) {
		action->matcher.decision.verdict = VERDICT_ALLOW;
		return 0;
	}
	describe_hold(action, &hold);
	standing.digest = hold.scope;
	standing.run = hold.key.run;
	ticket = bpf_map_lookup_elem(&tickets_map, &hold.key);
	/* A process that has ended may have had this task's address. */
	if (ticket && ticket->pid != action->record.actor.pid) {
		bpf_map_delete_elem(&tickets_map, &hold.key);
		ticket = NULL;
	}
	if (take_answer(action, ticket) ||
	    take_answer(action, bpf_map_lookup_elem(&tickets_map, &standing))) {
		/* An exec is judged again, and a search of the PATH may try the same file again. */
		if (action->record.op != OP_EXEC || !action->silent)
			bpf_map_delete_elem(&tickets_map, &hold.key);
	} else {
		remark = hold_call(action, &hold, ticket);
		if (remark) {
			bpf_map_delete_elem(&tickets_map, &hold.key);
			action_deny_unasked(action, remark);
		}
	}
	/* To wait for room in the ring now would lose the answer. */
	action->can_wait = false;
	return 0;
}

__noinline int action_settle_packet(struct action *action)
{
	struct ticket_key standing = { 0 };

	if (!action || action->matcher.decision.verdict != VERDICT_ASK)
		return 0;
	standing.digest = scope_of(action, digest_of_fields(action));
	standing.run = action->record.actor.run;
	take_answer(action, bpf_map_lookup_elem(&tickets_map, &standing));
	action_deny_unasked(action, REMARK_CANNOT_WAIT);
	return 0;
}
