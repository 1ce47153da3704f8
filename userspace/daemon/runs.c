#include "daemon/runs.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/file.h"
#include "daemon/addresses.h"
#include "daemon/archives.h"
#include "daemon/stores.h"
#include "daemon/tool_calls.h"
#include "kernel/cgroup.h"

#define MODE(name) REINS__INTERNAL__RUN_INFO__MODE__##name

enum {
	/* After a crash, events are counted again from the oldest save; this bounds that work. */
	MAX_UNSAVED_SEQS = 1 << 20,
};

struct runs runs;
static struct id_index by_id;
const struct stash run_stash = { RUNTIME_DIR "/runs", &reins__internal__live_state__descriptor };

struct run *run_add(LiveState *state, struct policy *policy, u32 slot, u64 cgroup_id)
{
	struct run *run = xcalloc(1, sizeof(*run));

	*run = (struct run){
		.state = state,
		.info = state->info,
		.policy = policy,
		.slot = slot,
		.cgroup_id = cgroup_id,
		.agent = text_of(state->info->agent),
		.watch = -1,
	};
	if (policy)
		run_take_mode(run, policy);
	if (run->info->has_undo)
		run->archive = archive_new(run);
	array_push(runs.list, runs.count, run);
	id_index_add(&by_id, &run->entry, run->info->id, run);
	return run;
}

bool run_take_mode(struct run *run, const struct policy *policy)
{
	const LivePolicy *live = policy->live;
	RunInfo *info = run->info;
	Reins__Internal__RunInfo__Mode before = info->mode;
	bool audits = false, own_enforces = false;

	info->has_host_layer = false;
	for (size_t i = 0; i < live->n_layers; i++) {
		const Layer *layer = live->layers[i];
		bool is_hosts = layer->kind == LAYER_HOST || (live->has_host_layer && !i);

		info->has_host_layer |= is_hosts;
		audits |= layer->audit;
		own_enforces |= layer->kind == LAYER_OWN && !is_hosts && !layer->audit;
	}
	if (!own_enforces)
		info->mode = MODE(AUDITED);
	else
		info->mode = audits ? MODE(MIXED) : MODE(ENFORCED);
	run->unsaved = true;
	return info->mode != before;
}

void run_remove(struct run *run)
{
	for (size_t i = 0; i < runs.count; i++)
		if (runs.list[i] == run)
			runs.list[i] = runs.list[--runs.count];
	id_index_remove(&by_id, &run->entry);
	if (run->archive)
		archive_end_run(run->archive);
	policy_release(run->policy);
	tool_calls_free(run->tool_calls);
	addresses_free(run->addresses);
	message_free(run->state);
	free(run);
}

struct run *run_find(uint32_t id)
{
	return id_index_find(&by_id, id);
}

struct run_context *run_context_of(const struct run *run)
{
	return &reinsd.kernel.contexts->runs[run->slot];
}

struct run_slot *run_slot_of(const struct run *run)
{
	return &reinsd.kernel.shared->runs[run->slot];
}

int runs_find_cgroups(void)
{
	int err = cgroup_find_root(&reinsd.cgroup_root);

	if (!err)
		reinsd.cgroups = xasprintf("%s" RUNS_CGROUP, reinsd.cgroup_root);
	return err;
}

char *run_cgroup_path(uint32_t id)
{
	return xasprintf("%s/%08" PRIx32, reinsd.cgroups, id);
}

int run_cgroup_make(const char *path)
{
	/* A listing would tell users of each other's runs. */
	int err = directory_ensure(reinsd.cgroups, 0711);

	return err < 0 ? err : directory_ensure(path, 0755);
}

const char *run_place(const struct run *run)
{
	return run->state->cgroup + strlen(reinsd.cgroup_root);
}

bool run_has_cgroup(const struct run *run)
{
	uint64_t id;

	return cgroup_id(run->state->cgroup, &id) == 0 && id == run->cgroup_id;
}

static int note_freezing(const struct run *run, bool froze)
{
	run->state->froze = froze;
	return stash_put(&run_stash, run->info->id, run->state);
}

int run_apply_freeze(const struct run *run)
{
	const LiveState *state = run->state;
	bool frozen = state->paused || run->throttled;
	int err;

	if (!run->info->attached)
		return cgroup_freeze(state->cgroup, frozen);
	/* What another froze, such as `docker pause`, is theirs to thaw. */
	if (!run_has_cgroup(run) ||
	    (frozen ? cgroup_is_told_to_freeze(state->cgroup) : !state->froze))
		return 0;
	/* In this order, the next daemon can always thaw what this one left frozen. */
	err = frozen ? note_freezing(run, true) : 0;
	if (!err)
		err = cgroup_freeze(state->cgroup, frozen);
	return err < 0 || frozen ? err : note_freezing(run, false);
}

int runs_save(uint64_t next_seq)
{
	for (size_t i = 0; i < runs.count; i++) {
		struct run *run = runs.list[i];
		int err;

		if (!run->unsaved && next_seq - run->info->last_seq < MAX_UNSAVED_SEQS)
			continue;
		run->info->last_seq = next_seq - 1;
		err = catalog_save(reinsd.state_dir, run->info);
		if (err == -ENOSPC)
			stores_reclaim();
		if (err < 0)
			return err;
		run->unsaved = false;
	}
	return 0;
}
