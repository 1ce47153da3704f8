/* Replaces packs by new ones. */
#include <sys/file.h>

#include "undo/store_private.h"

enum {
	/* It bounds the time that one checkpoint spends on joining. */
	MAX_JOINED_SIZE = 16 << 20,
	MIN_JOINED_PACKS = 8,
};

int store_repack(struct store *store, const struct packfile *pack, const uint8_t *marks,
		 struct packer *packer)
{
	int err = 0;

	for (size_t i = 0; err >= 0 && i < pack->count; i++) {
		struct stored_object object = packfile_object(pack, i);

		/* A damaged copy must not displace a sound one. */
		if ((marks && !marks[i]) || packer_has(packer, &object.id) ||
		    object_expand(&store->codec, &object, NULL, NULL) < 0)
			continue;
		err = packer_write(packer, object.frame);
		if (err >= 0)
			err = packer_end_object(packer, &object.id, object.size);
	}
	return err;
}

int store_retire(struct store *store, const struct packfile *packs, size_t count)
{
	int err = shelf_sync(store->folder);

	/* Whoever is listing the packs may have missed the new ones. */
	if (err >= 0)
		err = shelf_lock(store->version, LOCK_EX);
	for (size_t i = 0; err >= 0 && i < count; i++)
		if (!packs[i].is_damaged)
			err = shelf_remove(store->folder, packs[i].name);
	flock(store->version, LOCK_UN);
	return err;
}

/*
 * How many of the smallest to join. A pack waits until the smaller ones add up to half its size, so
 * an object is copied a logarithmic number of times.
 */
static size_t count_to_join(const struct store *store)
{
	size_t count = 0, total = 0;

	for (size_t i = 1; i <= store->pack_count; i++) {
		size_t size = store->packs[store->pack_count - i].bytes.size;

		if (total + size > MAX_JOINED_SIZE)
			break;
		if (size <= 2 * total)
			count = i;
		total += size;
	}
	/* Packs that are too large to gather in such numbers are joined in smaller ones. */
	return count >= MIN_JOINED_PACKS || total > MAX_JOINED_SIZE / 2 ? count : 0;
}

int store_compact(struct store *store)
{
	_cleanup_(packer_free) struct packer packer = { .folder = store->folder };
	size_t count = count_to_join(store), first = store->pack_count - count;
	int err = 0;

	if (!count)
		return 0;
	for (size_t i = first; err >= 0 && i < store->pack_count; i++)
		err = store_repack(store, &store->packs[i], NULL, &packer);
	if (err >= 0)
		err = packer_commit(&packer);
	return err < 0 ? err : store_retire(store, store->packs + first, count);
}
