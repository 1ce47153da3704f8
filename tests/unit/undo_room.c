#include "support/journal_kit.h"

#include <fcntl.h>

#include "base/message.h"
#include "undo/room.h"
#include "undo/shelf.h"

enum {
	UNIT = 100 << 10,
	LIMIT = 7 * UNIT / 2,
};

struct bench {
	int folder;
	struct store *store;
	struct strings work;
	uint64_t seed;
};

static void bench_close(struct bench *bench)
{
	store_close(bench->store);
	close(bench->folder);
	strings_free(&bench->work);
}

static struct bench bench_open(const char *state)
{
	_cleanup_(freep) char *path = xasprintf("%s/store", state);
	struct bench bench = { 0 };

	strings_take(&bench.work, xasprintf("%s/work", state));
	assert_ok(directory_ensure(bench.work.list[0], 0700));
	assert_ok(directory_ensure(path, 0700));
	bench.folder = open(path, O_RDONLY | O_DIRECTORY);
	assert_ok(store_open(bench.folder, LIMIT, &bench.store));
	return bench;
}

static uint64_t units_used(const struct bench *bench)
{
	uint64_t usage;

	assert_ok(shelf_usage(bench->folder, &usage));
	return usage / UNIT;
}

/* A run whose one file has so many units of new noise. With no id, it never starts. */
static int add_run(struct bench *bench, uint32_t id, size_t units, struct run_ids *expendable)
{
	_cleanup_(freep) char *path = xasprintf("%s/file", bench->work.list[0]);
	_cleanup_(buffer_free) struct buffer noise = { 0 };
	_cleanup_(message_freep) Timeline *timeline = NULL;
	_cleanup_(message_freep) Snapshot *snapshot = NULL;
	int err;

	while (noise.size < units * UNIT)
		buffer_append(&noise, &(uint64_t){ draw(&bench->seed) }, sizeof(uint64_t));
	assert_ok(file_replace(path, buffer_text(&noise), 0600));
	assert_ok(timeline_make(&bench->work, &timeline));
	timeline->run = id;
	err = snapshot_take_instead(bench->store, timeline, NULL, expendable, &snapshot);
	return err < 0 || !id ? err : timeline_append(bench->store, timeline, take_ptr(&snapshot));
}

/* Their ids fall as their times rise. */
static void add_three_runs(struct bench *bench)
{
	for (uint32_t id = 3; id; id--) {
		_cleanup_(freep) char *name = xasprintf("%08x" TIMELINE_SUFFIX, id);
		const struct timespec times[2] = { { .tv_sec = 9 - id }, { .tv_sec = 9 - id } };

		assert_ok(add_run(bench, id, 1, &(struct run_ids){ 0 }));
		assert_int_equal(utimensat(bench->folder, name, times, 0), 0);
	}
}

/* Each id is a digit. */
static unsigned listed(const struct bench *bench)
{
	_cleanup_(run_ids_free) struct run_ids runs = { 0 };
	unsigned digits = 0;

	assert_ok(store_list_runs(bench->store, &runs));
	for (size_t i = 0; i < runs.count; i++)
		digits = digits * 10 + runs.list[i];
	return digits;
}

static void only_as_many_runs_give_way_as_must(void **state)
{
	_cleanup_(bench_close) struct bench bench = bench_open(*state);
	struct run_ids expendable = { (uint32_t[]){ 2, 1 }, 2 };

	add_three_runs(&bench);
	assert_int_equal(listed(&bench), 321);
	assert_ok(add_run(&bench, 4, 1, &expendable));
	assert_int_equal(expendable.count, 1);
	assert_int_equal(listed(&bench), 314);
	assert_int_equal(units_used(&bench), 3);
}

static void a_snapshot_over_the_limit_costs_no_run(void **state)
{
	_cleanup_(bench_close) struct bench bench = bench_open(*state);
	struct run_ids expendable = { (uint32_t[]){ 3, 2, 1 }, 3 };

	add_three_runs(&bench);
	assert_int_equal(add_run(&bench, 4, 4, &expendable), -EDQUOT);
	assert_int_equal(expendable.count, 0);
	assert_int_equal(listed(&bench), 321);
	assert_int_equal(units_used(&bench), 3);
}

static void a_store_full_of_live_runs_keeps_its_limit(void **state)
{
	_cleanup_(bench_close) struct bench bench = bench_open(*state);

	add_three_runs(&bench);
	assert_int_equal(add_run(&bench, 4, 1, &(struct run_ids){ 0 }), -EDQUOT);
	assert_contains(failure(), "would exceed its limit");
	assert_int_equal(listed(&bench), 321);
	assert_int_equal(units_used(&bench), 3);
}

static void a_run_that_never_starts_leaves_nothing(void **state)
{
	_cleanup_(bench_close) struct bench bench = bench_open(*state);

	assert_ok(add_run(&bench, 1, 1, &(struct run_ids){ 0 }));
	assert_ok(add_run(&bench, 0, 2, &(struct run_ids){ 0 }));
	assert_int_equal(units_used(&bench), 3);
	assert_ok(snapshot_discard(bench.store));
	assert_int_equal(units_used(&bench), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STATE_TEST(only_as_many_runs_give_way_as_must),
		STATE_TEST(a_snapshot_over_the_limit_costs_no_run),
		STATE_TEST(a_store_full_of_live_runs_keeps_its_limit),
		STATE_TEST(a_run_that_never_starts_leaves_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
