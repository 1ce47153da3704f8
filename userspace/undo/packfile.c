#include <endian.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/error.h"
#include "undo/packfile.h"
#include "undo/shelf.h"

_Static_assert(sizeof(struct pack_slot) == 56 && sizeof(struct pack_trailer) == 16, "stored");

enum {
	GUESSES = 6,
};

struct packfile packfile_parse(struct text bytes)
{
	struct packfile pack = { .bytes = bytes, .is_damaged = true };
	const struct pack_trailer *trailer;

	if (bytes.size < sizeof(*trailer))
		return pack;
	trailer = (const struct pack_trailer *)(bytes.bytes + bytes.size) - 1;
	if (memcmp(trailer->magic, PACK_MAGIC, sizeof(trailer->magic)) != 0 ||
	    le64toh(trailer->count) > (bytes.size - sizeof(*trailer)) / sizeof(*pack.slots))
		return pack;
	pack.count = le64toh(trailer->count);
	pack.slots = (const struct pack_slot *)trailer - pack.count;
	pack.is_damaged = false;
	return pack;
}

int packfile_map(int folder, const char *name, struct packfile *out)
{
	_cleanup_(closep) int fd = shelf_open(folder, name, O_RDONLY);
	struct text bytes = { 0 };
	struct stat status;

	if (fd < 0)
		return fd;
	if (fstat(fd, &status) < 0)
		return fail_errno("cannot read %s in the undo store", name);
	bytes.size = (size_t)status.st_size;
	if (bytes.size)
		bytes.bytes = mmap(NULL, bytes.size, PROT_READ, MAP_SHARED, fd, 0);
	if (bytes.bytes == MAP_FAILED)
		return fail_errno("cannot read %s in the undo store", name);
	*out = packfile_parse(bytes);
	out->name = xstrdup(name);
	return 0;
}

void packfile_unmap(struct packfile *pack)
{
	if (pack->bytes.size)
		munmap((void *)pack->bytes.bytes, pack->bytes.size);
	free(pack->name);
}

static int64_t rank_of(const struct object_id *id)
{
	uint32_t start;

	memcpy(&start, id->bytes, sizeof(start));
	return be32toh(start);
}

/* Hashes are spread evenly, so a few guesses save most of a binary search's cache misses. */
ssize_t packfile_find(const struct packfile *pack, const struct object_id *id)
{
	int64_t low = 0, high = (int64_t)pack->count, at = 0, rank = 0;

	for (int step = 0; low < high; step++) {
		int order;

		if (step < GUESSES)
			at += (int64_t)((double)(rank_of(id) - rank) * (double)pack->count /
					0x1p32);
		else
			at = low + (high - low) / 2;
		at = at < low ? low : at;
		at = at < high ? at : high - 1;
		order = object_id_compare(id, &pack->slots[at].id);
		if (!order)
			return at;
		if (order < 0)
			high = at;
		else
			low = at + 1;
		rank = rank_of(&pack->slots[at].id);
	}
	return -1;
}

struct stored_object packfile_object(const struct packfile *pack, size_t index)
{
	const struct pack_slot *slot = &pack->slots[index];
	struct stored_object object = { .id = slot->id, .size = le64toh(slot->size) };
	uint64_t offset = le64toh(slot->offset), size = le64toh(slot->frame_size);

	if (offset <= pack->bytes.size && size <= pack->bytes.size - offset)
		object.frame = (struct text){ pack->bytes.bytes + offset, size };
	return object;
}
