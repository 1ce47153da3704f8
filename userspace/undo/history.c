#include "undo/history.h"

#include <openssl/sha.h>
#include <sys/stat.h>

#include "base/error.h"

static struct text text_in(ProtobufCBinaryData data)
{
	return (struct text){ (const char *)data.data, data.len };
}

static ProtobufCBinaryData copy_of(struct text text)
{
	uint8_t *bytes = xcalloc(text.size + 1, 1);

	memcpy(bytes, text.bytes, text.size);
	return (ProtobufCBinaryData){ .len = text.size, .data = bytes };
}

static struct object_id digest_of(const struct buffer *text)
{
	struct object_id digest;

	SHA256((const uint8_t *)(text->size ? text->bytes : ""), text->size, digest.bytes);
	return digest;
}

struct plan_item *plan_find(const struct plan *plan, struct text path)
{
	uint32_t number = dictionary_find(&plan->paths, path);

	return number ? plan->by_number[number - 1] : NULL;
}

static bool is_root(const Timeline *timeline, struct text path)
{
	for (size_t i = 0; i < timeline->n_folders; i++)
		if (text_equal(text_in(timeline->folders[i]), path))
			return true;
	return path.size <= 1;
}

struct plan_item *plan_add(struct plan *plan, const Timeline *timeline, struct text path)
{
	struct plan_item *item = plan_find(plan, path);
	size_t count = plan->count;
	const char *slash;

	if (item)
		return item;
	item = xcalloc(1, sizeof(*item));
	item->path = text_to_string(path);
	dictionary_add(&plan->paths, path);
	array_push(plan->by_number, count, item);
	array_push(plan->items, plan->count, item);
	slash = strrchr(item->path, '/');
	if (slash && !is_root(timeline, path)) {
		path.size = slash == item->path ? 1 : (size_t)(slash - item->path);
		item->parent = plan_add(plan, timeline, path);
	}
	return item;
}

int snapshots_walk(struct store *store, const Timeline *timeline, const Snapshot *before,
		   const Snapshot *after, tree_visitor *visit, void *data)
{
	size_t count = timeline->n_folders;
	int err = 0;

	if (after->n_roots != count || (before && before->n_roots != count))
		return fail(-EBADMSG, "the undo store is damaged: a snapshot lacks a folder");
	for (size_t i = 0; err >= 0 && i < count; i++) {
		_cleanup_(freep) char *path = text_to_string(text_in(timeline->folders[i]));
		struct entry old = { 0 }, new;

		err = entry_decode(text_in(after->roots[i]), &new);
		if (err >= 0 && before)
			err = entry_decode(text_in(before->roots[i]), &old);
		if (err >= 0)
			err = tree_compare(store, path, &old, &new, visit, data);
	}
	return err < 0 ? err : 0;
}

/* Joins it to the last one if nobody came between them, and no rename has to be followed. */
static void add_revision(struct plan_item *item, const struct revision *revision)
{
	struct revision *last =
		item->revision_count ? &item->revisions[item->revision_count - 1] : NULL;

	item->undone_since = 0;
	if (!last || item->moved_from || item->moved_to ||
	    !entry_is_same(&last->step.after, &revision->step.before)) {
		array_push(item->revisions, item->revision_count, *revision);
		return;
	}
	last->step.after = revision->step.after;
	last->step.until = revision->step.until;
}

/* One undo, and the first snapshot that shows all that it did. */
struct earlier {
	struct store *store;
	const Timeline *timeline;
	struct plan *plan;
	const Reversal *reversal;
	size_t index;
	bool is_for_redo;
	struct dictionary paths; /* of the intents */
};

/* Returns 1 or 0, or a negative errno. */
static int is_fulfilled(struct store *store, const Intent *intent, const struct entry *found)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };
	struct object_id id = found->content;

	if (found->kind != intent->kind || found->mode != intent->mode)
		return 0;
	if (found->kind != ENTRY_FILE && found->kind != ENTRY_SYMLINK)
		return 1;
	if (intent->is_merged) {
		int err = store_read(store, &found->content, &text);

		if (err < 0)
			return err;
		id = digest_of(&text);
	}
	return text_equal(text_in(intent->content), text_of_value(&id));
}

