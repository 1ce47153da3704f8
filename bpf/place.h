/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * From a dentry to its names and their positions in the tables.
 *
 * Directories are cached by their stamp: a digest of the address, the sequence count and the name
 * hash of each dentry up to the root. The kernel raises that count whenever a dentry moves, so a
 * rename by any process changes the stamp of all beneath it, with nothing to invalidate.
 */
#pragma once

#include "action.h"

enum {
	MAX_STAMP_DEPTH = 32, /* deeper directories are not cached */
};

static __always_inline u64 stamp_add(u64 stamp, u64 dentry, u32 sequence, u32 name_hash)
{
	return hash_mix(stamp + dentry, (u64)sequence << 32 | name_hash);
}

/* A root has no name, and cannot move without getting a parent. */
static __always_inline u64 stamp_end(u64 stamp, u64 root)
{
	return hash_mix(stamp, root);
}

/*
 * Fills in the names of place->dentry, by way of its directory's and of place->leaf. Returns
 * whether that short way was open.
 */
int place_locate(struct action *action, struct place *place);
/* The same, for any file. */
int place_locate_slowly(struct action *action, struct place *place);
/* Goes the whole way up from `dentry`. Spells the place, and leaves its names in action->walk. */
int place_walk(struct action *action, struct place *place, u64 dentry, bool is_directory);
/* These add to action->walk the anchors of one object, and those of a file's hard links. */
int walk_visit_anchors(struct action *action, u64 object, u64 inode);
int walk_visit_links(struct action *action, u64 dentry);
int place_add_name(struct place *place, const struct position *position);
int position_at_anchor(tables_ref tables, struct position *position, u32 anchor_name);
int place_judge_names(struct action *action, const struct place *place, u32 right);
/*
 * Judges taking a directory away with all that it holds. The guard's layer names the folders above
 * its files as if they were files, just for this. The place is of no use afterwards.
 */
int place_judge_removal(struct action *action, struct place *place);
int place_record(struct action *action, const struct place *place, u32 field);

/* Judges one right under each name. Most files have one name, which no rule matches. */
static __always_inline int place_judge(struct action *action, const struct place *place, u32 right)
{
	if (place->names == 1 && !place->unfinished && !place->positions[0].overflowed &&
	    !has_candidates(&action->matcher, &place->positions[0]))
		return 0;
	return place_judge_names(action, place, right);
}

/* Inline, as the verifier allows only eight frames. */
static __always_inline void locate_by_walking(struct action *action, struct place *place,
					      u64 dentry, bool is_directory)
{
	struct walk *walk = &action->walk;

	place_walk(action, place, dentry, is_directory);
	place->names = 0;
	for (unsigned i = 0; i < MAX_FOUND_NAMES && i < *(volatile u32 *)&walk->count; i++) {
		position_at_anchor(action->tables, &walk->position, walk->found[i].anchor_name);
		position_descend(action->tables, &walk->position, &walk->text,
				 walk->found[i].offset, is_directory);
		place_add_name(place, &walk->position);
	}
}

/* A pipe, a socket or a memfd: it has no name in any directory. */
static __always_inline bool is_pseudo(const struct dentry *dentry)
{
	return dentry->d_parent == dentry && dentry->d_sb->s_flags & (SB_KERNMOUNT | SB_NOUSER) &&
	       dentry->d_sb->s_root != dentry;
}

static __always_inline u32 file_type(const struct dentry *dentry)
{
	const struct inode *inode = dentry->d_inode;

	return inode ? inode->i_mode & S_IFMT : 0;
}

/* 0 if the directory lies too deep. */
static __always_inline u64 stamp_of(const struct dentry *level)
{
	u64 stamp = 0;

	for (int depth = 0; depth < MAX_STAMP_DEPTH; depth++) {
		const struct dentry *parent = level->d_parent;

		if (parent == level)
			return stamp_end(stamp, address_of(level));
		stamp = stamp_add(stamp, address_of(level), level->d_seq.seqcount.sequence,
				  level->d_name.hash);
		level = parent;
	}
	return 0;
}

/* Most names lie in the dentry itself, where they can be read without a call. */
static __always_inline void read_leaf(struct place *place, const struct dentry *file)
{
	u64 length = file->d_name.len, name = (u64)file->d_name.name;

	place->leaf_length = length;
	barrier_var(length);
	if (length > MAX_NAME)
		return;
	if (bpf_core_field_exists(file->d_iname) && length <= sizeof(file->d_iname) &&
	    name == address_of(file->d_iname)) {
		const u64 *words = (const u64 *)file->d_iname;

		/* libbpf refuses to move a load from an array whose size differs from ours. */
		barrier_var(words);
		place->leaf[0] = words[0];
		place->leaf[1] = words[1];
		if (length > 2 * sizeof(u64)) {
			place->leaf[2] = words[2];
			place->leaf[3] = words[3];
		}
	} else {
		bpf_probe_read_kernel(place->leaf, length, (const void *)name);
	}
	*(u64 *)((char *)place->leaf + length) = 0;
}

/* Inline, since only a hook's own pointers can be followed without a call for each. */
static __always_inline void place_find(struct action *action, struct place *place,
				       const struct dentry *dentry, bool is_directory)
{
	u32 sequence = dentry->d_seq.seqcount.sequence;
	const struct dentry *directory;
	bool is_located;

	barrier();
	directory = is_directory ? dentry : dentry->d_parent;
	place->dentry = (u64)dentry;
	place->directory = (u64)directory;
	place->is_directory = is_directory;
	if (!is_directory)
		read_leaf(place, dentry);
	place->stamp = stamp_of(directory);
	is_located = place_locate(action, place);
	barrier();
	if (!is_directory &&
	    (!is_located || sequence & 1 || sequence != dentry->d_seq.seqcount.sequence))
		place_locate_slowly(action, place);
}

/* Names a file across its hard links. Subvolumes of btrfs share a device and inode numbers. */
static __always_inline u64 file_identity(const struct inode *inode)
{
	const struct super_block *filesystem = BPF_CORE_READ(inode, i_sb);
	u32 device = BPF_CORE_READ(filesystem, s_dev);
	const struct shared *shared = shared_state();

	if (shared && shared->btrfs.vfs_inode &&
	    BPF_CORE_READ(filesystem, s_magic) == BTRFS_SUPER_MAGIC) {
		const char *outer = (const char *)inode - shared->btrfs.vfs_inode, *root = NULL;

		bpf_probe_read_kernel((void *)&root, sizeof(root), outer + shared->btrfs.root);
		bpf_probe_read_kernel(&device, sizeof(device), root + shared->btrfs.anon_dev);
	}
	return hash_mix((u64)device << 32 | BPF_CORE_READ(inode, i_generation),
			BPF_CORE_READ(inode, i_ino)) |
	       1;
}

static __always_inline const struct mount *mount_of(const struct vfsmount *mount)
{
	return (const void *)address_of(mount) - bpf_core_field_offset(struct mount, mnt);
}
