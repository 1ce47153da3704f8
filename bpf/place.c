// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "place.h"

#include "anchor.h"

enum {
	CACHE_ENTRIES = 8192,
	CACHED_NAMES = 2,
	CACHED_TEXT = 360,
	SHORT_TEXT = 192,
	PLAIN_LEAF_PAIRS = 1 << 15,
	PLAIN_LEAF_WORDS = 6,
};

struct stride {
	u64 words[4];
};

/* For a short text the helper's checks cost more than the copy. Both sides need SHORT_TEXT bytes.
 */
static __always_inline void copy_text(void *to, const char *from, u64 length)
{
	if (length > SHORT_TEXT) {
		bpf_probe_read_kernel(to, length, from);
		return;
	}
#pragma unroll
	for (unsigned i = 0; i < SHORT_TEXT / sizeof(struct stride); i++) {
		((struct stride *)to)[i] = ((const struct stride *)from)[i];
		if (length <= (i + 1) * sizeof(struct stride))
			return;
	}
}

/* An array under a sequence count: an LRU map would hand out an entry that is still being read. */
struct cached_directory {
	u64 sequence; /* odd while it is written */
	u64 key;
	u32 length;
	u32 names;
	struct position positions[CACHED_NAMES];
	char text[CACHED_TEXT];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, CACHE_ENTRIES);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct cached_directory));
} directories_map SEC(".maps");

/*
 * Most files have the rules of their directory and no others. These are digests of the names for
 * which that was found, each with its policy and the state in which it was read. Two share a place,
 * the newer first, so that they do not push each other out in turns.
 */
static u64 plain_leaves[PLAIN_LEAF_PAIRS][2];

static __always_inline u64 cache_key(const struct action *action, u64 stamp)
{
	return hash_mix(stamp, action->seed);
}

static __always_inline struct cached_directory *cache_entry(u64 key)
{
	u32 index = (key >> 32) % CACHE_ENTRIES;

	return bpf_map_lookup_elem(&directories_map, &index);
}

static __always_inline bool cache_get(const struct action *action, struct place *place)
{
	u64 key = cache_key(action, place->stamp), sequence, length;
	struct cached_directory *entry = cache_entry(key);

	if (!entry || !place->stamp)
		return false;
	sequence = sequence_of(&entry->sequence);
	length = entry->length;
	barrier_var(length);
	if (sequence & 1 || entry->key != key || length > CACHED_TEXT)
		return false;
	place->unplaced = place->unfinished = false;
	place->length = length;
	place->names = entry->names;
	place->positions[0] = entry->positions[0];
	if (place->names > 1)
		place->positions[1] = entry->positions[1];
	copy_text(place->text.bytes, entry->text, length);
	return sequence_of(&entry->sequence) == sequence;
}

__noinline int cache_put(const struct action *action, const struct place *place)
{
	struct cached_directory *entry;
	u64 key, sequence, length;

	if (!action || !place || !action->walk.cacheable || place->unfinished)
		return 0;
	key = cache_key(action, action->walk.stamp);
	entry = cache_entry(key);
	length = place->length;
	barrier_var(length);
	if (!entry || length > CACHED_TEXT || place->names > CACHED_NAMES)
		return 0;
	sequence = entry->sequence & ~1ULL;
	if (__sync_val_compare_and_swap(&entry->sequence, sequence, sequence + 1) != sequence)
		return 0;
	entry->key = key;
	entry->length = length;
	entry->names = place->names;
	entry->positions[0] = place->positions[0];
	entry->positions[1] = place->positions[1];
	bpf_probe_read_kernel(entry->text, length, place->text.bytes);
	__sync_lock_test_and_set(&entry->sequence, sequence + 2);
	return 0;
}

static __always_inline bool same_position(const struct position *one, const struct position *other)
{
	const u64 *left = (const u64 *)one, *right = (const u64 *)other;
	u64 difference = 0;

	for (unsigned i = 0; i < sizeof(*one) / sizeof(u64); i++)
		difference |= left[i] ^ right[i];
	return !difference;
}

/* Names that the rules cannot tell apart count as one. */
__noinline int place_add_name(struct place *place, const struct position *position)
{
	u64 count;

	if (!place || !position)
		return 0;
	for (unsigned i = 0; i < MAX_NAMES && i < *(volatile u8 *)&place->names; i++)
		if (same_position(&place->positions[i], position))
			return 0;
	count = place->names;
	barrier_var(count);
	if (count >= MAX_NAMES) {
		place->unfinished = true;
		return 0;
	}
	place->positions[count] = *position;
	place->names++;
	return 0;
}

