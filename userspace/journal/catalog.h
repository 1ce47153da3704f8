/* The runs that the journal has events of, so that finding one needs no scan. */
#pragma once

#include "base/memory.h"
#include "journal/event.h"
#include "reins/internal/catalog.pb-c.h"

typedef Reins__Internal__RunInfo RunInfo;

struct catalog {
	RunInfo **runs; /* oldest first */
	size_t count;
	size_t damaged; /* files that were left out */
};

enum run_mode {
	RUN_ENFORCED,
	RUN_AUDITED, /* all of its own layers are */
	RUN_MIXED,   /* some of its own are audited, or only the host's is */
};

enum run_mode run_mode(const RunInfo *run);
/* "enforce", "audit" or "mixed" */
const char *run_mode_name(enum run_mode mode);

/* Sets the version itself. */
int catalog_save(const char *state_dir, const RunInfo *run);
bool catalog_has(const char *state_dir, uint32_t id);
/* -ENOENT if there is no such run. */
int catalog_get(const char *state_dir, uint32_t id, RunInfo **out);
void run_info_free(RunInfo *run);
DEFINE_CLEANUP(RunInfo *, run_info_free)

int catalog_load(const char *state_dir, struct catalog *out);
typedef bool catalog_sieve(const RunInfo *run, void *data);
/* Shows it each run, in no order, and loads only those that it keeps. */
int catalog_sift(const char *state_dir, catalog_sieve *keeps, void *data, struct catalog *out);
void catalog_free(struct catalog *catalog);
/* By an id, a unique prefix of one, or an agent's name, which means its latest run. */
int catalog_find(const struct catalog *catalog, const char *reference, const RunInfo **out);

/* Forgets the ended runs whose events all came before `seq`. */
int catalog_prune(const char *state_dir, uint64_t seq);
/* Counts an event that is in the journal, and has its seq. */
void run_info_count(RunInfo *run, const struct event *event);
/* As RunInfo has it. */
uint64_t policy_mark(struct text digest);
