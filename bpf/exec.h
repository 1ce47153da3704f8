/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the hooks of one exec tell each other, about its interpreter, its limits and its names. */
#pragma once

#include "maps.h"

struct script {
	u64 dentry;		  /* 0 if the file needs no interpreter */
	u64 argument_count;	  /* as the caller gave them */
	u32 counted[MAX_TALLIES]; /* the keys of limits */
	/* Digests of the last names that led through a link that the run can, or did, change. */
	u64 loose_name, changed_name;
	u64 doubt; /* the remark that keeps a script from its grant, if any */
};

/* By the task's address. An exec that fails leaves its entry until the next, or the task's exit. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1 << 16);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, u64);
	__type(value, struct script);
} scripts_map __weak SEC(".maps");
