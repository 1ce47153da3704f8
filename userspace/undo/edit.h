/* A run's changes as pairs of contents, with other people's edits taken out of the difference. */
#pragma once

#include "undo/changes.h"

enum {
	MAX_COMPARED_SIZE = 64 << 20,
};

struct side {
	const char *path;
	struct entry entry;
	struct buffer content; /* only if the edit `has_contents` */
	bool is_merged;	       /* then `entry.content` does not name it */
};

struct edit {
	struct side old, new; /* two paths make a rename */
	bool has_contents;    /* they differ, the store has them, and they are not too large */
	bool is_too_large;
	bool is_partial; /* one of several of this path, since another's edit overlaps them */
};

/* A negative result ends the walk. */
typedef int edit_visitor(void *data, const struct edit *edit);

int edits_visit(struct store *store, const struct changes *changes, edit_visitor *visit,
		void *data);

static inline bool side_has_content(const struct side *side)
{
	return side->entry.kind == ENTRY_FILE || side->entry.kind == ENTRY_SYMLINK;
}
