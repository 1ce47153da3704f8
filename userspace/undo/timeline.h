/* A run's snapshots, as the store lists them. */
#pragma once

#include "base/string_list.h"
#include "reins/internal/undo.pb-c.h"
#include "undo/store.h"

typedef Reins__Internal__Snapshot Snapshot;
typedef Reins__Internal__Timeline Timeline;

#define CAUSE(name) REINS__INTERNAL__SNAPSHOT__CAUSE__##name

/* An empty one, in memory, for message_free(). It resolves the folders, and drops nested ones. */
int timeline_make(const struct strings *folders, Timeline **out);
/* -ENOENT if the store has nothing of that run. */
int timeline_load(struct store *store, uint32_t run, Timeline **out);
/*
 * Takes the snapshot, and adds it to the timeline and, durably, to the store's. `timeline->run`
 * must be set by now. On failure, it frees the snapshot.
 */
int timeline_append(struct store *store, Timeline *timeline, Snapshot *snapshot);

/*
 * Forgets the runs that are not wanted, and frees the objects that no other run needs. It is safe
 * while other processes take snapshots, and if it is killed.
 */
int store_prune(struct store *store, bool (*is_wanted)(void *data, uint32_t run), void *data);
