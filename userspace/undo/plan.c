#include "undo/plan.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/path.h"
#include "undo/history.h"
#include "undo/repository.h"
#include "undo/version.h"

enum {
	/* How many renames an edit is followed through. It also ends a ring of them. */
	LONGEST_CHAIN = 64,
};

struct planner {
	struct store *store;
	const struct plan_request *request;
	struct plan *plan;
	struct dictionary inodes;   /* of files that had several names */
	struct plan_item **sources; /* for each of them, a name to link to */
};

void item_refuse(struct plan_item *item, enum conflict conflict)
{
	if (conflict == CONFLICT_FAILED && !item->detail)
		item->detail = xstrdup(failure());
	item->conflict = conflict;
	item->action = UNDO_NOTHING;
	version_set(&item->wanted, &(struct version){ .entry = item->present });
}

static int note_present(void *data, const char *path, const struct entry *absent,
			const struct entry *entry)
{
	struct plan_item *item = plan_find(data, text_of(path));
	const char *slash = strrchr(path, '/');

	(void)absent;
	if (item) {
		item->present = *entry;
		return 0;
	}
	item = plan_find(data, (struct text){ path, (size_t)(slash - path) });
	if (item)
		item->holds_others = true;
	return 0;
}

static bool is_file_move(const struct plan_item *from, const struct plan_item *to)
{
	for (size_t i = 0; from && to && i < to->revision_count; i++)
		if (to->revisions[i].arrives)
			return to->revisions[i].step.after.kind != ENTRY_FOLDER;
	return false;
}

/* With it come the file's other name, and the folders that it needs. */
static void choose(struct plan_item *item)
{
	if (item->is_chosen)
		return;
	item->is_chosen = true;
	if (is_file_move(item->moved_from, item))
		choose(item->moved_from);
	if (is_file_move(item, item->moved_to))
		choose(item->moved_to);
	if (item->parent && item->parent->present.kind != ENTRY_FOLDER)
		choose(item->parent);
}

static bool is_named(const struct strings *paths, const char *path)
{
	for (size_t i = 0; paths && i < paths->count; i++)
		if (path_beneath(path, paths->list[i]))
			return true;
	return !paths || !paths->count;
}

static const struct revision *arrival_of(const struct plan_item *item)
{
	for (size_t i = 0; item && i < item->revision_count; i++)
		if (item->revisions[i].arrives && item->revisions[i].step.after.kind == ENTRY_FILE)
			return &item->revisions[i];
	return NULL;
}

static bool can_take_edits(const struct plan_item *item)
{
	for (size_t i = 0; item && i < item->revision_count; i++)
		if (item->revisions[i].departs && item->revisions[i].step.before.kind == ENTRY_FILE)
			return true;
	return false;
}

static int rewind_to(struct store *store, const struct plan_item *item, size_t count, int depth,
		     struct version *out);

/* Gives a renamed file the edits that others made under its new name. */
static int carry_edits(struct store *store, const struct plan_item *to, int depth,
		       struct version *version)
{
	_cleanup_(version_free) struct version edited = { 0 };
	const struct revision *arrival = arrival_of(to);
	int result;

	if (!arrival)
		return CONFLICT_NONE;
	if (depth == LONGEST_CHAIN || version->entry.kind != ENTRY_FILE)
		return CONFLICT_OTHER_NAME;
	result = rewind_to(store, to, (size_t)(arrival - to->revisions) + 1, depth + 1, &edited);
	if (result || edited.entry.kind != ENTRY_FILE)
		return result > 0 ? CONFLICT_OTHER_NAME : result;
	/* The name was given back to the file that it had before. */
	result = version_is(store, &edited, &arrival->step.before);
	if (result)
		return result < 0 ? result : CONFLICT_NONE;
	result = version_take_back(store, version, &arrival->step.after, &edited);
	if (!result)
		version_set(version, &edited);
	return result;
}

/* The path with only its first `count` revisions. Returns an enum conflict, or a negative errno. */
static int rewind_to(struct store *store, const struct plan_item *item, size_t count, int depth,
		     struct version *out)
{
	int result = CONFLICT_NONE;

	version_set(out, &(struct version){ .entry = item->present });
	for (size_t i = item->revision_count; !result && i-- > count;) {
		const struct revision *revision = &item->revisions[i];
		const struct version before = { .entry = revision->step.before };

		if (revision == arrival_of(item) && out->entry.kind == ENTRY_FILE &&
		    can_take_edits(item->moved_from))
			version_set(out, &before);
		else
			result = version_take_back(store, &before, &revision->step.after, out);
		if (!result && revision->departs && before.entry.kind == ENTRY_FILE)
			result = carry_edits(store, item->moved_to, depth, out);
	}
	return result;
}

