#include "daemon/unload.h"

#include <glob.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/string_list.h"
#include "daemon/adoption.h"
#include "daemon/gateways.h"
#include "daemon/governed.h"
#include "daemon/lifecycle.h"
#include "daemon/questions.h"
#include "daemon/recorder.h"
#include "kernel/cgroup.h"

enum {
	KILL_SECONDS = 30,
	KILL_WAIT_US = 10000,
	MAX_NAMED_RUNS = 10,
};

static void list_live_runs(const struct governed *all, struct strings *cgroups,
			   struct strings *names)
{
	for (const struct run *run = all->runs; run < all->runs + all->count; run++) {
		if (!run->info->attached && cgroup_is_empty(run->state->cgroup))
			continue;
		strings_take(cgroups, xstrdup(run->state->cgroup));
		strings_take(names, governed_name(run));
	}
}

static int refuse(const struct strings *names)
{
	_cleanup_(buffer_free) struct buffer list = { 0 };

	for (size_t i = 0; i < names->count && i < MAX_NAMED_RUNS; i++)
		buffer_printf(&list, "%s%s", i ? ", " : "", names->list[i]);
	if (names->count > MAX_NAMED_RUNS)
		buffer_printf(&list, " and %zu more", names->count - MAX_NAMED_RUNS);
	return fail(-EBUSY,
		    "nothing was unloaded, since runs are alive: %s; start reinsd and end them "
		    "with `reins kill` or `reins detach`, or add --force to kill them",
		    list.bytes);
}

static int kill_runs(const struct strings *cgroups, const struct strings *names)
{
	uint64_t deadline = deadline_in(KILL_SECONDS);

	for (size_t i = 0; i < cgroups->count; i++)
		if (cgroup_kill(cgroups->list[i]) < 0 && !cgroup_is_empty(cgroups->list[i]))
			return fail(-EBUSY, "nothing was unloaded: %s", failure());
	for (size_t i = 0; i < cgroups->count; i++) {
		while (!cgroup_is_empty(cgroups->list[i])) {
			if (has_passed(deadline))
				return fail(-EBUSY,
					    "nothing was unloaded, since %s still has processes %d "
					    "seconds after they were killed; try again later",
					    cgroups->list[i], KILL_SECONDS);
			usleep(KILL_WAIT_US);
		}
		say("killed %s", names->list[i]);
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
	_cleanup_(strings_free) struct strings cgroups = { 0 }, names = { 0 };
	_cleanup_(governed_free) struct governed all = { 0 };
	int err = governed_list(&all);

	list_live_runs(&all, &cgroups, &names);
	if (!err && names.count)
		err = is_forced ? kill_runs(&cgroups, &names) : refuse(&names);
	if (!err)
		err = pins_settle();
	if (err < 0)
		return err;
	if (record_the_rest() < 0)
		say("the events that were still in the kernel are lost: %s", failure());
	governed_thaw();
	return 0;
}

int unload(bool is_forced)
{
	bool has_cgroups = runs_find_cgroups() == 0;
	int err = 0;

	if (pins_have_state())
		err = has_cgroups ? leave_kernel(is_forced) : -EOPNOTSUPP;

	if (!err)
		err = pins_remove_all();
	if (err < 0)
		return err;
	if (has_cgroups)
		remove_cgroups();
	return remove_runtime_dir();
}
