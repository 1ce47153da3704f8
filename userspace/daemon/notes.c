#include "daemon/notes.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/addresses.h"
#include "daemon/aftermath.h"
#include "daemon/gateways.h"
#include "daemon/labels.h"
#include "daemon/loop.h"
#include "daemon/questions.h"
#include "daemon/recorder.h"
#include "daemon/tickets.h"
#include "daemon/waiters.h"

enum {
	PIPE_SIZE = 1 << 20,
	READ_SIZE = 64 << 10,
	PAUSE_MS =
		10, /* between two wake-ups for notes, so that a busy gateway's come in batches */
	MAX_DEPARTURES = 8192,
	MAX_READY = 64,
};

/* A request that has left, and has no response yet. */
struct departure {
	u64 id;
	struct policy *policy; /* held, since the event will name its rule; may be NULL */
	struct buffer record;
};

struct notes_reader {
	struct run *run;
	int pipe;
	struct ledger_file ledger;
	struct buffer unread;
	size_t offset; /* of the next note in that */
	struct departure *departures;
	size_t departure_count;
};

static struct notes_reader **readers;
static size_t reader_count;
static int pipes = -1; /* an epoll descriptor */
static struct watch *pipes_watch, *pause_timer;
static u64 earliest = NEVER; /* of the notes that were gathered */

/* A gateway speaks only of requests and statements, and only for its own run. */
static bool decode(const struct notes_reader *reader, struct text bytes, u64 time,
		   struct ring_record *out)
{
	static union {
		struct record head;
		char bytes[MAX_NOTE_SIZE];
	} copy;

	memcpy(copy.bytes, bytes.bytes, bytes.size);
	copy.head.time = time;
	copy.head.actor.run = reader->run->info->id;
	if (record_decode((struct text){ copy.bytes, bytes.size }, out) < 0 ||
	    !op_is_gateways(copy.head.op) || out->fields[FIELD_SOCKET].size ||
	    (copy.head.verdict == VERDICT_ASK) != (out->fields[FIELD_HOLD].size != 0)) {
		recorder_count_malformed();
		return false;
	}
	return true;
}

static void add_event(struct notes_reader *reader, struct text bytes, u64 time, u16 status)
{
	struct ring_record record;

	reader->ledger.recorded++;
	if (!decode(reader, bytes, time, &record) || record.head->verdict == VERDICT_ASK)
		return;
	if (record.head->verdict == VERDICT_KILL)
		actor_kill(&record.head->actor, reader->run->state->cgroup);
	recorder_add_request(&record, status);
}

static void arrive(struct notes_reader *reader, size_t index, u64 time, u16 status)
{
	struct departure departure = reader->departures[index];

	reader->departures[index] = reader->departures[--reader->departure_count];
	add_event(reader, buffer_text(&departure.record), time, status);
	policy_release(departure.policy);
	buffer_free(&departure.record);
}

static void depart(struct notes_reader *reader, const struct note_head *head, struct text bytes)
{
	struct departure departure = { .id = head->id };
	struct record record = { 0 };

	if (reader->departure_count == MAX_DEPARTURES)
		arrive(reader, 0, head->time, 0);
	memcpy(&record, bytes.bytes, MIN(bytes.size, sizeof(record)));
	departure.policy = policy_hold(record.policy);
	buffer_add(&departure.record, bytes);
	array_push(reader->departures, reader->departure_count, departure);
}

static void hold(struct notes_reader *reader, const struct note_head *head, struct text bytes)
{
	struct ring_record record;
	struct hold hold;
	u64 approval;

	if (!decode(reader, bytes, head->time, &record) || record.head->verdict != VERDICT_ASK)
		return;
	memcpy(&hold, record.fields[FIELD_HOLD].bytes, sizeof(hold));
	approval = standing_approval_find(reader->run, hold.scope);
	if (approval) {
		gateway_reply(reader->run, head->id, approval, VERDICT_ALLOW, NULL);
		return;
	}
	hold.key = (struct ticket_key){ .task = head->id };
	record.fields[FIELD_HOLD] = text_of_value(&hold);
	recorder_add_request(&record, 0);
}

static void set_labels(struct run *run, const struct note_head *head, struct text bytes)
{
	struct run_context *context = run_context_of(run);
	struct label_wish wish = { 0 };
	u64 named = labels_named_by(run->policy->live), had;

	memcpy(&wish, bytes.bytes, MIN(bytes.size, sizeof(wish)));
	__atomic_fetch_or(&context->carried, wish.carried & named & reinsd.kernel.contexts->carried,
			  __ATOMIC_SEQ_CST);
	had = __atomic_fetch_or(&context->labels, wish.labels & named, __ATOMIC_SEQ_CST);
	gateway_reply(run, head->id, wish.labels & named & ~had, VERDICT_ALLOW, NULL);
}

static void look_up(const struct run *run, const struct note_head *head, struct text name)
{
	char list[MAX_REMARK_SIZE];

	addresses_list(run->addresses, name, list, sizeof(list));
	gateway_reply(run, head->id, 0, VERDICT_ALLOW, list);
}

static void take(struct notes_reader *reader, const struct note_head *head, struct text bytes)
{
	u32 policy = 0;

	switch (head->type) {
	case NOTE_EVENT:
		add_event(reader, bytes, head->time, head->number);
		break;
	case NOTE_DEPART:
		depart(reader, head, bytes);
		break;
	case NOTE_ARRIVE:
		for (size_t i = 0; i < reader->departure_count; i++)
			if (reader->departures[i].id == head->id)
				arrive(reader, i, head->time, head->number);
		break;
	case NOTE_HOLD:
		hold(reader, head, bytes);
		break;
	case NOTE_GAIN:
		set_labels(reader->run, head, bytes);
		break;
	case NOTE_WITHDRAW:
		waiters_withdraw_request(reader->run, head->id);
		questions_hurry();
		break;
	case NOTE_FETCH:
	case NOTE_REFETCH:
		memcpy(&policy, bytes.bytes, MIN(bytes.size, sizeof(policy)));
		gateway_supply(reader->run, head, policy);
		break;
	case NOTE_LOOKUP:
		look_up(reader->run, head, bytes);
		break;
	default:
		recorder_count_malformed();
	}
}

