#include "cli/archivist_album.h"

#include "base/error.h"
#include "base/message.h"
#include "base/places.h"
#include "cli/command.h"
#include "undo/room.h"

int album_open(const struct strings *folders, struct album *album)
{
	int err = timeline_make(folders, &album->timeline);

	if (err < 0)
		return err;
	for (size_t i = 0; i < album->timeline->n_folders; i++) {
		const ProtobufCBinaryData *folder = &album->timeline->folders[i];

		strings_take(&album->folders, xstrndup((const char *)folder->data, folder->len));
	}
	album->folder = client_open_undo_store(NULL, geteuid(), true, &album->limits);
	err = album->folder < 0 ? album->folder
				: store_open(album->folder, album->limits.size, &album->store);
	/* Root could read the journal and its key. */
	if (!err)
		store_set_home(album->store, state_dir());
	return err;
}

void album_close(struct album *album)
{
	if (album->store && !album->timeline->n_snapshots)
		(void)snapshot_discard(album->store); /* or else the daemon does, later */
	store_close(album->store);
	closep(&album->folder);
	message_free(album->timeline);
	strings_free(&album->folders);
}

/* The store is listed first, so a run that begins meanwhile is in neither list, or is known to
 * live. */
static int list_ended_runs(struct album *album, struct run_ids *out)
{
	_cleanup_(run_ids_free) struct run_ids all = { 0 };
	_cleanup_(message_freep) Response *response = NULL;
	int err = store_list_runs(album->store, &all);

	if (!err)
		err = client_call(&REQUEST(UNDO_STORE, .user = geteuid()), &response);
	for (size_t i = 0; !err && i < all.count; i++)
		if (all.list[i] != album->timeline->run &&
		    !run_ids_contain(&(struct run_ids){ response->archived, response->n_archived },
				     all.list[i]))
			array_push(out->list, out->count, all.list[i]);
	return err;
}

static int scan_in_place_of_others(struct album *album, struct progress *progress,
				   const struct scan_options *options, Snapshot **out)
{
	_cleanup_(run_ids_free) struct run_ids runs = { 0 };
	int err = list_ended_runs(album, &runs);

	if (err < 0)
		return fail(-EDQUOT, "the undo store is full, and %s", failure());
	if (progress)
		progress_end(progress, false);
	err = snapshot_take_instead(album->store, album->timeline, options, &runs, out);
	if (progress)
		progress->forgotten_runs = runs.count;
	return err;
}

static int add_cure(int err)
{
	if (err == -EDQUOT)
		return fail(err,
			    "%s; raise undo.size in " SETTINGS_FILE ", or choose a smaller folder",
			    failure());
	if (err == -ENOSPC)
		return fail(err, "%s; make room on the disk that holds the daemon's state folder",
			    failure());
	return err;
}

int album_scan(struct album *album, struct progress *progress, Snapshot **out)
{
	struct scan_options options =
		progress ? progress_options(progress) : (struct scan_options){ 0 };
	int err;

	options.largest_file = album->limits.largest_file;
	err = snapshot_take(album->store, album->timeline, &options, out);
	if (err == -EDQUOT)
		err = scan_in_place_of_others(album, progress, &options, out);
	return add_cure(err);
}

int album_add(struct album *album, Snapshot *snapshot)
{
	return add_cure(timeline_append(album->store, album->timeline, snapshot));
}
