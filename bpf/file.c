// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Opening, making, changing and removing one file. */
#include "ask.h"
#include "guard.h"
#include "marks.h"
#include "place.h"
#include "syscall.h"
#include "tools.h"

/* With NULL, the hook must refuse. */
static __always_inline struct action *begin_on(int slot, enum op op, const struct dentry *dentry,
					       bool is_directory)
{
	struct action *action = action_begin(slot, op);

	if (action) {
		place_find(action, &action->file, dentry, is_directory);
		place_record(action, &action->file, FIELD_PATH);
	}
	return action;
}

static __always_inline int govern(int slot, enum op op, const struct dentry *dentry,
				  bool is_directory, bool is_sequel)
{
	struct action *action = begin_on(slot, op, dentry, is_directory);

	if (!action)
		return -EACCES;
	if (is_sequel)
		action_mark_sequel(action);
	guard_change(action, dentry);
	place_judge(action, &action->file, op == OP_DELETE ? RIGHT_DELETE : RIGHT_WRITE);
	return action_end(action);
}

static __always_inline bool has_borrowed_credentials(void)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	return address_of(task->cred) != address_of(task->real_cred);
}

/* The kernel's own mounts hold pipes, memfds and the files behind an overlay. */
static __always_inline bool is_internal(const struct file *file)
{
	const struct dentry *dentry = file->f_path.dentry;
	const struct mount *mount = mount_of(file->f_path.mnt);

	/* Before Linux 6.5, an overlay opens its real file under the overlay's own path. */
	if (address_of(file->f_inode) != address_of(dentry->d_inode))
		return true;
	/* An overlay's mounts lack the flag, but it uses them with its mounter's credentials. */
	return (file->f_path.mnt->mnt_flags & MNT_INTERNAL || has_borrowed_credentials()) &&
	       (long)BPF_CORE_READ(mount, mnt_ns) == MNT_NS_INTERNAL;
}

static __always_inline bool is_disk(const struct inode *inode, u32 type)
{
	const struct shared *shared;

	if (type != S_IFCHR)
		return type == S_IFBLK;
	shared = shared_state();
	return !shared || shared->is_disk_major[(inode->i_rdev >> MINORBITS) % CHARACTER_MAJORS];
}

static __always_inline void carry_through(struct action *action, const struct file *file,
					  u32 access)
{
	if (access != O_WRONLY)
		marks_receive(action, address_of(file->f_inode));
	if (!(file->f_mode & FMODE_WRITE))
		return;
	if (!action->is_sequel)
		marks_check_room(action);
	action_settle(action);
	if (action_is_allowed(action))
		marks_follow_writer(action, address_of(file));
}

SEC("lsm/file_open")
int BPF_PROG(on_open, struct file *file)
{
	int slot = current_slot();
	struct action *action;
	u32 flags, access, type;
	bool writes;

	if (slot < 0)
		return 0;
	flags = file->f_flags;
	if (flags & FMODE_EXEC || is_internal(file))
		return 0;
	access = flags & O_ACCMODE;
	writes = access != O_RDONLY || flags & O_TRUNC;
	type = file->f_inode->i_mode & S_IFMT;
	action = begin_on(slot, OP_CREATE, file->f_path.dentry, type == S_IFDIR);
	if (!action)
		return -EACCES;
	if (action->tools.is_starting && access != O_WRONLY)
		tools_watch_start(action);
	/* The creation was allowed when it was not yet known whether the file existed. */
	if (file->f_mode & FMODE_CREATED) {
		action->can_wait = false;
		action_mark_sequel(action);
		place_judge(action, &action->file, RIGHT_WRITE);
		action_settle(action);
		action_record(action);
		matcher_reset(&action->matcher);
		place_record(action, &action->file, FIELD_PATH);
	}
	action->record.op = writes ? OP_WRITE : OP_READ;
	if (is_disk(file->f_inode, type))
		action_refuse(action, REFUSAL_DISK);
	if (writes) {
		guard_change(action, file->f_path.dentry);
		place_judge(action, &action->file, RIGHT_WRITE);
	}
	if (access != O_WRONLY)
		place_judge(action, &action->file, RIGHT_READ);
	if (host_carries())
		carry_through(action, file, access);
	return action_end(action);
}

/* An open that makes a file and is then refused for reading would leave that file behind. */
__noinline int judge_opening(struct action *action)
{
	struct syscall syscall = { 0 };
	u64 flags = O_WRONLY;

	if (!action)
		return 0;
	syscall_describe(&syscall);
	action->silent = syscall.call != CALL_MKNOD;
	if (host_carries())
		marks_check_room(action);
	if (syscall.call == CALL_OPEN)
		flags = syscall.second;
	else if (syscall.call == CALL_OPENAT)
		flags = syscall.third;
	else if (syscall.call == CALL_OPENAT2)
		bpf_probe_read_user(&flags, sizeof(flags), (const void *)syscall.third);
	if ((flags & O_ACCMODE) != O_WRONLY)
		place_judge(action, &action->file, RIGHT_READ);
	return 0;
}