__noinline int position_at_anchor(tables_ref tables, struct position *position, u32 anchor_name)
{
	const struct anchor_name *name = table_at(tables, anchor_name, sizeof(*name));

	if (!position || !name || !anchor_name)
		return position_at_root(tables, position);
	*position = name->position;
	return 0;
}

/* A file that is itself mounted somewhere, or has a hard link that a rule names. */
static __always_inline bool is_anchored(struct action *action, const struct dentry *file)
{
	if (!action->has_file_anchors)
		return false;
	action->walk.count = 0;
	walk_visit_anchors(action, (u64)file, BPF_CORE_READ(file, d_inode, i_ino));
	walk_visit_links(action, (u64)file);
	return action->walk.count;
}

/* 0 for a name that is too long to be worth it. */
static __always_inline u64 leaf_digest(const struct action *action, const struct place *place)
{
	u64 digest = digest_mix(hash_mix(action->seed, 0), place->positions[0].state);

#pragma unroll
	for (unsigned i = 0; i < PLAIN_LEAF_WORDS; i++) {
		digest = digest_mix(digest, place->leaf[i]);
		if (place->leaf_length < (i + 1) * sizeof(u64))
			return digest;
	}
	return 0;
}

static __always_inline void enter_leaf(const struct action *action, struct place *place)
{
	u64 digest = place->names == 1 ? leaf_digest(action, place) : 0;
	u64 *known = plain_leaves[digest % PLAIN_LEAF_PAIRS];
	const struct chunk *leaf = (const struct chunk *)place->leaf;

	if (digest && (known[0] == digest || known[1] == digest)) {
		place->positions[0].state = 0;
		return;
	}
	for (unsigned i = 0; i < MAX_NAMES && i < *(volatile u8 *)&place->names; i++)
		if (position_enter_file(action->tables, &place->positions[i], leaf))
			digest = 0;
	if (digest) {
		known[1] = known[0];
		known[0] = digest;
	}
}

/* Goes from a located directory to the file in it. Returns whether that short way was open. */
static __always_inline bool enter_file(struct action *action, struct place *place)
{
	u64 offset = place->length, length = place->leaf_length;

	barrier_var(length);
	barrier_var(offset);
	if (length > MAX_NAME || offset > MAX_PATH - CHUNK_SIZE ||
	    is_anchored(action, (const void *)place->dentry))
		return false;
	place->text.bytes[offset] = '/';
	copy_text(place->text.bytes + offset + 1, (const char *)place->leaf, length + 1);
	place->length += length + 1;
	enter_leaf(action, place);
	return true;
}

__noinline int place_locate(struct action *action, struct place *place)
{
	if (!action || !place || (!place->is_directory && place->dentry == place->directory))
		return false;
	if (!cache_get(action, place)) {
		locate_by_walking(action, place, place->directory, true);
		cache_put(action, place);
	}
	return place->is_directory || enter_file(action, place);
}

__noinline int place_locate_slowly(struct action *action, struct place *place)
{
	if (action && place)
		locate_by_walking(action, place, place->dentry, false);
	return 0;
}

__noinline int place_judge_names(struct action *action, const struct place *place, u32 right)
{
	bool unfinished;

	if (!action || !place)
		return 0;
	unfinished = place->unfinished;
	for (unsigned i = 0; i < MAX_NAMES && i < *(volatile u8 *)&place->names; i++) {
		unfinished |= place->positions[i].overflowed;
		if (has_candidates(&action->matcher, &place->positions[i]))
			judge(action->tables, &action->matcher, &place->positions[i], right);
	}
	if (unfinished)
		action_give_up(action, 1U << right);
	return 0;
}

__noinline int place_judge_removal(struct action *action, struct place *place)
{
	if (!action || !place)
		return 0;
	for (unsigned i = 0; i < MAX_NAMES && i < *(volatile u8 *)&place->names; i++)
		position_as_file(action->tables, &place->positions[i]);
	return place_judge_names(action, place, RIGHT_DELETE);
}

__noinline int place_record(struct action *action, const struct place *place, u32 field)
{
	struct field_header *header = action && place ? field_begin(action, field) : NULL;
	u64 length = place ? place->length : 0;

	barrier_var(length);
	if (!header || length > MAX_PATH)
		return 0;
	if (place->unfinished)
		action->record.flags |= RECORD_TRUNCATED;
	if (length)
		copy_text(header + 1, place->text.bytes, length);
	else
		*(char *)(header + 1) = '/';
	return field_end(action, header, length ?: 1);
}
