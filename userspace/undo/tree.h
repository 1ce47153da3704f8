/* Files as a snapshot found them. A folder's content is an object that lists its entries. */
#pragma once

#include "undo/store.h"

enum entry_kind {
	ENTRY_ABSENT,
	ENTRY_FILE,
	ENTRY_FOLDER,
	ENTRY_SYMLINK, /* its content is its text */
	ENTRY_FIFO,
	ENTRY_LEFT_OUT, /* something was there, but the store does not have it */
};

enum omission {
	OMITTED_NOTHING,
	OMITTED_TOO_LARGE,
	OMITTED_UNREADABLE,
	OMITTED_SPECIAL, /* a socket or a device */
	OMITTED_MOUNT,
};

/* A zeroed one is absent. */
struct entry {
	enum entry_kind kind;
	enum omission omission;
	uint32_t mode; /* the permissions alone */
	uint32_t uid, gid;
	uint32_t links;
	uint64_t size;
	uint64_t inode;
	int64_t mtime, ctime; /* nanoseconds since 1970 */
	struct object_id content;
};

/* In kind and mode, and but for folders in content. Two that were left out must be untouched. */
bool entry_is_same(const struct entry *one, const struct entry *other);
/* One of Snapshot.roots. */
int entry_decode(struct text bytes, struct entry *out);

/*
 * `path` is relative, and "" is the root itself. What is not there is an absent entry. All that is
 * beneath something unreadable, or a mount, is left out.
 */
int tree_find(struct store *store, const struct entry *root, const char *path, struct entry *out);

/* A negative result ends the walk. */
typedef int tree_visitor(void *data, const char *path, const struct entry *before,
			 const struct entry *after);

/*
 * Visits each path at which the two are not the same, a folder before all that is beneath it.
 * `path` is that of the roots. Equal subtrees cost nothing. Where one side is unreadable or a
 * mount, nothing beneath it is visited.
 */
int tree_compare(struct store *store, const char *path, const struct entry *before,
		 const struct entry *after, tree_visitor *visit, void *data);