static bool is_undone(const struct plan_request *request, const struct plan_item *item)
{
	return !item || item->undone_since == request->since + 1;
}

/* A file that the store lacks can still get its mode back, if nothing else has changed. */
static bool differs_only_in_mode(const struct entry *one, const struct entry *other)
{
	if (!one->kind || !other->kind || !one->inode || one->inode != other->inode)
		return false;
	return one->kind == ENTRY_FOLDER || other->kind == ENTRY_FOLDER ||
	       (one->mtime == other->mtime && one->size == other->size);
}

static int choose_action(struct store *store, struct plan_item *item)
{
	const struct entry *present = &item->present, *wanted = &item->wanted.entry;
	int same = version_is(store, &item->wanted, present);

	if (same)
		return same < 0 ? same : CONFLICT_NONE;
	if (present->kind == ENTRY_LEFT_OUT || wanted->kind == ENTRY_LEFT_OUT) {
		if (!differs_only_in_mode(present, wanted) || present->mode == wanted->mode)
			return wanted->kind == ENTRY_LEFT_OUT ? CONFLICT_NOT_KEPT
							      : CONFLICT_UNSAVED;
		item->action = UNDO_CHMOD;
	} else if (wanted->kind == ENTRY_ABSENT) {
		item->action = UNDO_REMOVE;
	} else if (present->kind == ENTRY_ABSENT) {
		item->action = UNDO_CREATE;
	} else {
		bool stays_folder = present->kind == ENTRY_FOLDER && wanted->kind == ENTRY_FOLDER;

		item->action = stays_folder ? UNDO_CHMOD : UNDO_REPLACE;
	}
	return CONFLICT_NONE;
}

static void resolve(const struct planner *planner, struct plan_item *item)
{
	const struct plan_request *request = planner->request;
	int result;

	/* Nothing is known of what is in a folder that was left out. */
	if (item->parent && (item->parent->present.omission == OMITTED_UNREADABLE ||
			     item->parent->present.omission == OMITTED_MOUNT))
		item->present = (struct entry){ .kind = ENTRY_LEFT_OUT,
						.omission = item->parent->present.omission };
	item->wanted.entry = item->present;
	if (!item->is_chosen || (is_undone(request, item) && is_undone(request, item->moved_from) &&
				 is_undone(request, item->moved_to)))
		return;
	result = rewind_to(planner->store, item, 0, 0, &item->wanted);
	if (!result)
		result = choose_action(planner->store, item);
	if (result)
		item_refuse(item, result < 0 ? CONFLICT_FAILED : (enum conflict)result);
}

/* A folder that something stays in stays too. */
static void keep_folder(struct plan_item *folder)
{
	if (!folder || folder->present.kind != ENTRY_FOLDER)
		return;
	if (folder->action == UNDO_REPLACE)
		item_refuse(folder, CONFLICT_NOT_EMPTY);
	if (folder->action == UNDO_REMOVE) {
		folder->action = UNDO_NOTHING;
		folder->is_kept = true;
		folder->wanted.entry = folder->present;
	}
}

static enum conflict obstacle_to(const struct plan_item *item)
{
	if (item->parent && item->parent->wanted.entry.kind != ENTRY_FOLDER &&
	    item->action == UNDO_CREATE)
		return CONFLICT_NO_FOLDER;
	if ((is_file_move(item->moved_from, item) && item->moved_from->conflict) ||
	    (is_file_move(item, item->moved_to) && item->moved_to->conflict))
		return CONFLICT_OTHER_NAME;
	return CONFLICT_NONE;
}

/* What is left alone stands in the way of other actions. Returns whether it found any. */
static bool spread_conflicts(struct plan *plan)
{
	bool found = false;

	for (size_t i = plan->count; i--;) {
		struct plan_item *item = plan->items[i];

		if (item->holds_others)
			keep_folder(item);
		if (item->present.kind != ENTRY_ABSENT && item->action != UNDO_REMOVE)
			keep_folder(item->parent);
	}
	for (size_t i = 0; i < plan->count; i++) {
		struct plan_item *item = plan->items[i];

		if (item_acts(item) && obstacle_to(item)) {
			item_refuse(item, obstacle_to(item));
			found = true;
		}
	}
	return found;
}

/* An inode's number alone may have gone to another file. */
struct file_identity {
	uint64_t inode, mode;
	int64_t mtime;
	struct object_id content;
};

static struct file_identity identity_of(const struct entry *entry)
{
	return (struct file_identity){ entry->inode, entry->mode, entry->mtime, entry->content };
}

