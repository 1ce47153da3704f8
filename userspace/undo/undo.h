/* One undo, from the snapshot before it to the one after. */
#pragma once

#include "undo/restore.h"
#include "undo/snapshot.h"

/* Set the first group, and zero the rest. */
struct undo {
	struct store *store;
	int folder; /* of the store */
	uint32_t run;
	const struct footprint *footprint;
	uint64_t next_seq; /* follows the run's events */
	size_t since;
	bool is_redo, is_dry;
	const struct strings *paths;
	struct scan_options scanning;

	struct plan plan;
	size_t doubtful; /* as in struct changes */
	bool is_stopped;

	bool is_locked;
	int lock;
	Timeline *timeline;
	Snapshot *present;
};

/* One undo at a time uses a store. Without `waits`, another's turn is -EWOULDBLOCK. */
int undo_lock(struct undo *undo, bool waits);
/* Takes a snapshot and makes the plan. */
int undo_prepare(struct undo *undo);
/* Afterwards, the plan tells what was done, also on failure. `should_stop` is as for restore(). */
int undo_perform(struct undo *undo, bool (*should_stop)(void *data), void *data);
/* Also fits _cleanup_. */
void undo_free(struct undo *undo);
