#include <endian.h>
#include <sys/stat.h>

#include "base/error.h"
#include "undo/listing.h"

/* Little-endian. */
struct __attribute__((packed)) stored_entry {
	uint8_t kind, omission;
	uint16_t mode;
	uint32_t uid, gid, links;
	uint64_t size, inode, mtime, ctime;
	struct object_id content;
};

_Static_assert(sizeof(struct stored_entry) == 80, "stored");
_Static_assert(ENTRY_LEFT_OUT == 5 && OMITTED_MOUNT == 4, "stored");

void entry_encode(const struct entry *entry, struct buffer *out)
{
	const struct stored_entry stored = {
		.kind = (uint8_t)entry->kind,
		.omission = (uint8_t)entry->omission,
		.mode = htole16((uint16_t)entry->mode),
		.uid = htole32(entry->uid),
		.gid = htole32(entry->gid),
		.links = htole32(entry->links),
		.size = htole64(entry->size),
		.inode = htole64(entry->inode),
		.mtime = htole64((uint64_t)entry->mtime),
		.ctime = htole64((uint64_t)entry->ctime),
		.content = entry->content,
	};

	buffer_append(out, &stored, sizeof(stored));
}

static bool is_valid(const struct stored_entry *stored)
{
	return stored->kind <= ENTRY_LEFT_OUT && stored->omission <= OMITTED_MOUNT &&
	       (stored->kind == ENTRY_LEFT_OUT) == (stored->omission != OMITTED_NOTHING) &&
	       le16toh(stored->mode) <= ALLPERMS;
}

static struct entry entry_of(const struct stored_entry *stored)
{
	return (struct entry){
		.kind = stored->kind,
		.omission = stored->omission,
		.mode = le16toh(stored->mode),
		.uid = le32toh(stored->uid),
		.gid = le32toh(stored->gid),
		.links = le32toh(stored->links),
		.size = le64toh(stored->size),
		.inode = le64toh(stored->inode),
		.mtime = (int64_t)le64toh(stored->mtime),
		.ctime = (int64_t)le64toh(stored->ctime),
		.content = stored->content,
	};
}

int entry_decode(struct text bytes, struct entry *out)
{
	const struct stored_entry *stored = (const struct stored_entry *)bytes.bytes;

	if (bytes.size != sizeof(*stored) || !is_valid(stored))
		return fail(-EBADMSG, "the undo store is damaged: an entry is malformed");
	*out = entry_of(stored);
	return 0;
}

void listing_append(struct buffer *bytes, const char *name, const struct entry *entry)
{
	entry_encode(entry, bytes);
	buffer_append(bytes, name, strlen(name) + 1);
}

static bool is_well_formed(struct text rest)
{
	const char *previous = "";

	while (rest.size > sizeof(struct stored_entry)) {
		const struct stored_entry *stored =
			(const struct stored_entry *)text_take(&rest, sizeof(*stored)).bytes;
		const char *name = rest.bytes;
		size_t size = strnlen(name, rest.size);

		if (size == rest.size || !is_valid(stored) || stored->kind == ENTRY_ABSENT ||
		    strcmp(previous, name) >= 0 || strchr(name, '/') || !strcmp(name, ".") ||
		    !strcmp(name, ".."))
			return false;
		text_take(&rest, size + 1);
		previous = name;
	}
	return !rest.size;
}

int listing_start(struct listing *listing)
{
	if (!is_well_formed(buffer_text(&listing->bytes)))
		return fail(-EBADMSG, "the undo store is damaged: a folder's list is malformed");
	listing_next(listing);
	return 0;
}

int listing_open(struct store *store, const struct entry *folder, struct listing *out)
{
	struct listing listing = { 0 };
	int err = 0;

	if (folder->kind == ENTRY_FOLDER)
		err = store_read(store, &folder->content, &listing.bytes);
	if (err >= 0)
		err = listing_start(&listing);
	if (err < 0)
		listing_free(&listing);
	else
		*out = listing;
	return err;
}

void listing_next(struct listing *listing)
{
	const struct stored_entry *stored;

	listing->name = NULL;
	if (listing->offset == listing->bytes.size)
		return;
	stored = (const struct stored_entry *)(listing->bytes.bytes + listing->offset);
	listing->entry = entry_of(stored);
	listing->name = (const char *)(stored + 1);
	listing->offset += sizeof(*stored) + strlen(listing->name) + 1;
}

struct entry listing_seek(struct listing *listing, const char *name)
{
	struct entry found = { 0 };
	int order;

	while (listing->name && (order = strcmp(listing->name, name)) <= 0) {
		if (!order)
			found = listing->entry;
		listing_next(listing);
	}
	return found;
}

void listing_free(struct listing *listing)
{
	buffer_free(&listing->bytes);
}

void listing_join(struct buffer *path, size_t size, const char *name)
{
	path->size = size;
	if (size && path->bytes[size - 1] != '/')
		buffer_add(path, text_of("/"));
	buffer_add(path, text_of(name));
}
