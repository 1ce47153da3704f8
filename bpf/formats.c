// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * The ring and the tables are bytes to the kernel. This map holds nothing: its type tells the next
 * daemon what those bytes mean. No upgrade under live runs can change a member of it.
 */
#include "anchor.h"
#include "hosts.h"
#include "maps.h"

union formats {
	u8 revision[ABI_REVISION];
	struct record record;
	struct field_header field_header;
	struct endpoint endpoint;
	struct traffic traffic;
	struct socket_id socket_id;
	struct gain gain;
	struct hold hold;
	u32 page[PAGE_WORDS];
	struct tables_header tables_header;
	struct table_rule table_rule;
	struct anchor anchor;
	struct anchor_name anchor_name;
	struct host_entry host_entry;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, union formats);
	PINNED;
} formats_map SEC(".maps");
