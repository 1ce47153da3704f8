/* Snapshots of 100,000 files, beside git on the same tree, and thousands of small checkpoints. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/message.h"
#include "support/journal_kit.h"
#include "undo/shelf.h"
#include "undo/snapshot.h"

enum {
	FILES = 100000,
	FILES_PER_FOLDER = 20,
	FOLDERS_PER_FOLDER = 50,
	EDITS = 10,
	ROUNDS = 7,
	CHECKPOINTS = 3000,
	SAMPLE = 101,
};

static const double max_first_ratio = 1, max_later_ratio = 2, max_slowdown = 3;
static char *top;
static uint64_t seed = 1;
static long peak_kb;

static void check(int result)
{
	if (result < 0) {
		fprintf(stderr, "snapshot: %s (%m)\n", failure());
		_exit(1);
	}
}

static double seconds_since(uint64_t start)
{
	return (double)(clock_ns(CLOCK_MONOTONIC) - start) / NS_PER_SECOND;
}

/* Like source code: 2 kB on average, and no two are equal. */
static void write_file(const char *path)
{
	_cleanup_(closep) int fd = open(path, O_WRONLY | O_CREAT, 0644);
	_cleanup_(buffer_free) struct buffer text = { 0 };

	for (uint64_t lines = 1 + draw(&seed) % 100; lines--;)
		buffer_printf(&text, "\tvalue_%u = compute(state, %u);\n",
			      (unsigned)(draw(&seed) % 1000), (unsigned)draw(&seed));
	check(write_all(fd, text.bytes, text.size));
}

static void write_numbered_file(size_t number)
{
	size_t folder = number / FILES_PER_FOLDER;
	_cleanup_(freep) char *outer = xasprintf("package-%zu", folder / FOLDERS_PER_FOLDER);
	_cleanup_(freep) char *inner = xasprintf("%s/module-%zu", outer, folder);
	_cleanup_(freep) char *path = xasprintf("%s/file-%zu.c", inner, number);

	if (number % FILES_PER_FOLDER == 0) {
		mkdir(outer, 0755);
		mkdir(inner, 0755);
	}
	write_file(path);
}

static double time_child(pid_t child, uint64_t start, struct rusage *usage)
{
	int status = -1;

	if (child < 0 || wait4(child, &status, 0, usage) < 0 || status)
		check(fail(-ECHILD, "a command has failed"));
	return seconds_since(start);
}

#define time_command(...) time_program((const char *const[]){ __VA_ARGS__, NULL })

static double time_program(const char *const *arguments)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	pid_t child = fork();

	if (!child) {
		check(freopen("/dev/null", "w", stdout) ? 0 : -1);
		execvp(arguments[0], (char *const *)arguments);
		check(fail_errno("cannot run %s", arguments[0]));
	}
	return time_child(child, start, NULL);
}

static void ignore_progress(void *data, const struct scan_progress *progress)
{
	(void)data, (void)progress;
}

static struct store *open_run(const char *path, uint32_t run, Timeline **timeline)
{
	_cleanup_(closep) int folder = open(path, O_RDONLY);
	struct store *store;

	check(store_open(folder, 10ULL << 30, &store));
	if (timeline_load(store, run, timeline) < 0)
		check(timeline_make(&(struct strings){ (char *[]){ "." }, 1 }, timeline));
	(*timeline)->run = run;
	return store;
}

static void add_snapshot(struct store *store, Timeline *timeline)
{
	const struct scan_options options = { .progress = ignore_progress };
	Snapshot *snapshot;

	check(snapshot_take(store, timeline, &options, &snapshot));
	check(timeline_append(store, timeline, snapshot));
}

/* In a new process, until it is on the disk. */
static double time_snapshot(uint32_t run)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	struct rusage usage;
	pid_t child = fork();
	double seconds;

	if (!child) {
		Timeline *timeline;
		struct store *store = open_run("../store", run, &timeline);

		add_snapshot(store, timeline);
		_exit(0);
	}
	seconds = time_child(child, start, &usage);
	peak_kb = usage.ru_maxrss > peak_kb ? usage.ru_maxrss : peak_kb;
	return seconds;
}

static int by_value(const void *one, const void *other)
{
	const double *a = one, *b = other;

	return (*a > *b) - (*a < *b);
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return values[count / 2];
}

