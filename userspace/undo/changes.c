#include "undo/changes.h"

#include "base/path.h"
#include "undo/interval.h"

struct history {
	struct step *steps;
	size_t count;
	uint32_t origin; /* the path that its present file had at first; 0 if the run made it */
	uint32_t next_origin;
	uint32_t heir; /* the path whose origin this is */
};

struct histories {
	struct dictionary paths;
	struct history *list; /* as many as paths */
	size_t undone;	      /* the snapshot at which the latest undo began */
};

static uint32_t number_of(struct histories *histories, const struct difference *difference)
{
	size_t count = histories->paths.count;
	uint32_t number = dictionary_add(&histories->paths, text_of(difference->path));
	bool was_there = difference->before.kind != ENTRY_ABSENT;

	if (number > count)
		array_push(histories->list, count,
			   (struct history){ .origin = was_there ? number : 0 });
	return number;
}

/* The result lasts until a path is new. */
static struct history *history_of(struct histories *histories, const struct difference *difference)
{
	uint32_t number = number_of(histories, difference);

	return &histories->list[number - 1];
}

static void add_step(struct history *history, struct step step, size_t undone)
{
	const struct step *last = history->count ? &history->steps[history->count - 1] : NULL;

	if (last && last->until > undone && entry_is_same(&last->after, &step.before))
		step.before = history->steps[--history->count].before;
	if (entry_is_same(&step.before, &step.after))
		return;
	history->steps = xreallocarray(history->steps, history->count + 1, sizeof(step));
	history->steps[history->count++] = step;
}

/* A name that the file only passed through keeps no steps, or others' edits would be the run's. */
static void carry_steps(struct histories *histories, struct difference *difference)
{
	struct history *from = history_of(histories, difference->source);
	struct history *to = history_of(histories, difference), vacant = *to;

	if (!from->count || from->steps[0].before.kind != ENTRY_ABSENT || to->count ||
	    difference->source->left.kind != ENTRY_ABSENT ||
	    difference->source->before.kind == ENTRY_ABSENT ||
	    difference->before.kind != ENTRY_ABSENT)
		return;
	to->steps = from->steps;
	to->count = from->count;
	from->steps = vacant.steps;
	from->count = 0;
	difference->before = difference->source->before;
	difference->source->before = (struct entry){ 0 };
}

/* In stages, since the renames of one interval may form a chain or a ring. */
static void add_interval(struct histories *histories, const struct interval *interval, size_t until)
{
	struct difference *end = interval->list + interval->count;

	for (struct difference *each = interval->list; each < end; each++) {
		if (each->is_runs)
			(void)number_of(histories, each);
		if (each->source && !each->source->is_runs)
			each->source = NULL;
	}
	for (struct difference *each = interval->list; each < end; each++) {
		if (!each->source)
			continue;
		history_of(histories, each)->next_origin =
			history_of(histories, each->source)->origin;
		carry_steps(histories, each);
	}
	for (struct difference *each = interval->list; each < end; each++)
		if (each->source)
			history_of(histories, each->source)->origin = 0;
	for (struct difference *each = interval->list; each < end; each++) {
		struct history *history = each->is_runs ? history_of(histories, each) : NULL;

		if (!history)
			continue;
		if (history->next_origin || each->left.kind == ENTRY_ABSENT)
			history->origin = history->next_origin;
		history->next_origin = 0;
		add_step(history, (struct step){ each->before, each->left, until },
			 histories->undone);
	}
}

/* The archivist of a paused run may take snapshots in the midst of an undo. */
static size_t skip_undo(const Timeline *timeline, size_t index)
{
	if (timeline->snapshots[index]->cause != CAUSE(BEFORE_UNDO))
		return index;
	for (size_t next = index + 1; next < timeline->n_snapshots; next++) {
		if (timeline->snapshots[next]->cause == CAUSE(AFTER_UNDO))
			return next;
		if (timeline->snapshots[next]->cause == CAUSE(BEFORE_UNDO))
			break;
	}
	return index;
}

static char *path_of(const struct histories *histories, uint32_t number)
{
	return number ? text_to_string(dictionary_text(&histories->paths, number)) : NULL;
}

/* With the slash lowest, so that nothing comes between a folder and what is in it. */
static int compare_paths(const void *one, const void *other)
{
	const unsigned char *left = (const unsigned char *)((const struct changed_path *)one)->path;
	const unsigned char *right =
		(const unsigned char *)((const struct changed_path *)other)->path;

	for (; *left && *left == *right; left++)
		right++;
	if (*left && *right && (*left == '/' || *right == '/'))
		return *left == '/' ? -1 : 1;
	return *left - *right;
}

