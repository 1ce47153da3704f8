#include "cli/past.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "base/error.h"
#include "base/message.h"
#include "base/path.h"
#include "cli/command.h"
#include "cli/user.h"
#include "client/undo_store.h"
#include "query/change.h"
#include "undo/lookup.h"
#include "undo/snapshot.h"

#define add_gap(past, ...) strings_take(&(past)->gaps, xasprintf(__VA_ARGS__))

int past_parse_seq(const char *option, const char *value, uint64_t *out)
{
	char *end;

	errno = 0;
	*out = strtoull(value, &end, 10);
	if (!isdigit((unsigned char)*value) || *end || errno || !*out)
		return usage_error("%s takes the seq of an event, not '%s'", option, value);
	return 0;
}

struct losses {
	uint64_t events;
	bool is_uncounted, is_damaged;
};

static void note_gaps(struct past *past, const struct losses *losses, const struct cursor *cursor)
{
	const struct footprint *footprint = past->footprint;

	if (losses->events)
		add_gap(past, "the run lost %s", format_plural(losses->events, "event").text);
	else if (losses->is_uncounted)
		add_gap(past, "the run lost events");
	if (cursor_missed(cursor))
		add_gap(past, "the journal's retention has removed the run's first events");
	if (footprint->cut)
		add_gap(past, "the path is cut short in %s",
			format_plural(footprint->cut, "event").text);
	if (footprint->unlisted)
		add_gap(past, "there is no room for the run's last %s",
			format_plural(footprint->unlisted, "change").text);
}

static int read_events(struct past *past, uint64_t seq)
{
	_cleanup_(filter_free) struct filter filter = FILTER_ALL;
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	struct losses losses = { 0 };
	const struct event *event;
	int got;

	filter.run = past->source.run;
	past->next_seq = filter.run->last_seq + 1;
	got = filter_open_cursor(&filter, past->source.state_dir, &cursor);
	if (got < 0)
		return got;
	while ((got = cursor_next(cursor, &event)) > 0 || got == -EBADMSG) {
		if (got < 0) {
			if (!losses.is_damaged)
				add_gap(past, "%s", failure());
			losses.is_damaged = true;
			continue;
		}
		if (filter_suffers_loss(&filter, event)) {
			losses.events += event->lost;
			losses.is_uncounted |= !event->lost;
		}
		if (!filter_accepts(&filter, event))
			continue;
		if (event->seq >= past->next_seq)
			past->next_seq = event->seq + 1;
		footprint_add(past->footprint, event);
		if (event->seq >= seq)
			elsewhere_add(past->elsewhere, event);
	}
	note_gaps(past, &losses, cursor);
	return got;
}

/* Anyone but root can only be that user already, or be reading a copy of their own. */
static int become_runs_user(const RunInfo *run)
{
	_cleanup_(freep) char *uid = xasprintf("%u", run->undo_user);
	_cleanup_(user_free) struct user user = { 0 };

	if (geteuid() != 0 || run->undo_user == 0)
		return 0;
	if (user_find(uid, &user) < 0 || user.uid != run->undo_user)
		return fail(-ENOENT, "the run's user, uid %s, no longer exists; add it again", uid);
	return user_become(&user);
}

static int fail_as_pruned(const RunInfo *run)
{
	return fail(-ENOENT,
		    "the snapshots of run %s are gone: the undo store was pruned or removed; "
		    "`reins report %s` still lists the files",
		    run_id_format(run->id).text, run_id_format(run->id).text);
}

static int open_store(struct past *past)
{
	const RunInfo *run = past->source.run;
	_cleanup_(closep) int folder = client_open_undo_store(past->source.state_dir,
							      run->undo_user, false, &past->limits);
	int err = folder < 0 ? folder : become_runs_user(run);

	if (folder == -ENOENT)
		return fail_as_pruned(run);
	/* A run that has filled the store must not stand in the way of its own undo. */
	if (!err)
		err = store_open(folder, 2 * past->limits.size, &past->store);
	if (err < 0)
		return err;
	if (geteuid() == 0)
		store_set_home(past->store, "../.."); /* the state folder, with its key */
	past->folder = take_fd(&folder);
	err = timeline_load(past->store, run->id, &past->timeline);
	return err == -ENOENT || (!err && !past->timeline->n_snapshots) ? fail_as_pruned(run) : err;
}

