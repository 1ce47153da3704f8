#include "undo/tree.h"
#include "undo/listing.h"
#include "undo/object.h"

static bool has_same_content(const struct entry *one, const struct entry *other)
{
	return !object_id_compare(&one->content, &other->content);
}

bool entry_is_same(const struct entry *one, const struct entry *other)
{
	if (one->kind != other->kind || one->mode != other->mode)
		return false;
	if (one->kind == ENTRY_LEFT_OUT)
		return one->omission == other->omission && one->inode == other->inode &&
		       one->size == other->size && one->mtime == other->mtime &&
		       one->ctime == other->ctime;
	return one->kind == ENTRY_FOLDER || has_same_content(one, other);
}

/* Might it be a folder, of which the snapshot knows nothing? */
static bool is_opaque(const struct entry *entry)
{
	return entry->omission == OMITTED_UNREADABLE || entry->omission == OMITTED_MOUNT;
}

int tree_find(struct store *store, const struct entry *root, const char *path, struct entry *out)
{
	struct text rest = text_of(path), part;
	struct entry entry = *root;

	while (text_next_part(&rest, '/', &part)) {
		_cleanup_(listing_free) struct listing listing = { 0 };
		_cleanup_(freep) char *name = text_to_string(part);
		int err;

		if (!part.size)
			continue;
		if (is_opaque(&entry)) {
			entry = (struct entry){ .kind = entry.kind, .omission = entry.omission };
			break;
		}
		err = listing_open(store, &entry, &listing);
		if (err < 0)
			return err;
		entry = listing_seek(&listing, name);
	}
	*out = entry;
	return 0;
}

struct level {
	struct listing before, after;
	size_t path_size;
};

/* The levels are on the heap, since an agent chooses the depth. */
struct comparison {
	struct store *store;
	tree_visitor *visit;
	void *data;
	struct buffer path;
	struct level *levels;
	size_t depth;
};

static int compare_entries(struct comparison *walk, const struct entry *before,
			   const struct entry *after)
{
	struct level *level;
	int err = 0;

	if (!entry_is_same(before, after))
		err = walk->visit(walk->data, walk->path.size ? walk->path.bytes : "", before,
				  after);
	if (err < 0)
		return err;
	if ((before->kind != ENTRY_FOLDER && after->kind != ENTRY_FOLDER) || is_opaque(before) ||
	    is_opaque(after) || (before->kind == after->kind && has_same_content(before, after)))
		return 0;
	array_push(walk->levels, walk->depth, (struct level){ .path_size = walk->path.size });
	level = &walk->levels[walk->depth - 1];
	err = listing_open(walk->store, before, &level->before);
	return err < 0 ? err : listing_open(walk->store, after, &level->after);
}

static const char *next_name(const struct level *level)
{
	const char *one = level->before.name, *other = level->after.name;

	return !one || (other && strcmp(other, one) < 0) ? other : one;
}

int tree_compare(struct store *store, const char *path, const struct entry *before,
		 const struct entry *after, tree_visitor *visit, void *data)
{
	struct comparison walk = { .store = store, .visit = visit, .data = data };
	int err;

	buffer_add(&walk.path, text_of(path));
	err = compare_entries(&walk, before, after);
	while (walk.depth) {
		struct level *level = &walk.levels[walk.depth - 1];
		const char *name = next_name(level);

		if (name && err >= 0) {
			struct entry old = listing_seek(&level->before, name);
			struct entry new = listing_seek(&level->after, name);

			listing_join(&walk.path, level->path_size, name);
			err = compare_entries(&walk, &old, &new);
		} else {
			listing_free(&level->before);
			listing_free(&level->after);
			walk.depth--;
		}
	}
	free(walk.levels);
	buffer_free(&walk.path);
	return err;
}