/* Binding a Unix socket makes its file, so that is when listening is judged. */
__noinline int judge_binding(struct action *action)
{
	struct decision *decision;

	if (!action || action_is_refused(action))
		return 0;
	decision = &action->matcher.decision;
	action->kept = *decision;
	/* One question covers both. */
	if (action_is_allowed(action))
		*decision = decision_none();
	place_judge(action, &action->file, RIGHT_LISTEN);
	action->record.op = OP_LISTEN;
	action->record.flags |= RECORD_UNIX;
	action_settle(action);
	if (!action_is_allowed(action))
		return 0;
	action->source = *decision;
	*decision = action->kept;
	decision->verdict = VERDICT_ALLOW;
	action->can_wait = false;
	action->record.op = OP_CREATE;
	action->record.flags &= ~RECORD_UNIX;
	action_record(action);
	*decision = action->source;
	place_record(action, &action->file, FIELD_PATH);
	action->record.op = OP_LISTEN;
	action->record.flags |= RECORD_UNIX;
	return 0;
}

SEC("lsm/path_mknod")
int BPF_PROG(on_mknod, const struct path *directory, struct dentry *dentry, unsigned short mode)
{
	int slot = current_slot();
	struct action *action;

	if (slot < 0)
		return 0;
	action = begin_on(slot, OP_CREATE, dentry, false);
	if (!action)
		return -EACCES;
	place_judge(action, &action->file, RIGHT_WRITE);
	if ((mode & S_IFMT) == S_IFREG)
		judge_opening(action);
	else if ((mode & S_IFMT) == S_IFSOCK)
		judge_binding(action);
	return action_end(action);
}

SEC("lsm/path_mkdir")
int BPF_PROG(on_mkdir, const struct path *directory, struct dentry *dentry)
{
	int slot = current_slot();

	return slot < 0 ? 0 : govern(slot, OP_MKDIR, dentry, true, false);
}

SEC("lsm/path_symlink")
int BPF_PROG(on_symlink, const struct path *directory, struct dentry *dentry, const char *target)
{
	int slot = current_slot();
	struct action *action;

	if (slot < 0)
		return 0;
	action = begin_on(slot, OP_SYMLINK, dentry, false);
	if (!action)
		return -EACCES;
	action_add_string(action, FIELD_TO, address_of(target));
	place_judge(action, &action->file, RIGHT_WRITE);
	return action_end(action);
}

SEC("lsm/path_unlink")
int BPF_PROG(on_unlink, const struct path *directory, struct dentry *dentry)
{
	int slot = current_slot();

	return slot < 0 ? 0 : govern(slot, OP_DELETE, dentry, false, false);
}

SEC("lsm/path_rmdir")
int BPF_PROG(on_rmdir, const struct path *directory, struct dentry *dentry)
{
	int slot = current_slot();

	return slot < 0 ? 0 : govern(slot, OP_DELETE, dentry, true, false);
}

/*
 * An overlay repeats a change on its real file, with its mounter's credentials. A worker of
 * io_uring can borrow credentials too, so it is never taken for that.
 */
static __always_inline bool is_overlay_at_work(void)
{
	return has_borrowed_credentials() && !(bpf_get_current_task_btf()->flags & PF_IO_WORKER);
}

static __always_inline int govern_change(enum op op, const struct dentry *dentry, bool is_sequel)
{
	int slot = current_slot();

	if (slot < 0 || is_pseudo(dentry) || is_overlay_at_work())
		return 0;
	return govern(slot, op, dentry, file_type(dentry) == S_IFDIR, is_sequel);
}

/* The truncation of O_TRUNC follows its open. */
static __always_inline int govern_setattr(const struct dentry *dentry, u32 changed)
{
	return govern_change(changed & ATTR_SIZE ? OP_TRUNCATE : OP_SETATTR, dentry,
			     changed & ATTR_OPEN);
}

static __always_inline int govern_attributes(const struct dentry *dentry)
{
	return govern_change(OP_SETATTR, dentry, false);
}

SEC("lsm/inode_setattr")
int BPF_PROG(on_setattr_2, struct dentry *dentry, struct iattr *change)
{
	return govern_setattr(dentry, change->ia_valid);
}

SEC("lsm/inode_setattr")
int BPF_PROG(on_setattr_3, void *idmap, struct dentry *dentry, struct iattr *change)
{
	return govern_setattr(dentry, change->ia_valid);
}

SEC("lsm/inode_setxattr")
int BPF_PROG(on_setxattr, void *idmap, struct dentry *dentry)
{
	return govern_attributes(dentry);
}

SEC("lsm/inode_removexattr")
int BPF_PROG(on_removexattr, void *idmap, struct dentry *dentry)
{
	return govern_attributes(dentry);
}

/* Before Linux 6.2, an ACL is changed as an extended attribute. */
SEC("?lsm/inode_set_acl")
int BPF_PROG(on_set_acl, void *idmap, struct dentry *dentry)
{
	return govern_attributes(dentry);
}

SEC("?lsm/inode_remove_acl")
int BPF_PROG(on_remove_acl, void *idmap, struct dentry *dentry)
{
	return govern_attributes(dentry);
}

/* chattr needs only a descriptor that is open for reading. */
static __always_inline int govern_ioctl(const struct file *file, u32 request)
{
	if (request == TIOCSTI || request == TIOCLINUX)
		return guard_forbid(REFUSAL_TERMINAL);
	if (request != FS_IOC_SETFLAGS && request != FS_IOC32_SETFLAGS &&
	    request != FS_IOC_FSSETXATTR)
		return 0;
	return govern_attributes(file->f_path.dentry);
}

SEC("lsm/file_ioctl")
int BPF_PROG(on_ioctl, struct file *file, unsigned int request)
{
	return govern_ioctl(file, request);
}

SEC("?lsm/file_ioctl_compat")
int BPF_PROG(on_ioctl_compat, struct file *file, unsigned int request)
{
	return govern_ioctl(file, request);
}
