/* What the user sees of the first snapshot, on standard error. */
#pragma once

#include "undo/snapshot.h"

struct progress {
	bool has_terminal;
	bool is_drawn, has_bar;
	uint64_t next_drawing;
	struct strings left_out; /* the first few, each with its reason */
	uint64_t left_out_count;
	bool has_too_large;
	size_t forgotten_runs; /* to make room */
};

struct progress progress_begin(void);
struct scan_options progress_options(struct progress *progress);
/* Takes the bar away, and names what a snapshot that succeeded has left out. Another may follow. */
void progress_end(struct progress *progress, bool has_succeeded);
