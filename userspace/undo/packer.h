/* Writes new packs, which become part of the store only when they are committed. */
#pragma once

#include "undo/packfile.h"
#include "undo/shelf.h"

/* Set the first two fields, and zero the rest. The store must be held until it is freed. */
struct packer {
	int folder;
	uint64_t limit; /* of the store; 0 is none */

	struct strings parts; /* the last is open, if `is_open` */
	bool is_open;
	int fd;
	struct buffer unwritten;
	uint64_t written, object_start; /* in the open part */
	struct pack_slot *slots;	/* of all parts */
	size_t count, first_open_slot;
	size_t *table; /* by hash: a slot's index plus 1 */
	size_t table_size;
};

bool packer_has(const struct packer *packer, const struct object_id *id);
/* Takes the next bytes of an object's frame. */
int packer_write(struct packer *packer, struct text bytes);
int packer_end_object(struct packer *packer, const struct object_id *id, uint64_t size);
/* Leaves what was written of an object out of the index. */
void packer_skip_object(struct packer *packer);
/* The packs' content is then durable, but their names only once the folder is synced. */
int packer_commit(struct packer *packer);
/* Removes what was not committed. Also fits _cleanup_. */
void packer_free(struct packer *packer);
