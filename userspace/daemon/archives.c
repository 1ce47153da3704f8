#include "daemon/archives.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/message.h"
#include "base/string_list.h"
#include "client/undo_store.h"
#include "daemon/haste.h"
#include "daemon/lifecycle.h"
#include "daemon/loop.h"
#include "daemon/quota.h"
#include "daemon/recorder.h"

typedef Reins__Internal__Cue Cue;
typedef Reins__Internal__Report Report;

#define STEP(name) REINS__INTERNAL__REPORT__STEP__##name
#define ARCHIVIST_IS_GONE \
	"the run's reins-archivist process has gone, so it gets no more checkpoints"

enum {
	TICK_MS = 100,
	QUIET_TICKS = 10, /* with no write: then the writes have settled */
	TOOL_CALL_SECONDS = 5,
	CHECKPOINT_SECONDS = 100,
	ARRIVAL_SECONDS = 3, /* for an archivist to find this daemon */
	MAX_REPORT_SIZE = 2 * MAX_UNDO_PROBLEM,
};

struct petition {
	struct call *call;
	uint64_t deadline;
	bool is_covered; /* by the checkpoint that is being taken */
};

struct archive {
	uint32_t id;
	uid_t user, owner;
	struct run *run; /* NULL once it has ended */
	struct strings folders;
	int line;	  /* to the archivist, or -1 */
	uint64_t arrival; /* with no line, it is expected until then */

	Cue news;
	unsigned quiet_ticks;
	bool is_busy; /* the archivist was called, or has begun */
	bool is_late; /* so no tool call waits for it */
	bool is_at_last;
	struct petition *petitions;
	size_t petition_count;
};

static struct archive **archives;
static size_t archive_count;

static void on_tick(void);

static void tick_soon(void)
{
	static struct watch *timer;

	if (!timer)
		timer = timer_new(on_tick);
	timer_start(timer, TICK_MS);
}

static struct archive *archive_find(uint32_t id)
{
	for (size_t i = 0; i < archive_count; i++)
		if (archives[i]->id == id)
			return archives[i];
	return NULL;
}

struct archive *archive_new(struct run *run)
{
	struct archive *archive = xcalloc(1, sizeof(*archive));

	*archive = (struct archive){
		.id = run->info->id,
		.user = run->info->undo_user,
		.owner = run->info->owner,
		.run = run,
		.line = -1,
		.arrival = deadline_in(ARRIVAL_SECONDS),
		.news = REINS__INTERNAL__CUE__INIT,
	};
	array_push(archives, archive_count, archive);
	return archive;
}

static bool is_abandoned(const struct archive *archive)
{
	return archive->line < 0 && has_passed(archive->arrival);
}

/* NULL if the catalog has lost it. The caller frees it. */
static RunInfo *copy_info(const struct archive *archive)
{
	RunInfo *info = NULL;

	if (archive->run)
		return message_copy(archive->run->info);
	(void)catalog_get(reinsd.state_dir, archive->id, &info);
	return info;
}

static void note_problem(const struct archive *archive, const char *problem)
{
	_cleanup_(message_freep) RunInfo *stored = archive->run ? NULL : copy_info(archive);
	RunInfo *info = archive->run ? archive->run->info : stored;

	if (!info || strcmp(info->undo_problem, problem) == 0)
		return;
	if (!*info->undo_problem)
		say("a checkpoint of the run %08x failed: %s", archive->id, problem);
	if (info->undo_problem != protobuf_c_empty_string)
		free(info->undo_problem);
	info->undo_problem = xstrdup(problem);
	if (archive->run)
		archive->run->unsaved = true;
	if ((archive->run ? recorder_sync() : catalog_save(reinsd.state_dir, info)) < 0)
		say("%s", failure());
}

/* A tool call goes ahead whatever has become of its checkpoint. */
static void answer(struct archive *archive, size_t index, const char *problem)
{
	struct call *call = archive->petitions[index].call;
	RunInfo *info = call->run ? NULL : copy_info(archive);

	archive->petitions[index] = archive->petitions[--archive->petition_count];
	if (info)
		array_push(call->response->catalog, call->response->n_catalog, info);
	call_finish(call, problem && !call->run ? fail(-EIO, "%s", problem) : 0);
}

