#include "undo/interval.h"

#include <sys/stat.h>

#include "undo/lookup.h"

struct judge {
	struct store *store;
	const Timeline *timeline;
	size_t snapshot;
	struct trail *trail;
	struct interval *interval;
	struct dictionary paths;	   /* of the differences, in their order */
	bool hides_files;		   /* one of them is unreadable, and may be a folder */
	struct dictionary claimed_folders; /* all beneath them is the run's */
	struct dictionary written_inodes;  /* that have several names */
	bool knows_outside_inodes;
};

/* What a file's other names held. */
struct survey {
	struct entry source;
	struct difference *source_difference;
	bool has_source_inode;
	bool leaves_folders;
	bool has_heir;
};

static bool is_unreadable(const struct entry *entry)
{
	return entry->kind == ENTRY_LEFT_OUT && entry->omission == OMITTED_UNREADABLE;
}

static bool is_one_file(const struct entry *one, const struct entry *other)
{
	return one->kind != ENTRY_ABSENT && one->kind == other->kind && one->inode == other->inode;
}

static tree_visitor add_difference;

/* What is in a folder that was unreadable is compared with what was last seen there. */
static int compare_hidden(struct judge *judge, const char *path, const struct entry *after)
{
	for (size_t snapshot = judge->snapshot - 1; snapshot--;) {
		struct entry seen;
		int err =
			lookup_path(judge->store, judge->timeline, snapshot, text_of(path), &seen);

		if (err < 0)
			return err;
		if (seen.kind == ENTRY_FOLDER)
			return tree_compare(judge->store, path, &seen, after, add_difference,
					    judge);
		if (!is_unreadable(&seen))
			break;
	}
	return 0;
}

static int add_difference(void *data, const char *path, const struct entry *before,
			  const struct entry *after)
{
	struct judge *judge = data;

	if (dictionary_add(&judge->paths, text_of(path)) <= judge->interval->count)
		return 0;
	judge->hides_files |= is_unreadable(before) || is_unreadable(after);
	array_push(judge->interval->list, judge->interval->count,
		   (struct difference){ xstrdup(path), *before, *after, .left = *after });
	return is_unreadable(before) ? compare_hidden(judge, path, after) : 0;
}

static int compare_folder(struct judge *judge, size_t index)
{
	_cleanup_(freep) char *path = text_to_string(folder_path(judge->timeline, index));
	struct entry before, after;
	int err = lookup_root(judge->timeline, judge->snapshot - 1, index, &before);

	if (!err)
		err = lookup_root(judge->timeline, judge->snapshot, index, &after);
	return err < 0 ? err
		       : tree_compare(judge->store, path, &before, &after, add_difference, judge);
}

static int survey_name(struct judge *judge, const struct difference *difference, struct text name,
		       struct survey *survey)
{
	uint32_t number = dictionary_find(&judge->paths, name);
	struct difference *other = number ? &judge->interval->list[number - 1] : NULL;
	struct entry before = other ? other->before : (struct entry){ 0 };
	bool has_inode, has_vanished;

	if (!other) {
		int found = lookup_path(judge->store, judge->timeline, judge->snapshot - 1, name,
					&before);

		if (found < 0)
			return found;
		survey->leaves_folders |= !found;
	}
	survey->has_heir |= (other ? other->after : before).kind != ENTRY_ABSENT;
	has_inode = is_one_file(&before, &difference->after);
	has_vanished = other && before.kind != ENTRY_ABSENT &&
		       before.kind == difference->after.kind &&
		       !is_one_file(&before, &other->after);
	if (!survey->has_source_inode && (has_inode || has_vanished)) {
		survey->source = before;
		survey->source_difference = other;
		survey->has_source_inode = has_inode;
	}
	return 0;
}

/* The run moved the file and did no more, so any other change to it is someone else's. */
static void judge_move(struct difference *difference, const struct aliases *aliases,
		       const struct survey *survey)
{
	if (is_one_file(&difference->before, &difference->after))
		return;
	if (survey->leaves_folders && !survey->has_source_inode) {
		difference->is_runs = true;
	} else if (survey->source.kind != ENTRY_ABSENT) {
		difference->is_runs = true;
		if (survey->source.kind != ENTRY_LEFT_OUT &&
		    !entry_is_same(&survey->source, &difference->after))
			difference->left = survey->source;
	} else if (difference->before.kind != ENTRY_ABSENT) {
		difference->is_runs = aliases->is_renamed || survey->has_heir;
		difference->left = (struct entry){ 0 };
	}
}

