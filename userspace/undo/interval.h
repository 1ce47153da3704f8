/* The differences between two consecutive snapshots, and which of them are the run's. */
#pragma once

#include "undo/trail.h"
#include "undo/tree.h"

struct difference {
	char *path;
	struct entry before, after;
	bool is_runs;
	struct entry left; /* if so, what the run left there; others may have made `after` of it */
	struct difference *source; /* whence the run renamed the file, or NULL */
};

/* A zeroed one is empty. */
struct interval {
	struct difference *list; /* a folder before all that is beneath it */
	size_t count;
	size_t doubtful; /* see struct changes */
};

/* Of the interval that ends at this snapshot, to which the trail has been advanced. */
int interval_read(struct store *store, const Timeline *timeline, size_t snapshot,
		  struct trail *trail, struct interval *out);
/* Also fits _cleanup_. */
void interval_free(struct interval *interval);
