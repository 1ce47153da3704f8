/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Which tools each process is, and is under. A name is enough for `named`. A grant is earned at
 * exec, and lasts while the run has no way to put code of its own into the process.
 */
#pragma once

#include "place.h"

struct process_tools {
	struct tools named, granted;
	u64 inherited;	    /* those of granted.under that earlier programs earned */
	u64 file, identity; /* of the tool that earned a grant last: a dentry, which is not held */
	u32 run;
	/* What the rest was worked out for. */
	u32 policy;
	bool has_root;
	u8 withholding;	  /* the latest cause for which a grant was withheld, as a remark */
	bool is_env;	  /* it is env, about to start a script's real interpreter */
	bool is_starting; /* it is a granted script, which its interpreter has yet to open */
	bool has_library_path;
	u8 padding[3];
};
_Static_assert(sizeof(struct process_tools) == 72, "process_tools is ABI");

/* By process_key(), for the runs that have tools. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1 << 17);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, u64);
	__type(value, struct process_tools);
	PINNED;
} tools_map __weak SEC(".maps");

/* A pid has 22 bits. */
static __always_inline u64 key_of(u32 pid, u64 start)
{
	return (u64)pid << 42 ^ start;
}

static __always_inline u64 process_key(const struct task_struct *task)
{
	return key_of(task->tgid, task->group_leader->start_boottime);
}

static __always_inline struct process_tools *tools_of(u64 key, u32 run)
{
	struct process_tools *process = bpf_map_lookup_elem(&tools_map, &key);

	return process && process->run == run ? process : NULL;
}

static __always_inline struct process_tools *tools_of_actor(const struct action *action)
{
	return tools_of(process_key(bpf_get_current_task_btf()), action->record.actor.run);
}

/* Takes what the present program has earned. */
static __always_inline void tools_withdraw(struct process_tools *process, enum remark cause)
{
	process->granted = (struct tools){ .under = process->inherited };
	process->withholding = cause;
	process->is_starting = false;
}

/* A new mount namespace changes this, as chroot does. */
static __always_inline u64 view_of(const struct task_struct *task)
{
	return hash_mix((u64)BPF_CORE_READ(task, fs, root.mnt),
			(u64)BPF_CORE_READ(task, fs, root.dentry));
}

int place_end_text(struct place *place);

/* These are inline, as the verifier allows only eight frames. */
static __always_inline u64 tools_of_text(struct action *action, const struct path_text *text)
{
	action->tools.search.found = 0;
	tools_find(action->tables, &action->tools.search, text);
	return action->tools.search.found;
}

static __always_inline u64 tools_of_place(struct action *action, struct place *place)
{
	place_end_text(place);
	return tools_of_text(action, &place->text);
}

/* Gives a new process the tools of the current one. */
int tools_inherit(u32 run_slot, u64 child);
/* Has that process been granted anything that the current one has not? */
int tools_outrank(u32 run_slot, u64 other);
/* For a new image, which is in action->file. Its script, if it has one, is in action->other. */
int tools_exec(struct action *action, u64 binprm, bool is_script, u32 name_doubt);
/* For a file that is opened while the process is_starting. */
int tools_watch_start(struct action *action);
/* Sets has_root if the task could change root's files. */
int note_privileges(u32 run_slot, u64 task);

/* Each of these returns the remark that stands against a grant, or REMARK_NONE. */

/* Of what a tool only depends on, less is asked in a run that has been root. */
int doubt_file(struct action *action, const struct place *place, bool is_dependency);
/* Could the run make a name that exec has just followed lead elsewhere? */
int doubt_name(struct action *action, u64 name, bool is_used_again);
int doubt_tracers(void);
/* It also sets process->has_library_path. */
int doubt_environment(struct action *action, struct process_tools *process, u64 binprm);
