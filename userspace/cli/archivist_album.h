/* One run's snapshots, as its archivist adds to them. */
#pragma once

#include "cli/archivist_progress.h"
#include "client/undo_store.h"

struct album {
	int folder; /* of the store, or -1 */
	struct store *store;
	struct undo_limits limits;
	Timeline *timeline;
	struct strings folders; /* the timeline's */
};

int album_open(const struct strings *folders, struct album *album);
/* Also fits _cleanup_. */
void album_close(struct album *album);
/* In a store that is full, the oldest runs that have ended give way. `progress` may be NULL. */
int album_scan(struct album *album, struct progress *progress, Snapshot **out);
/* Takes the snapshot. */
int album_add(struct album *album, Snapshot *snapshot);
