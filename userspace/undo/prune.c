/* Marks the objects that some snapshot needs, and rewrites the packs that hold others. */
#include <sys/file.h>

#include "base/error.h"
#include "base/message.h"
#include "undo/listing.h"
#include "undo/store_private.h"

/* A file may have the same bytes as a folder's list. */
enum mark {
	NEEDED = 1,
	LISTED = 2,
};

struct pruning {
	struct store *store;
	uint8_t **marks; /* for each slot of each pack */
	struct entry *unlisted;
	size_t unlisted_count;
	bool misses_something;
};

/* Returns whether the mark is new. */
static bool mark_object(struct pruning *pruning, const struct object_id *id, enum mark mark)
{
	bool is_found = false, is_new = true;

	for (size_t i = 0; i < pruning->store->pack_count; i++) {
		ssize_t index = packfile_find(&pruning->store->packs[i], id);

		if (index < 0)
			continue;
		is_found = true;
		is_new = !(pruning->marks[i][index] & mark);
		pruning->marks[i][index] |= mark;
	}
	pruning->misses_something |= !is_found;
	return is_new;
}

static void mark_entry(struct pruning *pruning, const struct entry *entry)
{
	if (entry->kind == ENTRY_FILE || entry->kind == ENTRY_SYMLINK)
		mark_object(pruning, &entry->content, NEEDED);
	else if (entry->kind == ENTRY_FOLDER && mark_object(pruning, &entry->content, LISTED))
		array_push(pruning->unlisted, pruning->unlisted_count, *entry);
}

static int mark_snapshot(struct pruning *pruning, const Snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->n_roots; i++) {
		struct entry root;
		int err = snapshot_root(snapshot, i, &root);

		if (err < 0)
			return err;
		mark_entry(pruning, &root);
	}
	while (pruning->unlisted_count) {
		_cleanup_(listing_free) struct listing listing = { 0 };
		int err = listing_open(pruning->store,
				       &pruning->unlisted[--pruning->unlisted_count], &listing);

		if (err < 0)
			return err;
		for (; listing.name; listing_next(&listing))
			mark_entry(pruning, &listing.entry);
	}
	return 0;
}

static int mark_pin(struct pruning *pruning, const char *name)
{
	_cleanup_(closep) int fd = shelf_open(pruning->store->folder, name, O_RDONLY);
	_cleanup_(message_freep) Snapshot *snapshot = NULL;
	int err = fd;

	if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) == 0)
		return shelf_remove(pruning->store->folder, name);
	if (fd >= 0)
		err = store_read_note(pruning->store, name, &snapshot);
	if (err < 0)
		return err == -ENOENT ? 0 : err;
	return mark_snapshot(pruning, snapshot);
}

static uint32_t run_of(const char *name)
{
	return (uint32_t)strtoul(name, NULL, 16);
}

static int mark_timeline(struct pruning *pruning, const char *name)
{
	_cleanup_(message_freep) Timeline *timeline = NULL;
	int err = timeline_load(pruning->store, run_of(name), &timeline);

	if (err < 0)
		return err == -ENOENT ? 0 : err;
	for (size_t i = 0; err >= 0 && i < timeline->n_snapshots; i++)
		err = mark_snapshot(pruning, timeline->snapshots[i]);
	return err;
}

static int drop_stale_precedent(struct pruning *pruning, const char *name)
{
	_cleanup_(message_freep) Snapshot *latest = NULL;
	struct entry root;

	if (store_read_note(pruning->store, name, &latest) >= 0 && latest->n_roots == 1 &&
	    snapshot_root(latest, 0, &root) >= 0 && store_has(pruning->store, &root.content))
		return 0;
	return shelf_remove(pruning->store->folder, name);
}

static int for_each(struct pruning *pruning, const char *suffix,
		    int (*handle)(struct pruning *pruning, const char *name))
{
	_cleanup_(strings_free) struct strings names = { 0 };
	int err = shelf_list(pruning->store->folder, suffix, &names);

	for (size_t i = 0; err >= 0 && i < names.count; i++)
		err = handle(pruning, names.list[i]);
	return err;
}

static size_t count_needed(const struct pruning *pruning, size_t pack)
{
	size_t count = 0;

	for (size_t i = 0; i < pruning->store->packs[pack].count; i++)
		count += pruning->marks[pack][i] != 0;
	return count;
}

static int sweep_pack(struct pruning *pruning, size_t index)
{
	struct store *store = pruning->store;
	_cleanup_(packer_free) struct packer packer = { .folder = store->folder };
	struct packfile *pack = &store->packs[index];
	int err;

	/* What is missing may yet be rescued from it. */
	if (pack->is_damaged)
		return pruning->misses_something ? 0 : shelf_remove(store->folder, pack->name);
	err = store_repack(store, pack, pruning->marks[index], &packer);
	if (err >= 0)
		err = packer_commit(&packer);
	if (err >= 0)
		err = store_retire(store, pack, 1);
	/* Only this gives its space back. */
	packfile_unmap(pack);
	*pack = (struct packfile){ 0 };
	return err;
}

/* On a full disk, those that need no copy, and then the small ones, make room for the rest. */
static int sweep(struct pruning *pruning)
{
	const struct store *store = pruning->store;
	int err = 0;

	for (size_t i = 0; err >= 0 && i < store->pack_count; i++)
		if (!count_needed(pruning, i))
			err = sweep_pack(pruning, i);
	for (size_t i = store->pack_count; err >= 0 && i--;)
		if (count_needed(pruning, i) < store->packs[i].count)
			err = sweep_pack(pruning, i);
	return err;
}

static int collect(struct store *store)
{
	struct pruning pruning = { .store = store };
	int err;

	pruning.marks = (uint8_t **)xcalloc(store->pack_count + 1, sizeof(*pruning.marks));
	for (size_t i = 0; i < store->pack_count; i++)
		pruning.marks[i] = xcalloc(store->packs[i].count + 1, 1);
	/* In this order, since a snapshot leaves its pin once it is in its timeline. */
	err = for_each(&pruning, PIN_SUFFIX, mark_pin);
	if (err >= 0)
		err = for_each(&pruning, TIMELINE_SUFFIX, mark_timeline);
	err = err < 0 ? fail(err, "cannot tell what to keep: %s", failure()) : sweep(&pruning);
	for (size_t i = 0; i < store->pack_count; i++)
		free(pruning.marks[i]);
	free((void *)pruning.marks);
	free(pruning.unlisted);
	if (err >= 0)
		err = store_find_packs(store);
	return err < 0 ? err : for_each(&pruning, LATEST_SUFFIX, drop_stale_precedent);
}

int store_prune(struct store *store, bool (*is_wanted)(void *data, uint32_t run), void *data)
{
	_cleanup_(strings_free) struct strings names = { 0 };
	int err = shelf_list(store->folder, TIMELINE_SUFFIX, &names);

	for (size_t i = 0; err >= 0 && i < names.count; i++)
		if (!is_wanted(data, run_of(names.list[i])))
			err = shelf_remove(store->folder, names.list[i]);
	if (err >= 0)
		err = store_hold(store, LOCK_EX);
	if (err < 0)
		return err;
	err = collect(store);
	store_release(store);
	return err;
}
