// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Keeping each process's tools, from its fork to its end and over changes of the policy. */
#include "tools.h"

enum {
	MAX_ANCESTORS = 64,
	ROOTS_POWERS = 1 << CAP_CHOWN | 1 << CAP_DAC_OVERRIDE | 1 << CAP_FOWNER | 1 << CAP_SETUID |
		       1 << CAP_SYS_ADMIN,
};

#define EVERY_TOOL (~0ULL)

__noinline int note_privileges(u32 run_slot, u64 task)
{
	struct run_context *context = context_in_slot(run_slot);
	const struct cred *cred;
	u32 powers = 0;

	if (!context || context->has_root)
		return 0;
	cred = BPF_CORE_READ((const struct task_struct *)task, real_cred);
	bpf_core_read(&powers, sizeof(powers), &cred->cap_permitted);
	if (!BPF_CORE_READ(cred, uid.val) || !BPF_CORE_READ(cred, euid.val) ||
	    (powers & ROOTS_POWERS && !BPF_CORE_READ(cred, user_ns, level)))
		context->has_root = true;
	return 0;
}

static __always_inline void hand_over(struct action *action, const struct process_tools *process)
{
	action->matcher.situation.named = process->named;
	action->matcher.situation.granted = process->granted;
	action->tools.withholding = process->withholding;
	action->tools.is_starting = process->is_starting;
	if (process->granted.under && bpf_get_current_task_btf()->flags & PF_DUMPCORE)
		action_refuse(action, REFUSAL_CORE);
}

/* A reload may bring tools to any run, and its past counts then. */
__noinline int tools_note_past(struct action *action)
{
	struct run_context *context = action ? context_in_slot(action->run_slot) : NULL;
	const struct task_struct *task = bpf_get_current_task_btf();

	if (!action || !context)
		return 0;
	if (!task->real_cred->euid.val)
		context->has_root = action->tools.has_root = true;
	if (!context->view)
		context->view = view_of(task);
	return 0;
}

__noinline int tools_load(struct action *action)
{
	const struct process_tools *process;

	if (!action)
		return true;
	process = tools_of_actor(action);
	if (!process || process->policy != action->record.policy ||
	    process->has_root != action->tools.has_root)
		return false;
	hand_over(action, process);
	return true;
}

__noinline int place_end_text(struct place *place)
{
	u64 length = place ? place->length : 0;

	barrier_var(length);
	if (place && length <= MAX_PATH)
		place->text.bytes[length] = 0;
	return 0;
}

/* Makes the current process's entry, unless it has one. */
__noinline int tools_adopt(u32 run_slot, u32 run)
{
	struct process_tools process = { .run = run, .withholding = REMARK_UNSEEN };
	struct run_context *context = context_in_slot(run_slot);
	u64 key = process_key(bpf_get_current_task_btf());
	const struct process_tools *present = bpf_map_lookup_elem(&tools_map, &key);

	if (!context || (present && present->run == run))
		return 0;
	context->has_tools = true;
	if (context->has_lost_track)
		process.named.under = EVERY_TOOL;
	if (present)
		bpf_map_delete_elem(&tools_map, &key);
	bpf_map_update_elem(&tools_map, &key, &process, BPF_NOEXIST);
	return 0;
}

/* Adds the tools of the task at the cursor, and moves up. Returns whether that is in the run. */
__noinline int tools_add_ancestor(struct action *action, u64 found)
{
	struct process_tools *process = action ? tools_of_actor(action) : NULL;
	const struct process_tools *known;
	const struct task_struct *task;

	if (!action || !process)
		return false;
	task = (const void *)action->tools.cursor;
	note_privileges(action->run_slot, (u64)task);
	if ((u64)task == bpf_get_current_task())
		__sync_fetch_and_or(&process->named.by, found);
	known = tools_of(key_of(BPF_CORE_READ(task, tgid),
				BPF_CORE_READ(task, group_leader, start_boottime)),
			 process->run);
	__sync_fetch_and_or(&process->named.under, found | (known ? known->named.under : 0));
	action->tools.cursor = (u64)BPF_CORE_READ(task, real_parent);
	return task_slot(action->tools.cursor) == (int)action->run_slot;
}

