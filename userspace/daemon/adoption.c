#include "daemon/adoption.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/daemon.h"
#include "daemon/gateways.h"
#include "daemon/history.h"
#include "daemon/labels.h"
#include "daemon/lifecycle.h"
#include "daemon/questions.h"
#include "daemon/recorder.h"
#include "journal/cursor.h"
#include "kernel/cgroup.h"
#include "kernel/slots.h"

/* The kernel goes on enforcing such a run, and it can still be listed and killed. */
static LiveState *orphan_state(uint32_t id, u64 cgroup_id)
{
	_cleanup_(freep) char *own = run_cgroup_path(id), *cgroup = NULL;
	LiveState state = REINS__INTERNAL__LIVE_STATE__INIT;
	RunInfo info = REINS__INTERNAL__RUN_INFO__INIT;

	say("the run %08x is adopted without its details: %s", id, failure());
	cgroup = cgroup_find(reinsd.cgroup_root, cgroup_id);
	info.attached = cgroup && strcmp(cgroup, own) != 0;
	info.id = id;
	info.agent = "unknown";
	info.started = clock_ns(CLOCK_REALTIME);
	state.version = STASH_VERSION;
	state.info = &info;
	state.cgroup = cgroup ?: own;
	return message_copy(&state);
}

/* The catalog has the later counts, unless the run began under another state folder. */
static void choose_info(LiveState *state)
{
	RunInfo *info = state->info;

	if (catalog_get(reinsd.state_dir, info->id, &state->info) == 0) {
		message_free(info);
		return;
	}
	info->last_seq = recorder_totals()->events;
	info->first_seq = info->last_seq + 1;
	info->events = info->denials = info->lost = info->lost_requests = info->n_questions = 0;
}

static void adopt(u32 slot, u64 cgroup)
{
	const struct run_slot *kept = &reinsd.kernel.shared->runs[slot];
	LiveState *state = stash_get(&run_stash, kept->id) ?: orphan_state(kept->id, cgroup);
	struct policy *policy = policy_find(kept->policy >> 32);
	struct run *run;

	if (policy) {
		policy->retired = false;
		policy->users++;
	}
	choose_info(state);
	run = run_add(state, policy, slot, cgroup);
	run->unsaved = true;
	/* The last daemon may have died while it throttled the run. */
	if ((run_watch(run) < 0 || run_apply_freeze(run) < 0) && !cgroup_is_empty(state->cgroup))
		say("%s", failure());
}

static void adopt_slots(void)
{
	static u64 cgroups[MAX_RUNS];
	static bool used_tables[MAX_TABLES];

	run_slots_list(&reinsd.kernel, cgroups);
	for (u32 slot = 0; slot < MAX_RUNS; slot++) {
		const struct run_slot *kept = &reinsd.kernel.shared->runs[slot];

		if (cgroups[slot] && kept->id && kept->id != CANARY_ID) {
			used_tables[(u32)kept->policy % MAX_TABLES] = true;
			adopt(slot, cgroups[slot]);
		} else if (cgroups[slot] || kept->id) {
			run_slot_release(&reinsd.kernel, slot, cgroups[slot]);
		}
	}
	for (u32 slot = 0; slot < MAX_TABLES; slot++)
		if (!used_tables[slot] && reinsd.kernel.shared->has_tables[slot])
			tables_retire(&reinsd.kernel, slot);
}

static void forget_if_ungoverned(uint32_t id)
{
	_cleanup_(freep) char *own = run_cgroup_path(id);
	_cleanup_(message_freep) LiveState *state = NULL;
	const char *cgroup = own;

	if (run_find(id))
		return;
	state = stash_get(&run_stash, id);
	stash_remove(&run_stash, id);
	if (state && state->info->attached)
		cgroup = state->cgroup;
	if (cgroup == own ? cgroup_remove(own) < 0 : !cgroup_is_empty(cgroup))
		say("the processes in %s are no longer governed, since reins' pins were removed",
		    cgroup);
}

/* Counts the events that reached the journal after the catalog was last saved. */
static int recount(RunInfo *const *infos, size_t count)
{
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	uint64_t from = UINT64_MAX;
	const struct event *event;
	int found;

	for (size_t i = 0; i < count; i++)
		if (infos[i]->last_seq < from)
			from = infos[i]->last_seq + 1;
	found = count ? cursor_open(reinsd.state_dir, from, &cursor) : 0;
	while (cursor && ((found = cursor_next(cursor, &event)) > 0 || found == -EBADMSG)) {
		for (size_t i = 0; i < count && found > 0; i++) {
			if (infos[i]->id != event->actor.run || event->seq <= infos[i]->last_seq)
				continue;
			infos[i]->last_seq = event->seq;
			run_info_count(infos[i], event);
			recorder_totals()->lost += event->lost;
		}
	}
	return found;
}

/* A run that the kernel no longer has ended with a restart of the host. */
static int close_account(RunInfo *info)
{
	int err;

	if (!info->ended)
		recorder_note(info, (struct event){ .op = REINS__V1__OP__OP_END });
	err = recorder_flush();
	return err < 0 ? err : catalog_save(reinsd.state_dir, info);
}

/* The last daemon may have died with events of its own that were in no block yet. */
static void tell_again(struct run *run)
{
	const RunInfo *info = run->info;
	struct run_slot *slot = run_slot_of(run);

	slot->lost_reported = MIN(slot->lost_reported, info->lost - info->lost_requests);
	if (run->policy && info->policy_mark && !info->ended &&
	    info->policy_mark != policy_mark(text_of(run->policy->live->digest)))
		run_note_policy(run);
}

/* Counts it, and returns whether it is open though the kernel no longer has it. */
static bool take_stock(const RunInfo *run, void *data)
{
	(void)data;
	recorder_totals()->lost += run->lost;
	history_add(run);
	if (run_find(run->id))
		return false;
	history_add_bulk(run);
	return !run->ended;
}

static int settle_catalog(void)
{
	_cleanup_(catalog_free) struct catalog catalog = { 0 };
	_cleanup_(freep) RunInfo **open = NULL;
	int err = catalog_sift(reinsd.state_dir, take_stock, NULL, &catalog);
	size_t count = 0;

	for (size_t i = 0; i < runs.count; i++)
		array_push(open, count, runs.list[i]->info);
	for (size_t i = 0; i < catalog.count; i++)
		array_push(open, count, catalog.runs[i]);
	if (!err)
		err = recount(open, count);
	for (size_t i = 0; i < runs.count && !err; i++)
		tell_again(runs.list[i]);
	for (size_t i = runs.count; i < count && !err; i++)
		err = close_account(open[i]);
	return err;
}

int adopt_runs(void)
{
	int err = lifecycle_open();

	if (err < 0)
		return err;
	labels_adopt();
	policies_adopt();
	adopt_slots();
	stash_drop_drafts(&run_stash);
	stash_visit(&run_stash, forget_if_ungoverned);
	/* Wrong counts are no reason to stop recording. */
	if (settle_catalog() < 0)
		say("%s", failure());
	questions_close_old();
	err = recorder_attach();
	if (err < 0)
		return err;
	questions_open();
	gateways_open();
	runs_tidy();
	return 0;
}
