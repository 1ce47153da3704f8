#include "daemon/inside.h"

#include "base/error.h"
#include "daemon/access.h"
#include "daemon/archives.h"
#include "daemon/disclosure.h"
#include "daemon/equip.h"
#include "daemon/feed.h"
#include "daemon/quota.h"
#include "daemon/recorder.h"
#include "daemon/tool_calls.h"
#include "kernel/cgroup.h"
#include "kernel/task.h"

#ifndef SO_PEERPIDFD
#define SO_PEERPIDFD 77 /* since Linux 6.5 */
#endif

#define KIND(name) REINS__INTERNAL__REQUEST__KIND__##name

/* Whoever connected may have left the socket to another, and its pid to a process of some run. */
static bool is_still_the_peer(const struct call *call)
{
	_cleanup_(closep) int held = -1;
	socklen_t size = sizeof(held);
	struct task task;

	if (getsockopt(call->fd, SOL_SOCKET, SO_PEERPIDFD, &held, &size) == 0)
		return task_lives(held);
	return errno == ENOPROTOOPT && task_read(call->peer.pid, &task) == 0 &&
	       task.uid == call->peer.uid;
}

static const struct run *run_of_peer(const struct call *call)
{
	_cleanup_(freep) char *cgroup = NULL;
	const struct run *run =
		cgroup_of_process(call->peer.pid, &cgroup) < 0 ? NULL : run_around(cgroup);

	return run && is_still_the_peer(call) ? run : NULL;
}

int inside_admit(struct call *call, struct call *const *calls, size_t count)
{
	const struct run *run = run_of_peer(call);
	size_t of_run = 0, of_owner = 0, of_users = 0;

	if (!run)
		return fail(-EPERM, OUTSIDE_ANY_RUN);
	call->run = run->info->id;
	call->owner = run->info->owner;
	for (size_t i = 0; i < count; i++) {
		of_run += calls[i]->run == call->run;
		of_owner += calls[i]->owner == call->owner;
		of_users += calls[i]->owner != 0;
	}
	if (of_run > MAX_RUN_CONNECTIONS)
		return fail(
			-EBUSY,
			"this run has %d connections to the daemon, which is the limit; end some",
			MAX_RUN_CONNECTIONS);
	if (of_owner > MAX_OWNERS_RUNS_CONNECTIONS ||
	    (call->owner && of_users > MAX_ALL_USERS_CONNECTIONS))
		return fail(-EBUSY, "the daemon has too many connections; try again later");
	return 0;
}

/* What happened before belongs to the old mark, so the ring is read first. */
static int mark(const Request *request, struct run *run, Response *response)
{
	if (!*request->tool_call || strlen(request->tool_call) > MAX_TOOL_CALL ||
	    strlen(request->subject) > MAX_TOOL_SUBJECT)
		return fail(-EINVAL, "a tool call's id has 1 to %d bytes, and its subject up to %d",
			    MAX_TOOL_CALL, MAX_TOOL_SUBJECT);
	(void)recorder_catch_up(); /* a call must end even when the disk is full */
	if (request->kind == KIND(TOOL_END))
		return tool_call_end(run->tool_calls, request->tool_call, &response->refusals);
	tool_call_begin(&run->tool_calls, request->tool_call, request->subject);
	return 0;
}

static int serve_at_once(const Request *request, struct run *run, Response *response)
{
	switch (request->kind) {
	case KIND(FLUSH):
		return recorder_flush() < 0 ? fail(-EIO, "the journal cannot be written just now")
					    : 0;
	case KIND(CATALOG):
		array_push(response->catalog, response->n_catalog,
			   (RunInfo *)message_copy(run->info));
		return 0;
	case KIND(TOOL_END):
		return mark(request, run, response);
	default:
		return fail(-EPERM, INSIDE_A_RUN);
	}
}

static void serve_tool_begin(struct call *call, struct run *run)
{
	int err = mark(call->request, run, call->response);

	if (!err && run->archive)
		archive_before_tool_call(run->archive, call);
	else
		call_finish(call, err);
}

static void serve_events(struct call *call, const struct run *run)
{
	Selection *selection = call->request->selection;

	if (selection && selection->from < run->info->first_seq)
		selection->from = run->info->first_seq;
	feed_open(call);
}

void inside_serve(struct call *call)
{
	struct run *run = run_find(call->run);

	if (call->request->version != CONTROL_VERSION)
		call_finish(call,
			    fail(-EPROTONOSUPPORT,
				 "the daemon is another version of reins (" REINS_VERSION ")"));
	else if (!run)
		call_finish(call, fail(-ESRCH, OUTSIDE_ANY_RUN));
	else if (call->request->kind == KIND(EVENTS))
		serve_events(call, run);
	else if (call->request->kind == KIND(TOOL_BEGIN))
		serve_tool_begin(call, run);
	else if (call->request->kind == KIND(POLICY))
		disclose_policy(call);
	else if (call->request->kind == KIND(OUTFIT))
		serve_outfit(call);
	else
		call_finish(call, serve_at_once(call->request, run, call->response));
}
