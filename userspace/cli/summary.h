/* A run's denials and labels, in a few lines. */
#pragma once

#include "base/table.h"
#include "journal/standing.h"
#include "query/overview.h"

/* What `reins run` says at the end. With no denial it prints nothing, and reads nothing. */
int print_denial_summary(const char *state_dir, const RunInfo *run, FILE *out);

/* "3 actions denied, 1 would be denied" */
void print_denial_count(const struct overview *overview, FILE *out);
/* Prints at most `limit` denials, each group under its rule and reason. Returns how many. */
size_t print_denials(const struct overview *overview, size_t limit, size_t width, FILE *out);

#define LABEL_COLUMNS \
	{ .title = "LABEL" }, { .title = "SET" }, { .title = "SEQ", .right = true }, \
		{ .title = "PROGRAM", .cut = CUT_END }, \
	{ \
		.title = "ACTION", .cut = CUT_END \
	}
/* One for each of those columns. */
void add_label_cells(struct table *table, const RunLabel *label, const RunInfo *run);
