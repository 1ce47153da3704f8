// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "subject.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

enum {
	SLOT_HINTS = 4096, /* a power of two, since the verifier bounds no other remainder */
};

/* By a cgroup's id, a run's id << 32 | its slot. A hint is checked, so a stale one does no harm. */
static u64 slot_hints[SLOT_HINTS];

/* Returns the slot of the run that a task really belongs to, if not the one that it is in. */
static __always_inline int unless_captive(u64 address, int slot)
{
	const struct task_struct *task = (const void *)address;
	u32 pid = BPF_CORE_READ(task, tgid);
	const struct captive *captive = bpf_map_lookup_elem(&captives_map, &pid);

	return captive && captive->start == BPF_CORE_READ(task, group_leader, start_boottime)
		       ? captive->run_slot
		       : slot;
}

/* Returns the slot of the run that has this very cgroup, or a negative number. */
static __always_inline int slot_of_cgroup(struct shared *shared, u64 cgroup)
{
	u64 *hint = &slot_hints[cgroup % SLOT_HINTS], guess = *(volatile u64 *)hint;
	const struct run_slot *run = run_of(shared, (u32)guess);
	const u32 *slot;

	if (run && run->cgroup == cgroup && run->id && run->id == guess >> 32)
		return (int)guess;
	slot = bpf_map_lookup_elem(&cgroups_map, &cgroup);
	run = slot ? run_of(shared, *slot) : NULL;
	if (!slot || !run)
		return -1;
	*hint = (u64)run->id << 32 | *slot;
	return (int)*slot;
}

/* A task of 0 is the current one, for which the kernel has a quicker way. */
static __always_inline int find_slot(u64 task)
{
	struct shared *shared = shared_state();
	u64 levels = shared ? shared->levels : 0;

	/* Level 0 is the root, which is never a run. */
	for (int level = 1; shared && level < MAX_RUN_LEVEL && (levels >>= 1); level++) {
		u64 cgroup;
		int slot;

		if (!(levels & 1))
			continue;
		cgroup = task ? ancestor_id(cgroup_of(task), level)
			      : bpf_get_current_ancestor_cgroup_id(level);
		if (!cgroup)
			break;
		slot = slot_of_cgroup(shared, cgroup);
		if (slot >= 0 && !shared->has_captives)
			return slot;
		if (slot >= 0)
			return unless_captive(task ?: bpf_get_current_task(), slot);
	}
	return -1;
}

__noinline int current_slot(void)
{
	return find_slot(0);
}

__noinline int task_slot(u64 task)
{
	return task ? find_slot(task) : -1;
}
