/* Reads a run's folders into the store, with the caller's rights and following no link. */
#pragma once

#include "undo/timeline.h"
#include "undo/tree.h"

struct scan_progress {
	uint64_t files, bytes;		   /* so far */
	uint64_t total_files, total_bytes; /* that have to be read; 0 until they are known */
};

/* Any field may be zero. The functions are called on the caller's thread. */
struct scan_options {
	uint64_t largest_file;
	void (*progress)(void *data, const struct scan_progress *progress);
	void (*left_out)(void *data, const char *path, const struct entry *entry);
	void *data;
};

/*
 * Sets `time` and `roots` of a new snapshot, for timeline_append(). It reads only the files that
 * have changed since the latest snapshot of that folder, by whichever run. -ENOSPC is a full disk,
 * and -EDQUOT the store's limit; a failure leaves nothing in the store. Pruning spares the latest
 * snapshot of each open store, even before it is in a timeline.
 */
int snapshot_take(struct store *store, const Timeline *timeline, const struct scan_options *options,
		  Snapshot **out);
