#include "undo/intake.h"

static bool is_stored(struct intake *intake, const struct object_id *id)
{
	return packer_has(&intake->packer, id) || store_has_sound(intake->store, id);
}

static int write_piece(struct intake *intake, struct text piece, bool is_last)
{
	intake->frame.size = 0;
	object_compress(&intake->store->codec, piece, is_last, &intake->frame);
	return packer_write(&intake->packer, buffer_text(&intake->frame));
}

int intake_bytes(struct intake *intake, struct text content, struct object_id *out)
{
	int err;

	*out = object_id_of(&intake->store->codec, content);
	if (is_stored(intake, out))
		return 0;
	err = write_piece(intake, content, true);
	return err < 0 ? err : packer_end_object(&intake->packer, out, content.size);
}

/* It is shorter than PIECE_SIZE only at the end. */
static bool read_piece(struct intake *intake, int fd, uint64_t offset, uint64_t end)
{
	size_t left = end - offset < PIECE_SIZE ? end - offset : PIECE_SIZE;
	struct buffer *piece = &intake->piece;

	for (piece->size = 0; left;) {
		ssize_t size =
			pread(fd, buffer_reserve(piece, left), left, (off_t)(offset + piece->size));

		if (size <= 0)
			return !size;
		buffer_commit(piece, (size_t)size);
		left -= (size_t)size;
	}
	return true;
}

static int stream(struct intake *intake, int fd, struct entry *entry, bool is_storing)
{
	struct codec *codec = &intake->store->codec;
	bool is_readable, is_last;
	uint64_t size = 0;

	object_hash_begin(codec);
	do {
		int err = 0;

		is_readable = read_piece(intake, fd, size, entry->size);
		is_last = intake->piece.size < PIECE_SIZE;
		size += intake->piece.size;
		object_hash_add(codec, buffer_text(&intake->piece));
		if (is_storing)
			err = write_piece(intake, buffer_text(&intake->piece), is_last);
		if (err < 0)
			return err;
		if (intake->advance)
			intake->advance(intake->data, intake->piece.size / 2);
	} while (!is_last);
	entry->content = object_hash_end(codec);
	entry->size = size;
	return !is_readable;
}

int intake_file(struct intake *intake, int fd, struct entry *entry)
{
	int result;

	if (entry->size <= PIECE_SIZE) {
		if (!read_piece(intake, fd, 0, entry->size))
			return 1;
		entry->size = intake->piece.size;
		return intake_bytes(intake, buffer_text(&intake->piece), &entry->content);
	}
	/* A file that was only touched must need no room. One that changes gets its second name. */
	result = stream(intake, fd, entry, false);
	if (result || is_stored(intake, &entry->content))
		return result;
	result = stream(intake, fd, entry, true);
	if (result > 0)
		packer_skip_object(&intake->packer);
	return result ? result : packer_end_object(&intake->packer, &entry->content, entry->size);
}

void intake_free(struct intake *intake)
{
	packer_free(&intake->packer);
	buffer_free(&intake->piece);
	buffer_free(&intake->frame);
}
