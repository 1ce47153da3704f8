/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Anchors give names to the places of a filesystem: one for each mount that the run began with,
 * each standard pseudo filesystem, and each hard-linked file that a rule names. They are an open
 * hash table at the end of the tables, so that one swap replaces rules and names together.
 */
#pragma once

#include "portable.h"

struct anchor {
	u64 object; /* a dentry's address, a filesystem's magic or identity.file; 0 if free */
	u64 inode;  /* guards against a dentry's address being used again */
	u32 name;   /* the offset of a struct anchor_name */
	u32 rank;   /* events use the name with the lowest */
	u64 padding;
};
_Static_assert(sizeof(struct anchor) == 32, "anchor is ABI");

/* The next name may start where this one's path ends, but the whole structure is in one page. */
struct anchor_name {
	struct position position;
	u32 length;
	char path[MAX_PATH]; /* empty for the root */
};

/* The compiled tables end with the hosts, and leave the rest of that page free. */
static inline u32 anchors_start(const struct tables_header *header)
{
	return header->hosts + 2 * header->host_slots;
}

static inline u32 anchor_offset(const struct tables_header *header, u64 object, u32 probe)
{
	u32 index = ((u32)(hash_mix(0, object) >> 32) + probe) & header->anchor_mask;

	return header->anchors + index * (u32)(sizeof(struct anchor) / sizeof(u32));
}
