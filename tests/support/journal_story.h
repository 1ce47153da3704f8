/* Two small runs as a daemon would record them, and a way to run `reins` on a state folder. */
#pragma once

#include "journal/catalog.h"
#include "support/journal_kit.h"

#define STORY_TEST(test) cmocka_unit_test_setup_teardown(test, make_story, remove_state)

enum {
	STORY_PI = 0x7f3a9c21,	   /* enforced, and ended */
	STORY_CLAUDE = 0x5b00beef, /* audited, and alive */
	STORY_EVENTS = 32,
	STORY_BLOCK = 8, /* events in each */
};

/* Event N happens N seconds after FIRST_TIME. */
int make_story(void **state);
/* An allowed action of claude's first process, for a test to go on from. */
struct event story_sequel(Op op, const char *path);
void append_to_story(const char *state, const struct event *events, size_t count);
/* Has claude look names up, reach a host and a Unix socket, and be refused each, and by the guard.
 */
void add_names_to_story(const char *state);

struct outcome {
	int status;
	const char *out, *err; /* until the next call */
};

/* Starts the `reins` of this build, in UTC, with its output on these descriptors. `state` may be
 * NULL. */
pid_t start_reins(const char *state, const char *const *words, int out, int err);
int finish_reins(pid_t pid);
struct outcome run_reins(const char *state, const char *const *words);
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define reins(state, ...) run_reins(state, WORDS(__VA_ARGS__))
