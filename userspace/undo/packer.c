#include <endian.h>

#include "base/error.h"
#include "base/format.h"
#include "undo/packer.h"

enum {
	/* Pruning rewrites one pack at a time, and needs this much room. */
	FULL_PACK_SIZE = 64 << 20,
	FIRST_TABLE_SIZE = 64,
};

static size_t *cell_for(const struct packer *packer, const struct object_id *id)
{
	size_t at;

	for (memcpy(&at, id->bytes, sizeof(at));; at++) {
		size_t *cell = &packer->table[at & (packer->table_size - 1)];

		if (!*cell || !object_id_compare(id, &packer->slots[*cell - 1].id))
			return cell;
	}
}

bool packer_has(const struct packer *packer, const struct object_id *id)
{
	return packer->count && *cell_for(packer, id);
}

static void remember(struct packer *packer, struct pack_slot slot)
{
	size_t first_new = packer->count;

	array_push(packer->slots, packer->count, slot);
	if (2 * packer->count > packer->table_size) {
		free(packer->table);
		packer->table_size = packer->table_size ? 2 * packer->table_size : FIRST_TABLE_SIZE;
		packer->table = xcalloc(packer->table_size, sizeof(*packer->table));
		first_new = 0;
	}
	for (size_t i = first_new; i < packer->count; i++)
		*cell_for(packer, &packer->slots[i].id) = i + 1;
}

/* It measures the store each time, since others write to it too. */
static int check_room(const struct packer *packer)
{
	uint64_t usage = 0;
	int err = packer->limit ? shelf_usage(packer->folder, &usage) : 0;

	if (err < 0 || !packer->limit || usage + packer->unwritten.size <= packer->limit)
		return err;
	return fail(-EDQUOT, "the undo store would exceed its limit of %s",
		    format_size(packer->limit).text);
}

static int flush(struct packer *packer)
{
	int err = check_room(packer);

	if (err < 0)
		return err;
	if (!packer->is_open) {
		struct shelf_name name = shelf_new_name(PART_SUFFIX);

		packer->fd = shelf_open(packer->folder, name.text, O_WRONLY | O_CREAT | O_EXCL);
		if (packer->fd < 0)
			return packer->fd;
		packer->is_open = true;
		strings_take(&packer->parts, xstrdup(name.text));
	}
	err = shelf_write(packer->fd, buffer_text(&packer->unwritten));
	/* The disk may as well begin, so that the sync has less to wait for. */
	if (packer->unwritten.size >= PIECE_SIZE)
		sync_file_range(packer->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	packer->written += packer->unwritten.size;
	packer->unwritten.size = 0;
	return err;
}

int packer_write(struct packer *packer, struct text bytes)
{
	int err = 0;

	while (err >= 0 && bytes.size) {
		buffer_add(&packer->unwritten, text_take(&bytes, PIECE_SIZE));
		if (packer->unwritten.size >= PIECE_SIZE)
			err = flush(packer);
	}
	return err;
}

static int by_id(const void *one, const void *other)
{
	return object_id_compare(one, other);
}

static int end_part(struct packer *packer)
{
	size_t count = packer->count - packer->first_open_slot;
	struct pack_trailer trailer = { htole64(count), PACK_MAGIC };
	size_t index_start = packer->unwritten.size;
	int err;

	if (count) {
		buffer_append(&packer->unwritten, packer->slots + packer->first_open_slot,
			      count * sizeof(*packer->slots));
		qsort(packer->unwritten.bytes + index_start, count, sizeof(*packer->slots), by_id);
	}
	buffer_append(&packer->unwritten, &trailer, sizeof(trailer));
	err = flush(packer);
	if (err < 0)
		return err;
	err = shelf_sync(packer->fd);
	close(packer->fd);
	packer->is_open = false;
	packer->first_open_slot = packer->count;
	packer->written = packer->object_start = 0;
	return err;
}

void packer_skip_object(struct packer *packer)
{
	packer->object_start = packer->written + packer->unwritten.size;
}

int packer_end_object(struct packer *packer, const struct object_id *id, uint64_t size)
{
	uint64_t start = packer->object_start, end = packer->written + packer->unwritten.size;

	if (!packer_has(packer, id))
		remember(packer, (struct pack_slot){ *id, htole64(start), htole64(end - start),
						     htole64(size) });
	packer->object_start = end;
	return end >= FULL_PACK_SIZE ? end_part(packer) : 0;
}

int packer_commit(struct packer *packer)
{
	int err = packer->object_start ? end_part(packer) : 0;

	for (size_t i = 0; err >= 0 && i < packer->parts.count; i++)
		if (renameat(packer->folder, packer->parts.list[i], packer->folder,
			     shelf_new_name(PACK_SUFFIX).text) < 0)
			err = fail_errno("cannot write to the undo store");
	if (err >= 0)
		strings_free(&packer->parts);
	return err;
}

void packer_free(struct packer *packer)
{
	if (packer->is_open)
		close(packer->fd);
	for (size_t i = 0; i < packer->parts.count; i++)
		unlinkat(packer->folder, packer->parts.list[i], 0);
	strings_free(&packer->parts);
	buffer_free(&packer->unwritten);
	free(packer->slots);
	free(packer->table);
}
