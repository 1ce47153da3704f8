// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The guard: an agent must not signal, trace or read the processes outside its run, nor trace or
 * read those that have been granted more. */
#include "guard.h"
#include "syscall.h"
#include "tools.h"

enum {
	PTRACE_MODE_ATTACH = 2,
	PTRACE_MODE_NOAUDIT = 4,
	LSM_PRLIMIT_WRITE = 2,
	/* Of the tree in which a pid namespace keeps its numbers. */
	XA_SLOTS = 64,
	XA_NODE_TAG = 2,
	XA_MAX_DEPTH = 6,
};

/* Who asked for a file's SIGIO. That is sent later, in any task. */
struct signal_owner {
	struct record_actor actor;
	u32 run_slot;
	u32 padding;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16384);
	__type(key, u64);
	__type(value, struct signal_owner);
	PINNED;
} signal_owners_map SEC(".maps");

static __always_inline bool is_job_control(int signal)
{
	return (signal >= SIGCONT && signal <= SIGTTOU) || signal == SIGWINCH;
}

SEC("lsm/task_kill")
int BPF_PROG(on_signal, struct task_struct *target, void *details, int signal,
	     const struct cred *sender)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	/* The verifier would take the pointer for one that is never NULL, and drop the rest. */
	int slot = signal && !address_of(sender) ? current_slot() : -1;

	if (slot < 0 || task_slot(address_of(target)) == slot)
		return 0;
	/* A program suspends itself by signalling its group, and `reins run` is in that. */
	if (!is_job_control(signal) || BPF_CORE_READ(target, signal, pids[PIDTYPE_PGID]) !=
					       BPF_CORE_READ(task, signal, pids[PIDTYPE_PGID]))
		guard_refuse(slot, REFUSAL_SIGNAL, target->tgid);
	return -EPERM;
}

/* It opens every process's environment, unasked. The name changes the record, not the answer. */
static __always_inline bool is_ps(void)
{
	static const char ps[] = "ps";
	char name[sizeof(ps) + 1] = { 0 };

	bpf_get_current_comm(name, sizeof(name));
	return bpf_strncmp(name, sizeof(name), ps) == 0;
}

SEC("lsm/ptrace_access_check")
int BPF_PROG(on_trace, struct task_struct *target, unsigned int mode)
{
	struct syscall syscall = { 0 };
	int slot = current_slot();
	bool is_inside;

	if (slot < 0)
		return 0;
	is_inside = task_slot(address_of(target)) == slot;
	if (is_inside && !tools_outrank(slot, process_key(target)))
		return 0;
	/* lsof and its like ask about every process, and expect to be told no. */
	syscall_describe(&syscall);
	if (mode & PTRACE_MODE_ATTACH ||
	    (!(mode & PTRACE_MODE_NOAUDIT) && is_open(syscall.call) && !is_ps()))
		guard_refuse(slot, is_inside ? REFUSAL_BORROW : REFUSAL_TRACE, target->tgid);
	return -EPERM;
}

/* The task that the caller knows by this number. */
static __always_inline const struct task_struct *task_numbered(u32 number)
{
	const struct task_struct *task = (const void *)bpf_get_current_task();
	const struct pid *pid = BPF_CORE_READ(task, thread_pid);
	const struct upid *own = (const void *)pid + bpf_core_field_offset(struct pid, numbers) +
				 (u64)BPF_CORE_READ(pid, level) * bpf_core_type_size(struct upid);
	u64 entry = (u64)BPF_CORE_READ(own, ns, idr.idr_rt.xa_head);

	for (int depth = 0; depth < XA_MAX_DEPTH && (entry & 3) == XA_NODE_TAG; depth++) {
		const struct xa_node *node = (const void *)(entry - XA_NODE_TAG);
		u64 index = (number >> BPF_CORE_READ(node, shift)) % XA_SLOTS;

		bpf_probe_read_kernel(&entry, sizeof(entry),
				      (const void *)node +
					      bpf_core_field_offset(struct xa_node, slots) +
					      index * sizeof(entry));
	}
	pid = (const void *)entry;
	return (const void *)BPF_CORE_READ(pid, tasks[0].first) -
	       bpf_core_field_offset(struct task_struct, pid_links);
}

/* A limit can end a process as surely as a signal. The hook gets only the target's credentials. */
SEC("lsm/task_prlimit")
int BPF_PROG(on_limit, const struct cred *own, const struct cred *theirs, unsigned int flags)
{
	int slot = flags & LSM_PRLIMIT_WRITE ? current_slot() : -1;
	const struct task_struct *target;
	struct syscall syscall = { 0 };

	if (slot < 0)
		return 0;
	syscall_describe(&syscall);
	target = task_numbered((u32)syscall.first);
	if (address_of(BPF_CORE_READ(target, real_cred)) == address_of(theirs) &&
	    task_slot((u64)target) == slot)
		return 0;
	guard_refuse(slot, REFUSAL_SIGNAL, BPF_CORE_READ(target, tgid));
	return -EPERM;
}

SEC("lsm/file_set_fowner")
int BPF_PROG(on_signal_owner, struct file *file)
{
	struct signal_owner owner = { 0 };
	u64 key = address_of(file);
	int slot = current_slot();
	const struct run_slot *run = run_in_slot(slot);

	if (slot < 0 || !run) {
		bpf_map_delete_elem(&signal_owners_map, &key);
		return 0;
	}
	describe_actor(&owner.actor, bpf_get_current_task_btf());
	owner.actor.run = run->id;
	owner.run_slot = slot;
	bpf_map_update_elem(&signal_owners_map, &key, &owner, BPF_ANY);
	return 0;
}

/* Before Linux 6.12, the owner is a part of its file. */
static __always_inline u64 file_of(const struct fown_struct *owner)
{
	if (bpf_core_field_exists(owner->file))
		return (u64)BPF_CORE_READ(owner, file);
	return address_of(owner) - bpf_core_field_offset(struct file___embedded, f_owner);
}

SEC("lsm/file_send_sigiotask")
int BPF_PROG(on_io_signal, struct task_struct *target, struct fown_struct *file_owner)
{
	u64 key = file_of(file_owner);
	const struct signal_owner *owner = bpf_map_lookup_elem(&signal_owners_map, &key);
	const struct run_slot *run = owner ? run_in_slot(owner->run_slot) : NULL;
	u32 number = target->tgid;
	struct action *action;

	if (!owner || !run || run->id != owner->actor.run ||
	    task_slot(address_of(target)) == (int)owner->run_slot)
		return 0;
	action = action_at(action_claim(owner->run_slot, OP_GUARD));
	if (action) {
		action->record.actor = owner->actor;
		action->record.flags = RECORD_JUDGED;
		action_refuse(action, REFUSAL_SIGNAL);
		action_add_value(action, FIELD_NUMBER, &number);
		action_record(action);
		action_release(action);
	}
	return -EPERM;
}