static void archive_free(struct archive *archive)
{
	while (archive->petition_count)
		answer(archive, 0, NULL);
	for (size_t i = 0; i < archive_count; i++)
		if (archives[i] == archive)
			archives[i] = archives[--archive_count];
	if (archive->line >= 0)
		close_in_haste(archive->line);
	strings_free(&archive->folders);
	free(archive->petitions);
	free(archive);
}

/* An archivist that does not read is hung up on, which on_report() then sees. */
static void tell(const struct archive *archive, const Cue *cue)
{
	_cleanup_(buffer_free) struct buffer bytes = { 0 };

	message_append_framed(&bytes, cue);
	if (send(archive->line, bytes.bytes, bytes.size, MSG_DONTWAIT) != (ssize_t)bytes.size)
		shutdown(archive->line, SHUT_RDWR);
}

static void call_if_due(struct archive *archive)
{
	const Cue *news = &archive->news;
	bool has_settled = news->has_written && archive->quiet_ticks >= QUIET_TICKS;

	if (archive->line < 0 || archive->is_busy ||
	    !(has_settled || news->has_tool_call || news->is_wanted || news->has_ended))
		return;
	archive->is_busy = true;
	tell(archive, news);
}

/* Returns whether time can change more. */
static bool pass_time(struct archive *archive)
{
	if (!archive->run && is_abandoned(archive)) {
		archive_free(archive);
		return false;
	}
	for (size_t i = archive->petition_count; i-- > 0;) {
		if (is_abandoned(archive)) {
			answer(archive, i, ARCHIVIST_IS_GONE);
		} else if (has_passed(archive->petitions[i].deadline)) {
			archive->is_late = true;
			answer(archive, i, "its checkpoint is still being taken; try again");
		}
	}
	archive->quiet_ticks++;
	call_if_due(archive);
	return archive->petition_count || (!archive->run && archive->line < 0) ||
	       (archive->news.has_written && archive->quiet_ticks < QUIET_TICKS);
}

static void on_tick(void)
{
	for (size_t i = archive_count; i-- > 0;)
		if (pass_time(archives[i]))
			tick_soon();
}

static bool is_in_folders(const struct archive *archive, struct text path)
{
	for (size_t i = 0; i < archive->folders.count; i++)
		if (text_starts_with(path, archive->folders.list[i]))
			return true;
	return false;
}

/* This only times the checkpoints, so a path need not be matched exactly. */
void archive_see(struct archive *archive, const struct event *event)
{
	if (!op_changes_file(event->op) || !event_went_ahead(event) ||
	    !(is_in_folders(archive, event->path) || is_in_folders(archive, event->to)))
		return;
	archive->news.has_written = true;
	archive->quiet_ticks = 0;
	tick_soon();
}

void archive_end_run(struct archive *archive)
{
	archive->run = NULL;
	archive->news.has_ended = true;
	if (is_abandoned(archive))
		note_problem(archive, ARCHIVIST_IS_GONE);
	call_if_due(archive);
	tick_soon();
}

void archives_list(uid_t user, Response *response)
{
	for (size_t i = 0; i < archive_count; i++)
		if (archives[i]->user == user)
			array_push(response->archived, response->n_archived, archives[i]->id);
}

/* Only an event that is in the journal's files is sure to keep its seq. */
static uint64_t settle_next_seq(void)
{
	return recorder_flush() < 0 ? 0 : recorder_totals()->events + 1;
}

static void take_begun(struct archive *archive, Cue *reply)
{
	uint64_t next_seq = settle_next_seq();

	*reply = archive->news;
	reply->next_seq = next_seq;
	archive->news = (Cue)REINS__INTERNAL__CUE__INIT;
	archive->news.has_ended = reply->has_ended; /* should this one be cut short */
	archive->is_busy = true;
	archive->is_at_last = reply->has_ended;
	for (size_t i = 0; i < archive->petition_count; i++)
		archive->petitions[i].is_covered = true;
}

static void take_done(struct archive *archive, const char *problem)
{
	if (problem)
		note_problem(archive, problem);
	for (size_t i = archive->petition_count; i-- > 0;)
		if (archive->petitions[i].is_covered || archive->is_at_last)
			answer(archive, i, problem);
	archive->is_busy = archive->is_late = false;
}

