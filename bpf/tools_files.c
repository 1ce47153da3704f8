// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Could the run have written a file, or could it make a name lead to another? */
#include "ask.h"
#include "exec.h"
#include "syscall.h"
#include "tools.h"

enum {
	MAX_FOLDERS = MAX_PATH / 2,
	SECOND = 1000000000,
	NANOSECOND_BITS = (1 << 30) - 1, /* the kernel keeps a flag above them */
};

struct file_loop {
	struct action *action;
};

/* From the file upwards. In a sticky folder, others could add a file but no folder of root's. */
static long owner_step(u32 level, struct file_loop *loop)
{
	struct tool_work *work = &loop->action->tools;
	const struct dentry *dentry = (const void *)work->cursor;
	const struct inode *inode = BPF_CORE_READ(dentry, d_inode);
	u32 mode = BPF_CORE_READ(inode, i_mode);
	bool is_shared = mode & (S_IWGRP | S_IWOTH) && (mode & S_IFMT) != S_IFLNK;

	if (!inode || BPF_CORE_READ(inode, i_uid.val) ||
	    (is_shared && !(level > 1 && mode & S_ISVTX)))
		return LOOP_STOP;
	work->cursor = (u64)BPF_CORE_READ(dentry, d_parent);
	work->finding = work->cursor == (u64)dentry;
	return stop_if(work->finding);
}

/* Can only root change the file, or its name? */
__noinline int is_roots_alone(struct action *action, u64 dentry)
{
	struct file_loop loop = { action };

	/* Whoever serves a FUSE filesystem says who owns its files. */
	if (!action ||
	    BPF_CORE_READ((const struct dentry *)dentry, d_sb, s_magic) == FUSE_SUPER_MAGIC)
		return false;
	action->tools.cursor = dentry;
	action->tools.finding = false;
	repeat(MAX_FOLDERS, owner_step, &loop);
	return action->tools.finding;
}

__noinline int has_changed_since(u64 dentry, u64 time)
{
	const struct inode *inode = BPF_CORE_READ((const struct dentry *)dentry, d_inode);
	const struct inode___private *private = (const void *)inode;
	const struct inode___plain *plain = (const void *)inode;
	u64 seconds, rest;

	if (bpf_core_field_exists(inode->i_ctime_sec)) {
		seconds = BPF_CORE_READ(inode, i_ctime_sec);
		rest = BPF_CORE_READ(inode, i_ctime_nsec);
	} else if (bpf_core_field_exists(private->__i_ctime)) {
		seconds = BPF_CORE_READ(private, __i_ctime.tv_sec);
		rest = BPF_CORE_READ(private, __i_ctime.tv_nsec);
	} else {
		seconds = BPF_CORE_READ(plain, i_ctime.tv_sec);
		rest = BPF_CORE_READ(plain, i_ctime.tv_nsec);
	}
	return seconds * SECOND + (rest & NANOSECOND_BITS) >= time;
}

/* Whatever the conditions. This leaves the action's own verdict as it is. */
static __always_inline bool policy_protects(struct action *action, const struct place *place)
{
	struct matcher *matcher = &action->matcher;
	u8 supposition = matcher->situation.supposition, asked = matcher->situation.asked_rights;
	bool is_refused;

	action->tools.kept = matcher->decision;
	matcher_reset(matcher);
	matcher->situation.supposition = SUPPOSE_MILDEST;
	for (unsigned i = 0; i < MAX_NAMES && i < *(volatile u8 *)&place->names; i++)
		judge(action->tables, matcher, &place->positions[i], RIGHT_WRITE);
	is_refused = action_is_refused(action);
	matcher->decision = action->tools.kept;
	matcher->situation.supposition = supposition;
	matcher->situation.asked_rights = asked;
	return is_refused;
}

__noinline int is_nameless(const struct place *place)
{
	const struct dentry *dentry = place ? (const void *)place->dentry : NULL;

	return !place || place->unplaced || place->unfinished ||
	       !BPF_CORE_READ(dentry, d_inode, i_nlink) ||
	       BPF_CORE_READ(dentry, d_sb, s_magic) == PROC_SUPER_MAGIC;
}