static int choose_snapshot(struct past *past, uint64_t seq)
{
	const RunInfo *run = past->source.run;

	if (seq && (seq < run->first_seq || seq >= past->next_seq))
		return fail(-ERANGE,
			    "run %s has no event %" PRIu64 "; its events are from %" PRIu64
			    " to %" PRIu64 ", as `reins log --json` shows",
			    run_id_format(run->id).text, seq, run->first_seq, past->next_seq - 1);
	for (size_t i = 1; seq && i < past->timeline->n_snapshots; i++)
		if (past->timeline->snapshots[i]->next_seq <= seq &&
		    past->timeline->snapshots[i]->cause < CAUSE(BEFORE_UNDO))
			past->since = i;
	return 0;
}

static bool has_final_snapshot(const Timeline *timeline)
{
	for (size_t i = 0; i < timeline->n_snapshots; i++)
		if (timeline->snapshots[i]->cause == CAUSE(END))
			return true;
	return false;
}

static void note_missing_snapshots(struct past *past, bool is_copy)
{
	const RunInfo *run = past->source.run;

	if (is_copy ? *run->undo_problem : !past->is_up_to_date)
		add_gap(past, "a checkpoint is missing, so others' edits may count as the run's");
	if (run->ended && !has_final_snapshot(past->timeline))
		add_gap(past,
			"the run has no final snapshot, so later edits to its files may count as its own");
}

int past_open(struct past *past, const char *run, uint64_t seq)
{
	bool is_copy = past->source.state_dir;
	int err = record_source_open(&past->source, run);

	if (err < 0)
		return err;
	if (!past->source.run->has_undo)
		return fail(-ENOENT,
			    "run %s has no snapshots, since it was started without --undo; "
			    "`reins report %s` lists the files that it changed",
			    run_id_format(past->source.run->id).text,
			    run_id_format(past->source.run->id).text);
	if (!is_copy) {
		past->is_up_to_date = client_await_checkpoint(past->source.run);
		client_flush_if_running();
	}
	past->footprint = footprint_new();
	past->elsewhere = elsewhere_new();
	err = read_events(past, seq);
	if (!err)
		err = open_store(past);
	if (!err)
		err = choose_snapshot(past, seq);
	if (err < 0)
		return err;
	note_missing_snapshots(past, is_copy);
	return elsewhere_finish(past->elsewhere, past->store, past->timeline);
}

/* Follows links only on the way to the run's folders: within them, the run may have made some. */
static char *resolve(const Timeline *timeline, const char *base, const char *typed)
{
	_cleanup_(freep) char *whole = xasprintf("%s/%s", *typed == '/' ? "" : base, typed);
	char *path = xstrdup("/"), *rest = whole;

	for (const char *name; (name = strsep(&rest, "/"));) {
		_cleanup_(freep) char *next = NULL;

		if (!*name || strcmp(name, ".") == 0)
			continue;
		if (strcmp(name, "..") == 0)
			next = xstrndup(path, (size_t)(strrchr(path, '/') - path) ?: 1);
		else
			next = xasprintf("%s/%s", path[1] ? path : "", name);
		free(path);
		path = folders_contain(timeline, next) ? NULL : realpath(next, NULL);
		path = path ?: take_ptr(&next);
	}
	return path;
}

static bool meets_folders(const Timeline *timeline, const char *path)
{
	for (size_t i = 0; i < timeline->n_folders; i++) {
		_cleanup_(freep) char *folder = text_to_string(folder_path(timeline, i));

		if (path_beneath(folder, path))
			return true;
	}
	return folders_contain(timeline, path);
}