static bool compare(const char *what, double ours, const char *yardstick, double theirs,
		    double limit)
{
	bool is_within = ours <= limit * theirs;

	printf("%-26s %8.1f ms, %s %8.1f ms: %.2f times (limit %g)%s\n", what, ours * 1000,
	       yardstick, theirs * 1000, ours / theirs, limit, is_within ? "" : " TOO SLOW");
	fflush(stdout);
	return is_within;
}

static void settle_disk(void)
{
	_cleanup_(closep) int fd = open(".", O_RDONLY);

	check(syncfs(fd));
}

static bool measure_first(void)
{
	double ours;

	for (size_t i = 0; i < FILES; i++)
		write_numbered_file(i);
	time_command("git", "init", "-q");
	settle_disk();
	ours = time_snapshot(1);
	return compare("first snapshot", ours, "git add -A", time_command("git", "add", "-A"),
		       max_first_ratio);
}

static bool measure_later(void)
{
	double status[ROUNDS], same_run[ROUNDS], new_run[ROUNDS];

	time_command("git", "-c", "user.name=bench", "-c", "user.email=bench@example.test", "-c",
		     "gc.auto=0", "commit", "-qm", "tree");
	time_command("git", "status");
	settle_disk();
	for (uint32_t round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < 2 * EDITS; i++) {
			if (i == EDITS)
				same_run[round] = time_snapshot(1);
			write_numbered_file(draw(&seed) % FILES);
		}
		new_run[round] = time_snapshot(2 + round);
		status[round] = time_command("git", "status");
	}
	return (int)compare("later, in the same run", median(same_run, ROUNDS), "git status",
			    median(status, ROUNDS), max_later_ratio) &
	       (int)compare("later, as a run's first", median(new_run, ROUNDS), "git status",
			    median(status, ROUNDS), max_later_ratio);
}

static double time_checkpoint(struct store *store, Timeline *timeline)
{
	uint64_t start;

	write_file("file.c");
	start = clock_ns(CLOCK_MONOTONIC);
	add_snapshot(store, timeline);
	return seconds_since(start);
}

/* The two take turns, so that both meet the same load. */
static bool measure_checkpoints(void)
{
	_cleanup_(message_freep) Timeline *long_run = NULL, *short_run = NULL;
	_cleanup_(store_closep) struct store *used = NULL, *fresh = NULL;
	double late[SAMPLE], early[SAMPLE];

	check(chdir("../small"));
	used = open_run("../store", 100, &long_run);
	fresh = open_run("../fresh", 100, &short_run);
	for (size_t i = 0; i < CHECKPOINTS; i++)
		time_checkpoint(used, long_run);
	for (size_t i = 0; i < SAMPLE; i++) {
		late[i] = time_checkpoint(used, long_run);
		early[i] = time_checkpoint(fresh, short_run);
	}
	return compare("after 3,000 checkpoints", median(late, SAMPLE), "a new store",
		       median(early, SAMPLE), max_slowdown);
}

static bool measure(void)
{
	_cleanup_(strings_free) struct strings packs = { 0 };
	uint64_t usage;
	bool is_within;
	int store;

	check(chdir(top));
	check(mkdir("work", 0700) | mkdir("small", 0700) | mkdir("store", 0700) |
	      mkdir("fresh", 0700));
	store = open("store", O_RDONLY);
	check(chdir("work"));
	/* Its repository lies outside, so that both see the same 100,000 files. */
	setenv("GIT_DIR", "../git", 1);
	setenv("GIT_WORK_TREE", ".", 1);
	setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
	setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
	is_within = measure_first();
	is_within &= measure_later();
	is_within &= measure_checkpoints();
	check(shelf_usage(store, &usage));
	check(shelf_list(store, PACK_SUFFIX, &packs));
	printf("the store has %.0f MB in %zu packs; a snapshot's peak memory was %ld MB\n",
	       (double)usage / 1e6, packs.count, peak_kb / 1000);
	fflush(stdout);
	return is_within;
}

int main(void)
{
	int status = -1;
	pid_t child;

	check(make_state((void **)&top));
	/* So that the tree is removed after a failure too. */
	child = fork();
	if (!child)
		_exit(!measure());
	waitpid(child, &status, 0);
	return remove_state((void **)&top) < 0 || status;
}
