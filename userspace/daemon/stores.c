#include "daemon/stores.h"

#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/message.h"
#include "base/string_list.h"
#include "client/undo_store.h"
#include "daemon/archives.h"
#include "daemon/eviction.h"
#include "daemon/loop.h"
#include "daemon/worker.h"
#include "undo/timeline.h"

enum {
	PRUNE_MS = 3600 * 1000,
	PRUNE_SECONDS = 600,
	PRUNE_NICENESS = 10,
	RECLAIM_SECONDS = 5, /* between two rounds */
	NO_GROUP = 65534,
};

static struct undo_limits limits;
static struct watch *prune_timer;
/* The stores that wait for their turn, by name. */
static struct strings unpruned;
static bool is_pruning;
/* Likewise on a full disk. This is apart, since a user can keep the pruning waiting. */
static struct strings unmeasured;
static uint64_t next_reclaim;

/* An open folder can be listed after the right to open it is gone. */
static bool is_in_catalog(DIR *catalog, uint32_t run)
{
	const struct formatted name = run_id_format(run);
	const struct dirent *entry;

	rewinddir(catalog);
	for (errno = 0; (entry = readdir(catalog));)
		if (strcmp(entry->d_name, name.text) == 0)
			return true;
	return errno != 0;
}

/* A run may begin while this goes on, and a listing may miss a file that is being replaced. */
static bool is_wanted(void *catalog, uint32_t run)
{
	for (int looks = 0; looks < 2; looks++)
		if (is_in_catalog(catalog, run))
			return true;
	return run_find(run);
}

/* The user can write the store, so it is as little to be trusted as they are. */
static int become(uid_t uid)
{
	const struct passwd *user = getpwuid(uid);
	gid_t group = user ? user->pw_gid : NO_GROUP;

	if (setgroups(0, NULL) < 0 || setresgid(group, group, group) < 0 ||
	    setresuid(uid, uid, uid) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
		return fail_errno("cannot take that user's rights");
	return worker_confine(0);
}

static int prune(uid_t user)
{
	_cleanup_(freep) char *path = xasprintf("%s/runs", reinsd.state_dir);
	_cleanup_(closedirp) DIR *catalog = opendir(path);
	_cleanup_(closep) int folder = -1;
	_cleanup_(store_closep) struct store *store = NULL;
	int err;

	if (!catalog)
		return errno == ENOENT ? 0 : fail_errno("cannot read %s", path);
	folder = client_open_undo_store(reinsd.state_dir, user, false, NULL);
	err = folder < 0 ? folder : become(user);
	if (!err)
		err = store_open(folder, limits.size, &store);
	return err < 0 ? err : store_prune(store, is_wanted, catalog);
}

static void prune_in_child(void *name)
{
	setpriority(PRIO_PROCESS, 0, PRUNE_NICENESS);
	if (prune((uid_t)strtoul(name, NULL, 10)) < 0)
		say("cannot prune the undo store of user %s: %s", (char *)name, failure());
}

static void prune_next(void *data, bool is_late)
{
	(void)data;
	if (is_late)
		say("pruning an undo store took more than %d s, and is left for later",
		    PRUNE_SECONDS);
	is_pruning = false;
	while (unpruned.count && !is_pruning) {
		_cleanup_(freep) char *name = unpruned.list[--unpruned.count];

		is_pruning = worker_start(&(struct job){ .work = prune_in_child,
							 .done = prune_next,
							 .data = name,
							 .seconds = PRUNE_SECONDS }) == 0;
		if (!is_pruning)
			say("%s", failure());
	}
}

/* Returns whether their folder exists. */
static bool list_stores(struct strings *names)
{
	_cleanup_(freep) char *path = xasprintf("%s/undo", reinsd.state_dir);
	_cleanup_(closedirp) DIR *stores = opendir(path);
	const struct dirent *entry;

	while (stores && (entry = readdir(stores)))
		if (!entry->d_name[strspn(entry->d_name, "0123456789")])
			strings_take(names, xstrdup(entry->d_name));
	return stores;
}

static void on_prune_time(void)
{
	timer_set(prune_timer, PRUNE_MS);
	strings_free(&unpruned);
	if (list_stores(&unpruned) && undo_limits_save(reinsd.state_dir, limits) < 0)
		say("%s", failure());
	if (!is_pruning)
		prune_next(NULL, false);
}

void stores_apply(struct undo_limits given)
{
	limits = given;
	if (!prune_timer)
		prune_timer = timer_new(on_prune_time);
	on_prune_time();
}

static void reclaim_in_child(void *name)
{
	uid_t user = (uid_t)strtoul(name, NULL, 10);
	uint64_t bound = undo_limits_bound(reinsd.state_dir, limits);
	int folder = client_open_undo_store(reinsd.state_dir, user, false, NULL);

	setpriority(PRIO_PROCESS, 0, PRUNE_NICENESS);
	if (folder < 0 || store_empty_if_beyond(folder, user, bound) < 0)
		say("cannot measure the undo store of user %u: %s", user, failure());
}

static void reclaim_next(void *data, bool is_late)
{
	(void)data;
	(void)is_late;
	next_reclaim = deadline_in(RECLAIM_SECONDS);
	while (unmeasured.count && next_reclaim != UINT64_MAX) {
		_cleanup_(freep) char *name = unmeasured.list[--unmeasured.count];

		if (strcmp(name, "0") != 0 &&
		    worker_start(&(struct job){ .work = reclaim_in_child,
						.done = reclaim_next,
						.data = name,
						.seconds = PRUNE_SECONDS }) == 0)
			next_reclaim = UINT64_MAX; /* until it is done */
	}
}

void stores_reclaim(void)
{
	/* Before the settings are applied, the limits are unknown. */
	if (!limits.size || !has_passed(next_reclaim))
		return;
	(void)list_stores(&unmeasured);
	reclaim_next(NULL, false);
}

static int open_store(uid_t asker, const Request *request)
{
	_cleanup_(closep) int folder = -1;
	int err;

	if (asker && asker != request->user)
		return fail(-EPERM, "that run's snapshots are another user's; use sudo");
	folder = client_open_undo_store(reinsd.state_dir, request->user, request->create, NULL);
	if (folder < 0)
		return folder;
	err = request->create ? undo_limits_save(reinsd.state_dir, limits) : 0;
	return err < 0 ? err : take_fd(&folder);
}

void serve_undo_store(struct call *call)
{
	_cleanup_(closep) int folder = open_store(call->peer.uid, call->request);
	Reins__Internal__UndoLimits told = REINS__INTERNAL__UNDO_LIMITS__INIT;

	if (folder < 0) {
		call_finish(call, folder);
		return;
	}
	told.size = limits.size;
	told.largest_file = limits.largest_file;
	call->response->undo_limits = message_copy(&told);
	archives_list(call->request->user, call->response);
	call_finish_with(call, folder);
}
