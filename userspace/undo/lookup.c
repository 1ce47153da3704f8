#include "undo/lookup.h"

#include "base/error.h"
#include "base/path.h"

/* Returns the rest of the path, or NULL. */
static const char *find_folder(const Timeline *timeline, const char *path, size_t *index)
{
	for (*index = 0; *index < timeline->n_folders; ++*index) {
		_cleanup_(freep) char *folder = text_to_string(folder_path(timeline, *index));
		const char *rest = path_beneath(path, folder);

		if (rest)
			return rest + (*rest == '/');
	}
	return NULL;
}

bool folders_contain(const Timeline *timeline, const char *path)
{
	return find_folder(timeline, path, &(size_t){ 0 });
}

int lookup_root(const Timeline *timeline, size_t snapshot, size_t folder, struct entry *out)
{
	const Snapshot *found = timeline->snapshots[snapshot];

	if (folder >= found->n_roots)
		return fail(-EBADMSG, "the undo store is damaged: a snapshot lacks a folder");
	return entry_decode(
		(struct text){ (const char *)found->roots[folder].data, found->roots[folder].len },
		out);
}

int lookup_path(struct store *store, const Timeline *timeline, size_t snapshot, struct text path,
		struct entry *out)
{
	_cleanup_(freep) char *whole = text_to_string(path);
	struct entry root;
	size_t folder;
	const char *rest = find_folder(timeline, whole, &folder);
	int err;

	*out = (struct entry){ 0 };
	if (!rest)
		return 0;
	err = lookup_root(timeline, snapshot, folder, &root);
	if (!err)
		err = tree_find(store, &root, rest, out);
	return err < 0 ? err : 1;
}
