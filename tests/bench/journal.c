/*
 * Prints what the daemon spends on an event, from the ring to the written block, and what it costs
 * to store it, to read it back and to make its JSON: journal [WORKLOAD]
 *
 * The workloads are the records that opbench's operations cause. For instructions, have callgrind
 * collect `wake_recorder`.
 */
#include <ftw.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/tool_calls.h"
#include "journal/cursor.h"
#include "journal/json.h"
#include "support/recorder_kit.h"

#define PROGRAM "/scratch/bin/opbench"

enum {
	EVENTS = 120000,
	FILES = 2000,
	TRICKLE = 32, /* about a real agent's events between two ticks */
};

static struct record head = { .actor = { 5000000000, 4000000000, 1, RUN, 812, 800, 1000 },
			      .rule = NO_RULE };
static u64 labels;
static uint64_t stored_bytes, recorder_ns;
static unsigned made;

static __attribute__((noinline)) void wake_recorder(bool is_tick)
{
	uint64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	if (is_tick)
		(void)recorder_flush(); /* the events are counted afterwards */
	else
		recorder_pump();
	recorder_ns += clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start;
}

static void add_path(unsigned number, bool is_new)
{
	char path[128];
	int size = snprintf(path, sizeof(path),
			    "/scratch/tree/project/node_modules/package-%03u/lib/module-%04u.js",
			    number % FILES / 20, number % FILES);

	if (is_new)
		(void)snprintf(path + size, sizeof(path) - (size_t)size, ".%u", number);
	add_field(FIELD_PATH, text_of(path));
}

/* Makes a record of the fields so far, as the kernel would, about `step` ns after the last. */
static void emit(enum op op, u8 flags, unsigned step)
{
	static uint32_t noise = 1;

	if (labels)
		add_field(FIELD_LABELS, text_of_value(&labels));
	/* The low bits of real times are noise, and most of what is left to store. */
	noise = noise * 1664525 + 1013904223;
	head.time += step + (noise >> 21);
	head.op = op;
	head.flags = flags;
	produce(&head);
	made++;
	if (produced - committed >= reinsd.kernel.shared->wake_at)
		wake_recorder(false);
}

static void op_open(unsigned i)
{
	add_path(i, false);
	emit(OP_READ, RECORD_JUDGED, 10000);
}

/* Opens of files whose names never come again. */
static void op_scan(unsigned i)
{
	add_path(i, true);
	emit(OP_READ, RECORD_JUDGED, 10000);
}

static void op_create(unsigned i)
{
	static const enum op ops[] = { OP_CREATE, OP_WRITE, OP_DELETE };

	for (size_t k = 0; k < ARRAY_SIZE(ops); k++) {
		add_path(i, true);
		emit(ops[k], RECORD_JUDGED, 20000);
	}
}

static void op_connect(unsigned i)
{
	const struct endpoint server = { { .bytes = { [10] = 0xff, 0xff, 127, 0, 0, 1 } },
					 .port = 40001,
					 .protocol = PROTOCOL_TCP };
	struct endpoint ends[] = { server, server };

	ends[1].port = (u16)(32768 + i * 7918 % 28232);
	add_field(FIELD_ENDPOINT, text_of_value(&ends[0]));
	emit(OP_CONNECT, RECORD_JUDGED, 20000);
	add_field(FIELD_ENDPOINT, text_of_value(&ends[1]));
	emit(OP_ACCEPT, 0, 20000);
	for (size_t k = 0; k < ARRAY_SIZE(ends); k++) {
		add_field(FIELD_ENDPOINT, text_of_value(&ends[k]));
		add_field(FIELD_TRAFFIC, text_of_value(&(struct traffic){ 0 }));
		emit(OP_CLOSE, 0, 10000);
	}
}

