#include "undo/room.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/format.h"
#include "base/message.h"
#include "undo/store_private.h"

struct dated_run {
	uint32_t id;
	struct timespec time;
};

static int oldest_first(const void *one, const void *other)
{
	const struct timespec *a = &((const struct dated_run *)one)->time,
			      *b = &((const struct dated_run *)other)->time;

	if (a->tv_sec != b->tv_sec)
		return a->tv_sec < b->tv_sec ? -1 : 1;
	return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

int store_list_runs(struct store *store, struct run_ids *out)
{
	_cleanup_(strings_free) struct strings names = { 0 };
	_cleanup_(freep) struct dated_run *runs = NULL;
	int err = shelf_list(store->folder, TIMELINE_SUFFIX, &names);
	struct stat file;
	size_t count = 0;

	for (size_t i = 0; i < names.count; i++)
		if (fstatat(store->folder, names.list[i], &file, AT_SYMLINK_NOFOLLOW) == 0)
			array_push(runs, count,
				   (struct dated_run){ (uint32_t)strtoul(names.list[i], NULL, 16),
						       file.st_mtim });
	if (count)
		qsort(runs, count, sizeof(*runs), oldest_first);
	for (size_t i = 0; i < count; i++)
		array_push(out->list, out->count, runs[i].id);
	return err;
}

bool run_ids_contain(const struct run_ids *runs, uint32_t run)
{
	for (size_t i = 0; i < runs->count; i++)
		if (runs->list[i] == run)
			return true;
	return false;
}

static bool is_spared(void *forgotten, uint32_t run)
{
	return !run_ids_contain(forgotten, run);
}

int snapshot_discard(struct store *store)
{
	store_unpin(store);
	return store_prune(store, is_spared, &(struct run_ids){ 0 });
}

/* Runs share objects, so only pruning tells what one frees. The first pass forgets none. */
static int shrink(struct store *store, struct run_ids *forgotten, size_t most)
{
	for (;; forgotten->count = MIN(forgotten->count + 1 + forgotten->count / 4, most)) {
		uint64_t usage = 0;
		int err = store_prune(store, is_spared, forgotten);

		if (!err)
			err = shelf_usage(store->folder, &usage);
		if (err < 0 || usage <= store->limit)
			return err;
		if (forgotten->count == most)
			return -EDQUOT;
	}
}

static int take_beyond_limit(struct store *store, const Timeline *timeline,
			     const struct scan_options *options, Snapshot **out)
{
	const uint64_t limit = store->limit;
	uint64_t usage;
	int err = shelf_usage(store->folder, &usage);

	if (err < 0)
		return err;
	store->limit += usage;
	err = snapshot_take(store, timeline, options, out);
	store->limit = limit;
	return err;
}

int snapshot_take_instead(struct store *store, const Timeline *timeline,
			  const struct scan_options *options, struct run_ids *expendable,
			  Snapshot **out)
{
	_cleanup_(message_freep) Snapshot *snapshot = NULL;
	const size_t most = expendable->count;
	int err = take_beyond_limit(store, timeline, options, &snapshot);

	expendable->count = 0;
	if (!err)
		err = shrink(store, expendable, most);
	if (!err)
		*out = take_ptr(&snapshot);
	else if (snapshot)
		(void)snapshot_discard(store);
	if (err == -EDQUOT)
		return fail(err, "the undo store would exceed its limit of %s",
			    format_size(store->limit).text);
	return err;
}
