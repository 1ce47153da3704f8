/* The edges of an interval. tests/host/diff.sh has the everyday cases. */
#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/message.h"
#include "undo/changes.h"
#include "undo/snapshot.h"

#include <cmocka.h>

#define OP(name) REINS__V1__OP__OP_##name

static struct world {
	char top[32];
	char *work;
	int folder;
	struct store *store;
	Timeline *timeline;
	struct footprint *footprint;
	uint64_t seq;
} world;

static Snapshot *take(Reins__Internal__Snapshot__Cause cause)
{
	Snapshot *snapshot;

	assert_int_equal(
		snapshot_take(world.store, world.timeline, &(struct scan_options){ 0 }, &snapshot),
		0);
	snapshot->cause = cause;
	snapshot->first_seq = snapshot->next_seq = world.seq + 1;
	assert_int_equal(timeline_append(world.store, world.timeline, snapshot), 0);
	return world.timeline->snapshots[world.timeline->n_snapshots - 1];
}

static int set_up(void **state)
{
	(void)state;
	world = (struct world){ .top = "/tmp/reins-changes-XXXXXX", .footprint = footprint_new() };
	assert_non_null(mkdtemp(world.top));
	assert_int_equal(chdir(world.top) | mkdir("store", 0700) | mkdir("work", 0700), 0);
	world.folder = open("store", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	assert_int_equal(chdir("work") | store_open(world.folder, 0, &world.store), 0);
	world.work = realpath(".", NULL);
	assert_int_equal(timeline_make(&(struct strings){ &world.work, 1 }, &world.timeline), 0);
	world.timeline->run = 1;
	(void)take(CAUSE(START));
	return 0;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

static int tear_down(void **state)
{
	(void)state;
	footprint_free(world.footprint);
	message_free(world.timeline);
	store_close(world.store);
	close(world.folder);
	free(world.work);
	return chdir("/") | nftw(world.top, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *content)
{
	assert_int_equal(file_replace(name, text_of(content), 0600), 0);
}

static void did(Op op, const char *name, const char *to)
{
	_cleanup_(freep) char *path = xasprintf("%s/%s", world.work, name);
	_cleanup_(freep) char *other = to ? xasprintf("%s/%s", world.work, to) : NULL;

	footprint_add(world.footprint, &(struct event){ .seq = ++world.seq,
							.op = op,
							.path = text_of(path),
							.to = text_of(other) });
}

/* Each name is followed by its number of steps, and the whole by a `?` for each doubt. */
static void expect(const char *expected)
{
	_cleanup_(changes_free) struct changes changes = { 0 };
	_cleanup_(buffer_free) struct buffer found = { 0 };

	assert_int_equal(changes_find(world.store, world.timeline, world.footprint, 0, &changes),
			 0);
	for (size_t i = 0; i < changes.count; i++)
		buffer_printf(&found, "%s%s:%zu", i ? " " : "",
			      changes.list[i].path + strlen(world.work) + 1,
			      changes.list[i].step_count);
	buffer_printf(&found, "%.*s", (int)changes.doubtful, "????");
	assert_string_equal(found.bytes, expected);
}

static void an_event_during_a_scan_counts_on_both_sides(void **state)
{
	(void)state;
	did(OP(WRITE), "earlier", NULL);
	did(OP(WRITE), "seen", NULL);
	did(OP(WRITE), "missed", NULL);
	put("seen", "run");
	take(CAUSE(SETTLED))->first_seq = 2;
	put("missed", "run");
	put("earlier", "person");
	(void)take(CAUSE(END));
	expect("missed:1 seen:1");
}

static void an_effect_may_come_after_the_scan_that_its_event_preceded(void **state)
{
	uint64_t time;

	(void)state;
	did(OP(CREATE), "old", NULL);
	did(OP(CREATE), "late", NULL);
	did(OP(CREATE), "spent", NULL);
	put("spent", "run");
	/* Ahead of the clock, so that no effect is too late on a slow machine. */
	time = take(CAUSE(TOOL_CALL))->time += 60 * NS_PER_SECOND;
	world.footprint->touches[0].time = time - 2 * NS_PER_SECOND;
	world.footprint->touches[1].time = world.footprint->touches[2].time =
		time - NS_PER_SECOND / 2;
	put("old", "person");
	put("late", "run");
	assert_int_equal(unlink("spent"), 0);
	(void)take(CAUSE(END));
	expect("late:1 spent:1");
}

/* Each event came just before this snapshot, which shows no effect of it. */
static void take_just_after_events(Reins__Internal__Snapshot__Cause cause)
{
	uint64_t time = take(cause)->time;

	for (size_t i = 0; i < world.footprint->count; i++)
		world.footprint->touches[i].time = time;
}

static void only_a_removal_or_a_rename_removes_a_file_late(void **state)
{
	(void)state;
	put("deleted", "text");
	put("moved", "text");
	put("opened", "text");
	put("replaced", "text");
	(void)take(CAUSE(IDLE));
	did(OP(DELETE), "deleted", NULL);
	did(OP(RENAME), "moved", "../away");
	did(OP(WRITE), "opened", NULL);
	did(OP(RENAME), "copy", "replaced");
	take_just_after_events(CAUSE(TOOL_CALL));
	assert_int_equal(
		unlink("deleted") | unlink("moved") | unlink("opened") | unlink("replaced"), 0);
	(void)take(CAUSE(END));
	expect("deleted:1 moved:1");
}

static void no_effect_comes_after_the_runs_end(void **state)
{
	(void)state;
	put("stays", "text");
	(void)take(CAUSE(IDLE));
	did(OP(CREATE), "new", NULL);
	put("new", "run");
	did(OP(DELETE), "stays", NULL);
	did(OP(END), "", NULL);
	take_just_after_events(CAUSE(END));
	assert_int_equal(unlink("stays"), 0);
	(void)take(CAUSE(BEFORE_UNDO));
	expect("new:1");
}

static void a_folder_that_a_scan_saw_under_neither_name_is_followed(void **state)
{
	(void)state;
	assert_int_equal(mkdir("a", 0700), 0);
	put("a/file", "text");
	(void)take(CAUSE(IDLE));
	did(OP(RENAME), "a", "b");
	assert_int_equal(rename("a", "../unseen"), 0);
	take(CAUSE(IDLE))->first_seq = 1;
	assert_int_equal(rename("../unseen", "b"), 0);
	(void)take(CAUSE(END));
	expect("a:1 a/file:1 b:1 b/file:1");
}

static void an_undo_is_not_among_the_changes(void **state)
{
	(void)state;
	did(OP(WRITE), "file", NULL);
	put("file", "run");
	take(CAUSE(BEFORE_UNDO))->first_seq = 1;
	assert_int_equal(unlink("file"), 0);
	(void)take(CAUSE(IDLE));
	(void)take(CAUSE(AFTER_UNDO));
	expect("file:1");
	did(OP(WRITE), "file", NULL);
	put("file", "resumed");
	(void)take(CAUSE(END));
	expect("file:2");
}

static void a_path_that_lost_its_start_matches_by_its_end(void **state)
{
	(void)state;
	footprint_add(world.footprint, &(struct event){ .seq = ++world.seq,
							.op = OP(WRITE),
							.path = text_of("/work/cut"),
							.truncated = true });
	footprint_add(world.footprint, &(struct event){ .seq = ++world.seq,
							.op = OP(WRITE),
							.path = text_of("/work/whole") });
	put("cut", "run");
	put("whole", "person");
	(void)take(CAUSE(END));
	expect("cut:1");
}

static void what_an_unexamined_process_may_hold_is_doubtful(void **state)
{
	(void)state;
	did(OP(WRITE), "log", NULL);
	put("log", "one");
	put("other", "one");
	take(CAUSE(SETTLED))->held_is_incomplete = true;
	assert_int_equal(truncate("log", 1) | truncate("other", 1), 0);
	(void)take(CAUSE(END));
	expect("log:1?");
}

static void a_million_renames_of_one_file_are_not_all_followed(void **state)
{
	(void)state;
	put("a", "text");
	(void)take(CAUSE(IDLE));
	for (int i = 0; i <= 1000 * 1000; i++)
		did(OP(RENAME), i % 2 ? "b" : "a", i % 2 ? "a" : "b");
	assert_int_equal(rename("a", "b"), 0);
	put("theirs", "person");
	(void)take(CAUSE(END));
	expect("a:1 b:1");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_event_during_a_scan_counts_on_both_sides),
		TEST(an_effect_may_come_after_the_scan_that_its_event_preceded),
		TEST(only_a_removal_or_a_rename_removes_a_file_late),
		TEST(no_effect_comes_after_the_runs_end),
		TEST(a_folder_that_a_scan_saw_under_neither_name_is_followed),
		TEST(an_undo_is_not_among_the_changes),
		TEST(a_path_that_lost_its_start_matches_by_its_end),
		TEST(what_an_unexamined_process_may_hold_is_doubtful),
		TEST(a_million_renames_of_one_file_are_not_all_followed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
