#include "daemon/admission.h"

#include <limits.h>

#include "base/error.h"
#include "base/path.h"
#include "daemon/access.h"
#include "daemon/lifecycle.h"
#include "daemon/refresh.h"
#include "kernel/cgroup.h"
#include "kernel/task.h"

struct application {
	struct order order; /* first, so that each leads to the other */
	struct call *call;
	LiveState *state;
	int process; /* holds the first one, if there is one */
};

static void conclude(struct application *application, int err, struct build *build,
		     const struct run *run)
{
	Response *response = application->call->response;

	if (!err) {
		response->warnings = take_ptr(&build->message->warnings);
		response->n_warnings = build->message->n_warnings;
		build->message->n_warnings = 0;
	}
	if (!err && run->policy->live->has_gateway)
		call_await_equipment(application->call, run->info->id);
	else
		call_finish(application->call, err);
	message_free(application->state);
	closep(&application->process);
	free(application);
	/* The host may have changed while the policy was compiled. */
	refresh_next();
}

static struct application *apply(struct call *call,
				 void (*done)(struct order *order, int err, struct build *build))
{
	struct application *application = xcalloc(1, sizeof(*application));

	application->order =
		(struct order){ .asker = call->peer.uid, .client = call->fd, .done = done };
	application->call = call;
	application->process = -1;
	return application;
}

static bool is_absolute(const char *path)
{
	return *path == '/' && strlen(path) < PATH_MAX;
}

static int check_wish(const RunInfo *wish)
{
	if (reinsd.problem)
		return fail(-EOPNOTSUPP, "cannot enforce: %s", reinsd.problem);
	if (!wish || !is_absolute(wish->workspace) || !is_absolute(wish->home))
		return fail(-EINVAL, "a run needs a workspace and a home, as absolute paths");
	if (!*wish->agent || strlen(wish->agent) > MAX_AGENT_NAME)
		return fail(-EINVAL, "a run's name has 1 to %d bytes; choose one with --name",
			    MAX_AGENT_NAME);
	return 0;
}

/* Takes only what a client may choose. */
static LiveState *state_new(const RunInfo *wish, uid_t asker)
{
	LiveState state = REINS__INTERNAL__LIVE_STATE__INIT;
	RunInfo info = REINS__INTERNAL__RUN_INFO__INIT;

	info.agent = wish->agent;
	info.owner = asker ?: wish->owner;
	info.pid = wish->pid;
	info.audit = wish->audit;
	info.workspace = wish->workspace;
	info.home = wish->home;
	state.version = STASH_VERSION;
	state.info = &info;
	state.unprivileged = asker != 0;
	return message_copy(&state);
}

/* Held first, so that all that is read of the pid is true of it if it still lives later. */
static int hold_process(struct application *application)
{
	application->process = task_hold((pid_t)application->state->info->pid);
	return application->process < 0 ? application->process : 0;
}

static int prepare_start(struct application *application)
{
	const struct ucred *peer = &application->call->peer;
	LiveState *state = application->state;
	RunInfo *info = state->info;
	struct task task;
	char *folder;
	int err;

	if (hold_process(application) < 0 || task_read((pid_t)info->pid, &task) < 0 ||
	    task.parent != peer->pid || (peer->uid && task.uid != peer->uid))
		return fail(-EPERM, "only a child of the asker can start a run; is `reins` in "
				    "another pid namespace than the daemon?");
	state->owner_steers = task.uid == info->owner;
	info->has_undo = application->call->request->run->has_undo;
	info->undo_user = info->has_undo ? task.uid : 0;
	if (!peer->uid)
		return 0;
	/* Else a user's rules could hide a file from a setuid program, and events would spy on it.
	 */
	if (!task.cannot_gain_rights)
		return fail(-EPERM, "without root, a run's first process needs no_new_privs");
	err = task_folder((pid_t)info->pid, &folder);
	if (err < 0)
		return err;
	free(info->workspace);
	info->workspace = folder;
	return 0;
}

static bool holds_process(const char *place, pid_t pid)
{
	_cleanup_(freep) char *cgroup = NULL;

	return cgroup_of_process(pid, &cgroup) == 0 && path_beneath(cgroup, place);
}

static bool overlap(const char *one, const char *other)
{
	return path_beneath(one, other) || path_beneath(other, one);
}