static int judge_by_names(struct judge *judge, struct difference *difference)
{
	const struct aliases *aliases = trail_follow(judge->trail, difference->path, REACH_RENAMES);
	struct survey survey = { 0 };

	for (uint32_t i = 2; i <= aliases->names.count; i++) {
		int err = survey_name(judge, difference, dictionary_text(&aliases->names, i),
				      &survey);

		if (err < 0)
			return err;
	}
	if (aliases->is_written || aliases->is_named || aliases->is_blurred ||
	    (aliases->names.count > 1 && judge->hides_files))
		difference->is_runs = true;
	else if (aliases->names.count > 1)
		judge_move(difference, aliases, &survey);
	if (difference->is_runs && difference->after.kind != ENTRY_FOLDER)
		difference->source = survey.source_difference;
	if (aliases->is_written && difference->before.links > 1)
		(void)dictionary_add(&judge->written_inodes,
				     text_of_value(&difference->before.inode));
	if (aliases->is_written && difference->after.links > 1)
		(void)dictionary_add(&judge->written_inodes,
				     text_of_value(&difference->after.inode));
	return 0;
}

static bool is_in_claimed_folder(const struct judge *judge, const char *path)
{
	for (const char *end = path; judge->claimed_folders.count && end;
	     end = strchr(end + 1, '/'))
		if (dictionary_find(&judge->claimed_folders,
				    (struct text){ path, (size_t)(end - path) }))
			return true;
	return false;
}

/* An event may come before a scan, and its effect after it. */
static void judge_by_lag(struct judge *judge, struct difference *difference)
{
	const struct touch *late =
		difference->is_runs
			? NULL
			: trail_find_late(judge->trail, difference->path, &difference->after);

	if (late || is_in_claimed_folder(judge, difference->path)) {
		difference->is_runs = true;
		difference->left = difference->after;
	}
	if (late && late->kind == TOUCH_RENAME)
		(void)dictionary_add(&judge->claimed_folders, text_of(difference->path));
}

/* No snapshot has such a file, so its present inode must do. */
static void add_outside_inode(void *data, struct text name)
{
	_cleanup_(freep) char *path = text_to_string(name);
	struct judge *judge = data;
	struct stat status;

	if (!folders_contain(judge->timeline, path) && lstat(path, &status) == 0 &&
	    status.st_nlink > 1)
		(void)dictionary_add(&judge->written_inodes,
				     text_of_value(&(uint64_t){ status.st_ino }));
}

/* `earlier` is the same file in the previous snapshot, where it may have had another name. */
static bool is_written_through_link(struct judge *judge, const struct difference *difference,
				    const struct entry *earlier)
{
	enum reach reach = earlier->links > 1 ? REACH_ALL_LINKS : REACH_NEW_LINKS;

	if (trail_follow(judge->trail, difference->path, reach)->is_written)
		return true;
	if (earlier->links <= 1 && difference->after.links <= 1)
		return false;
	if (!judge->knows_outside_inodes)
		trail_visit_written(judge->trail, add_outside_inode, judge);
	judge->knows_outside_inodes = true;
	return dictionary_find(&judge->written_inodes, text_of_value(&difference->after.inode));
}

static void judge_by_inode(struct judge *judge, struct difference *difference)
{
	const struct entry *earlier = difference->is_runs ? &difference->left : &difference->before;

	if (earlier->kind == ENTRY_FOLDER || !is_one_file(earlier, &difference->after) ||
	    entry_is_same(earlier, &difference->after))
		return;
	if (is_written_through_link(judge, difference, earlier)) {
		difference->is_runs = true;
		difference->left = difference->after;
	} else {
		judge->interval->doubtful += trail_may_be_held(judge->trail, difference->path);
	}
}

static int judge_all(struct judge *judge)
{
	struct interval *interval = judge->interval;
	int err = 0;

	for (size_t i = 0; !err && i < judge->timeline->n_folders; i++)
		err = compare_folder(judge, i);
	for (size_t i = 0; !err && i < interval->count; i++) {
		err = judge_by_names(judge, &interval->list[i]);
		judge_by_lag(judge, &interval->list[i]);
	}
	for (size_t i = 0; !err && i < interval->count; i++) {
		judge_by_inode(judge, &interval->list[i]);
		if (interval->list[i].is_runs)
			trail_spend(judge->trail, interval->list[i].path);
	}
	return err;
}

int interval_read(struct store *store, const Timeline *timeline, size_t snapshot,
		  struct trail *trail, struct interval *out)
{
	struct interval interval = { 0 };
	struct judge judge = { store, timeline, snapshot, trail, .interval = &interval };
	int err = judge_all(&judge);

	dictionary_free(&judge.paths);
	dictionary_free(&judge.claimed_folders);
	dictionary_free(&judge.written_inodes);
	if (err < 0)
		interval_free(&interval);
	else
		*out = interval;
	return err;
}

void interval_free(struct interval *interval)
{
	for (size_t i = 0; i < interval->count; i++)
		free(interval->list[i].path);
	free(interval->list);
	*interval = (struct interval){ 0 };
}
