/*
 * The input is a run's file in the catalog, and a segment: as it is, and with its blocks sealed and
 * chained anew. Every reader comes to an end, the plain one finds no damage where the verifier
 * found none, and recovery leaves nothing for the next one to do.
 */
#include <fcntl.h>
#include <ftw.h>

#include "base/error.h"
#include "base/file.h"
#include "journal/catalog.h"
#include "journal/cursor.h"
#include "journal/folder.h"
#include "journal/inspection.h"
#include "journal/json.h"
#include "journal/recovery.h"
#include "journal/standing.h"
#include "support/fuzz.h"

#define RUN_FILE "runs/7f3a9c21"

static char state[] = "/tmp/reins-fuzz-XXXXXX";
static char *folder, *segment_path, *run_path;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static void remove_state(void)
{
	(void)nftw(state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	_cleanup_(freep) char *runs = NULL;

	(void)argc, (void)argv;
	require(mkdtemp(state) && atexit(remove_state) == 0);
	folder = folder_of(state);
	segment_path = folder_file(folder, 1, SEGMENT_SUFFIX);
	runs = xasprintf("%s/runs", state);
	run_path = xasprintf("%s/" RUN_FILE, state);
	require(mkdir(folder, PRIVATE_FOLDER) == 0 && mkdir(runs, PRIVATE_FOLDER) == 0);
	return 0;
}

/* A new file, since some file systems write one that is replaced to the disk at once. */
static void put_file(const char *path, struct text content)
{
	_cleanup_(closep) int fd = -1;

	(void)unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, PRIVATE_FILE);
	require(write_all(fd, content.bytes, content.size) == 0);
}

static void read_catalog(struct text content)
{
	_cleanup_(catalog_free) struct catalog catalog = { 0 };
	_cleanup_(buffer_free) struct buffer json = { 0 };
	const RunInfo *run;

	put_file(run_path, content);
	if (catalog_load(state, &catalog) < 0)
		return;
	require(catalog.count + catalog.damaged == 1);
	require((catalog_find(&catalog, strchr(RUN_FILE, '/') + 1, &run) == 0) == catalog.count);
	for (size_t i = 0; catalog.count && i < run->n_labels; i++) {
		struct event event = label_event(run->labels[i]);

		event_append_json(&json, &event);
	}
}

/* Returns whether there was no damage. */
static bool read_events(size_t size)
{
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	const struct event *event;
	size_t faults = 0;
	int got;

	require(cursor_open(state, 0, &cursor) == 0);
	while ((got = cursor_next(cursor, &event)) > 0 || got == -EBADMSG)
		require(got > 0 || faults++ <= size);
	return !got && !faults;
}

static void recover(size_t size)
{
	struct journal_recovery first, second;
	_cleanup_(freep) char *torn = NULL;
	struct tail tail, again;

	if (recover_tail(folder, &tail, &first) < 0)
		return;
	torn = folder_file(folder, frame_next_seq(&tail.last), TORN_SUFFIX);
	require(tail.size + first.torn_bytes == size);
	require(!first.torn_bytes || unlink(torn) == 0);
	/* A damaged block that reaches into what was dropped looks torn itself from then on. */
	if (first.damaged_bytes)
		return;
	require(recover_tail(folder, &again, &second) == 0 && !second.torn_bytes);
	require(memcmp(&tail, &again, sizeof(tail)) == 0);
}

static void read_segment(struct text content)
{
	_cleanup_(inspection_free) struct inspection inspection = { 0 };
	bool is_sound;

	put_file(segment_path, content);
	is_sound = inspection_run(&inspection, state) == 0;
	require(read_events(content.size) || !is_sound);
	recover(content.size);
}

static void seal_blocks(struct text rest, struct buffer *out)
{
	struct frame header, before = { 0 };

	while (rest.size >= sizeof(header)) {
		_cleanup_(freep) struct frame *block = NULL;

		memcpy(&header, rest.bytes, sizeof(header));
		if (frame_length(&header) > rest.size)
			break;
		block = xcalloc(frame_length(&header), 1);
		memcpy(block, text_take(&rest, frame_length(&header)).bytes, frame_length(&header));
		memcpy(block->previous, before.hash, HASH_SIZE);
		frame_seal(block);
		buffer_append(out, block, frame_length(block));
		before = *block;
	}
	buffer_add(out, rest);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(buffer_free) struct buffer sealed = { 0 };
	struct text input = { (const char *)bytes, size };

	read_catalog(input);
	read_segment(input);
	seal_blocks(input, &sealed);
	if (!text_equal(buffer_text(&sealed), input))
		read_segment(buffer_text(&sealed));
	return 0;
}
