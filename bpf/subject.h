/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Whose action is this? Every hook asks first, so tasks outside a run must leave quickly. */
#pragma once

#include "maps.h"

/*
 * The verifier takes no pointer where a global function has a number. A conversion to the
 * processor's own byte order makes one of it, and costs nothing.
 */
static __always_inline u64 address_of(const void *pointer)
{
	u64 address = (u64)pointer;

	asm volatile("%0 = le64 %0" : "+r"(address));
	return address;
}

static __always_inline struct shared *shared_state(void)
{
	u32 only = 0;

	return bpf_map_lookup_elem(&shared_map, &only);
}

static __always_inline struct run_slot *run_of(struct shared *shared, u64 slot)
{
	barrier_var(slot);
	if (!shared || slot >= MAX_RUNS)
		return NULL;
	/* Keeps the compiler from adding before it checks. */
	barrier_var(shared);
	return &shared->runs[slot];
}

static __always_inline struct run_slot *run_in_slot(u64 slot)
{
	return run_of(shared_state(), slot);
}

static __always_inline struct contexts *all_contexts(void)
{
	u32 only = 0;

	return bpf_map_lookup_elem(&contexts_map, &only);
}

static __always_inline struct run_context *context_of(struct contexts *contexts, u64 slot)
{
	barrier_var(slot);
	if (!contexts || slot >= MAX_RUNS)
		return NULL;
	barrier_var(contexts);
	return &contexts->runs[slot];
}

static __always_inline bool host_carries(void)
{
	const struct contexts *contexts = all_contexts();

	return contexts && contexts->carried;
}

static __always_inline struct run_context *context_in_slot(u64 slot)
{
	return context_of(all_contexts(), slot);
}

/* An atomic read, for the order that it imposes on processors other than x86. */
static __always_inline u64 sequence_of(u64 *sequence)
{
	return __sync_val_compare_and_swap(sequence, 0, 0);
}

/* The slot of the run that the current task is in, at any depth, or a negative number. */
int current_slot(void);
int task_slot(u64 task);

static __always_inline const struct cgroup *cgroup_of(u64 address)
{
	const struct task_struct *task = (const void *)address;

	return BPF_CORE_READ(task, cgroups, dfl_cgrp);
}

/* 0 if the cgroup is not that deep. */
static __always_inline u64 ancestor_id(const struct cgroup *cgroup, int level)
{
	const struct cgroup *ancestor = NULL;

	if (BPF_CORE_READ(cgroup, level) < level)
		return 0;
	bpf_probe_read_kernel((void *)&ancestor, sizeof(u64),
			      (const void *)cgroup +
				      bpf_core_field_offset(struct cgroup, ancestors) +
				      level * sizeof(u64));
	return BPF_CORE_READ(ancestor, kn, id);
}

static __always_inline u64 program_key(const struct file *image)
{
	const struct inode *inode = image->f_inode;

	return inode ? (address_of(image->f_path.dentry) ^ inode->i_ino << 40 ^
			inode->i_generation) |
			       1
		     : 0;
}

static __always_inline void describe_actor(struct record_actor *actor,
					   const struct task_struct *task)
{
	const struct task_struct *parent = task->real_parent;
	const struct mm_struct *memory = task->mm;
	const struct file *image = memory ? memory->exe_file : NULL;

	actor->start = task->group_leader->start_boottime;
	actor->parent_start = parent->group_leader->start_boottime;
	actor->program = image ? program_key(image) : 0;
	actor->pid = task->tgid;
	actor->parent_pid = parent->tgid;
	actor->uid = task->real_cred->uid.val;
}