/* Gives action->other the program of the task at the cursor. One that is ending has none. */
__noinline int tools_take_program(struct action *action)
{
	const struct task_struct *task = action ? (const void *)action->tools.cursor : NULL;

	if (action)
		action->other.dentry = (u64)BPF_CORE_READ(task, mm, exe_file, f_path.dentry);
	return 0;
}

/* Is the dentry still that of the file that earned the grant? */
__noinline int tools_file_remains(const struct process_tools *process)
{
	const struct dentry *dentry = process ? (const void *)process->file : NULL;

	return process && file_identity(BPF_CORE_READ(dentry, d_inode)) == process->identity;
}

/* Takes all grants if the run has come to be able to write the tool. */
static __always_inline void review_grant(struct action *action, struct process_tools *process)
{
	int doubt = REMARK_CHANGED;

	if (tools_file_remains(process)) {
		action->other.dentry = process->file;
		locate_by_walking(action, &action->other, process->file, false);
		doubt = doubt_file(action, &action->other, false);
	}
	if (doubt) {
		process->inherited = 0;
		tools_withdraw(process, doubt);
	}
}

/* What a process has been named stays. It is granted nothing new, as its start was not watched. */
__noinline int tools_refresh(struct action *action)
{
	struct run_context *context = action ? context_in_slot(action->run_slot) : NULL;
	struct process_tools *process;
	bool has_root, has_more = true;

	if (!action || !context)
		return 0;
	tools_adopt(action->run_slot, action->record.actor.run);
	process = tools_of_actor(action);
	if (!process) {
		context->has_lost_track = true;
		action->matcher.situation.named = (struct tools){ EVERY_TOOL, EVERY_TOOL };
		return 0;
	}
	action->tools.cursor = bpf_get_current_task();
	/* No callback, for want of a frame; so the verifier follows each turn, and they are brief.
	 */
	for (int i = 0; i < MAX_ANCESTORS && has_more; i++) {
		tools_take_program(action);
		place_walk(action, &action->other, action->other.dentry, false);
		has_more = tools_add_ancestor(action, tools_of_place(action, &action->other));
	}
	if (has_more)
		process->named.under = EVERY_TOOL;
	has_root = context->has_root;
	if (process->granted.under)
		review_grant(action, process);
	process->has_root = has_root;
	process->policy = action->record.policy;
	action->record.flags &= ~RECORD_TRUNCATED;
	hand_over(action, process);
	return 0;
}

__noinline int tools_inherit(u32 run_slot, u64 child)
{
	struct run_context *context = context_in_slot(run_slot);
	const struct run_slot *run = run_in_slot(run_slot);
	const struct process_tools *parent;

	if (!context || !run || !context->has_tools)
		return 0;
	parent = tools_of(process_key(bpf_get_current_task_btf()), run->id);
	if (!parent || bpf_map_update_elem(&tools_map, &child, parent, BPF_ANY) < 0)
		context->has_lost_track = true;
	return 0;
}

__noinline int tools_outrank(u32 run_slot, u64 other)
{
	const struct run_slot *run = run_in_slot(run_slot);
	const struct process_tools *theirs = run ? tools_of(other, run->id) : NULL, *own;

	if (!theirs || !theirs->granted.under)
		return false;
	own = tools_of(process_key(bpf_get_current_task_btf()), theirs->run);
	return !own || theirs->granted.by & ~own->granted.by ||
	       theirs->granted.under & ~own->granted.under;
}

/* Not at its exit, when it still has its descriptors for others to take. */
SEC("tp_btf/sched_process_free")
int BPF_PROG(on_process_gone, struct task_struct *task)
{
	u64 key = key_of(task->tgid, task->start_boottime);

	if (task->pid == task->tgid && bpf_map_lookup_elem(&tools_map, &key))
		bpf_map_delete_elem(&tools_map, &key);
	return 0;
}
