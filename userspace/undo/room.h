/* Making room in a store that has reached its limit. */
#pragma once

#include "undo/snapshot.h"

/* A zeroed one is empty. */
struct run_ids {
	uint32_t *list;
	size_t count;
};

/* The store's runs. The one whose latest snapshot is oldest comes first. */
int store_list_runs(struct store *store, struct run_ids *out);
/*
 * As snapshot_take(), but it forgets as many of the first runs in `expendable` as it must, and cuts
 * that list down to those. It reads the snapshot before it forgets any, so the store exceeds its
 * limit meanwhile, and no run is lost to a snapshot that is larger than the limit.
 */
int snapshot_take_instead(struct store *store, const Timeline *timeline,
			  const struct scan_options *options, struct run_ids *expendable,
			  Snapshot **out);
/* Frees what only the latest snapshot needs, if that is in no timeline. */
int snapshot_discard(struct store *store);

bool run_ids_contain(const struct run_ids *runs, uint32_t run);

static inline void run_ids_free(struct run_ids *runs)
{
	free(runs->list);
}
