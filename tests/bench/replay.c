/*
 * Prints how fast `reins replay` reads and judges a run, and fails past a limit. The time is all
 * the CPU time of that one process, so loading the policy and reading the record are included.
 */
#include "support/journal_kit.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "support/journal_story.h"
#include "support/scene.h"

enum {
	PROCESSES = 10000,
	EVENTS_IN_EACH = 100,
	EVENTS = PROCESSES * EVENTS_IN_EACH,
	FILES = 200000,
	FILES_IN_FOLDER = 10,
	TRIES = 3,
};

static const char policy[] =
	"version: 1\n"
	"rules:\n"
	"  - include: default\n"
	"  - {label: private, after: read, path: ./customers}\n"
	"  - {deny: exec, program: git, args: [push, '{-f,--force*}']}\n"
	"  - {deny: read, path: ./vendor, under: npm}\n"
	"  - {allow: delete, limit: 100000/second}\n"
	"  - {ask: delete}\n"
	"  - {allow: write, path: [., /tmp]}\n"
	"  - {deny: write}\n"
	"  - {allow: connect, host: '*.example.org', port: 443, unless: private}\n"
	"  - {deny: connect}\n";

static struct formatted draw_name(uint64_t *seed)
{
	unsigned file = draw(seed) % FILES;
	struct formatted name;

	(void)snprintf(name.text, sizeof(name.text), "package-%05u/lib/module-%06u.js",
		       file / FILES_IN_FOLDER, file);
	return name;
}

/* Of its 100 events, 70 are reads and 24 changes. The policy would refuse one. */
static void play_process(struct scene *scene, unsigned pid, uint64_t *seed)
{
	assert_ok(scene_play(scene, "%u fork 100", pid));
	assert_ok(scene_play(scene, "%u exec node --enable-source-maps build.js --out dist", pid));
	assert_ok(scene_play(scene, "%u dns registry.example.org", pid));
	assert_ok(scene_play(scene, "%u connect registry.example.org 443", pid));
	for (unsigned i = 0; i < 70; i++)
		assert_ok(scene_play(scene, "%u read %s/%s", pid,
				     i % 3 ? "./node_modules" : "/usr/share/nodejs",
				     draw_name(seed).text));
	for (unsigned i = 0; i < 4; i++) {
		struct formatted name = draw_name(seed);

		assert_ok(scene_play(scene, "%u create ./dist/%s.tmp", pid, name.text));
		assert_ok(scene_play(scene, "%u write ./dist/%s.tmp", pid, name.text));
		assert_ok(scene_play(scene, "%u setattr ./dist/%s.tmp", pid, name.text));
		assert_ok(scene_play(scene, "%u rename ./dist/%s.tmp ./dist/%s", pid, name.text,
				     name.text));
		assert_ok(scene_play(scene, "%u write ./dist/%s", pid, draw_name(seed).text));
		assert_ok(scene_play(scene, "%u delete ./dist/%s", pid, draw_name(seed).text));
	}
	assert_ok(scene_play(scene, "%u read ~/.ssh/id_%u", pid, pid % 100));
	assert_ok(scene_play(scene, "%u exit 0", pid));
}

static void record_run(const char *state)
{
	_cleanup_(scene_closep) struct scene *scene = NULL;
	uint64_t seed = 1;

	assert_ok(scene_open(state, &scene));
	assert_ok(scene_play(scene, "start 7f3a9c21 agent /home/dev/project"));
	assert_ok(scene_play(scene, "pace 50"));
	assert_ok(scene_play(scene, "100 read ./package.json"));
	for (unsigned i = 0; i < PROCESSES; i++)
		play_process(scene, 101 + i, &seed);
	assert_ok(scene_play(scene, "end"));
	assert_ok(scene_play(scene, "flush"));
}

static double seconds_of_children(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* `state` is NULL for an exported file. It takes the best of a few tries. */
static bool measure(const char *source, const char *state, const char *const *words, double least)
{
	double best = 0;

	for (unsigned i = 0; i < TRIES && (!i || state); i++) {
		double start = seconds_of_children(), rate;
		struct outcome outcome = run_reins(state, words);

		rate = EVENTS / (seconds_of_children() - start);
		best = rate > best ? rate : best;
		assert_contains(outcome.out, "940,001 actions, 10,000 verdicts would change");
	}
	printf("replay  %-9s %9.0f events a second (at least %7.0f)%s\n", source, best, least,
	       best >= least ? "" : "  FAILED");
	return best >= least;
}

static bool measure_file(const char *state, const char *format, double least)
{
	_cleanup_(closep) int fd = open("events", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	assert_int_equal(finish_reins(start_reins(state, WORDS("export", "--format", format), fd,
						  STDERR_FILENO)),
			 0);
	return measure(format, NULL, WORDS("replay", "--from", "events", "-p", "policy.yaml"),
		       least);
}

int main(void)
{
	void *state;
	bool fit = true;

	if (make_state(&state) != 0 || chdir(state) < 0)
		return 1;
	record_run(state);
	put_content("policy.yaml", TEXT(policy));
	fit &= measure("journal", state, WORDS("replay", "agent", "-p", "policy.yaml"), 1000000);
	fit &= measure_file(state, "protobuf", 250000);
	fit &= measure_file(state, "json", 50000);
	return remove_state(&state) != 0 || !fit;
}
