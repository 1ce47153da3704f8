#include "cli/archivist_duty.h"

#include <poll.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/message.h"
#include "kernel/cgroup.h"
#include "kernel/held_files.h"

typedef Reins__Internal__Cue Cue;
typedef Reins__Internal__Snapshot__Cause Cause;

#define STEP(name) REINS__INTERNAL__REPORT__STEP__##name
/* For a run that has ended with no daemon to tell the seq: all its events came before. */
#define AFTER_ALL_EVENTS INT64_MAX

enum {
	LOOK_MS = 1000, /* at the files that the run holds */
	RECONNECT_MS = 200,
	SHORTEST_REST_MS = 2000,
	/* Before a checkpoint of its own accord, it rests so many times as long as one takes. */
	IDLE_REST = 50,
	HELD_REST = 10,
};

static int connect_line(struct duty *duty, Response **out)
{
	const Timeline *timeline = duty->album->timeline;
	const struct strings *folders = &duty->album->folders;
	int line = client_open(&REQUEST(ARCHIVE, .id = timeline->run, .folders = folders->list,
					.n_folders = folders->count),
			       out);

	duty->line = MAX(line, -1);
	return MIN(line, 0);
}

int duty_begin(struct duty *duty, Snapshot *first)
{
	_cleanup_(message_freep) Response *response = NULL;
	int err = connect_line(duty, &response);

	if (err < 0) {
		message_free(first);
		return err;
	}
	if (access(response->cgroup, F_OK) == 0)
		duty->cgroup = xstrdup(response->cgroup);
	duty->rested_since = clock_ns(CLOCK_MONOTONIC);
	first->cause = CAUSE(START);
	first->first_seq = first->next_seq = response->next_seq;
	return album_add(duty->album, first);
}

static int hang_up(struct duty *duty)
{
	closep(&duty->line);
	duty->line = -1;
	return fail(-ECONNRESET, "the daemon went away");
}

static int read_cue(struct duty *duty, Cue *out)
{
	_cleanup_(message_freep) Cue *cue = NULL;

	if (message_read(duty->line, &reins__internal__cue__descriptor, MAX_REQUEST_SIZE, &cue) < 0)
		return hang_up(duty);
	*out = *cue;
	return 0;
}

/* A call for a checkpoint can cross the report that one has begun. */
static int report(struct duty *duty, Reins__Internal__Report__Step step, const char *problem,
		  Cue *reply)
{
	_cleanup_(freep) char *shortened = xstrndup(problem, MAX_UNDO_PROBLEM);
	Report message = REINS__INTERNAL__REPORT__INIT;
	int err;

	message.step = step;
	message.problem = shortened;
	if (message_write(duty->line, &message) < 0)
		return hang_up(duty);
	do
		err = read_cue(duty, reply);
	while (!err && !reply->is_reply);
	return err;
}

static int scan(struct duty *duty, Snapshot **out)
{
	const struct strings *folders = &duty->album->folders;
	bool is_complete;
	int err;

	/* First, so that a file that is opened later has an event within the snapshot's seqs. */
	strings_free(&duty->held);
	is_complete = duty->cgroup &&
		      held_files_list(duty->cgroup, folders->list, folders->count, &duty->held);
	duty->saved_stamp = duty->seen_stamp = held_files_stamp(&duty->held);
	err = album_scan(duty->album, NULL, out);
	if (err < 0)
		return err;
	(*out)->held_is_incomplete = !is_complete;
	for (size_t i = 0; i < duty->held.count; i++) {
		char *path = xstrdup(duty->held.list[i]);

		array_push((*out)->held, (*out)->n_held,
			   (ProtobufCBinaryData){ strlen(path), (uint8_t *)path });
	}
	return 0;
}

static bool are_equal(const ProtobufCBinaryData *ones, const ProtobufCBinaryData *others,
		      size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (ones[i].len != others[i].len ||
		    memcmp(ones[i].data, others[i].data, ones[i].len) != 0)
			return false;
	return true;
}

static bool is_repeat(const Timeline *timeline, const Snapshot *next)
{
	const Snapshot *last = timeline->snapshots[timeline->n_snapshots - 1];

	return last->n_held == next->n_held && are_equal(last->held, next->held, last->n_held) &&
	       last->held_is_incomplete == next->held_is_incomplete &&
	       are_equal(last->roots, next->roots, last->n_roots);
}