/* Is it what an undo leaves when it is killed between two system calls? */
static bool is_halfway(const Intent *intent, const struct entry *before, const struct entry *found)
{
	bool was_folder = before->kind == ENTRY_FOLDER, wants_folder = intent->kind == ENTRY_FOLDER;

	if (found->kind == ENTRY_ABSENT)
		return was_folder != wants_folder;
	if (found->kind != ENTRY_FOLDER)
		return false;
	if (was_folder)
		return found->mode == (before->mode | WORKING_MODE);
	return wants_folder && (found->mode & ACCESSPERMS) == WORKING_MODE;
}

/* Has the run gone on after an undo, and built on it? Then a redo goes no further back. */
static bool was_built_on(const struct earlier *undo, const struct plan_item *item,
			 const struct entry *found)
{
	Snapshot *const *snapshots = undo->timeline->snapshots;
	const struct step *last;

	if (!item->revision_count)
		return false;
	last = &item->revisions[item->revision_count - 1].step;
	return snapshots[last->until]->next_seq != snapshots[undo->index]->next_seq &&
	       !entry_is_same(&last->after, found);
}

/* Only what the undo meant to do is its own: a person may have been at work too. */
static int note_change(void *data, const char *path, const struct entry *before,
		       const struct entry *after)
{
	struct earlier *undo = data;
	uint32_t number = dictionary_find(&undo->paths, text_of(path));
	struct revision revision = { .step = { *before, *after, .until = undo->index } };
	struct plan_item *item;
	const Intent *intent;
	int fulfilled;

	if (!number)
		return 0;
	intent = undo->reversal->intents[number - 1];
	fulfilled = is_fulfilled(undo->store, intent, after);
	if (fulfilled < 0 || (!fulfilled && !is_halfway(intent, before, after)))
		return fulfilled;
	item = plan_add(undo->plan, undo->timeline, text_of(path));
	if (fulfilled && undo->reversal->is_redo) {
		item->revision_count = 0;
		return 0;
	}
	if (undo->is_for_redo && was_built_on(undo, item, before))
		item->revision_count = 0;
	array_push(item->revisions, item->revision_count, revision);
	item->undone_since = fulfilled ? undo->reversal->since + 1 : 0;
	return 0;
}

static const Snapshot *snapshot_after_undo(const struct plan_request *request, size_t index)
{
	const Timeline *timeline = request->timeline;

	while (++index < timeline->n_snapshots)
		if (timeline->snapshots[index]->cause == CAUSE(AFTER_UNDO) ||
		    timeline->snapshots[index]->cause == CAUSE(BEFORE_UNDO))
			return timeline->snapshots[index];
	return request->present;
}

static void pair(struct plan_item *from, struct plan_item *to)
{
	if (!from || !to || from == to)
		return;
	/* A name has one partner each way, so that no edit is carried to two places, or to none. */
	if (from->moved_to)
		from->moved_to->moved_from = NULL;
	if (to->moved_from)
		to->moved_from->moved_to = NULL;
	from->moved_to = to;
	to->moved_from = from;
}

static int gather_undo(struct store *store, const struct plan_request *request, size_t index,
		       struct plan *plan)
{
	const Snapshot *before = request->timeline->snapshots[index];
	const Reversal *reversal = before->reversal;
	struct earlier undo = { store,	  request->timeline, plan,
				reversal, .index = index,    .is_for_redo = request->is_redo };
	int err = 0;

	for (size_t i = 0; !err && i < reversal->n_intents; i++)
		if (dictionary_add(&undo.paths, text_in(reversal->intents[i]->path)) != i + 1)
			err = fail(-EBADMSG, "the undo store is damaged: an undo repeats a path");
	if (!err)
		err = snapshots_walk(store, request->timeline, before,
				     snapshot_after_undo(request, index), note_change, &undo);
	dictionary_free(&undo.paths);
	for (size_t i = 0; request->is_redo && !reversal->is_redo && i < reversal->n_intents; i++)
		pair(plan_find(plan, text_in(reversal->intents[i]->moved_from)),
		     plan_find(plan, text_in(reversal->intents[i]->path)));
	return err;
}

static bool is_another_file(const struct step *step)
{
	return step->before.kind != step->after.kind || step->before.inode != step->after.inode;
}

