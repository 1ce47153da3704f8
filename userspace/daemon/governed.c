#include "daemon/governed.h"

#include <bpf/bpf.h>

#include "base/clock.h"
#include "base/error.h"
#include "kernel/cgroup.h"

enum {
	FREEZE_SECONDS = 10,
	FREEZE_WAIT_US = 1000,
};

/* stash_visit() takes no argument of ours. */
static struct governed *listing;

static void take_state(struct run *run, LiveState *state)
{
	run->state = state;
	run->info = state->info;
}

static void match_stashed(uint32_t id)
{
	_cleanup_(message_freep) LiveState *state = stash_get(&run_stash, id);
	u64 cgroup;

	if (!state || cgroup_id(state->cgroup, &cgroup) < 0)
		return;
	for (size_t i = 0; i < listing->count && state; i++)
		if (listing->runs[i].cgroup_id == cgroup && !listing->runs[i].state)
			take_state(&listing->runs[i], take_ptr(&state));
}

static void search_for(struct run *run)
{
	_cleanup_(freep) char *cgroup = cgroup_find(reinsd.cgroup_root, run->cgroup_id);
	LiveState state = REINS__INTERNAL__LIVE_STATE__INIT;
	RunInfo info = REINS__INTERNAL__RUN_INFO__INIT;

	state.info = &info;
	state.cgroup = cgroup;
	if (cgroup)
		take_state(run, message_copy(&state));
}

int governed_list(struct governed *out)
{
	_cleanup_(closep) int map = -1;
	int err = pin_open(PIN_DIR, "cgroups_map", &map);
	struct governed all = { 0 };
	size_t kept = 0;
	u64 id;

	if (err < 0)
		return err == -ENOENT ? 0 : err;
	for (const u64 *last = NULL; bpf_map_get_next_key(map, last, &id) == 0; last = &id)
		array_push(all.runs, all.count, (struct run){ .cgroup_id = id });
	listing = &all;
	stash_visit(&run_stash, match_stashed);
	listing = NULL;
	for (size_t i = 0; i < all.count; i++) {
		if (!all.runs[i].state)
			search_for(&all.runs[i]);
		if (all.runs[i].state)
			all.runs[kept++] = all.runs[i];
	}
	*out = (struct governed){ all.runs, kept };
	return 0;
}

void governed_free(struct governed *governed)
{
	for (size_t i = 0; i < governed->count; i++)
		message_free(governed->runs[i].state);
	free(governed->runs);
}

char *governed_name(const struct run *run)
{
	return run->info->id ? xasprintf("%08x (%s)", run->info->id, run->info->agent)
			     : xasprintf("the run in %s", run->state->cgroup);
}

static int await_frozen(const struct run *run, uint64_t deadline)
{
	_cleanup_(freep) char *name = governed_name(run);

	while (!cgroup_is_frozen(run->state->cgroup)) {
		if (has_passed(deadline))
			return fail(-EBUSY,
				    "a process of %s is stuck in the kernel, and was not frozen in "
				    "%d seconds",
				    name, FREEZE_SECONDS);
		usleep(FREEZE_WAIT_US);
	}
	return 0;
}

int governed_freeze(void)
{
	_cleanup_(governed_free) struct governed all = { 0 };
	int err = governed_list(&all);
	uint64_t deadline;

	for (size_t i = 0; i < all.count && !err; i++) {
		all.runs[i].throttled = true;
		err = run_apply_freeze(&all.runs[i]);
	}
	deadline = deadline_in(FREEZE_SECONDS);
	for (size_t i = 0; i < all.count && !err; i++)
		err = await_frozen(&all.runs[i], deadline);
	return err;
}

void governed_thaw(void)
{
	_cleanup_(freep) char *cause = xstrdup(failure());
	_cleanup_(governed_free) struct governed all = { 0 };

	if (governed_list(&all) < 0)
		say("%s", failure());
	for (size_t i = 0; i < all.count; i++)
		if (run_apply_freeze(&all.runs[i]) < 0)
			say("a run may stay frozen: %s", failure());
	failure_set("%s", cause);
}
