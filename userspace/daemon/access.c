#include "daemon/access.h"

#include <pwd.h>
#include <sys/param.h>
#include <sys/statvfs.h>

#include "base/error.h"
#include "base/path.h"
#include "base/places.h"
#include "client/client.h"
#include "daemon/history.h"
#include "daemon/labels.h"
#include "daemon/quota.h"
#include "daemon/recorder.h"
#include "kernel/cgroup.h"

struct run *run_around(const char *cgroup)
{
	for (size_t i = 0; i < runs.count; i++)
		if (path_beneath(cgroup, run_place(runs.list[i])) && run_has_cgroup(runs.list[i]))
			return runs.list[i];
	return NULL;
}

int process_check_outside(pid_t pid)
{
	_cleanup_(freep) char *cgroup = NULL;

	if (cgroup_of_process(pid, &cgroup) < 0)
		return fail(-EPERM, "the daemon cannot see which cgroup this process is in");
	return path_beneath(cgroup, RUNS_CGROUP) || run_around(cgroup) ? fail(-EPERM, INSIDE_A_RUN)
								       : 0;
}

int peer_check(const struct ucred *peer)
{
	return has_programs() ? process_check_outside(peer->pid) : 0;
}

int peer_groups(int client, uint32_t **groups, size_t *count)
{
	static uint32_t all[1 + NGROUPS_MAX];
	socklen_t size = sizeof(all) - sizeof(*all), peer_size = sizeof(struct ucred);
	struct ucred peer;

	if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) < 0 ||
	    getsockopt(client, SOL_SOCKET, SO_PEERGROUPS, all + 1, &size) < 0)
		return fail_errno("cannot tell the asker's groups");
	all[0] = peer.gid;
	*groups = all;
	*count = 1 + size / sizeof(*all);
	return 0;
}

char *person_name(uid_t uid)
{
	const struct passwd *user = getpwuid(uid);

	return user ? xasprintf("user:%s", user->pw_name) : xasprintf("user:%u", uid);
}

int run_to_steer(uid_t uid, uint32_t id, struct run **out)
{
	struct run *run = run_find(id);

	if (!run || !may_see(uid, run->info) || !run_has_cgroup(run))
		return fail(-ESRCH, "the run %08x has ended", id);
	if (uid && !run->state->owner_steers)
		return fail(-EPERM, "the run %08x may have more rights than you; use sudo", id);
	*out = run;
	return 0;
}

static bool is_charged(const struct run *run, uid_t uid, const struct run *reloaded)
{
	return run->state->owner_steers && run->info->owner == uid && run != reloaded;
}

/* Runs that share a policy pay for it once. */
static uint64_t added_cost(const LivePolicy *policy, size_t run_count, uid_t uid,
			   const struct run *reloaded)
{
	for (size_t i = 0; i < run_count; i++)
		if (is_charged(runs.list[i], uid, reloaded) && runs.list[i]->policy &&
		    policy_equals(runs.list[i]->policy, policy))
			return 0;
	return policy->cost;
}

static uint64_t view_size(const View *view)
{
	return view ? protobuf_c_message_get_packed_size(&view->base) : 0;
}

int quota_check_view(const View *view)
{
	if (view_size(view) <= MAX_USER_VIEW_SIZE)
		return 0;
	return fail(-E2BIG,
		    "the names of the run's mounts take more than a user's %d MB; unmount some",
		    MAX_USER_VIEW_SIZE >> 20);
}

int quota_check_memory(uid_t uid, const Build *build, const struct run *reloaded)
{
	uint64_t cost = added_cost(build->policy, runs.count, uid, reloaded) +
			view_size(reloaded ? reloaded->state->view : build->view) * KEPT_BYTE_COST;

	for (size_t i = 0; i < runs.count; i++) {
		const struct run *run = runs.list[i];

		if (is_charged(run, uid, reloaded) && run->policy)
			cost += added_cost(run->policy->live, i, uid, reloaded) +
				view_size(run->state->view) * KEPT_BYTE_COST;
	}
	if (cost <= MAX_USER_POLICY_COST)
		return 0;
	return fail(
		-ENOSPC,
		"the policies and mounts of your live runs would need more than %d MB; end some",
		MAX_USER_POLICY_COST >> 20);
}

int quota_check_runtime(uint64_t added)
{
	struct statvfs disk;

	if (statvfs(RUNTIME_DIR, &disk) == 0 && disk.f_blocks &&
	    disk.f_bavail * disk.f_frsize <
		    added + MIN(disk.f_blocks / 8 * disk.f_frsize, ROOTS_RUNTIME_ROOM))
		return fail(-ENOSPC, "the room that is left in " RUNTIME_DIR
				     " is kept for root; end some runs");
	return 0;
}

/* What is still to be written; the compiler has written the recipe. */
static uint64_t stashed_size(const struct build *build)
{
	const LivePolicy *policy = build->message->policy;

	return protobuf_c_message_get_packed_size(&policy->base) + view_size(build->message->view) +
	       (policy->has_gateway ? build->tables.count * sizeof(u32) : 0);
}

/* A replaced policy is kept until the journal has its events. */
static int check_records(uid_t uid, bool is_reload)
{
	if (is_reload && recorder_totals()->problem)
		return fail(
			-ENOSPC,
			"only root can reload while the journal cannot be written; see `reins status`");
	return is_reload ? 0 : history_check_room(uid);
}

static int check_run_count(uid_t uid)
{
	size_t own = 0, all = 0;

	for (size_t i = 0; i < runs.count; i++) {
		all += runs.list[i]->state->unprivileged;
		own += is_charged(runs.list[i], uid, NULL);
	}
	if (own >= MAX_USER_RUNS)
		return fail(-ENOSPC, "you have %d live runs, which is the limit; end some",
			    MAX_USER_RUNS);
	if (all >= MAX_ALL_USERS_RUNS)
		return fail(-ENOSPC, "the host has no room for another run; try again later");
	return 0;
}

int quota_check(uid_t uid, const struct build *build, const struct run *reloaded)
{
	int err;

	if (uid == 0)
		return 0;
	err = reloaded ? 0 : check_run_count(uid);
	if (!err)
		err = quota_check_memory(uid, build->message, reloaded);
	if (!err)
		err = labels_check_share(build->message->policy);
	if (!err)
		err = check_records(uid, reloaded);
	return err < 0 ? err : quota_check_runtime(stashed_size(build));
}
