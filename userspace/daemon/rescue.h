/*
 * Continues the held processes if the daemon dies; with no daemon, the kernel then denies their
 * calls. Each of the two means has a gap that the other covers.
 */
#pragma once

#include <sys/types.h>

/* Works whatever dies with the daemon, but only for a hold that the daemon has heard of. */
struct lifeline {
	int ends[2]; /* -1 if there was no room for it */
};

struct lifeline lifeline_tie(pid_t pid);
void lifeline_untie(const struct lifeline *lifeline);

/* A child that outlives the daemon by a moment. It finds every hold, unless it is killed too. */
void keeper_ensure(void);