/* The first step that brought another file, or `count`. */
static size_t arrival_in(const struct step *steps, size_t count)
{
	size_t i = 0;

	while (i < count && !(steps[i].after.kind != ENTRY_ABSENT && is_another_file(&steps[i])))
		i++;
	return i;
}

/* The last step that took a file away, or `count`. */
static size_t departure_in(const struct step *steps, size_t count)
{
	for (size_t i = count; i--;)
		if (steps[i].before.kind != ENTRY_ABSENT && is_another_file(&steps[i]))
			return i;
	return count;
}

/* Puts the run's steps in order among those of the undos, which the item has by now. */
static void interleave(struct plan_item *item, const struct step *steps, size_t count)
{
	_cleanup_(freep) struct revision *undos = take_ptr(&item->revisions);
	size_t undo_count = item->revision_count, undone_since = item->undone_since, next = 0;
	size_t arrival = arrival_in(steps, count), departure = departure_in(steps, count);

	item->revision_count = 0;
	for (size_t i = 0; i < count; i++) {
		while (next < undo_count && undos[next].step.until < steps[i].until)
			add_revision(item, &undos[next++]);
		add_revision(item, &(struct revision){ steps[i], i == arrival, i == departure });
	}
	while (next < undo_count) {
		add_revision(item, &undos[next++]);
		item->undone_since = undone_since;
	}
}

/* For a redo, the undos' steps are all that there is, and the renames are theirs. */
static void promote_undos(struct plan_item *item)
{
	_cleanup_(freep) struct step *steps = xcalloc(item->revision_count + 1, sizeof(*steps));
	size_t count = item->revision_count;

	for (size_t i = 0; i < count; i++)
		steps[i] = item->revisions[i].step;
	item->revision_count = 0;
	interleave(item, steps, count);
}

static void gather_run(const struct plan_request *request, struct plan *plan)
{
	const struct changes *changes = request->changes;

	for (size_t i = 0; i < changes->count; i++)
		plan_add(plan, request->timeline, text_of(changes->list[i].path));
	for (size_t i = 0; i < changes->count; i++)
		pair(plan_find(plan, text_of(changes->list[i].moved_from)),
		     plan_find(plan, text_of(changes->list[i].path)));
	for (size_t i = 0; i < changes->count; i++)
		interleave(plan_find(plan, text_of(changes->list[i].path)), changes->list[i].steps,
			   changes->list[i].step_count);
}

int history_gather(struct store *store, const struct plan_request *request, struct plan *plan)
{
	const Timeline *timeline = request->timeline;

	for (size_t i = request->since; i < timeline->n_snapshots; i++) {
		int err =
			timeline->snapshots[i]->reversal ? gather_undo(store, request, i, plan) : 0;

		if (err < 0)
			return err;
	}
	if (!request->is_redo)
		gather_run(request, plan);
	for (size_t i = 0; request->is_redo && i < plan->count; i++)
		promote_undos(plan->items[i]);
	return 0;
}

static Intent *intent_of(const struct plan_item *item)
{
	const struct version *wanted = &item->wanted;
	struct object_id id =
		wanted->is_merged ? digest_of(&wanted->merged) : wanted->entry.content;
	Intent *intent = xcalloc(1, sizeof(*intent));

	reins__internal__reversal__intent__init(intent);
	intent->path = copy_of(text_of(item->path));
	intent->kind = wanted->entry.kind;
	intent->mode = wanted->entry.mode;
	intent->is_merged = wanted->is_merged;
	if (intent->kind == ENTRY_FILE || intent->kind == ENTRY_SYMLINK)
		intent->content = copy_of(text_of_value(&id));
	if (item->moved_to)
		intent->moved_from = copy_of(text_of(item->moved_to->path));
	return intent;
}

Reversal *plan_to_reversal(const struct plan *plan, const struct plan_request *request)
{
	Reversal *reversal = xcalloc(1, sizeof(*reversal));

	reins__internal__reversal__init(reversal);
	reversal->is_redo = request->is_redo;
	reversal->since = (uint32_t)request->since;
	for (size_t i = 0; i < plan->count; i++)
		if (item_acts(plan->items[i]))
			array_push(reversal->intents, reversal->n_intents,
				   intent_of(plan->items[i]));
	return reversal;
}
