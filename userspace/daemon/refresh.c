#include "daemon/refresh.h"

#include "base/error.h"
#include "daemon/access.h"
#include "daemon/lifecycle.h"

struct refresh {
	struct order order; /* first, so that each leads to the other */
	LiveState *state;   /* a copy, since the run may end meanwhile */
	uid_t author;
};

static struct refresh **under_way;
static size_t under_way_count;

static bool is_busy_for(uid_t author)
{
	for (size_t i = 0; i < under_way_count; i++)
		if (under_way[i]->author == author)
			return true;
	return false;
}

static void refresh_end(struct refresh *refresh)
{
	size_t kept = 0;

	for (size_t i = 0; i < under_way_count; i++)
		if (under_way[i] != refresh)
			under_way[kept++] = under_way[i];
	under_way_count = kept;
	message_free(refresh->state);
	free(refresh);
}

static void report(const struct run *run)
{
	say("the run %08x keeps its policy: %s", run->info->id, failure());
}

static int swap(struct run *run, struct build *build)
{
	uid_t author = build->message->policy->author;
	int err = author ? quota_check_memory(author, build->message, run) : 0;

	return err < 0 ? err : run_swap_policy(run, build);
}

static void on_policy(struct order *filled, int err, struct build *build)
{
	struct run *run = run_find(filled->state->info->id);

	/* After a reload, what was compiled is out of date. */
	if (run && run->policy->live->id == filled->base) {
		const Build *answer = build->message;

		run->seen = filled->seen;
		if (!err && answer->policy && !policy_equals(run->policy, answer->policy))
			err = swap(run, build);
		if (err < 0)
			report(run);
		for (size_t i = 0; !err && answer->policy && i < answer->n_warnings; i++)
			say("the run %08x: %s", run->info->id, answer->warnings[i]);
	}
	refresh_end((struct refresh *)filled);
	refresh_next();
}

static bool is_behind(const struct run *run)
{
	const View *view = run->state->view;

	return run->seen.policy != reinsd.changes.policy ||
	       run->seen.guard != reinsd.changes.guard ||
	       (run->seen.resolver != reinsd.changes.resolver && view && !view->has_own_resolver);
}

static void refresh_begin(const struct run *run)
{
	struct refresh *refresh = xcalloc(1, sizeof(*refresh));

	refresh->state = message_copy(run->state);
	refresh->author = run->policy->live->author;
	refresh->order = (struct order){
		.state = refresh->state,
		.asker = NO_ASKER,
		.base = run->policy->live->id,
		.keeps_host = run->seen.policy == reinsd.changes.policy,
		.renews_guard = run->seen.guard != reinsd.changes.guard,
		.done = on_policy,
	};
	array_push(under_way, under_way_count, refresh);
	order_place(&refresh->order);
}

void refresh_next(void)
{
	for (size_t i = 0; i < runs.count; i++) {
		struct run *run = runs.list[i];

		if (!is_behind(run))
			continue;
		if (!run->state->view || !run->policy) {
			failure_set(TOO_LITTLE_KNOWN);
			report(run);
			run->seen = reinsd.changes;
		} else if (!is_busy_for(run->policy->live->author)) {
			refresh_begin(run);
		}
	}
}