static void pair_renames(struct histories *histories)
{
	for (uint32_t number = 1; number <= histories->paths.count; number++) {
		struct history *history = &histories->list[number - 1];
		struct history *first =
			history->origin ? &histories->list[history->origin - 1] : history;

		if (first != history && first->count && history->count && !first->heir)
			first->heir = number;
		else
			history->origin = 0;
	}
}

static void list_changes(struct histories *histories, struct changes *changes)
{
	pair_renames(histories);
	for (uint32_t number = 1; number <= histories->paths.count; number++) {
		struct history *history = &histories->list[number - 1];

		if (history->count)
			array_push(changes->list, changes->count,
				   (struct changed_path){
					   .path = path_of(histories, number),
					   .steps = take_ptr(&history->steps),
					   .step_count = history->count,
					   .moved_from = path_of(histories, history->origin),
					   .moved_to = path_of(histories, history->heir),
				   });
	}
	if (changes->count)
		qsort(changes->list, changes->count, sizeof(*changes->list), compare_paths);
}

static void histories_free(struct histories *histories)
{
	for (size_t i = 0; i < histories->paths.count; i++)
		free(histories->list[i].steps);
	free(histories->list);
	dictionary_free(&histories->paths);
}

int changes_find(struct store *store, const Timeline *timeline, const struct footprint *footprint,
		 size_t since, struct changes *out)
{
	_cleanup_(trail_freep) struct trail *trail = trail_new(timeline, footprint);
	_cleanup_(histories_free) struct histories histories = { 0 };
	struct changes changes = { 0 };

	for (size_t index = 1; index < timeline->n_snapshots; index++) {
		_cleanup_(interval_free) struct interval interval = { 0 };
		size_t undone = skip_undo(timeline, index - 1);
		int err;

		if (timeline->snapshots[index - 1]->cause == CAUSE(BEFORE_UNDO))
			histories.undone = index - 1;
		if (undone >= index) {
			index = undone;
			continue;
		}
		/* The interval before `since` tells which events have had their effect. */
		if (index < since || !trail_advance(trail, index))
			continue;
		err = interval_read(store, timeline, index, trail, &interval);
		if (err < 0)
			return err;
		if (index > since && interval.count) {
			add_interval(&histories, &interval, index);
			changes.doubtful += interval.doubtful;
		}
	}
	list_changes(&histories, &changes);
	*out = changes;
	return 0;
}

int changes_find_until(struct store *store, const Timeline *timeline, Snapshot *present,
		       const struct footprint *footprint, size_t since, struct changes *out)
{
	Timeline longer = *timeline;
	_cleanup_(freep) Snapshot **snapshots =
		(Snapshot **)xcalloc(longer.n_snapshots + 1, sizeof(Snapshot *));

	for (size_t i = 0; i < longer.n_snapshots; i++)
		snapshots[i] = longer.snapshots[i];
	snapshots[longer.n_snapshots++] = present;
	longer.snapshots = snapshots;
	return changes_find(store, &longer, footprint, since, out);
}

const struct changed_path *changes_lookup(const struct changes *changes, const char *path)
{
	if (!path || !changes->count)
		return NULL;
	return bsearch(&(struct changed_path){ .path = (char *)path }, changes->list,
		       changes->count, sizeof(*changes->list), compare_paths);
}

static bool is_among(const char *path, const struct strings *paths)
{
	for (size_t i = 0; path && i < paths->count; i++)
		if (path_beneath(path, paths->list[i]))
			return true;
	return false;
}

static void changed_path_free(struct changed_path *change)
{
	free(change->path);
	free(change->steps);
	free(change->moved_from);
	free(change->moved_to);
}

static void drop_if_unlisted(const struct changes *changes, char **path)
{
	if (!changes_lookup(changes, *path))
		free(take_ptr(path));
}

void changes_keep(struct changes *changes, change_test *is_wanted, const void *data)
{
	size_t kept = 0;

	for (size_t i = 0; i < changes->count; i++) {
		struct changed_path *change = &changes->list[i];

		if (is_wanted(data, change))
			changes->list[kept++] = *change;
		else
			changed_path_free(change);
	}
	changes->count = kept;
	for (size_t i = 0; i < kept; i++) {
		drop_if_unlisted(changes, &changes->list[i].moved_from);
		drop_if_unlisted(changes, &changes->list[i].moved_to);
	}
}

static bool has_name_among(const void *paths, const struct changed_path *change)
{
	return is_among(change->path, paths) || is_among(change->moved_from, paths) ||
	       is_among(change->moved_to, paths);
}

void changes_narrow(struct changes *changes, const struct strings *paths)
{
	changes_keep(changes, has_name_among, paths);
}

void changes_free(struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++)
		changed_path_free(&changes->list[i]);
	free(changes->list);
	*changes = (struct changes){ 0 };
}