static int check_cgroup(const Cgroup *wanted, const char *folder)
{
	_cleanup_(freep) char *real = realpath(folder, NULL);
	const char *place = wanted->path;
	uint64_t id = 0;

	if (!cgroup_level(place))
		return fail(-EINVAL, ROOT_IS_NO_RUN);
	if (!real || strcmp(real, folder) != 0 || cgroup_id(folder, &id) < 0 || id != wanted->id)
		return fail(-ENOENT, "the cgroup %s is gone, or has another path for the daemon",
			    place);
	if (holds_process(place, 1) || holds_process(place, getpid()))
		return fail(-EINVAL, "the cgroup %s holds %s; move the agent to one of its own",
			    place, holds_process(place, 1) ? "init" : "the daemon");
	if (cgroup_is_threaded(folder))
		return fail(-EINVAL, "the cgroup %s is threaded; attach the domain above it",
			    place);
	for (size_t i = 0; i < runs.count; i++)
		if (overlap(place, run_place(runs.list[i])) && run_has_cgroup(runs.list[i]))
			return fail(
				-EEXIST,
				"the cgroup %s is inside or above the run %08x, or is that run; "
				"runs do not nest",
				place, runs.list[i]->info->id);
	if (path_beneath(place, RUNS_CGROUP))
		return fail(-EINVAL, "the cgroup %s is kept for `reins run`", place);
	return 0;
}

static int prepare_attach(struct application *application)
{
	const Request *request = application->call->request;
	LiveState *state = application->state;
	RunInfo *info = state->info;
	int err;

	if (application->call->peer.uid)
		return fail(-EPERM, "only root can attach a cgroup; use sudo");
	if (!request->cgroup || !is_absolute(request->cgroup->path) ||
	    (*request->root && !is_absolute(request->root)))
		return fail(-EINVAL, "name a cgroup to attach");
	info->attached = true;
	state->cgroup = xasprintf("%s%s", reinsd.cgroup_root, request->cgroup->path);
	application->order.root = request->root;
	err = check_cgroup(request->cgroup, state->cgroup);
	if (!err && !info->pid)
		info->pid = (uint32_t)cgroup_first_process(state->cgroup);
	if (err < 0 || !info->pid)
		return err;
	err = hold_process(application);
	if (!err && !holds_process(request->cgroup->path, (pid_t)info->pid))
		return fail(-ESRCH,
			    "process %u is not in the cgroup %s; is `reins` in another pid "
			    "namespace than the daemon?",
			    info->pid, request->cgroup->path);
	return err;
}

/* Anything may have happened while the policy was compiled. */
static int check_again(const struct application *application, const struct build *build)
{
	const struct call *call = application->call;
	const LiveState *state = application->state;
	int err;

	if (application->process >= 0 && !task_lives(application->process))
		return fail(-ESRCH, "process %u ended before it was governed", state->info->pid);
	if (state->info->attached)
		return check_cgroup(call->request->cgroup, state->cgroup);
	err = process_check_outside((pid_t)state->info->pid);
	return err < 0 ? err : quota_check(call->peer.uid, build, NULL);
}

static void on_first_policy(struct order *order, int err, struct build *build)
{
	struct application *application = (struct application *)order;
	struct run *run = NULL;

	if (!err)
		err = check_again(application, build);
	if (!err)
		err = run_begin(take_ptr(&application->state), build, application->process, &run);
	if (!err) {
		run->seen = order->seen;
		application->call->response->id = run->info->id;
	}
	conclude(application, err, build, run);
}

void admit_run(struct call *call)
{
	struct application *application = apply(call, on_first_policy);
	int err = check_wish(call->request->run);

	if (!err) {
		application->state = state_new(call->request->run, call->peer.uid);
		application->order.state = application->state;
		err = call->request->kind == REINS__INTERNAL__REQUEST__KIND__ATTACH
			      ? prepare_attach(application)
			      : prepare_start(application);
	}
	if (err < 0)
		conclude(application, err, NULL, NULL);
	else
		order_place(&application->order);
}

static bool is_first_gateway(const struct run *run, const LivePolicy *next)
{
	return next->has_gateway && !(run->policy && run->policy->live->has_gateway);
}

static void on_new_policy(struct order *order, int err, struct build *build)
{
	struct application *application = (struct application *)order;
	struct run *run = NULL;

	if (!err)
		err = run_to_steer(order->asker, application->state->info->id, &run);
	if (!err)
		err = quota_check(order->asker, build, run);
	if (!err && is_first_gateway(run, build->message->policy))
		array_push(build->message->warnings, build->message->n_warnings,
			   xstrdup("the run's processes lack the variables for its new gateway; "
				   "`reins env` gives them"));
	if (!err)
		err = run_swap_policy(run, build);
	if (!err)
		run->seen = order->seen;
	conclude(application, err, build, run);
}

void admit_reload(struct call *call)
{
	struct application *application = apply(call, on_new_policy);
	struct run *run;
	int err = run_to_steer(call->peer.uid, call->request->id, &run);

	if (!err && !run->state->view)
		err = fail(-ENOENT, TOO_LITTLE_KNOWN);
	if (err < 0) {
		conclude(application, err, NULL, NULL);
		return;
	}
	application->state = message_copy(run->state);
	application->order.state = application->state;
	order_place(&application->order);
}
