/*
 * Takes a snapshot of a scene's run, as its archivist would. The first one makes the timeline, and
 * gives the run to the owner of its workspace. Files over 1 MiB are left out.
 *
 *   snapshot STATE_DIR RUN start [FOLDER...]
 *   snapshot STATE_DIR RUN settled|end [HELD_PATH...]
 *   snapshot STATE_DIR RUN failed
 */
#include "undo/snapshot.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/message.h"
#include "client/undo_store.h"

enum {
	LARGEST_FILE = 1 << 20,
};

static int begin(const char *state_dir, RunInfo *run)
{
	struct stat status;

	if (stat(run->workspace, &status) < 0)
		return fail_errno("cannot find %s", run->workspace);
	run->has_undo = true;
	run->undo_user = status.st_uid;
	return catalog_save(state_dir, run);
}

static int note_failure(const char *state_dir, const RunInfo *run)
{
	RunInfo failed = *run;

	failed.undo_problem = (char *)"the disk is full";
	return catalog_save(state_dir, &failed);
}

static int make_timeline(const RunInfo *run, char **more_folders, Timeline **out)
{
	_cleanup_(strings_free) struct strings folders = { 0 };

	strings_take(&folders, xstrdup(run->workspace));
	for (; *more_folders; more_folders++)
		strings_take(&folders, xstrdup(*more_folders));
	return timeline_make(&folders, out);
}

static int add_snapshot(int folder, RunInfo *run, char **words)
{
	const struct scan_options options = { .largest_file = LARGEST_FILE };
	_cleanup_(store_closep) struct store *store = NULL;
	_cleanup_(message_freep) Timeline *timeline = NULL;
	bool is_first = strcmp(*words, "start") == 0;
	int err = store_open(folder, 0, &store);
	Snapshot *snapshot;

	if (!err)
		err = is_first ? make_timeline(run, words + 1, &timeline)
			       : timeline_load(store, run->id, &timeline);
	if (!err)
		err = snapshot_take(store, timeline, &options, &snapshot);
	if (err)
		return err;
	timeline->run = run->id;
	snapshot->cause = is_first		  ? CAUSE(START)
			  : strcmp(*words, "end") ? CAUSE(SETTLED)
						  : CAUSE(END);
	snapshot->first_seq = snapshot->next_seq = run->last_seq + 1;
	while (!is_first && *++words)
		array_push(snapshot->held, snapshot->n_held,
			   (ProtobufCBinaryData){ strlen(*words), (uint8_t *)xstrdup(*words) });
	return timeline_append(store, timeline, snapshot);
}

static int take(const char *state_dir, uint32_t id, char **words)
{
	_cleanup_(run_info_freep) RunInfo *run = NULL;
	_cleanup_(closep) int folder = -1;
	int err = catalog_get(state_dir, id, &run);

	if (!err && !run->has_undo)
		err = begin(state_dir, run);
	if (err < 0)
		return err;
	if (strcmp(*words, "failed") == 0)
		return note_failure(state_dir, run);
	folder = client_open_undo_store(state_dir, run->undo_user, true, NULL);
	if (folder < 0)
		return folder;
	if (setuid(run->undo_user) < 0)
		return fail_errno("cannot become the run's user");
	return add_snapshot(folder, run, words);
}

int main(int argc, char **argv)
{
	int err = argc >= 4 ? take(argv[1], (uint32_t)strtoul(argv[2], NULL, 16), argv + 3)
			    : fail(-EINVAL, "name a state folder, a run and a cause");

	if (err < 0)
		say("%s", failure());
	return err < 0;
}
