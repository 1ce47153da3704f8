/* Puts content into a store that is held, unless it has a sound copy. */
#pragma once

#include "undo/store_private.h"
#include "undo/tree.h"

/* Set `store`, the packer's first fields and perhaps the next two; zero the rest. */
struct intake {
	struct store *store;
	struct packer packer;
	void (*advance)(void *data, size_t bytes); /* between the pieces of a large file */
	void *data;

	struct buffer piece, frame;
};

int intake_bytes(struct intake *intake, struct text content, struct object_id *out);
/*
 * Reads at most `entry->size` bytes, so that a growing file has an end, and sets the entry's size
 * and content. Returns 1 if the file cannot be read.
 */
int intake_file(struct intake *intake, int fd, struct entry *entry);
/* Also fits _cleanup_. */
void intake_free(struct intake *intake);