/* A report is written at once, and the next only after the reply. */
static Report *read_report(int line)
{
	char bytes[MAX_REPORT_SIZE];
	const size_t head = sizeof(uint32_t);
	ssize_t size = receive_in_haste(line, bytes, sizeof(bytes));

	if (size < (ssize_t)head)
		return NULL;
	return message_parse(&reins__internal__report__descriptor,
			     (struct text){ bytes + head, (size_t)size - head });
}

static void lose_archivist(struct archive *archive)
{
	close_in_haste(take_fd(&archive->line));
	archive->arrival = 0;
	note_problem(archive, ARCHIVIST_IS_GONE);
	tick_soon();
}

static void on_report(void *data, bool is_late)
{
	struct archive *archive = data;
	_cleanup_(message_freep) Report *report = read_report(archive->line);
	Cue reply = REINS__INTERNAL__CUE__INIT;

	(void)is_late;
	if (!report) {
		lose_archivist(archive);
		return;
	}
	if (report->step == STEP(BEGUN))
		take_begun(archive, &reply);
	else if (report->step == STEP(SCANNED))
		reply.next_seq = settle_next_seq();
	else
		take_done(archive, *report->problem ? report->problem : NULL);
	reply.is_reply = true;
	tell(archive, &reply);
	if (archive->is_at_last && !archive->is_busy && !archive->run) {
		archive_free(archive);
		return;
	}
	call_if_due(archive);
	await_descriptor(archive->line, 0, on_report, archive);
}

static int admit_archivist(const struct archive *archive, uid_t uid)
{
	size_t lines = 0;

	if (!archive || archive->user != uid)
		return fail(-ESRCH, "the run has ended");
	if (archive->line >= 0)
		return fail(-EEXIST, "the run has an archivist already");
	for (size_t i = 0; i < archive_count; i++)
		lines += archives[i]->user == uid && archives[i]->line >= 0;
	if (uid && lines >= MAX_USER_ARCHIVISTS)
		return fail(-EBUSY, "you have %d reins-archivist processes, which is the limit",
			    MAX_USER_ARCHIVISTS);
	return 0;
}

/* The line is no call any more, and so takes none of its user's connections. */
static int take_line(struct archive *archive, const struct call *call)
{
	if (call->peer.uid && call->request->n_folders > MAX_USER_UNDO_FOLDERS)
		return fail(
			-E2BIG,
			"without root, a run has up to %d folders for undo; name one above them",
			MAX_USER_UNDO_FOLDERS);
	archive->line = fcntl(call->fd, F_DUPFD_CLOEXEC, 0);
	if (archive->line < 0)
		return fail_errno("the daemon cannot keep the connection");
	strings_free(&archive->folders);
	for (size_t i = 0; i < call->request->n_folders; i++)
		strings_take(&archive->folders, xstrdup(call->request->folders[i]));
	archive->is_busy = false;
	if (archive->run)
		call->response->cgroup = xstrdup(archive->run->state->cgroup);
	call->response->next_seq = recorder_totals()->events + 1;
	await_descriptor(archive->line, 0, on_report, archive);
	tick_soon();
	return 0;
}

void serve_archive(struct call *call)
{
	struct archive *archive = archive_find(call->request->id);
	int err = admit_archivist(archive, call->peer.uid);

	call_finish(call, err < 0 ? err : take_line(archive, call));
}

static void petition(struct archive *archive, struct call *call, unsigned seconds)
{
	array_push(archive->petitions, archive->petition_count,
		   (struct petition){ .call = call, .deadline = deadline_in(seconds) });
	call_if_due(archive);
	tick_soon();
}

void serve_checkpoint(struct call *call)
{
	struct archive *archive = archive_find(call->request->id);
	uid_t uid = call->peer.uid;

	/* To a user, another's run is as one that has ended. */
	if (!archive || (uid && uid != archive->owner && uid != archive->user)) {
		call_finish(call, 0);
		return;
	}
	/* The notice that the run is empty may still be on its way. */
	if (archive->run)
		archive->run->suspect = true;
	runs_tidy();
	archive->news.is_wanted = true;
	petition(archive, call, CHECKPOINT_SECONDS);
}

void archive_before_tool_call(struct archive *archive, struct call *call)
{
	archive->news.has_tool_call = true;
	if (archive->is_late || is_abandoned(archive))
		call_finish(call, 0);
	else
		petition(archive, call, TOOL_CALL_SECONDS);
}
