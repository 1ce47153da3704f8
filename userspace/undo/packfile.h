/* A file that never changes: objects, then their index, sorted by name, then a trailer. */
#pragma once

#include "undo/object.h"

#define PACK_MAGIC "reinsPK1"

/* The numbers in both are little-endian. */
struct __attribute__((packed)) pack_slot {
	struct object_id id;
	uint64_t offset, frame_size, size;
};

struct __attribute__((packed)) pack_trailer {
	uint64_t count;
	char magic[8];
};

struct packfile {
	char *name;
	struct text bytes;
	bool is_damaged; /* then it has no slots */
	const struct pack_slot *slots;
	size_t count;
};

/* It borrows the bytes, and has no name. */
struct packfile packfile_parse(struct text bytes);
int packfile_map(int folder, const char *name, struct packfile *out);
void packfile_unmap(struct packfile *pack);

/* The slot's index, or -1. */
ssize_t packfile_find(const struct packfile *pack, const struct object_id *id);
/* If the slot points outside the pack, the frame is empty. */
struct stored_object packfile_object(const struct packfile *pack, size_t index);
