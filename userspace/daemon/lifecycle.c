#include "daemon/lifecycle.h"

#include <libgen.h>
#include <limits.h>
#include <malloc.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "daemon/daemon.h"
#include "daemon/gateways.h"
#include "daemon/history.h"
#include "daemon/labels.h"
#include "daemon/loop.h"
#include "daemon/processes.h"
#include "daemon/questions.h"
#include "daemon/recorder.h"
#include "kernel/cgroup.h"
#include "kernel/slots.h"
#include "kernel/task.h"

enum {
	RETRY_MS = 1000,
};

static int notices = -1;
static struct watch *tidy_timer;

/* Attached cgroups that lie side by side share the watch on their parent. */
static void forget(struct run *run)
{
	size_t watchers = 0;

	for (size_t i = 0; i < runs.count; i++)
		watchers += runs.list[i]->watch == run->watch;
	if (watchers == 1)
		inotify_rm_watch(notices, run->watch);
	stash_remove(&run_stash, run->info->id);
	gateway_forget(run);
	history_add_bulk(run->info);
	run_remove(run);
	timer_start(tidy_timer, RETRY_MS);
}

static int note_end(const struct run *run)
{
	if (!run->info->ended)
		recorder_note(run->info, (struct event){ .op = REINS__V1__OP__OP_END });
	return recorder_sync();
}

static int run_end(struct run *run)
{
	int err = recorder_flush();

	if (!err && !run->info->attached)
		err = cgroup_remove(run->state->cgroup);
	if (err < 0)
		return err;
	gateway_stop(run);
	questions_end_run(run, false);
	err = note_end(run);
	if (err < 0)
		return err;
	run_slot_release(&reinsd.kernel, run->slot, run->cgroup_id);
	forget(run);
	return 0;
}

int run_detach(struct run *run)
{
	int err = run->info->attached ? recorder_flush()
				      : fail(-EINVAL,
					     "the run %08x was started, not attached; end it with "
					     "`reins kill`",
					     run->info->id);

	if (!err) {
		run->throttled = false;
		err = run_pause(run, false);
	}
	if (err < 0)
		return err;
	gateway_stop(run);
	run_slot_release(&reinsd.kernel, run->slot, run->cgroup_id);
	/* There is no way back now. A journal that fails says so, and is tried again. */
	(void)recorder_flush();
	questions_end_run(run, true);
	(void)note_end(run);
	run->throttled = false;
	(void)run_apply_freeze(run);
	forget(run);
	return 0;
}

/* Removing tables waits for the kernel, so it is put off; the next run may want them, too. */
static void sweep_policies(void)
{
	bool has_retired = policies_retire_unused();

	if (has_retired && recorder_flush() == 0) {
		policies_forget_retired();
		labels_sweep();
	} else if (has_retired) {
		timer_start(tidy_timer, RETRY_MS);
	}
	malloc_trim(0);
}

void runs_tidy(void)
{
	for (size_t i = runs.count; i-- > 0;) {
		struct run *run = runs.list[i];

		if (!run->suspect)
			continue;
		run->suspect = run->info->attached ? !run_has_cgroup(run)
						   : cgroup_is_empty(run->state->cgroup);
		if (run->suspect) {
			(void)run_end(run); /* or else at the timer */
			timer_start(tidy_timer, RETRY_MS);
		}
	}
}

static void on_tidy_time(void)
{
	runs_tidy();
	sweep_policies();
}

static void suspect_watchers(const struct inotify_event *notice)
{
	for (size_t i = 0; i < runs.count; i++)
		runs.list[i]->suspect |=
			runs.list[i]->watch == notice->wd || notice->mask & IN_Q_OVERFLOW;
}

static void on_notice(void)
{
	_Alignas(struct inotify_event) char bytes[sizeof(struct inotify_event) + NAME_MAX + 1];
	const struct inotify_event *notice;

	for (ssize_t size; (size = read(notices, bytes, sizeof(bytes))) > 0;) {
		for (const char *at = bytes; at < bytes + size;
		     at += sizeof(*notice) + notice->len) {
			notice = (const struct inotify_event *)at;
			suspect_watchers(notice);
		}
	}
	runs_tidy();
}

int lifecycle_open(void)
{
	notices = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (notices < 0)
		return fail_errno("cannot watch cgroups; raise fs.inotify.max_user_instances");
	watch_descriptor(notices, on_notice);
	tidy_timer = timer_new(on_tidy_time);
	timer_start(tidy_timer, RETRY_MS);
	return 0;
}

int run_watch(struct run *run)
{
	_cleanup_(freep) char *events = xasprintf("%s/cgroup.events", run->state->cgroup);
	/* A cgroup's removal is told only to the watchers of its parent. */
	const char *path = run->info->attached ? dirname(dirname(events)) : events;

	run->suspect = true;
	run->watch = inotify_add_watch(notices, path, run->info->attached ? IN_DELETE : IN_MODIFY);
	return run->watch < 0 ? fail_errno("cannot watch %s", path) : 0;
}

void run_note_policy(struct run *run)
{
	recorder_note(run->info, (struct event){ .op = REINS__V1__OP__OP_POLICY,
						 .digest = text_of(run->policy->live->digest) });
}

static void name_sources(RunInfo *info, const Build *build)
{
	for (size_t i = 0; i < info->n_policies; i++)
		free(info->policies[i]);
	free((void *)take_ptr(&info->policies));
	info->n_policies = 0;
	for (size_t i = 0; i < build->n_sources; i++)
		array_push(info->policies, info->n_policies, xstrdup(build->sources[i]));
}

