#include "undo/restore.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/error.h"
#include "base/format.h"
#include "undo/history.h"
#include "undo/place.h"

struct work {
	const struct restoring *restoring;
	struct formatted temporary;
	bool is_stopped;
};

/* It returns a negative errno with a cause. */
typedef int operation(const struct work *work, const struct place *place, struct plan_item *item);

/* One undo has one name, which its snapshot tells the next. */
static struct formatted temporary_name(uint64_t scanned_at)
{
	struct formatted name;

	(void)snprintf(name.text, sizeof(name.text), ".reins-undo-%016" PRIx64, scanned_at);
	return name;
}

static bool is_folder(const struct entry *entry)
{
	return entry->kind == ENTRY_FOLDER;
}

/* A rename puts anything in the place of anything else, but for folders. */
static bool must_go_first(const struct plan_item *item)
{
	return item->action == UNDO_REMOVE ||
	       (item->action == UNDO_REPLACE &&
		(is_folder(&item->present) || is_folder(&item->wanted.entry)));
}

static bool is_written(const struct plan_item *item)
{
	return item->action == UNDO_CREATE || item->action == UNDO_REPLACE;
}

static int check(const struct work *work, const struct place *place, const struct plan_item *item)
{
	return place_check(work->restoring->store, place, &item->present,
			   work->restoring->scanned_at);
}

static int open_up(const struct work *work, const struct place *place, struct plan_item *item)
{
	int err = check(work, place, item);

	/* Another user's folder may let this one write all the same. */
	if (!err && place_set_mode(place, item->present.mode | WORKING_MODE) == 0)
		item->is_open = true;
	return err;
}

static int take_away(const struct work *work, const struct place *place, struct plan_item *item)
{
	int err = check(work, place, item);

	if (err < 0)
		return err;
	if (unlinkat(place->folder, place->name, is_folder(&item->present) ? AT_REMOVEDIR : 0) < 0)
		return fail_errno("cannot remove it");
	item->is_open = false;
	item->is_done = item->action == UNDO_REMOVE;
	item->is_cleared = true;
	return 0;
}

static int make_folder(const struct work *work, const struct place *place, struct plan_item *item)
{
	int err = place_make(work->restoring->store, place, &item->wanted, &item->new_inode);

	item->is_open = item->is_done = !err;
	return err;
}

static int make_temporary(const struct work *work, const struct place *place,
			  struct plan_item *item)
{
	const struct plan_item *source = item->link_to;
	struct entry shared = item->wanted.entry;

	if (source) {
		shared.inode = source->is_done ? source->new_inode : source->present.inode;
		if (place_link(work->restoring->store, place, source->path, &shared) == 0)
			return 0;
	}
	return place_make(work->restoring->store, place, &item->wanted, &item->new_inode);
}

