/* A folder's content: for each entry, by strcmp(), its encoding, its name and a NUL. */
#pragma once

#include "undo/tree.h"

/* A zeroed one is empty. */
struct listing {
	struct buffer bytes;
	size_t offset;	  /* of the entry after this one */
	const char *name; /* NULL at the end */
	struct entry entry;
};

void entry_encode(const struct entry *entry, struct buffer *out);
void listing_append(struct buffer *bytes, const char *name, const struct entry *entry);

/* Is at the first entry. What is not a folder has none. */
int listing_open(struct store *store, const struct entry *folder, struct listing *out);
/* Likewise for one whose `bytes` are set. It checks all entries, so that the next cannot fail. */
int listing_start(struct listing *listing);
void listing_next(struct listing *listing);
/* Goes forward to the name. If that is not there, the result is absent. */
struct entry listing_seek(struct listing *listing, const char *name);
/* Also fits _cleanup_. */
void listing_free(struct listing *listing);

/* Cuts a path to `size` bytes, and adds a name to it. */
void listing_join(struct buffer *path, size_t size, const char *name);
