/* Absolute paths in a timeline's snapshots, which go by their index. */
#pragma once

#include "undo/timeline.h"
#include "undo/tree.h"

static inline struct text folder_path(const Timeline *timeline, size_t folder)
{
	return (struct text){ (const char *)timeline->folders[folder].data,
			      timeline->folders[folder].len };
}

/* Is the path at or beneath one of them? */
bool folders_contain(const Timeline *timeline, const char *path);

int lookup_root(const Timeline *timeline, size_t snapshot, size_t folder, struct entry *out);
/* Returns 1, or 0 and an absent entry if the path is outside the folders. */
int lookup_path(struct store *store, const Timeline *timeline, size_t snapshot, struct text path,
		struct entry *out);