/* Returns whether the next note is whole. After one that is too long, none can be found. */
static bool peek(struct notes_reader *reader, struct note_head *head)
{
	size_t left = reader->unread.size - reader->offset;

	if (left < sizeof(*head))
		return false;
	memcpy(head, reader->unread.bytes + reader->offset, sizeof(*head));
	if (head->size <= MAX_NOTE_SIZE)
		return left - sizeof(*head) >= head->size;
	recorder_count_malformed();
	reader->offset = reader->unread.size;
	return false;
}

/* Returns the time of the first note that is left. */
static u64 take_until(struct notes_reader *reader, u64 time)
{
	struct note_head head;

	while (peek(reader, &head)) {
		const char *bytes = reader->unread.bytes + reader->offset + sizeof(head);

		if (head.time > time)
			return head.time;
		reader->offset += sizeof(head) + head.size;
		take(reader, &head, (struct text){ bytes, head.size });
	}
	if (reader->offset == reader->unread.size) {
		buffer_free(&reader->unread);
		reader->offset = 0;
	}
	return NEVER;
}

bool notes_are_due(u64 time)
{
	return earliest <= time;
}

void notes_take_until(u64 time)
{
	if (!notes_are_due(time))
		return;
	earliest = NEVER;
	for (size_t i = 0; i < reader_count; i++) {
		u64 next = take_until(readers[i], time);

		earliest = MIN(earliest, next);
	}
}

/* What does not fit stays in the pipe, where it slows that gateway alone. */
static void gather(struct notes_reader *reader, size_t limit)
{
	struct buffer *unread = &reader->unread;
	ssize_t size = READ_SIZE;

	if (reader->offset) {
		unread->size -= reader->offset;
		memmove(unread->bytes, unread->bytes + reader->offset, unread->size);
		reader->offset = 0;
	}
	while (size == READ_SIZE && unread->size < limit) {
		size = read(reader->pipe, buffer_reserve(unread, READ_SIZE), READ_SIZE);
		buffer_commit(unread, (size_t)MAX(size, 0));
	}
	earliest = 0;
}

void notes_gather(void)
{
	struct epoll_event ready[MAX_READY];
	int count = MAX_READY;

	for (size_t seen = 0; count == MAX_READY && seen < reader_count; seen += MAX_READY) {
		count = epoll_wait(pipes, ready, MAX_READY, 0);
		for (int i = 0; i < count; i++)
			gather(ready[i].data.ptr, PIPE_SIZE);
	}
}

void notes_commit(void)
{
	for (size_t i = 0; i < reader_count; i++)
		ledger_commit(&readers[i]->ledger);
}

static void on_notes(void)
{
	recorder_pump();
	timer_start(pause_timer, PAUSE_MS);
}

static void on_pause_end(void)
{
	if (earliest == NEVER)
		watch_resume(pipes_watch);
	else
		on_notes();
}

static void watch_pipes(void)
{
	pipes = epoll_create1(EPOLL_CLOEXEC);
	if (pipes < 0)
		return;
	pause_timer = timer_new(on_pause_end);
	pipes_watch = watch_once(pipes, on_notes);
	watch_resume(pipes_watch);
}

static int watch_pipe(struct notes_reader *reader)
{
	struct epoll_event wish = { .events = EPOLLIN, .data.ptr = reader };

	if (pipes < 0)
		watch_pipes();
	(void)fcntl(reader->pipe, F_SETPIPE_SZ, PIPE_SIZE); /* a smaller one is only slower */
	if (fcntl(reader->pipe, F_SETFL, O_NONBLOCK) < 0 ||
	    epoll_ctl(pipes, EPOLL_CTL_ADD, reader->pipe, &wish) < 0)
		return fail_errno("cannot watch a pipe");
	return 0;
}

int notes_open(struct run *run, struct notes_reader **out, int *pipe)
{
	struct notes_reader *reader;
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno("cannot make a pipe");
	*pipe = ends[1];
	*out = reader = xcalloc(1, sizeof(*reader));
	*reader = (struct notes_reader){ .run = run, .pipe = ends[0] };
	array_push(readers, reader_count, reader);
	err = ledger_file_open(run, &reader->ledger);
	if (!err)
		err = watch_pipe(reader);
	return err < 0 ? err : reader->ledger.fd;
}

void notes_close(struct notes_reader *reader)
{
	if (!reader)
		return;
	(void)recorder_catch_up(); /* a journal that fails says so */
	gather(reader, 2UL * PIPE_SIZE + READ_SIZE);
	take_until(reader, NEVER);
	while (reader->departure_count)
		arrive(reader, 0, clock_ns(CLOCK_BOOTTIME), 0);
	waiters_withdraw_request(reader->run, 0);
	questions_hurry();
	labels_note_untold(reader->run);
	(void)recorder_flush();
	for (size_t i = 0; i < reader_count; i++)
		if (readers[i] == reader)
			readers[i] = readers[--reader_count];
	/* A child that has not run its program yet may still have the pipe open. */
	epoll_ctl(pipes, EPOLL_CTL_DEL, reader->pipe, NULL);
	close(reader->pipe);
	closep(&reader->ledger.fd);
	buffer_free(&reader->unread);
	free(reader->departures);
	free(reader);
}
