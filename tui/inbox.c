#include "inbox.h"

#include "journal/standing.h"

enum {
	OPEN_BUDGET = 2 << 20,
	CLOSED_BUDGET = 1 << 20,
	MAX_CLOSED = 200,
};

struct inbox inbox;

/* Where the question is, or would be. */
static size_t place_of(uint64_t id)
{
	size_t low = 0, high = inbox.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (inbox.list[middle].id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct kept_question *inbox_find(uint64_t id)
{
	size_t place = place_of(id);

	return place < inbox.count && inbox.list[place].id == id ? &inbox.list[place] : NULL;
}

bool is_open_in(const struct roster *runs, const struct event *held)
{
	const struct run *run = roster_find(runs, held->actor.run);

	return run && run_waits_for(run->info, held->seq);
}

size_t count_open(const struct roster *runs, uint32_t run)
{
	size_t count = 0;

	for (size_t i = 0; i < runs->count; i++)
		if (!run || runs->by_id[i]->info->id == run)
			count += runs->by_id[i]->info->n_questions;
	return count;
}

/* A run's oldest always has room, so that no flood hides another run. */
static bool has_room(const RunInfo *run, uint64_t id)
{
	return inbox.open_bytes < OPEN_BUDGET ||
	       (run && run->n_questions && run->questions[0] == id);
}

static void add(const struct event *event)
{
	struct kept_question question = { .id = event->seq, .calls = 1 };
	size_t place = place_of(event->seq);

	if (inbox_find(event->seq) || !has_room(run_info(event->actor.run), event->seq))
		return;
	question.held = event_copy(event, &question.bytes);
	inbox.open_bytes += question.bytes;
	array_push(inbox.list, inbox.count, question);
	memmove(&inbox.list[place + 1], &inbox.list[place],
		(inbox.count - 1 - place) * sizeof(question));
	inbox.list[place] = question;
}

static void close_question(struct kept_question *question, const struct event *closing)
{
	if (question->closing)
		return;
	inbox.open_bytes -= question->bytes;
	question->closing = event_copy(closing, &question->bytes);
	inbox.closed_bytes += question->bytes;
	inbox.closed_count++;
}

static void question_free(struct kept_question *question)
{
	free(question->held);
	free(question->closing);
	free(question->chain);
}

static void forget_longest_closed(void)
{
	struct kept_question *oldest = inbox.list;

	for (struct kept_question *each = inbox.list; each < inbox.list + inbox.count; each++)
		if (each->closing &&
		    (!oldest->closing || each->closing->seq < oldest->closing->seq))
			oldest = each;
	inbox.closed_bytes -= oldest->bytes;
	inbox.closed_count--;
	question_free(oldest);
	memmove(oldest, oldest + 1,
		(size_t)(inbox.list + --inbox.count - oldest) * sizeof(*oldest));
}

static void close_questions(const struct event *event)
{
	for (size_t i = 0; i < inbox.count; i++)
		if (event->op == REINS__V1__OP__OP_END
			    ? inbox.list[i].held->actor.run == event->actor.run
			    : inbox.list[i].id == event->ask)
			close_question(&inbox.list[i], event);
	while (inbox.closed_count > MAX_CLOSED || inbox.closed_bytes > CLOSED_BUDGET)
		forget_longest_closed();
	inbox.sought = 0; /* there may be room now */
}

void inbox_take(const struct event *event)
{
	if (event->op == REINS__V1__OP__OP_ANSWER || event->op == REINS__V1__OP__OP_END)
		close_questions(event);
	else if (event_is_question(event))
		add(event);
	else if (event_is_held(event) && inbox_find(event->ask))
		inbox_find(event->ask)->calls++;
}

/* The first after the one that was last sought, or 0. */
static uint64_t next_missing(void)
{
	uint64_t first = 0;

	for (size_t i = 0; i < roster.count; i++) {
		const RunInfo *run = roster.by_id[i]->info;

		for (size_t k = 0; k < run->n_questions && has_room(run, run->questions[k]); k++) {
			uint64_t id = run->questions[k];

			if (id > inbox.sought && (!first || id < first) && !inbox_find(id))
				first = id;
		}
	}
	return first;
}

enum progress inbox_advance(void)
{
	if (!inbox.reader.last) {
		uint64_t id = next_missing();

		if (!id)
			return PROGRESS_DONE;
		inbox.sought = id;
		inbox.reader = READER(id, id);
	}
	for (const struct event *event; (event = reader_next(&inbox.reader));)
		if (event_is_question(event) && is_open_in(&roster, event))
			add(event);
	if (inbox.reader.progress != PROGRESS_DONE)
		return inbox.reader.progress;
	reader_rest(&inbox.reader);
	inbox.reader.last = 0;
	return PROGRESS_BUSY;
}

void inbox_free(void)
{
	for (size_t i = 0; i < inbox.count; i++)
		question_free(&inbox.list[i]);
	free(inbox.list);
	reader_rest(&inbox.reader);
	inbox = (struct inbox){ 0 };
}
