/* What the store's own parts share. */
#pragma once

#include "undo/packer.h"
#include "undo/timeline.h"
#include "undo/tree.h"

enum {
	STORE_VERSION = 1,
};

struct store {
	int folder;  /* opened anew, for a lock of its own: scans share it, and pruning does not */
	int version; /* locked to list the packs, and to remove some */
	uint64_t limit;
	const char *home; /* what scans leave out, if it is more than the store */
	struct codec codec;
	bool is_held;
	struct packfile *packs; /* the largest first */
	size_t pack_count;
	int pin; /* or -1 */
	struct shelf_name pin_name;
};

/* Takes the folder's lock, LOCK_SH or LOCK_EX, and finds the packs. */
int store_hold(struct store *store, int operation);
void store_release(struct store *store);
int store_find_packs(struct store *store);

/* Both are for a store that is held. The first trusts the index, and the second reads. */
bool store_has(const struct store *store, const struct object_id *id);
bool store_has_sound(struct store *store, const struct object_id *id);

/* Copies the sound objects of a pack: those with a mark, or all if `marks` is NULL. */
int store_repack(struct store *store, const struct packfile *pack, const uint8_t *marks,
		 struct packer *packer);
/* Removes `count` packs, once what was committed in their place is durable. */
int store_retire(struct store *store, const struct packfile *packs, size_t count);
/* Keeps the packs few. The store must be held. */
int store_compact(struct store *store);

/* Keeps a snapshot from being pruned until the next is pinned, or it is in a timeline. */
int store_pin(struct store *store, const Snapshot *snapshot);
void store_unpin(struct store *store);
/* A file that holds one snapshot: a pin, or a folder's latest. */
int store_read_note(struct store *store, const char *name, Snapshot **out);

static inline int snapshot_root(const Snapshot *snapshot, size_t index, struct entry *out)
{
	const ProtobufCBinaryData *root = &snapshot->roots[index];

	return entry_decode((struct text){ (const char *)root->data, root->len }, out);
}

/* The content of a timeline's file. `whole_size` leaves out an append that was cut short. */
int timeline_parse(struct text bytes, Timeline **out, size_t *whole_size);
