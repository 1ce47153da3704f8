/* The counts of a run's limits, by the times of its events. */
#pragma once

#include "policy/evaluate.h"

/* Zeroed has counted nothing. */
struct windows {
	struct window *list;
	size_t count;
};

/* Has the situation ask these windows, as at that time, until the next call. */
void windows_consult(struct windows *windows, uint64_t time, struct situation *situation);
/* The tallies are of a situation that consulted them. */
void windows_count(struct windows *windows, const struct tallies *tallies, uint64_t time);
void windows_free(struct windows *windows);
