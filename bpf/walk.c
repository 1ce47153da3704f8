// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The whole way from a dentry up to the root, naming it at each anchor on the way. */
#include "anchor.h"
#include "place.h"

enum {
	MAX_WALK_STEPS = 2 * MAX_PATH, /* with room to start again after a rename */
	MAX_CHAINED_MOUNTS = 64,
	NO_OFFSET = MAX_PATH + 1,
};

struct walk_loop {
	struct action *action;
	struct place *place;
};

/* Notes the name that is an anchor's, or the root's for 0, followed by the text so far. */
static __always_inline void note_name(struct walk *walk, u32 anchor_name, u32 rank)
{
	struct found_name found = { anchor_name, walk->offset };
	u64 count = walk->count++;

	barrier_var(count);
	if (count < MAX_FOUND_NAMES)
		walk->found[count] = found;
	if (rank <= walk->best_rank) {
		walk->best_rank = rank;
		walk->best = found;
	}
}

static long probe_step(u32 turn, struct walk_loop *loop)
{
	struct action *action = loop->action;
	const struct tables_header *header = table_header(action->tables);
	struct walk *walk = &action->walk;
	const struct anchor *anchor;

	if (!header)
		return LOOP_STOP;
	anchor = table_at(action->tables, anchor_offset(header, walk->object, turn),
			  sizeof(*anchor));
	if (!anchor || !anchor->object)
		return LOOP_STOP;
	if (anchor->object == walk->object && anchor->inode == walk->inode)
		note_name(walk, anchor->name, anchor->rank);
	return LOOP_CONTINUE;
}

__noinline int walk_visit_anchors(struct action *action, u64 object, u64 inode)
{
	struct walk_loop loop = { .action = action };

	if (!action)
		return 0;
	action->walk.object = object;
	action->walk.inode = inode;
	repeat(MAX_TABLE_WORDS, probe_step, &loop);
	return 0;
}

__noinline int walk_visit_links(struct action *action, u64 dentry)
{
	const struct inode *inode = BPF_CORE_READ((const struct dentry *)dentry, d_inode);

	return inode ? walk_visit_anchors(action, file_identity(inode), 0) : 0;
}

static __always_inline const struct mount *last_in_chain(const void *filesystem)
{
	const struct super_block___chained *chained = filesystem;
	const struct mount___chained *next = BPF_CORE_READ(chained, s_mounts), *last = NULL;

	for (int i = 0; i < MAX_CHAINED_MOUNTS && next; i++) {
		last = next;
		next = BPF_CORE_READ(last, mnt_next_for_sb);
	}
	return next ? NULL : (const void *)last;
}

/* A filesystem with no anchor is placed by the oldest of its mounts that is still there. */
static __always_inline void enter_filesystem(struct walk *walk, const struct dentry *dentry)
{
	const struct super_block *filesystem = BPF_CORE_READ(dentry, d_sb);
	const struct mount *mount = NULL;

	if (bpf_core_field_exists(struct mount, mnt_instance))
		mount = (const void *)BPF_CORE_READ(filesystem, s_mounts.next) -
			bpf_core_field_offset(struct mount, mnt_instance);
	else if (bpf_core_field_exists(struct mount___chained, mnt_next_for_sb))
		mount = last_in_chain(filesystem);
	walk->dentry = (u64)dentry;
	walk->mount = (u64)mount;
	walk->mount_root = (u64)BPF_CORE_READ(mount, mnt.mnt_root);
	walk->mount_offset = NO_OFFSET;
}

/* Is this /proc/PID of the acting process, in whichever pid namespace? */
static __always_inline bool is_own_proc(const struct dentry *dentry, const struct dentry *parent)
{
	const struct task_struct *task = (const void *)bpf_get_current_task();
	const struct proc_inode *inode;

	if (BPF_CORE_READ(dentry, d_sb, s_magic) != PROC_SUPER_MAGIC ||
	    BPF_CORE_READ(parent, d_parent) != parent)
		return false;
	inode = (const void *)BPF_CORE_READ(dentry, d_inode) -
		bpf_core_field_offset(struct proc_inode, vfs_inode);
	return BPF_CORE_READ(inode, pid) == BPF_CORE_READ(task, signal, pids[PIDTYPE_TGID]);
}

__noinline int walk_prepend(struct walk *walk, u64 name, u32 name_length)
{
	u64 length = name_length, offset;

	if (!walk)
		return false;
	offset = walk->offset - length - 1;
	barrier_var(offset);
	barrier_var(length);
	if (length > MAX_NAME || offset >= MAX_PATH)
		return false;
	walk->text.bytes[offset] = '/';
	walk->offset = offset;
	return bpf_probe_read_kernel(walk->text.bytes + offset + 1, length, (const void *)name) ==
	       0;
}

