/* Changes to one name in a folder. None follows a link, in the name or on the way to it. */
#pragma once

#include <sys/stat.h>

#include "undo/plan.h"

struct place {
	int folder;
	const char *name; /* within the path that it was opened with */
};

/* These return a negative errno with a cause; -ESTALE is a file that is not as expected. */

/* With `makes_way` it creates the folders above the name that are missing. */
int place_open(const char *path, bool makes_way, struct place *out);
/* Also fits _cleanup_. */
void place_close(struct place *place);

/* Is it still the file that the snapshot of `scanned_at` found? */
int place_check(struct store *store, const struct place *place, const struct entry *entry,
		uint64_t scanned_at);
int place_set_mode(const struct place *place, uint32_t mode);

/* These two need a free name. A folder gets WORKING_MODE. */
int place_make(struct store *store, const struct place *place, const struct version *version,
	       uint64_t *inode);
/* Another name for the file at `source`, if that is still `entry`. */
int place_link(struct store *store, const struct place *place, const char *source,
	       const struct entry *entry);
