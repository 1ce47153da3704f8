/* Chooses events. Every field that is set must match; within one field, any value will do. */
#pragma once

#include "base/string_list.h"
#include "journal/catalog.h"
#include "journal/cursor.h"
#include "journal/dictionary.h"
#include "query/path_test.h"

/* Starts as FILTER_ALL. */
struct filter {
	const RunInfo *run; /* not owned */
	uint64_t from;
	uint64_t since, until; /* both included */
	uint64_t ops;	       /* a bit for each */
	uint64_t verdicts;     /* likewise */
	struct strings patterns;
	struct path_test *paths;
	struct dictionary labels, tool_calls;
	uint64_t statements;		    /* a bit for each, from 1 */
	struct strings tables, aws_actions; /* patterns */

	struct dictionary pids;	     /* of uint32_t */
	struct dictionary processes; /* of struct process_id, with the descendants met so far */
};

#define FILTER_ALL ((struct filter){ .until = UINT64_MAX })

/*
 * The fields are named as the options of `reins log`. An op of "write" stands for every change to a
 * file. A verdict also matches what an audited layer would have refused, and a process its
 * descendants. A label matches the actions of a run that had it, and its setting and release.
 */
int filter_add(struct filter *filter, const char *field, const char *value);
/* Once, after the last field. `~` and `.` are the run's, or with NULL the caller's. */
int filter_finish(struct filter *filter, const RunInfo *run);
/* Also fits _cleanup_. */
void filter_free(struct filter *filter);

/* If so, it must see the run from its start. */
bool filter_follows_processes(const struct filter *filter);
/* A cursor that passes over what the filter has no need to see. */
int filter_open_cursor(const struct filter *filter, const char *state_dir, struct cursor **out);
/* Give it every event of that cursor, in order: it learns from them who descends from whom. */
bool filter_accepts(struct filter *filter, const struct event *event);
/* Is it a checkpoint, which people are shown only if they name that op? */
bool filter_hides(const struct filter *filter, const struct event *event);
/* Does the event say that some which the filter might have accepted were lost? */
bool filter_suffers_loss(const struct filter *filter, const struct event *event);