static void op_exec(unsigned i)
{
	static const char argv[] = "opbench\0--exit\0argument";
	const struct record_actor parent = head.actor;

	head.actor.parent_pid = parent.pid;
	head.actor.parent_start = parent.start;
	head.actor.pid = 1000 + i % 7000;
	head.actor.start = head.time;
	emit(OP_FORK, 0, 200000);
	add_field(FIELD_PATH, text_of(PROGRAM));
	add_field(FIELD_ARGV, text_of_value(&argv));
	add_field(FIELD_CWD, text_of("/scratch"));
	add_field(FIELD_CALLED_AS, text_of(PROGRAM));
	emit(OP_EXEC, RECORD_JUDGED, 200000);
	add_field(FIELD_STATUS, text_of_value(&(u32){ 0 }));
	emit(OP_EXIT, 0, 200000);
	head.actor = parent;
}

/* Opens by a run that has two labels, during a tool call. */
static void op_labelled(unsigned i)
{
	if (!labels)
		tool_call_begin(&run_find(RUN)->tool_calls, "toolu_01A09q90qw90lq917835lq9", "ls");
	labels = 3;
	op_open(i);
}

/* Opens that are too slow to fill a block. */
static void op_trickle(unsigned i)
{
	op_open(i);
	if (i % TRICKLE == 0)
		wake_recorder(true);
}

static const struct workload {
	const char *name;
	void (*step)(unsigned i);
} workloads[] = {
	{ "open", op_open },	     { "scan", op_scan }, { "create", op_create },
	{ "connect", op_connect },   { "exec", op_exec }, { "trickle", op_trickle },
	{ "labelled", op_labelled },
};

static int start(const char *state_dir)
{
	int err = start_recorder(state_dir);

	if (err < 0)
		return err;
	add_field(FIELD_PATH, text_of(PROGRAM));
	emit(OP_EXEC, RECORD_JUDGED, 0);
	return recorder_flush();
}

/* Returns the nanoseconds that it took to read the workload's events. */
static int64_t scan(uint64_t from, struct buffer *json)
{
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	uint64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	int got = cursor_open(reinsd.state_dir, from, &cursor);
	const struct event *event;
	unsigned count = 0;

	while (got >= 0 && (got = cursor_next(cursor, &event)) > 0) {
		count++;
		if (json) {
			json->size = 0;
			event_append_json(json, event);
		}
	}
	if (got >= 0 && count != made)
		return fail(-EIO, "%u of %u events came back", count, made);
	return got < 0 ? got : (int64_t)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start);
}

static int weigh(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)path, (void)place;
	if (type == FTW_F)
		stored_bytes += (uint64_t)status->st_size;
	return 0;
}

static uint64_t journal_size(void)
{
	stored_bytes = 0;
	(void)nftw(reinsd.state_dir, weigh, 4, FTW_PHYS);
	return stored_bytes;
}

static int measure(const struct workload *workload)
{
	_cleanup_(buffer_free) struct buffer json = { 0 };
	uint64_t from = recorder_totals()->events + 1, size_before = journal_size();
	int64_t reading, as_json;

	made = 0;
	recorder_ns = 0;
	wake_recorder(false);
	for (unsigned i = 0; made < EVENTS; i++)
		workload->step(i);
	wake_recorder(true);
	reading = scan(from, NULL);
	as_json = reading < 0 ? reading : scan(from, &json);
	if (as_json < 0)
		return (int)as_json;
	printf("journal %-8s for each event: %5.0f ns to record, %4.1f bytes, %3.0f ns to read, "
	       "%4.0f ns as JSON\n",
	       workload->name, (double)recorder_ns / made,
	       (double)(journal_size() - size_before) / made, (double)reading / made,
	       (double)as_json / made);
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

int main(int argc, char **argv)
{
	char state_dir[] = "/tmp/reins-bench-XXXXXX";
	int err = mkdtemp(state_dir) ? start(state_dir) : fail_errno("cannot make %s", state_dir);

	for (size_t i = 0; !err && i < ARRAY_SIZE(workloads); i++)
		if (argc < 2 || strcmp(argv[1], workloads[i].name) == 0)
			err = measure(&workloads[i]);
	if (!err && made < EVENTS)
		err = fail(-EINVAL, "no workload is named %s", argv[1]);
	if (nftw(state_dir, remove_entry, 4, FTW_DEPTH | FTW_PHYS) < 0 && !err)
		err = fail_errno("cannot remove %s", state_dir);
	if (err < 0)
		say("%s", failure());
	return err < 0;
}
