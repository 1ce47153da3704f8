#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "policy/policy.h"

struct link {
	const char *path; /* with no other symlink in it */
	const struct stat *status;
	bool is_last; /* nothing follows it in the path */
};

/*
 * Names that turned out to be no symlinks. The paths of one policy have most of their folders in
 * common. It is for one reading of a policy, since it notices no change. Zeroed is empty.
 */
struct sightings {
	struct sighting {
		char *path;
		bool is_missing;
	} slots[256];
};

void sightings_free(struct sightings *sightings);

/* Where paths are looked up. */
struct terrain {
	const char *root;	     /* taken as the root folder; NULL for the caller's own */
	struct sightings *sightings; /* may be NULL */
};

static inline struct terrain terrain_of(const struct policy_context *context)
{
	return (struct terrain){ context->root, context->sightings };
}

/*
 * As realpath(), for a path that need not exist. It starts at `folder`, which holds no symlink,
 * even if `path` has a leading slash. From a link that `follow` refuses on, names are only joined.
 * A NULL `follow` refuses none.
 */
int path_resolve(const char *folder, const char *path,
		 bool (*follow)(const struct link *link, void *data), void *data, char **out);
int path_resolve_in(struct terrain terrain, const char *folder, const char *path,
		    bool (*follow)(const struct link *link, void *data), void *data, char **out);
