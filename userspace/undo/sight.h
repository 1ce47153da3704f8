/* How a scan looks at files. Several threads may share one. What fails sets errno. */
#pragma once

#include <sys/stat.h>

#include "undo/store_private.h"

struct sight {
	struct store *store;
	struct stat store_status;
	uint64_t largest_file;
	const struct strings *held;
	uint64_t precedent_time;
};

/* It follows no link. */
int sight_open(int folder, const char *path, int flags, bool stays_in_mount);
/* Appends a folder's names, and sorts them. */
bool sight_list(int fd, struct strings *names);
void sight_sort(struct strings *strings);
/* All but the content. The name "" is the descriptor itself. */
bool sight_describe(const struct sight *sight, int fd, const char *name, bool is_root,
		    struct entry *out);
void sight_omit(struct entry *entry, enum omission omission);

/* By its status alone. */
bool entry_is_untouched(const struct entry *one, const struct entry *other);
/* Must a file or a link still have its old content, and has the store that? */
bool sight_vouches(const struct sight *sight, const char *path, const struct entry *old,
		   const struct entry *now);