static int rename_to_free_name(const struct place *from, const struct place *to)
{
	struct stat status;

	if (renameat2(from->folder, from->name, to->folder, to->name, RENAME_NOREPLACE) == 0)
		return 0;
	if (errno != EINVAL)
		return -1;
	/* The file system lacks the flag. */
	if (fstatat(to->folder, to->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return renameat(from->folder, from->name, to->folder, to->name);
	errno = EEXIST;
	return -1;
}

/* Never in place: the file there may be a hard link of one that is elsewhere. */
static int write_file(const struct work *work, const struct place *place, struct plan_item *item)
{
	const struct place temporary = { place->folder, work->temporary.text };
	bool replaces = item->action == UNDO_REPLACE && !item->is_cleared;
	int err = make_temporary(work, &temporary, item);

	if (!err && replaces)
		err = check(work, place, item);
	if (!err && (replaces ? renameat(place->folder, temporary.name, place->folder, place->name)
			      : rename_to_free_name(&temporary, place)) < 0)
		err = fail_errno("cannot put it in place");
	if (err < 0)
		(void)unlinkat(place->folder, temporary.name, 0);
	item->is_done = !err;
	return err;
}

static int set_mode(const struct work *work, const struct place *place, struct plan_item *item)
{
	struct entry folder = { ENTRY_FOLDER, .inode = item->new_inode };
	int err = item->new_inode ? place_check(work->restoring->store, place, &folder, 0)
				  : check(work, place, item);
	bool is_wanted = item->action == UNDO_CHMOD || item->new_inode;

	if (!err)
		err = place_set_mode(place,
				     is_wanted ? item->wanted.entry.mode : item->present.mode);
	item->is_done |= !err && item->action == UNDO_CHMOD;
	item->is_open = false;
	return err;
}

static void perform(const struct work *work, operation *operate, struct plan_item *item)
{
	_cleanup_(place_close) struct place place = { 0 };
	int err = place_open(item->path, !item->parent && item->action == UNDO_CREATE, &place);

	if (!err)
		err = operate(work, &place, item);
	if (err == -ENOTEMPTY && item->action == UNDO_REMOVE)
		item->is_kept = true;
	else if (err == -ENOTEMPTY)
		item_refuse(item, CONFLICT_NOT_EMPTY);
	else if (err == -ESTALE || err == -EEXIST)
		item_refuse(item, CONFLICT_MEANWHILE);
	else if (err < 0)
		item_refuse(item, CONFLICT_FAILED);
}

/* Does it, unless the undo has been told to stop. */
static void attempt(struct work *work, operation *operate, struct plan_item *item)
{
	const struct restoring *restoring = work->restoring;

	if (!work->is_stopped && restoring->should_stop)
		work->is_stopped = restoring->should_stop(restoring->data);
	if (work->is_stopped)
		return;
	if (item->parent && item->parent->conflict == CONFLICT_MEANWHILE)
		item_refuse(item, CONFLICT_MEANWHILE);
	else
		perform(work, operate, item);
}

/* A merged text is newer than any that the store has. */
static int by_age(const void *first, const void *second)
{
	const struct plan_item *one = *(struct plan_item *const *)first;
	const struct plan_item *other = *(struct plan_item *const *)second;

	if (one->wanted.is_merged != other->wanted.is_merged)
		return one->wanted.is_merged ? 1 : -1;
	if (one->wanted.entry.mtime != other->wanted.entry.mtime)
		return one->wanted.entry.mtime < other->wanted.entry.mtime ? -1 : 1;
	return strcmp(one->path, other->path);
}

/* Oldest first, so that an output that was older than its source is so again. */
static void write_files(struct work *work, const struct plan *plan)
{
	_cleanup_(freep) struct plan_item **files = NULL;
	size_t count = 0;

	for (size_t i = 0; i < plan->count; i++)
		if (is_written(plan->items[i]) && !is_folder(&plan->items[i]->wanted.entry))
			array_push(files, count, plan->items[i]);
	if (count)
		qsort((void *)files, count, sizeof(*files), by_age);
	for (size_t i = 0; i < count; i++)
		attempt(work, write_file, files[i]);
}

/* A file whose new name could not be removed does not come back under the old one as well. */
static void drop_half_renames(const struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		struct plan_item *item = plan->items[i];

		if (item->action == UNDO_CREATE && !is_folder(&item->wanted.entry) &&
		    item->moved_to && item->moved_to->conflict)
			item_refuse(item, CONFLICT_OTHER_NAME);
	}
}

bool restore(const struct restoring *restoring, struct plan *plan)
{
	struct work work = { restoring, .temporary = temporary_name(restoring->scanned_at) };
	struct plan_item **items = plan->items;

	for (size_t i = 0; i < plan->count; i++)
		if (item_acts(items[i]) && is_folder(&items[i]->present) &&
		    !(items[i]->present.mode & S_IWUSR))
			attempt(&work, open_up, items[i]);
	for (size_t i = plan->count; i--;)
		if (must_go_first(items[i]))
			attempt(&work, take_away, items[i]);
	drop_half_renames(plan);
	for (size_t i = 0; i < plan->count; i++)
		if (is_written(items[i]) && is_folder(&items[i]->wanted.entry))
			attempt(&work, make_folder, items[i]);
	write_files(&work, plan);
	for (size_t i = plan->count; i--;) {
		if (items[i]->is_open)
			perform(&work, set_mode, items[i]);
		else if (items[i]->action == UNDO_CHMOD)
			attempt(&work, set_mode, items[i]);
		if (!items[i]->is_done)
			items[i]->action = UNDO_NOTHING;
	}
	return !work.is_stopped;
}

static void sweep_after(const Snapshot *snapshot)
{
	struct formatted temporary = temporary_name(snapshot->time);

	for (size_t i = 0; i < snapshot->reversal->n_intents; i++) {
		ProtobufCBinaryData bytes = snapshot->reversal->intents[i]->path;
		_cleanup_(freep) char *path =
			text_to_string((struct text){ (const char *)bytes.data, bytes.len });
		_cleanup_(place_close) struct place place = { 0 };

		if (path[0] == '/' && place_open(path, false, &place) == 0 &&
		    unlinkat(place.folder, temporary.text, 0) == 0)
			return;
	}
}

void restore_sweep(const Timeline *timeline)
{
	for (size_t i = timeline->n_snapshots; i--;) {
		if (timeline->snapshots[i]->cause == CAUSE(AFTER_UNDO))
			return;
		if (timeline->snapshots[i]->reversal)
			sweep_after(timeline->snapshots[i]);
	}
}
