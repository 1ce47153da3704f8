#include "roster.h"

#include "base/clock.h"
#include "base/message.h"
#include "inbox.h"
#include "phrase.h"
#include "query/describe.h"

enum {
	MAX_LISTED_RUNS = 5000,
	RECENT_EVENTS = 1 << 20, /* read at the start, for the sparklines */
};

struct roster roster;

/* Where the run is, or would be. */
static size_t place_of(const struct roster *runs, uint32_t id)
{
	size_t low = 0, high = runs->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (runs->by_id[middle]->info->id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct run *roster_find(const struct roster *runs, uint32_t id)
{
	size_t place = place_of(runs, id);

	return place < runs->count && runs->by_id[place]->info->id == id ? runs->by_id[place]
									 : NULL;
}

const RunInfo *run_info(uint32_t id)
{
	const struct run *run = roster_find(&roster, id);

	return run ? run->info : NULL;
}

static struct run *add(struct roster *runs, struct run model)
{
	size_t place = place_of(runs, model.info->id), count = runs->count;
	struct run *run = xcalloc(1, sizeof(*run));

	*run = model;
	array_push(runs->in_order, count, run);
	array_push(runs->by_id, runs->count, run);
	memmove((void *)&runs->by_id[place + 1], (void *)&runs->by_id[place],
		(count - 1 - place) * sizeof(struct run *));
	runs->by_id[place] = run;
	runs->is_unordered = true;
	return run;
}

static void run_free(struct run *run)
{
	message_free(run->info);
	free(run);
}

static int compare_runs(const void *one, const void *other)
{
	const RunInfo *a = (*(struct run *const *)one)->info,
		      *b = (*(struct run *const *)other)->info;

	if (!a->ended != !b->ended)
		return a->ended ? 1 : -1;
	if (a->first_seq != b->first_seq)
		return a->first_seq < b->first_seq ? 1 : -1;
	return (a->id > b->id) - (a->id < b->id);
}

static void forget(size_t place_in_order)
{
	struct run *run = roster.in_order[place_in_order];
	size_t place = place_of(&roster, run->info->id);

	roster.in_order[place_in_order] = roster.in_order[--roster.count];
	memmove((void *)&roster.by_id[place], (void *)&roster.by_id[place + 1],
		(roster.count - place) * sizeof(struct run *));
	roster.other_lost += run->info->lost;
	run_free(run);
}

static void put_in_order(uint32_t kept)
{
	qsort((void *)roster.in_order, roster.count, sizeof(struct run *), compare_runs);
	while (roster.count > MAX_LISTED_RUNS)
		forget(roster.count - 1 - (roster.in_order[roster.count - 1]->info->id == kept));
	for (size_t i = 0; i < roster.count; i++)
		roster.in_order[i]->place = i;
	roster.is_unordered = false;
}

/* The roster has read further than the catalog. */
static void take_over_counts(RunInfo *info, RunInfo *own)
{
	RunInfo older = *info;

	info->last_seq = own->last_seq;
	info->events = own->events;
	info->denials = own->denials;
	info->lost = own->lost;
	info->ended = own->ended;
	info->labels = own->labels, own->labels = older.labels;
	info->n_labels = own->n_labels, own->n_labels = older.n_labels;
	info->questions = own->questions, own->questions = older.questions;
	info->n_questions = own->n_questions, own->n_questions = older.n_questions;
}

void roster_learn(RunInfo *info)
{
	struct run *run = roster_find(&roster, info->id);

	if (info->last_seq > roster.newest_seq)
		roster.newest_seq = info->last_seq;
	if (!run) {
		add(&roster, (struct run){ .info = info });
		return;
	}
	if (run->info->last_seq > info->last_seq)
		take_over_counts(info, run->info);
	message_free(run->info);
	run->info = info;
	run->is_stale = false;
	roster.is_unordered = true;
}

void roster_learn_all(struct catalog *catalog)
{
	while (catalog->count)
		roster_learn(catalog->runs[--catalog->count]);
}

void roster_learn_live(const Response *response)
{
	for (size_t i = 0; i < response->n_runs; i++) {
		struct run *run = roster_find(&roster, response->runs[i]->id);

		if (!run)
			continue; /* its start is on its way in the journal */
		run->is_paused = response->runs[i]->paused;
		run->processes = response->runs[i]->processes;
	}
}

static struct run *add_stranger(const struct event *event)
{
	_cleanup_(freep) char *agent = text_to_string(event->actor.agent);
	RunInfo info = REINS__INTERNAL__RUN_INFO__INIT;

	info.id = event->actor.run;
	info.agent = agent;
	info.started = event->time;
	info.first_seq = event->seq;
	roster.has_stale_runs = true;
	return add(&roster, (struct run){ .info = message_copy(&info), .is_stale = true });
}

static void note_latest(struct run *run, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer words = { 0 };

	phrase_action(&words, event, run->info);
	(void)snprintf(run->latest, sizeof(run->latest), "%s", words.bytes);
	run->latest_style = event_style(event);
}

static void take_run_event(const struct event *event)
{
	struct run *run = roster_find(&roster, event->actor.run) ?: add_stranger(event);

	pulse_add(&run->pulse, event->time);
	if (event_style(event) != STYLE_QUIET && event->actor.process.pid)
		note_latest(run, event);
	if (event->seq <= run->info->last_seq)
		return;
	run->info->last_seq = event->seq;
	run_info_count(run->info, event);
	roster.is_unordered |= event->op == REINS__V1__OP__OP_END;
	if (event->op == REINS__V1__OP__OP_POLICY)
		roster.has_stale_runs = run->is_stale = true;
}

static void take_event(const struct event *event)
{
	if (event->op != REINS__V1__OP__OP_CHECKPOINT)
		pulse_add(&roster.pulse, event->time);
	if (event->seq > roster.newest_seq)
		roster.newest_seq = event->seq;
	roster.now = event->time;
	roster.lost_uncounted |= event->op == REINS__V1__OP__OP_LOSS && !event->lost;
	if (event->actor.run)
		take_run_event(event);
	else
		roster.other_lost += event->lost;
	inbox_take(event);
}

enum progress roster_advance(uint32_t kept)
{
	uint64_t horizon = source.horizon, newest = roster.newest_seq;
	enum progress fetching;

	if (!roster.reader.last)
		roster.reader =
			READER(newest > RECENT_EVENTS ? newest - RECENT_EVENTS : 1, UINT64_MAX);
	source.horizon = UINT64_MAX; /* the header goes on while the views are paused */
	fetching = inbox_advance();
	for (const struct event *event; (event = reader_next(&roster.reader));)
		take_event(event);
	source.horizon = horizon;
	if (!source.is_copy)
		roster.now = clock_ns(CLOCK_REALTIME);
	if (roster.is_unordered)
		put_in_order(kept);
	return more_urgent(fetching, roster.reader.progress);
}

enum run_state run_state(const struct roster *runs, const struct run *run)
{
	if (run->info->ended)
		return STATE_ENDED;
	if (!runs->has_daemon)
		return STATE_UNKNOWN;
	return run->is_paused ? STATE_PAUSED : STATE_RUNNING;
}

const char *run_state_name(enum run_state state)
{
	static const char *const names[STATE_COUNT] = { "running", "paused", "unknown", "ended" };

	return names[state];
}

struct roster roster_copy(void)
{
	struct roster copy = { .has_daemon = roster.has_daemon,
			       .pulse = roster.pulse,
			       .now = roster.now };

	for (size_t i = 0; i < roster.count; i++) {
		struct run run = *roster.in_order[i];

		run.info = message_copy(run.info);
		run.place = i;
		add(&copy, run);
	}
	return copy;
}

void roster_free(struct roster *runs)
{
	for (size_t i = 0; i < runs->count; i++)
		run_free(runs->by_id[i]);
	free((void *)runs->by_id);
	free((void *)runs->in_order);
	reader_rest(&runs->reader);
	*runs = (struct roster){ 0 };
}