static Cause cause_of(const Cue *cue, Cause own)
{
	if (cue->has_ended)
		return CAUSE(END);
	if (cue->has_tool_call)
		return CAUSE(TOOL_CALL);
	return cue->is_wanted ? CAUSE(SETTLED) : own;
}

static int scan_and_add(struct duty *duty, const Cue *begun, Cause cause)
{
	_cleanup_(message_freep) Snapshot *snapshot = NULL;
	Cue scanned = { 0 };
	int err = scan(duty, &snapshot);

	if (!err)
		err = report(duty, STEP(SCANNED), "", &scanned);
	if (err < 0)
		return err;
	if (!begun->next_seq || !scanned.next_seq)
		return fail(-EIO, "the journal could not be written; see `reins status`");
	/* After a write, even one that changed nothing, the next change may be someone else's. */
	if (!begun->has_written && !begun->has_ended && is_repeat(duty->album->timeline, snapshot))
		return 0;
	snapshot->cause = cause_of(begun, cause);
	snapshot->first_seq = begun->next_seq;
	snapshot->next_seq = scanned.next_seq;
	return album_add(duty->album, take_ptr(&snapshot));
}

/* Returns whether it was the last. One that the daemon's end cuts short is taken again. */
static bool take_checkpoint(struct duty *duty, Cause cause)
{
	const uint64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	Cue begun, done;
	int err = report(duty, STEP(BEGUN), "", &begun);

	if (!err)
		err = scan_and_add(duty, &begun, cause);
	duty->costs[1] = duty->costs[0];
	duty->costs[0] = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start;
	duty->rested_since = clock_ns(CLOCK_MONOTONIC);
	if (duty->line < 0)
		return false;
	(void)report(duty, STEP(DONE), err < 0 ? failure() : "", &done);
	return begun.has_ended;
}

/* Nobody can be told of a failure here, but the timeline then lacks its end. */
static void take_last_alone(struct duty *duty)
{
	Snapshot *snapshot;

	if (scan(duty, &snapshot) < 0)
		return;
	snapshot->cause = CAUSE(END);
	snapshot->first_seq = snapshot->next_seq = AFTER_ALL_EVENTS;
	(void)album_add(duty->album, snapshot);
}

/* One checkpoint that had much to read says little of the next. */
static bool has_rested(const struct duty *duty, unsigned factor, unsigned least_ms)
{
	uint64_t cost = MIN(duty->costs[0], duty->costs[1]);

	return has_passed(duty->rested_since + MAX(cost * factor, least_ms * NS_PER_MS));
}

static bool held_files_have_settled(struct duty *duty)
{
	const uint64_t before = duty->seen_stamp;

	duty->seen_stamp = held_files_stamp(&duty->held);
	return duty->seen_stamp == before && before != duty->saved_stamp;
}

/* These two return whether the duty is done. */
static bool attend(struct duty *duty)
{
	Cue call;

	if (poll(&(struct pollfd){ .fd = duty->line, .events = POLLIN }, 1, LOOK_MS) > 0)
		return read_cue(duty, &call) == 0 && take_checkpoint(duty, CAUSE(SETTLED));
	if (held_files_have_settled(duty) && has_rested(duty, HELD_REST, 0))
		return take_checkpoint(duty, CAUSE(SETTLED));
	return has_rested(duty, IDLE_REST, SHORTEST_REST_MS) && take_checkpoint(duty, CAUSE(IDLE));
}

static bool reconnect(struct duty *duty)
{
	int err = connect_line(duty, NULL);

	if (!err)
		return take_checkpoint(duty, CAUSE(IDLE));
	if (duty->cgroup ? cgroup_is_empty(duty->cgroup) : err == -EREMOTE) {
		take_last_alone(duty);
		return true;
	}
	poll(NULL, 0, RECONNECT_MS);
	return false;
}

void duty_serve(struct duty *duty)
{
	for (bool is_done = false; !is_done;)
		is_done = duty->line < 0 ? reconnect(duty) : attend(duty);
}

void duty_free(struct duty *duty)
{
	closep(&duty->line);
	free(duty->cgroup);
	strings_free(&duty->held);
}
