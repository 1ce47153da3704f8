/* What a run did to its folders: the differences of its snapshots that its events account for. */
#pragma once

#include "undo/footprint.h"
#include "undo/timeline.h"
#include "undo/tree.h"

/* Between two steps of a path, someone else has changed it. */
struct step {
	struct entry before, after;
	size_t until; /* the index of the snapshot that `after` is from */
};

struct changed_path {
	char *path;
	struct step *steps; /* oldest first; at least one */
	size_t step_count;
	/* If the run renamed the file: the other name, which is listed too. Or else NULL. */
	char *moved_from, *moved_to;
};

struct changes {
	struct changed_path *list; /* by path, a folder before all that is beneath it */
	size_t count;
	/* Unlisted changes of files that a process which could not be examined may have held. */
	size_t doubtful;
};

/* The run's changes after the snapshot with index `since`. Undos are not among them. */
int changes_find(struct store *store, const Timeline *timeline, const struct footprint *footprint,
		 size_t since, struct changes *out);
/* As if `present` were the timeline's last snapshot. */
int changes_find_until(struct store *store, const Timeline *timeline, Snapshot *present,
		       const struct footprint *footprint, size_t since, struct changes *out);
/* NULL if the path is not listed, or is NULL. */
const struct changed_path *changes_lookup(const struct changes *changes, const char *path);

typedef bool change_test(const void *data, const struct changed_path *change);

void changes_keep(struct changes *changes, change_test *is_wanted, const void *data);
/* Keeps those at or beneath one of these absolute paths, and the other name of a renamed one. */
void changes_narrow(struct changes *changes, const struct strings *paths);
/* Also fits _cleanup_. */
void changes_free(struct changes *changes);
