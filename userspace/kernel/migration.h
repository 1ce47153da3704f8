/* From the pinned maps to this build's: each is shared if it is alike, and copied if it is not. */
#pragma once

#include <bpf/libbpf.h>

#include "base/string_list.h"

struct migration {
	struct passage *passages; /* one for each pinned map that this build has too */
	size_t count;
};

/* Changes nothing. If some map cannot be carried over, the cause says which, and why. */
int migration_plan(const struct bpf_object *object, struct migration *out);
/* Is there a pinned map of that name which this build would misread? */
bool map_is_foreign(const struct bpf_object *object, const char *name);
/* The names of the maps that are replaced. */
void migration_list(const struct migration *migration, struct strings *out);

/* Pins the maps that stay in `directory` too, where libbpf then finds them. */
int migration_share(const struct migration *migration, const char *directory);
/* These need the object loaded. The first is slow on Linux 6.1, but no program writes tables. */
int migration_copy_tables(const struct migration *migration);
/* Fills the other maps. A later call brings over what has changed since. */
int migration_copy(struct migration *migration);
void migration_free(struct migration *migration);
