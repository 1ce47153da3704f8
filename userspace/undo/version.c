#include "undo/version.h"

#include "undo/merge.h"

enum {
	LARGEST_MERGE = 64 << 20,
};

void version_free(struct version *version)
{
	buffer_free(&version->merged);
	*version = (struct version){ 0 };
}

void version_set(struct version *version, const struct version *value)
{
	version_free(version);
	version->entry = value->entry;
	version->is_merged = value->is_merged;
	if (value->merged.size)
		buffer_add(&version->merged, buffer_text(&value->merged));
}

static bool is_same_object(const struct entry *one, const struct entry *other)
{
	return memcmp(&one->content, &other->content, sizeof(one->content)) == 0;
}

static int has_content(struct store *store, const struct version *version,
		       const struct entry *entry)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };
	int err;

	if (!version->is_merged)
		return is_same_object(&version->entry, entry);
	if (version->merged.size != entry->size)
		return 0;
	err = store_read(store, &entry->content, &text);
	return err < 0 ? err : text_equal(buffer_text(&text), buffer_text(&version->merged));
}

int version_is(struct store *store, const struct version *version, const struct entry *entry)
{
	if (!version->is_merged)
		return entry_is_same(&version->entry, entry);
	if (entry->kind != ENTRY_FILE || entry->mode != version->entry.mode)
		return 0;
	return has_content(store, version, entry);
}

static int read_text(struct store *store, const struct version *version, struct buffer *out)
{
	if (!version->is_merged)
		return store_read(store, &version->entry.content, out);
	if (version->merged.size)
		buffer_add(out, buffer_text(&version->merged));
	return 0;
}

static int merge_texts(struct store *store, const struct version *before, const struct entry *after,
		       struct version *version)
{
	_cleanup_(buffer_free) struct buffer old = { 0 }, new = { 0 }, present = { 0 };
	int err;

	if (before->entry.size > LARGEST_MERGE || after->size > LARGEST_MERGE ||
	    version->entry.size > LARGEST_MERGE)
		return CONFLICT_BINARY;
	err = read_text(store, before, &old);
	if (!err)
		err = store_read(store, &after->content, &new);
	if (!err)
		err = read_text(store, version, &present);
	if (err < 0)
		return err;
	if (is_unmergeable(buffer_text(&old)) || is_unmergeable(buffer_text(&new)) ||
	    is_unmergeable(buffer_text(&present)))
		return CONFLICT_BINARY;
	buffer_free(&version->merged);
	err = merge_back(buffer_text(&old), buffer_text(&new), buffer_text(&present),
			 &version->merged);
	version->is_merged = true;
	version->entry.size = version->merged.size;
	return err > 0 ? CONFLICT_OVERLAP : err;
}

static int take_back_content(struct store *store, const struct version *before,
			     const struct entry *after, struct version *version)
{
	int same = has_content(store, before, after);

	if (!same && !before->is_merged)
		same = has_content(store, version, &before->entry);
	if (same)
		return same < 0 ? same : CONFLICT_NONE;
	same = has_content(store, version, after);
	if (!same)
		return merge_texts(store, before, after, version);
	if (same > 0)
		version_set(version, before);
	return same < 0 ? same : CONFLICT_NONE;
}

/* The three are of one kind. Each bit of the mode merges by itself, so modes never conflict. */
static int take_back_edit(struct store *store, const struct version *before,
			  const struct entry *after, struct version *version)
{
	const struct entry present = version->entry;
	uint32_t changed = before->entry.mode ^ after->mode;
	int result = CONFLICT_NONE;

	if (present.kind == ENTRY_SYMLINK)
		return CONFLICT_REPLACED;
	if (present.kind == ENTRY_FILE)
		result = take_back_content(store, before, after, version);
	version->entry.mode = (present.mode & ~changed) | (before->entry.mode & changed);
	version->entry.uid = present.uid == after->uid ? before->entry.uid : present.uid;
	version->entry.gid = present.gid == after->gid ? before->entry.gid : present.gid;
	return result;
}

int version_take_back(struct store *store, const struct version *before, const struct entry *after,
		      struct version *version)
{
	enum entry_kind was = before->entry.kind, is = version->entry.kind;
	int same = version_is(store, before, after);

	if (!same && !before->is_merged)
		same = version_is(store, version, &before->entry);
	if (same)
		return same < 0 ? same : CONFLICT_NONE;
	same = version_is(store, version, after);
	if (same < 0)
		return same;
	if (same || (is == ENTRY_FOLDER && after->kind == is && was != is)) {
		version_set(version, before);
		return CONFLICT_NONE;
	}
	if (is == ENTRY_LEFT_OUT)
		return CONFLICT_UNSAVED;
	if (was == is && after->kind == is)
		return take_back_edit(store, before, after, version);
	if (was == ENTRY_FOLDER && is == ENTRY_FOLDER)
		return CONFLICT_NONE;
	if (was == ENTRY_LEFT_OUT || after->kind == ENTRY_LEFT_OUT)
		return CONFLICT_NOT_KEPT;
	if (is == ENTRY_ABSENT)
		return CONFLICT_DELETED;
	if (after->kind == ENTRY_ABSENT)
		return CONFLICT_MADE_ANEW;
	return was == ENTRY_ABSENT ? CONFLICT_EDITED : CONFLICT_REPLACED;
}
