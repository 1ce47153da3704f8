// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Earning a grant at exec, and losing it by loading what the run could have written. */
#include "tools.h"

__noinline int names_env(struct action *action, u64 name)
{
	static const char env[] = "/env";
	u64 offset;

	if (!action)
		return false;
	offset = bpf_probe_read_kernel_str(action->called_as.bytes, MAX_PATH, (const void *)name) -
		 sizeof(env);
	barrier_var(offset);
	return offset < MAX_PATH &&
	       bpf_strncmp(action->called_as.bytes + offset, sizeof(env), env) == 0;
}

/* Names the process for a file and for what it was called. Returns the grants at stake. */
static __always_inline u64 name_process(struct action *action, struct process_tools *process,
					struct place *place, const char *called_as)
{
	const struct tables_header *header = table_header(action->tables);
	u64 resolved = tools_of_place(action, place), called;
	u64 on_offer = header ? header->granted_tools : 0;

	bpf_probe_read_kernel_str(action->called_as.bytes, MAX_PATH, called_as);
	called = tools_of_text(action, &action->called_as);
	process->named.by |= resolved | called;
	if (called & ~resolved & on_offer)
		process->withholding = REMARK_ALIAS;
	return resolved & on_offer;
}

/* Returns whether the file has earned a grant. */
static __always_inline bool earn(struct action *action, struct process_tools *process,
				 struct place *place, const char *called_as)
{
	const struct dentry *dentry = (const void *)place->dentry;
	u64 at_stake = name_process(action, process, place, called_as);
	int doubt = at_stake ? doubt_file(action, place, false) : REMARK_NONE;

	if (doubt)
		process->withholding = doubt;
	if (doubt || !at_stake)
		return false;
	process->granted.by |= at_stake;
	if (!process->is_starting) {
		process->file = place->dentry;
		process->identity = file_identity(BPF_CORE_READ(dentry, d_inode));
	}
	return true;
}

/* An interpreter finds the script again by its name, and so its own modules. */
static __always_inline bool can_be_misled(const struct action *action,
					  const struct linux_binprm *exec)
{
	const struct run_context *context = context_in_slot(action->run_slot);
	const struct task_struct *task = bpf_get_current_task_btf();

	return !context || context->view != view_of(task) || task->fs->users != 1 ||
	       BPF_CORE_READ(exec, fdpath);
}

/* Forgets the old program. Returns whether it was env, whose script goes on in the new one. */
static __always_inline bool leave_program(struct process_tools *process)
{
	if (process->is_env)
		return true;
	process->inherited = process->granted.under;
	process->named.by = process->granted.by = 0;
	process->is_starting = false;
	return false;
}

__noinline int tools_exec(struct action *action, u64 binprm, bool is_script, u32 name_doubt)
{
	const struct linux_binprm *exec = (const void *)binprm;
	struct process_tools *process;
	const char *interpreter;
	int doubt = REMARK_NONE;
	bool follows_env;

	if (!action)
		return 0;
	note_privileges(action->run_slot, bpf_get_current_task());
	process = action->tools.is_wanted ? tools_of_actor(action) : NULL;
	if (!process)
		return 0;
	interpreter = BPF_CORE_READ(exec, interp);
	follows_env = leave_program(process);
	if (is_script && follows_env && process->granted.by)
		tools_withdraw(process, REMARK_INTERPRETER);
	if (is_script && earn(action, process, &action->other, BPF_CORE_READ(exec, filename)))
		process->is_starting = true;
	if (process->granted.by) {
		if (name_doubt)
			tools_withdraw(process, name_doubt);
		else if (can_be_misled(action, exec))
			tools_withdraw(process, REMARK_SCRIPT_NAME);
		else if (doubt_file(action, &action->file, true))
			tools_withdraw(process, REMARK_INTERPRETER);
	}
	earn(action, process, &action->file, interpreter);
	process->is_env = is_script && names_env(action, (u64)interpreter);
	if (process->granted.by)
		doubt = doubt_tracers() ?: doubt_environment(action, process, binprm);
	if (doubt)
		tools_withdraw(process, doubt);
	process->named.under |= process->named.by;
	process->granted.under = process->inherited | process->granted.by;
	return 0;
}

/* Runtimes read these to learn about the machine. */
static __always_inline bool is_kernels_own(const struct dentry *dentry)
{
	u64 magic = BPF_CORE_READ(dentry, d_sb, s_magic);

	return magic == PROC_SUPER_MAGIC || magic == SYSFS_MAGIC || magic == CGROUP_SUPER_MAGIC ||
	       magic == CGROUP2_SUPER_MAGIC;
}

/* What an interpreter reads before its script may be code, as Python's usercustomize.py is. */
__noinline int tools_watch_start(struct action *action)
{
	struct process_tools *process = action ? tools_of_actor(action) : NULL;
	const struct dentry *dentry;
	u32 type;

	if (!action || !process)
		return 0;
	dentry = (const void *)action->file.dentry;
	type = BPF_CORE_READ(dentry, d_inode, i_mode) & S_IFMT;
	if (action->file.dentry == process->file) {
		process->is_starting = false;
	} else if (type != S_IFDIR && type != S_IFCHR && !is_kernels_own(dentry) &&
		   doubt_file(action, &action->file, true)) {
		tools_withdraw(process, REMARK_START_FILE);
		action->matcher.situation.granted = process->granted;
		action->tools.withholding = process->withholding;
	}
	return 0;
}

/* A library needs no code to take over a process. glibc maps each with MAP_DENYWRITE. */
SEC("lsm/mmap_file")
int BPF_PROG(on_map, struct file *file, unsigned long asked, unsigned long protection,
	     unsigned long flags)
{
	struct process_tools *process;
	struct action *action;
	u64 key;
	int slot;

	if (!(protection & PROT_EXEC || flags & MAP_DENYWRITE) || !address_of(file))
		return 0;
	key = process_key(bpf_get_current_task_btf());
	process = bpf_map_lookup_elem(&tools_map, &key);
	slot = process && process->granted.by ? current_slot() : -1;
	if (!process || slot < 0)
		return 0;
	action = action_at(action_claim(slot, OP_READ));
	if (action)
		place_find(action, &action->file, file->f_path.dentry, false);
	if (!action || doubt_file(action, &action->file, !process->has_library_path))
		tools_withdraw(process, REMARK_LIBRARY);
	if (action)
		action_release(action);
	return 0;
}