static bool wants_link(const struct plan_item *item)
{
	return (item->action == UNDO_CREATE || item->action == UNDO_REPLACE) &&
	       item->wanted.entry.kind == ENTRY_FILE && item->wanted.entry.links > 1 &&
	       !item->wanted.is_merged;
}

/* NULL unless some file wants to be a link of this one. */
static struct plan_item **source_for(const struct planner *planner, const struct entry *entry)
{
	struct file_identity identity = identity_of(entry);
	uint32_t number = dictionary_find(&planner->inodes, text_of_value(&identity));

	return number ? &planner->sources[number - 1] : NULL;
}

static int note_survivor(void *data, const char *path, const struct entry *absent,
			 const struct entry *entry)
{
	struct planner *planner = data;
	struct plan_item **source = entry->kind == ENTRY_FILE ? source_for(planner, entry) : NULL;
	struct plan_item *item;

	(void)absent;
	if (!source || *source)
		return 0;
	item = plan_add(planner->plan, planner->request->timeline, text_of(path));
	item->present = *entry;
	if (!item_acts(item))
		*source = item;
	return 0;
}

/* Did an undo that was interrupted write this file, as it was at first? */
static bool is_restored(const struct plan_request *request, const struct plan_item *item)
{
	return item->revision_count && is_undone(request, item) && !item_acts(item) &&
	       entry_is_same(&item->present, &item->revisions[0].step.before);
}

/* Names that shared a file share one again: one that is still there, or the first to come back. */
static int find_links(struct planner *planner)
{
	const struct plan_request *request = planner->request;
	struct plan *plan = planner->plan;
	int err;

	for (size_t i = 0; i < plan->count; i++) {
		struct file_identity identity = identity_of(&plan->items[i]->wanted.entry);

		if (wants_link(plan->items[i]))
			dictionary_add(&planner->inodes, text_of_value(&identity));
	}
	if (!planner->inodes.count)
		return 0;
	planner->sources = (struct plan_item **)xcalloc(planner->inodes.count, sizeof(void *));
	err = snapshots_walk(planner->store, request->timeline, NULL, request->present,
			     note_survivor, planner);
	for (size_t i = 0; i < plan->count; i++) {
		struct plan_item *item = plan->items[i], **source = NULL;

		if (is_restored(request, item))
			source = source_for(planner, &item->revisions[0].step.before);
		else if (wants_link(item))
			source = source_for(planner, &item->wanted.entry);
		if (source && *source && wants_link(item))
			item->link_to = *source;
		else if (source && !*source)
			*source = item;
	}
	return err;
}

static void pass_through(struct plan_item *folder)
{
	if (folder && !item_acts(folder) && folder->present.kind == ENTRY_FOLDER &&
	    !(folder->present.mode & S_IWUSR))
		folder->action = UNDO_PASS;
}

static int by_path(const void *one, const void *other)
{
	return strcmp((*(struct plan_item *const *)one)->path,
		      (*(struct plan_item *const *)other)->path);
}

static int decide(struct planner *planner)
{
	struct plan *plan = planner->plan;
	int err;

	qsort((void *)plan->items, plan->count, sizeof(*plan->items), by_path);
	for (size_t i = 0; i < plan->count; i++)
		if (is_named(planner->request->paths, plan->items[i]->path))
			choose(plan->items[i]);
	for (size_t i = 0; i < plan->count; i++)
		resolve(planner, plan->items[i]);
	while (spread_conflicts(plan))
		;
	err = repositories_spare(planner->store, planner->request, plan);
	if (err < 0)
		return err;
	while (spread_conflicts(plan))
		;
	for (size_t i = plan->count; i--;)
		if (item_changes_folder(plan->items[i]))
			pass_through(plan->items[i]->parent);
	return find_links(planner);
}

int plan_make(struct store *store, const struct plan_request *request, struct plan *out)
{
	struct plan plan = { 0 };
	struct planner planner = { store, request, .plan = &plan };
	int err = history_gather(store, request, &plan);

	if (!err && plan.count)
		err = snapshots_walk(store, request->timeline, NULL, request->present, note_present,
				     &plan);
	if (!err && plan.count)
		err = decide(&planner);
	dictionary_free(&planner.inodes);
	free((void *)planner.sources);
	if (err < 0)
		plan_free(&plan);
	else
		*out = plan;
	return err;
}

bool plan_concerns(const struct plan *plan, const char *path)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->items[i]->revision_count && path_beneath(plan->items[i]->path, path))
			return true;
	return false;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		struct plan_item *item = plan->items[i];

		version_free(&item->wanted);
		free(item->path);
		free(item->revisions);
		free(item->detail);
		free(item);
	}
	free((void *)plan->items);
	free((void *)plan->by_number);
	dictionary_free(&plan->paths);
	*plan = (struct plan){ 0 };
}
