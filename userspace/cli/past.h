/* What `reins diff` and `reins undo` share: a run, its snapshots, and what its events say. */
#pragma once

#include "cli/reading.h"
#include "undo/changes.h"
#include "undo/elsewhere.h"
#include "undo/limits.h"

/* Zero it, and set `source.state_dir` if the user named one. */
struct past {
	struct record_source source; /* `source.run` is the run */
	struct store *store;
	Timeline *timeline;
	size_t since;	   /* the index of the last snapshot that ended before the chosen event */
	uint64_t next_seq; /* follows the run's events: both seqs of a snapshot that is taken now */
	struct footprint *footprint;
	struct elsewhere *elsewhere; /* from the chosen event on */
	/* Each is a reason why changes may be missing, such as "the run lost 12 events". */
	struct strings gaps;

	struct undo_limits limits;
	int folder;	    /* of the store */
	bool is_up_to_date; /* the daemon says that the snapshots have all that the run has done */
};

/* Of `--to` or `--from`. Anything but a positive number is a usage error. */
int past_parse_seq(const char *option, const char *value, uint64_t *out);
/*
 * Reads the run's events, becomes the run's user for good, and only then opens the store. `seq`
 * chooses an event of the run, or with 0 its start.
 */
int past_open(struct past *past, const char *run, uint64_t seq);
/* Appends them as absolute paths. From outside the run's folders, `.` is the workspace. */
int past_resolve_paths(const struct past *past, char *const *paths, size_t count,
		       struct strings *out);
/*
 * The run's changes after `since`, at or beneath the `paths` that the user typed, if any. For a run
 * with no final snapshot it takes the present state, and says so. It may add to `gaps`.
 */
int past_find_changes(struct past *past, char *const *paths, size_t path_count,
		      struct changes *out);
/* Adds a gap for the `doubtful` of some changes, unless that is 0. */
void past_note_doubts(struct past *past, size_t doubtful);
/* The run's first move into its folders of something that it did not make, or NULL. */
char *past_describe_import(const struct past *past);
/* Also fits _cleanup_. */
void past_close(struct past *past);