__noinline int doubt_file(struct action *action, const struct place *place, bool is_dependency)
{
	const struct run_context *context = action ? context_in_slot(action->run_slot) : NULL;
	bool is_roots;

	if (!action || !place || !context || is_nameless(place))
		return REMARK_WRITABLE;
	is_roots = is_roots_alone(action, place->dentry);
	if (is_roots && !context->has_root)
		return REMARK_NONE;
	if (!(is_roots && is_dependency) && !policy_protects(action, place))
		return REMARK_WRITABLE;
	/* Under an earlier policy, or through another hard link. */
	return has_changed_since(place->dentry, context->began) ? REMARK_CHANGED : REMARK_NONE;
}

/* Leaves the name in action->called_as, and its digest in action->digest. Returns its size. */
static __always_inline u32 digest_name(struct action *action, u64 name)
{
	u32 size = bpf_probe_read_kernel_str(action->called_as.bytes, MAX_PATH, (void *)name);

	digest_start(action);
	digest_add(action, address_of(action->called_as.bytes), size);
	return size;
}

static long find_dots(u32 offset, struct file_loop *loop)
{
	const char *rest = loop->action->called_as.bytes + offset % MAX_PATH;

	loop->action->tools.finding = rest[0] == '.' && rest[1] == '.' && rest[2] == '/';
	return stop_if(loop->action->tools.finding);
}

/* Without links and "..", a name passes only through the folders that hold its file. */
__noinline int doubt_name(struct action *action, u64 name, bool is_used_again)
{
	u64 task = bpf_get_current_task();
	const struct script *note = bpf_map_lookup_elem(&scripts_map, &task);
	struct file_loop loop = { action };

	if (!action)
		return REMARK_SCRIPT_NAME;
	action->tools.finding = true;
	repeat(digest_name(action, name), find_dots, &loop);
	if (note && (is_used_again ? note->loose_name : note->changed_name) == action->digest)
		return REMARK_SCRIPT_NAME;
	return action->tools.finding ? REMARK_SCRIPT_NAME : REMARK_NONE;
}

/* Tells doubt_name() about the name that is being followed. Returns whether that worked. */
__noinline int note_loose_name(struct action *action, bool is_changed)
{
	const struct task_struct *current = (const void *)bpf_get_current_task();
	struct script blank = { 0 }, *note;
	u64 task = (u64)current;

	bpf_map_update_elem(&scripts_map, &task, &blank, BPF_NOEXIST);
	note = bpf_map_lookup_elem(&scripts_map, &task);
	if (!action || !note)
		return false;
	digest_name(action, (u64)BPF_CORE_READ(current, nameidata, name, name));
	note->loose_name = action->digest;
	if (is_changed)
		note->changed_name = action->digest;
	return true;
}

__noinline int is_exec_with_grants(u32 run_slot)
{
	const struct run_slot *run = run_in_slot(run_slot);
	const struct tables_header *header = run ? table_header((u32)run->policy) : NULL;
	struct syscall syscall = { 0 };

	if (!header || !header->granted_tools)
		return false;
	syscall_describe(&syscall);
	return syscall.call == CALL_EXECVE || syscall.call == CALL_EXECVEAT;
}

SEC("lsm/inode_follow_link")
int BPF_PROG(on_follow, struct dentry *link)
{
	int slot = current_slot();
	struct action *action;
	bool is_noted;

	if (slot < 0 || !is_exec_with_grants(slot))
		return 0;
	action = action_at(action_claim(slot, OP_EXEC));
	if (!action)
		return -EACCES;
	place_find(action, &action->file, link, false);
	is_noted = !doubt_file(action, &action->file, false) ||
		   note_loose_name(action, doubt_file(action, &action->file, true) != REMARK_NONE);
	action_release(action);
	return is_noted ? 0 : -EACCES;
}
