#include "daemon/requests.h"

#include "base/error.h"
#include "daemon/access.h"
#include "daemon/admission.h"
#include "daemon/answers.h"
#include "daemon/archives.h"
#include "daemon/equip.h"
#include "daemon/feed.h"
#include "daemon/labels.h"
#include "daemon/lifecycle.h"
#include "daemon/recorder.h"
#include "daemon/status.h"
#include "daemon/stores.h"
#include "kernel/cgroup.h"

typedef Reins__Internal__LiveRun LiveRun;

#define KIND(name) REINS__INTERNAL__REQUEST__KIND__##name

static int serve_status(uid_t uid, Response *response)
{
	(void)recorder_flush(); /* a failure is the status */
	response->status = status_for(uid);
	return 0;
}

/* The notice that the asker's own run is empty may still be on its way. */
static int serve_flush(uint32_t id)
{
	struct run *run = run_find(id);

	if (run)
		run->suspect = true;
	runs_tidy();
	return recorder_sync();
}

static int serve_list(uid_t uid, Response *response)
{
	(void)serve_flush(0); /* runs can be listed and killed when the disk is full, too */
	for (size_t i = 0; i < runs.count; i++) {
		LiveRun live = REINS__INTERNAL__LIVE_RUN__INIT;

		if (!may_see(uid, runs.list[i]->info))
			continue;
		live.id = runs.list[i]->info->id;
		live.paused = runs.list[i]->state->paused;
		live.processes = cgroup_count_processes(runs.list[i]->state->cgroup);
		array_push(response->runs, response->n_runs, (LiveRun *)message_copy(&live));
	}
	return 0;
}

static int serve_settled(const struct call *call)
{
	struct run *run;

	if (run_to_steer(call->peer.uid, call->request->id, &run) < 0) {
		call->response->settled = true;
		return 0;
	}
	call->response->settled =
		(call->request->killed ? cgroup_is_empty : cgroup_is_frozen)(run->state->cgroup);
	run->suspect = true;
	runs_tidy();
	return 0;
}

static int serve_root(const struct run *run, Response *response)
{
	char *root = run->state->view ? view_find_root(run->state->view, run->state->cgroup) : NULL;

	if (!root)
		return fail(-ENOENT, "no process of the run has its first root folder any more, so "
				     "its paths cannot be looked up");
	response->root = root;
	return 0;
}

static uint32_t id_of_target(const Request *request)
{
	for (size_t i = 0; request->cgroup && i < runs.count; i++)
		if (runs.list[i]->cgroup_id == request->cgroup->id)
			return runs.list[i]->info->id;
	return request->id;
}

static int steer(const struct call *call)
{
	const Request *request = call->request;
	uint32_t id = call->peer.uid ? request->id : id_of_target(request);
	struct run *run;
	int err;

	/* A cgroup that is no run needs no letting go. */
	if (!id && request->kind == KIND(DETACH))
		return 0;
	err = run_to_steer(call->peer.uid, id, &run);
	if (err < 0)
		return err;
	call->response->id = id;
	switch (request->kind) {
	case KIND(PAUSE):
	case KIND(RESUME):
		return run_pause(run, request->kind == KIND(PAUSE));
	case KIND(KILL):
		return cgroup_kill(run->state->cgroup);
	case KIND(DETACH):
		return run_detach(run);
	case KIND(RELEASE):
		return label_release(run, request->label, call->peer.uid);
	default:
		return serve_root(run, call->response);
	}
}

static int serve_at_once(const struct call *call)
{
	switch (call->request->kind) {
	case KIND(STATUS):
		return serve_status(call->peer.uid, call->response);
	case KIND(LIST):
		return serve_list(call->peer.uid, call->response);
	case KIND(FLUSH):
		return serve_flush(call->request->id);
	case KIND(PENDING):
		return serve_pending(call);
	case KIND(APPROVE):
	case KIND(REJECT):
		return serve_answer(call);
	case KIND(SETTLED):
		return serve_settled(call);
	case KIND(PAUSE):
	case KIND(RESUME):
	case KIND(KILL):
	case KIND(DETACH):
	case KIND(RELEASE):
	case KIND(FIND_ROOT):
		return steer(call);
	default:
		return fail(-EOPNOTSUPP,
			    "the daemon (" REINS_VERSION ") does not know this request; "
			    "restart it, which no run will notice");
	}
}

void request_serve(struct call *call)
{
	Reins__Internal__Request__Kind kind = call->request->kind;

	if (call->request->version != CONTROL_VERSION)
		call_finish(call, fail(-EPROTONOSUPPORT,
				       "the daemon is another version of reins (" REINS_VERSION
				       "); restart it, which no run will notice"));
	else if (call->equips && (kind != KIND(EQUIP) || call->request->id != call->equips))
		call_finish(call, fail(-EPROTO, "only the run's equipment may follow its policy"));
	else if (kind == KIND(EQUIP))
		serve_equip(call);
	else if (kind == KIND(OUTFIT))
		serve_outfit(call);
	else if (kind == KIND(START) || kind == KIND(ATTACH))
		admit_run(call);
	else if (kind == KIND(UNDO_STORE))
		serve_undo_store(call);
	else if (kind == KIND(ARCHIVE))
		serve_archive(call);
	else if (kind == KIND(CHECKPOINT))
		serve_checkpoint(call);
	else if (kind == KIND(RELOAD))
		admit_reload(call);
	else if (kind == KIND(CATALOG) || kind == KIND(EVENTS))
		feed_open(call);
	else
		call_finish(call, serve_at_once(call));
}
