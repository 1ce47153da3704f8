/*
 * Prints what the journal costs for a flood of opens like that of the reference workload: to write
 * an event, to store it, to read it back and to make its JSON.
 *
 * With any argument, each event also has two labels and a tool call. docs/performance.md says
 * how to count its instructions.
 */
#include <ftw.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "journal/cursor.h"
#include "journal/json.h"
#include "journal/writer.h"

enum {
	EVENTS = 1000000,
	FILES = 2000,
	PATH_SIZE = 96,
};

static struct text paths[FILES];
static uint64_t stored_bytes;
static bool has_context;

static void make_paths(void)
{
	static char bytes[FILES][PATH_SIZE];

	for (int i = 0; i < FILES; i++) {
		(void)snprintf(bytes[i], PATH_SIZE,
			       "/home/dev/project/node_modules/package-%03d/lib/module-%04d.js",
			       i / 20, i);
		paths[i] = text_of(bytes[i]);
	}
}

static __attribute__((noinline)) int write_flood(struct journal *journal)
{
	struct event event = {
		.time = clock_ns(CLOCK_REALTIME),
		.actor = { .run = 0x7f3a9c21,
			   .uid = 1000,
			   .process = { 1, 812, 5000000000 },
			   .parent = { 1, 800, 4000000000 },
			   .agent = text_of("pi"),
			   .exe = text_of("/usr/bin/node") },
		.op = REINS__V1__OP__OP_READ,
		.verdict = REINS__V1__VERDICT__VERDICT_ALLOW,
	};
	uint32_t noise = 1;
	int err = 0;

	if (has_context) {
		event.labels = (struct text){ "private\0untrusted", sizeof("private\0untrusted") };
		event.tool_call = text_of("toolu_01A09q90qw90lq917835lq9");
	}
	for (unsigned i = 0; !err && i < EVENTS; i++) {
		/* The low bits of real times are noise, and most of what is left to store. */
		noise = noise * 1664525 + 1013904223;
		event.time += 3000 + (noise >> 21);
		event.path = paths[i % FILES];
		journal_append(journal, &event);
		if (journal_block_is_full(journal))
			err = journal_flush(journal, (struct bookmark){ 1, i });
	}
	return err < 0 ? err : journal_flush(journal, (struct bookmark){ 1, EVENTS });
}

static int write_events(const char *state_dir)
{
	_cleanup_(journal_closep) struct journal *journal = NULL;
	struct journal_recovery recovery;
	int err = journal_open(state_dir, &journal, &recovery);

	return err < 0 ? err : write_flood(journal);
}

static int scan(const char *state_dir, struct buffer *json)
{
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	int got = cursor_open(state_dir, 0, &cursor);
	const struct event *event;
	unsigned count = 0;

	while (got >= 0 && (got = cursor_next(cursor, &event)) > 0) {
		count++;
		if (json) {
			json->size = 0;
			event_append_json(json, event);
		}
	}
	return got < 0 || count == EVENTS ? got : fail(-EIO, "only %u events came back", count);
}

static int read_events(const char *state_dir)
{
	return scan(state_dir, NULL);
}

static int read_as_json(const char *state_dir)
{
	_cleanup_(buffer_free) struct buffer json = { 0 };

	return scan(state_dir, &json);
}

static int measure(const char *title, int (*work)(const char *state_dir), const char *state_dir)
{
	uint64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	int err = work(state_dir);
	double each = (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start) / EVENTS;

	if (!err)
		printf("journal %-20s %8.0f ns an event %8.1f million a second\n", title, each,
		       1e3 / each);
	return err;
}

static int weigh_and_remove(const char *path, const struct stat *status, int type,
			    struct FTW *place)
{
	(void)place;
	if (type == FTW_F)
		stored_bytes += (uint64_t)status->st_size;
	return remove(path);
}

int main(int argc, char **argv)
{
	char state_dir[] = "/tmp/reins-bench-XXXXXX";
	int err = mkdtemp(state_dir) ? 0 : fail_errno("cannot make %s", state_dir);

	(void)argv;
	has_context = argc > 1;
	make_paths();
	if (!err)
		err = measure("append and flush", write_events, state_dir);
	if (!err)
		err = measure("read", read_events, state_dir);
	if (!err)
		err = measure("read as JSON", read_as_json, state_dir);
	if (nftw(state_dir, weigh_and_remove, 4, FTW_DEPTH | FTW_PHYS) < 0 && !err)
		err = fail_errno("cannot remove %s", state_dir);
	if (err < 0)
		say("%s", failure());
	else
		printf("journal %-20s %8.1f bytes an event\n", "size",
		       (double)stored_bytes / EVENTS);
	return err < 0;
}
