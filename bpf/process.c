// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Processes that begin and end. Threads are not events. */
#include "action.h"
#include "exec.h"
#include "tools.h"

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	struct action *action;
	int slot;

	if (child->pid != child->tgid)
		return 0;
	slot = current_slot();
	if (slot < 0)
		return 0;
	action = action_at(action_claim(slot, OP_FORK));
	if (action && action->tools.is_wanted)
		action_take_tools(action, parent);
	tools_inherit(slot, process_key(child));
	if (action) {
		describe_actor(&action->record.actor, child);
		action_end(action);
	}
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	const struct signal_struct *group = task->signal;
	struct contexts *contexts = all_contexts();
	u64 key = bpf_get_current_task();
	int slot = current_slot();
	struct action *action;
	u32 status;

	if (contexts && contexts->answerer == (u32)task->pid)
		contexts->answerer = 0;
	if (slot < 0)
		return 0;
	bpf_map_delete_elem(&scripts_map, &key);
	action = group->live.counter ? NULL : observation_begin(slot, OP_EXIT);
	if (!action)
		return 0;
	status = task->group_leader->exit_code;
	barrier_var(status);
	if (group->flags & SIGNAL_GROUP_EXIT)
		status = group->group_exit_code;
	action_add_value(action, FIELD_STATUS, &status);
	action_end(action);
	return 0;
}