/* At the top of a filesystem: the walk ends, or goes on where that is mounted. */
__noinline int walk_leave_filesystem(struct action *action, struct place *place)
{
	const struct super_block *filesystem;
	const struct dentry *root;
	const struct mount *mount;
	struct walk *walk;
	u64 magic;

	if (!action || !place)
		return 0;
	walk = &action->walk;
	root = (const void *)walk->dentry;
	mount = (const void *)walk->mount;
	filesystem = BPF_CORE_READ(root, d_sb);
	magic = BPF_CORE_READ(filesystem, s_magic);
	walk->done = true;
	if (magic == PROC_SUPER_MAGIC)
		walk->cacheable = false;
	if (walk->count == walk->links)
		walk_visit_anchors(action, magic, 0);
	if (walk->count != walk->links)
		return 0;

	place->unplaced = true;
	place->unfinished |= !mount;
	walk->cacheable = false;
	if (walk->mount_offset != NO_OFFSET) {
		walk->offset = walk->mount_offset;
		if (BPF_CORE_READ(mount, mnt_parent) != mount) {
			enter_filesystem(walk, BPF_CORE_READ(mount, mnt_mountpoint));
			walk->done = false;
			return 0;
		}
	} else if (BPF_CORE_READ(filesystem, s_root) != root) {
		/* Either a memfd, or a file that was opened by handle and has no known parent. */
		if (!(BPF_CORE_READ(filesystem, s_flags) & (SB_KERNMOUNT | SB_NOUSER)))
			place->unfinished = true;
		walk_prepend(walk, (u64)BPF_CORE_READ(root, d_name.name),
			     BPF_CORE_READ(root, d_name.hash_len) >> 32);
	}
	note_name(walk, 0, 0);
	return 0;
}

__noinline int walk_restart(struct action *action, struct place *place)
{
	struct walk *walk;

	if (!action || !place)
		return 0;
	walk = &action->walk;
	place->unplaced = place->unfinished = false;
	walk->stamp = 0;
	walk->offset = MAX_PATH;
	walk->count = 0;
	walk->best_rank = ~0U;
	walk->done = false;
	walk->cacheable = true;
	enter_filesystem(walk, (const void *)walk->start);
	if (action->has_file_anchors && !walk->is_directory)
		walk_visit_links(action, walk->start);
	walk->links = walk->count;
	return 0;
}

static long walk_step(u32 turn, struct walk_loop *loop)
{
	static const char self[] = "self";
	struct action *action = loop->action;
	struct walk *walk = &action->walk;
	const struct dentry *dentry = (const void *)walk->dentry;
	u32 sequence = BPF_CORE_READ(dentry, d_seq.seqcount.sequence);
	const struct dentry *parent = BPF_CORE_READ(dentry, d_parent);
	u64 hash_len = BPF_CORE_READ(dentry, d_name.hash_len);
	bool fits;

	walk->stamp = parent == dentry ? stamp_end(walk->stamp, (u64)dentry)
				       : stamp_add(walk->stamp, (u64)dentry, sequence,
						   BPF_CORE_READ(dentry, d_name.hash));
	if (walk->dentry == walk->mount_root)
		walk->mount_offset = walk->offset;
	walk_visit_anchors(action, (u64)dentry, BPF_CORE_READ(dentry, d_inode, i_ino));
	if (parent == dentry) {
		walk_leave_filesystem(action, loop->place);
		return stop_if(walk->done);
	}
	if (is_own_proc(dentry, parent))
		fits = walk_prepend(walk, address_of(self), sizeof(self) - 1);
	else
		fits = walk_prepend(walk, (u64)BPF_CORE_READ(dentry, d_name.name), hash_len >> 32);
	if (sequence & 1 || sequence != BPF_CORE_READ(dentry, d_seq.seqcount.sequence)) {
		walk_restart(action, loop->place);
		return LOOP_CONTINUE;
	}
	walk->dentry = (u64)parent;
	return stop_if(!fits);
}

/* Joins the best anchor's path and the rest. What does not fit loses its start. */
__noinline int walk_spell(struct action *action, struct place *place)
{
	const struct anchor_name *name;
	u64 head = 0, offset, tail;

	if (!action || !place)
		return 0;
	offset = action->walk.done ? action->walk.best.offset : action->walk.offset;
	barrier_var(offset);
	if (offset > MAX_PATH)
		return 0;
	tail = MAX_PATH - offset;
	name = table_at(action->tables, action->walk.best.anchor_name, sizeof(*name));
	if (name && action->walk.done && action->walk.best.anchor_name) {
		head = name->length % MAX_PATH;
		if (head + tail > MAX_PATH) {
			action->record.flags |= RECORD_TRUNCATED;
			action->walk.cacheable = false;
			head = 0;
		}
		bpf_probe_read_kernel(place->text.bytes, head, name->path);
	}
	bpf_probe_read_kernel(place->text.bytes + head, tail, action->walk.text.bytes + offset);
	place->length = head + tail;
	return 0;
}

__noinline int place_walk(struct action *action, struct place *place, u64 dentry, bool is_directory)
{
	struct walk_loop loop = { action, place };

	if (!action || !place)
		return 0;
	action->walk.start = dentry;
	action->walk.is_directory = is_directory;
	walk_restart(action, place);
	repeat(MAX_WALK_STEPS, walk_step, &loop);
	if (!action->walk.done || action->walk.count > MAX_FOUND_NAMES)
		place->unfinished = true;
	return walk_spell(action, place);
}
