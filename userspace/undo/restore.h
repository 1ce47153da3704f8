/* Carries out a plan, with the caller's rights. */
#pragma once

#include "undo/plan.h"

struct restoring {
	struct store *store;
	uint64_t scanned_at; /* the time of the snapshot that the plan is from */
	/* Asked before each change. It may be NULL. */
	bool (*should_stop)(void *data);
	void *data;
};

/*
 * What cannot be done becomes a conflict of its item, and the rest goes on. Returns false if it was
 * stopped. Either way, the items keep only the actions that were done.
 */
bool restore(const struct restoring *restoring, struct plan *plan);
/* Removes the temporary file that an undo may have left, if it was killed. */
void restore_sweep(const Timeline *timeline);