static bool id_is_taken(uint32_t id)
{
	_cleanup_(run_info_freep) RunInfo *earlier = NULL;

	return run_find(id) || catalog_get(reinsd.state_dir, id, &earlier) == 0;
}

static void complete_state(LiveState *state, Build *build)
{
	RunInfo *info = state->info;

	do
		info->id = random_id();
	while (id_is_taken(info->id));
	info->started = clock_ns(CLOCK_REALTIME);
	info->first_seq = recorder_totals()->events + 1;
	name_sources(info, build);
	if (!info->attached)
		state->cgroup = run_cgroup_path(info->id);
	state->view = take_ptr(&build->view);
}

/* Returns the slot. A started run's cgroup is new and empty. */
static int govern_cgroup(const LiveState *state, const struct policy *policy, u64 *cgroup)
{
	bool is_ours = !state->info->attached;
	int err = stash_put(&run_stash, state->info->id, state);

	if (!err && is_ours)
		err = run_cgroup_make(state->cgroup);
	if (!err)
		err = cgroup_id(state->cgroup, cgroup);
	if (!err)
		err = run_slot_claim(&reinsd.kernel, state->info->id, *cgroup,
				     cgroup_level(state->cgroup + strlen(reinsd.cgroup_root)),
				     policy_slot_word(policy));
	if (err < 0 && is_ours)
		rmdir(state->cgroup);
	if (err < 0)
		stash_remove(&run_stash, state->info->id);
	return err;
}

static void introduce(pid_t pid, void *data)
{
	(void)data;
	process_introduce((u32)pid);
}

static int announce(struct run *run)
{
	int err = run_watch(run);
	/* Whoever reads of a run finds it in the catalog. A failure comes again below. */
	bool is_listed = runs_save(run->info->first_seq) == 0;

	history_add(run->info);
	recorder_note(run->info, (struct event){ .op = REINS__V1__OP__OP_START,
						 .cgroup = text_of(run->state->cgroup),
						 .cwd = text_of(run->info->workspace),
						 .path = text_of(run->info->home) });
	run_note_policy(run);
	if (run->info->attached)
		cgroup_visit_processes(run->state->cgroup, introduce, NULL);
	else
		process_introduce(run->info->pid);
	if (err < 0)
		return err;
	return is_listed ? recorder_flush() : recorder_sync();
}

static void put_out(pid_t pid, void *data)
{
	(void)data;
	(void)cgroup_enter(reinsd.cgroup_root, pid);
}

/* A cgroup takes only a pid, which may have passed to a stranger if its process has ended. */
static int enter(const struct run *run, int process)
{
	int err = task_lives(process) ? cgroup_enter(run->state->cgroup, (pid_t)run->info->pid) : 0;

	if (task_lives(process))
		return err;
	cgroup_visit_processes(run->state->cgroup, put_out, NULL);
	return fail(-ESRCH, "process %u ended before it was governed", run->info->pid);
}

int run_begin(LiveState *given, struct build *build, int process, struct run **out)
{
	_cleanup_(message_freep) LiveState *state = given;
	struct policy *policy;
	int slot, err = recorder_flush();
	u64 cgroup;

	if (!err)
		err = policy_acquire(build, &policy);
	if (err < 0)
		return err;
	timer_start(tidy_timer, RETRY_MS);
	complete_state(state, build->message);
	slot = govern_cgroup(state, policy, &cgroup);
	if (slot < 0) {
		policy_release(policy);
		return slot;
	}
	*out = run_add(take_ptr(&state), policy, (u32)slot, cgroup);
	questions_follow_policy(*out, policy);
	/* After a failure the run is still governed, and ends as any other does. */
	err = announce(*out);
	if (!err)
		err = gateway_follow(*out);
	return err < 0 || (*out)->info->attached ? err : enter(*out, process);
}

static int check_tools(const struct run *run, const LivePolicy *next)
{
	const LivePolicy *present = run->policy ? run->policy->live : NULL;

	for (size_t i = 0; present && i < present->n_tools; i++)
		if (i >= next->n_tools || next->tools[i] != present->tools[i])
			return fail(-EAGAIN, "the run got another policy meanwhile; try again");
	return 0;
}

int run_swap_policy(struct run *run, struct build *build)
{
	struct policy *policy;
	int err = check_tools(run, build->message->policy);

	if (err < 0)
		return err;
	err = policy_acquire(build, &policy);
	if (err < 0)
		return err;
	/* Whoever reads the `policy` event finds its mode in the catalog. */
	if (run_take_mode(run, policy))
		(void)recorder_sync();
	/* What was judged before the swap is recorded before it. */
	recorder_pump();
	questions_follow_policy(run, policy);
	policy_release(run->policy);
	run->policy = policy;
	__atomic_store_n(&run_slot_of(run)->policy, policy_slot_word(policy), __ATOMIC_SEQ_CST);
	name_sources(run->info, build->message);
	run_note_policy(run);
	(void)gateway_follow(run); /* it says why not, and its hosts are unreachable meanwhile */
	timer_start(tidy_timer, RETRY_MS);
	/* The policy is in force even if the journal fails; that is said, and tried again. */
	(void)recorder_sync();
	return 0;
}

int run_pause(struct run *run, bool paused)
{
	int err;

	run->state->paused = paused;
	questions_hurry();
	err = stash_put(&run_stash, run->info->id, run->state);
	/* A full /run must not keep a run from being stopped. */
	if (err < 0 && paused && run_apply_freeze(run) == 0)
		return fail(err, "the run is paused, but only until the daemon starts again: %s",
			    failure());
	return err < 0 ? err : run_apply_freeze(run);
}