/* Also if the run has deleted it, or `.` would come to mean the whole workspace. */
static char *present_folder(void)
{
	static const char mark[] = " (deleted)";
	char *path = realpath(".", NULL), target[PATH_MAX];
	ssize_t size;

	if (path || errno != ENOENT)
		return path;
	size = readlink("/proc/self/cwd", target, sizeof(target)) - (ssize_t)strlen(mark);
	return size > 0 ? xstrndup(target, (size_t)size) : NULL;
}

int past_resolve_paths(const struct past *past, char *const *paths, size_t count,
		       struct strings *out)
{
	_cleanup_(freep) char *here = present_folder();
	const char *workspace = past->source.run->workspace;
	const char *base = here && folders_contain(past->timeline, here) ? here : workspace;

	for (size_t i = 0; i < count; i++) {
		if (!*paths[i])
			return usage_error("a path cannot be empty");
		strings_take(out, resolve(past->timeline, base, paths[i]));
		if (!meets_folders(past->timeline, out->list[out->count - 1]))
			return fail(-EINVAL, "%s is outside the run's snapshots, which are of %s%s",
				    out->list[out->count - 1], workspace,
				    past->timeline->n_folders > 1 ? " and other folders" : "");
	}
	return 0;
}

static int find_up_to_now(struct past *past, struct changes *out)
{
	struct scan_options options = { .largest_file = past->limits.largest_file };
	_cleanup_(message_freep) Snapshot *present = NULL;
	int err = snapshot_take(past->store, past->timeline, &options, &present);

	if (err < 0)
		return fail(err, "the run has no final snapshot, and none can be taken: %s",
			    failure());
	say("the run has no final snapshot, so the present state of its files stands in for one");
	present->cause = CAUSE(IDLE);
	present->first_seq = present->next_seq = past->next_seq;
	return changes_find_until(past->store, past->timeline, present, past->footprint,
				  past->since, out);
}

void past_note_doubts(struct past *past, size_t doubtful)
{
	if (doubtful)
		add_gap(past, "a process of the run that could not be examined may have made %s",
			format_plural(doubtful, "more change").text);
}

char *past_describe_import(const struct past *past)
{
	const struct footprint *footprint = past->footprint;
	_cleanup_(dictionary_free) struct dictionary moved = { 0 };

	for (size_t i = 0; i < past->elsewhere->count; i++) {
		const struct deed *deed = &past->elsewhere->deeds[i];

		if (deed->kind == DEED_FILE && strcmp(deed->action, change_name(CHANGE_MOVED)) == 0)
			(void)dictionary_add(&moved, text_of(deed->target));
	}
	for (size_t i = 0; moved.count && i < footprint->count; i++) {
		const struct touch *touch = &footprint->touches[i];
		struct text from = dictionary_text(&footprint->paths, touch->path);
		_cleanup_(freep) char *to = NULL;

		if (touch->kind != TOUCH_RENAME || !dictionary_find(&moved, from))
			continue;
		to = text_to_string(dictionary_text(&footprint->paths, touch->to));
		if (folders_contain(past->timeline, to))
			return xasprintf("the run moved %.*s to %s", (int)from.size, from.bytes,
					 to);
	}
	return NULL;
}

int past_find_changes(struct past *past, char *const *paths, size_t path_count, struct changes *out)
{
	_cleanup_(strings_free) struct strings resolved = { 0 };
	int err = past_resolve_paths(past, paths, path_count, &resolved);

	if (err < 0)
		return err;
	if (has_final_snapshot(past->timeline) || (past->is_up_to_date && !past->source.run->ended))
		err = changes_find(past->store, past->timeline, past->footprint, past->since, out);
	else
		err = find_up_to_now(past, out);
	if (err < 0)
		return err;
	if (path_count)
		changes_narrow(out, &resolved);
	past_note_doubts(past, out->doubtful);
	return 0;
}

void past_close(struct past *past)
{
	if (past->store) {
		store_close(past->store);
		close(past->folder);
	}
	message_free(past->timeline);
	footprint_free(past->footprint);
	elsewhere_free(past->elsewhere);
	strings_free(&past->gaps);
	record_source_close(&past->source);
}
