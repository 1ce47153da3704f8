/*
 * What a plan has to take back. An earlier undo's changes count as the run's own, so that an undo
 * which is repeated, interrupted or sent to another checkpoint needs no rule of its own.
 */
#pragma once

#include "undo/plan.h"

typedef Reins__Internal__Reversal Reversal;
typedef Reins__Internal__Reversal__Intent Intent;

enum {
	/* What an undo adds to a folder's mode while it works there. */
	WORKING_MODE = 0700,
};

/* Gives an empty plan its items, with their revisions, and the folders above them. */
int history_gather(struct store *store, const struct plan_request *request, struct plan *plan);
struct plan_item *plan_find(const struct plan *plan, struct text path);
/* Adds the item if it is new. The path must be in one of the timeline's folders. */
struct plan_item *plan_add(struct plan *plan, const Timeline *timeline, struct text path);
/* tree_compare() for every folder. With no `before`, it visits all of `after`. */
int snapshots_walk(struct store *store, const Timeline *timeline, const Snapshot *before,
		   const Snapshot *after, tree_visitor *visit, void *data);

/* For the snapshot before the undo, which takes it. */
Reversal *plan_to_reversal(const struct plan *plan, const struct plan_request *request);
