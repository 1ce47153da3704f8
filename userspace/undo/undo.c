#include "undo/undo.h"

#include <sys/file.h>

#include "base/error.h"
#include "base/message.h"
#include "undo/history.h"
#include "undo/shelf.h"

#define LOCK_FILE "undo.lock"

int undo_lock(struct undo *undo, bool waits)
{
	_cleanup_(closep) int fd = shelf_open(undo->folder, LOCK_FILE, O_RDWR | O_CREAT);
	int err = fd < 0 ? fd : shelf_lock(fd, LOCK_EX | (waits ? 0 : LOCK_NB));

	if (err < 0)
		return err;
	undo->lock = take_fd(&fd);
	undo->is_locked = true;
	return 0;
}

static int look(struct undo *undo, Reins__Internal__Snapshot__Cause cause, Snapshot **out)
{
	int err = snapshot_take(undo->store, undo->timeline, &undo->scanning, out);

	if (err < 0)
		return err;
	(*out)->cause = cause;
	(*out)->first_seq = (*out)->next_seq = undo->next_seq;
	return 0;
}

static int fail_as_unsaved(int err)
{
	return fail(err, "nothing was changed, since the present files cannot be saved: %s%s",
		    failure(),
		    err == -EDQUOT
			    ? "; raise undo.size in reinsd.yaml, or move large new files away"
			    : "");
}

static struct plan_request request_of(const struct undo *undo)
{
	return (struct plan_request){ .timeline = undo->timeline,
				      .present = undo->present,
				      .since = undo->since,
				      .is_redo = undo->is_redo,
				      .paths = undo->paths };
}

int undo_prepare(struct undo *undo)
{
	_cleanup_(changes_free) struct changes changes = { 0 };
	struct plan_request request;
	int err = timeline_load(undo->store, undo->run, &undo->timeline);

	if (err < 0)
		return err;
	if (!undo->is_dry)
		restore_sweep(undo->timeline);
	err = look(undo, CAUSE(BEFORE_UNDO), &undo->present);
	if (err < 0)
		return fail_as_unsaved(err);
	/* A paused run may have changed files after its last checkpoint. */
	if (!undo->is_redo)
		err = changes_find_until(undo->store, undo->timeline, undo->present,
					 undo->footprint, undo->since, &changes);
	undo->doubtful = changes.doubtful;
	request = request_of(undo);
	request.changes = &changes;
	return err < 0 ? err : plan_make(undo->store, &request, &undo->plan);
}

static bool was_killed(const Timeline *timeline)
{
	for (size_t i = timeline->n_snapshots; i--;) {
		if (timeline->snapshots[i]->cause == CAUSE(AFTER_UNDO))
			return false;
		if (timeline->snapshots[i]->cause == CAUSE(BEFORE_UNDO))
			return true;
	}
	return false;
}

int undo_perform(struct undo *undo, bool (*should_stop)(void *data), void *data)
{
	const struct restoring restoring = { undo->store, undo->present->time, should_stop, data };
	const struct plan_request request = request_of(undo);
	Snapshot *after;
	int err;

	undo->present->reversal = plan_to_reversal(&undo->plan, &request);
	if (!undo->present->reversal->n_intents && !was_killed(undo->timeline))
		return 0;
	err = timeline_append(undo->store, undo->timeline, take_ptr(&undo->present));
	if (err < 0) {
		plan_free(&undo->plan);
		return fail_as_unsaved(err);
	}
	undo->is_stopped = !restore(&restoring, &undo->plan);
	err = look(undo, CAUSE(AFTER_UNDO), &after);
	if (err >= 0)
		err = timeline_append(undo->store, undo->timeline, after);
	if (err < 0)
		return fail(err,
			    "the result is not saved yet; mend this, and run the command again: %s",
			    failure());
	return 0;
}

void undo_free(struct undo *undo)
{
	plan_free(&undo->plan);
	message_free(undo->present);
	message_free(undo->timeline);
	if (undo->is_locked)
		close(undo->lock);
}
