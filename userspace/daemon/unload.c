#include "daemon/unload.h"

#include <bpf/bpf.h>
#include <glob.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/string_list.h"
#include "daemon/adoption.h"
#include "daemon/gateways.h"
#include "daemon/lifecycle.h"
#include "daemon/questions.h"
#include "daemon/recorder.h"
#include "kernel/cgroup.h"

enum {
	KILL_SECONDS = 30,
	KILL_WAIT_US = 10000,
	MAX_NAMED_RUNS = 10,
};

/* The ids of the cgroups that the kernel governs. One that has been looked at is 0. */
static u64 *governed;
static size_t governed_count;
/* Of the runs that have not ended. */
static struct strings live_cgroups, live_names;

static int list_governed(void)
{
	_cleanup_(closep) int map = -1;
	int err = pin_open(PIN_DIR, "cgroups_map", &map);
	u64 id;

	if (err < 0)
		return err == -ENOENT ? 0 : err;
	for (const u64 *last = NULL; bpf_map_get_next_key(map, last, &id) == 0; last = &id)
		array_push(governed, governed_count, id);
	return 0;
}

static void note_stashed(uint32_t run)
{
	_cleanup_(message_freep) LiveState *state = stash_get(&run_stash, run);
	u64 id;

	if (!state || cgroup_id(state->cgroup, &id) < 0)
		return;
	for (size_t i = 0; i < governed_count; i++) {
		if (governed[i] != id)
			continue;
		governed[i] = 0;
		if (!state->info->attached && cgroup_is_empty(state->cgroup))
			return;
		strings_take(&live_cgroups, xstrdup(state->cgroup));
		strings_take(&live_names, xasprintf("%08x (%s)", run, state->info->agent));
	}
}

/* The kernel's list counts, since it also has the runs whose details are lost. */
static int list_live_runs(void)
{
	int err = list_governed();

	stash_visit(&run_stash, note_stashed);
	for (size_t i = 0; i < governed_count; i++) {
		_cleanup_(freep) char *cgroup =
			governed[i] ? cgroup_find(reinsd.cgroup_root, governed[i]) : NULL;

		if (!cgroup || cgroup_is_empty(cgroup))
			continue;
		strings_take(&live_names, xasprintf("the run in %s", cgroup));
		strings_take(&live_cgroups, take_ptr(&cgroup));
	}
	return err;
}

static int refuse(void)
{
	_cleanup_(buffer_free) struct buffer names = { 0 };

	for (size_t i = 0; i < live_names.count && i < MAX_NAMED_RUNS; i++)
		buffer_printf(&names, "%s%s", i ? ", " : "", live_names.list[i]);
	if (live_names.count > MAX_NAMED_RUNS)
		buffer_printf(&names, " and %zu more", live_names.count - MAX_NAMED_RUNS);
	return fail(-EBUSY,
		    "nothing was unloaded, since runs are alive: %s; start reinsd and end them "
		    "with `reins kill` or `reins detach`, or add --force to kill them",
		    names.bytes);
}

static int kill_live_runs(void)
{
	uint64_t deadline = deadline_in(KILL_SECONDS);

	for (size_t i = 0; i < live_cgroups.count; i++)
		if (cgroup_kill(live_cgroups.list[i]) < 0 && !cgroup_is_empty(live_cgroups.list[i]))
			return fail(-EBUSY, "nothing was unloaded: %s", failure());
	for (size_t i = 0; i < live_cgroups.count; i++) {
		while (!cgroup_is_empty(live_cgroups.list[i])) {
			if (has_passed(deadline))
				return fail(-EBUSY,
					    "nothing was unloaded, since %s still has processes %d "
					    "seconds after they were killed; try again later",
					    live_cgroups.list[i], KILL_SECONDS);
			usleep(KILL_WAIT_US);
		}
		say("killed %s", live_names.list[i]);
	}
	return 0;
}

/* Does what a daemon would: reads the ring, and ends each run's record. */
static int record_the_rest(void)
{
	int err = kernel_open(&reinsd.kernel);

	if (!err)
		err = recorder_open();
	if (err < 0)
		return err;
	err = adopt_runs();
	for (size_t i = runs.count; !err && i-- > 0;)
		if (runs.list[i]->info->attached)
			err = run_detach(runs.list[i]);
	questions_close();
	gateways_close();
	if (!err)
		err = recorder_sync();
	recorder_close();
	return err;
}

static void remove_cgroups(void)
{
	_cleanup_(freep) char *pattern = xasprintf("%s/*/", reinsd.cgroups);
	_cleanup_(globfree) glob_t found = { 0 };

	(void)glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (!cgroup_is_empty(found.gl_pathv[i]))
			say("%s stays: it has processes, which reins did not govern any more",
			    found.gl_pathv[i]);
		else if (cgroup_remove(found.gl_pathv[i]) < 0)
			say("%s", failure());
	rmdir(reinsd.cgroups);
}

static bool is_disposable(const char *path, void *state_dir)
{
	return strcmp(path, DAEMON_LOCK) != 0 && !(state_dir && path_beneath(path, state_dir));
}

/* The lock goes last, so that a new daemon's files are safe. */
static int remove_runtime_dir(void)
{
	_cleanup_(freep) char *state_dir = realpath(reinsd.state_dir, NULL);
	int err = tree_remove(RUNTIME_DIR, is_disposable, state_dir);

	unlink(DAEMON_LOCK);
	rmdir(RUNTIME_DIR);
	return err;
}

static int leave_kernel(bool is_forced)
{
	int err = list_live_runs();

	if (!err && live_cgroups.count)
		err = is_forced ? kill_live_runs() : refuse();
	if (err < 0)
		return err;
	if (record_the_rest() < 0)
		say("the events that were still in the kernel are lost: %s", failure());
	return 0;
}

int unload(bool is_forced)
{
	bool has_cgroups = runs_find_cgroups() == 0;
	int err = 0;

	if (access(PIN_DIR, F_OK) == 0)
		err = has_cgroups ? leave_kernel(is_forced) : -EOPNOTSUPP;

	if (!err)
		err = pins_remove_all();
	if (err < 0)
		return err;
	if (has_cgroups)
		remove_cgroups();
	return remove_runtime_dir();
}
