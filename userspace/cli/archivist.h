/*
 * The process that takes the snapshots of `reins run --undo`. It has the rights of the run's user,
 * is outside the run, and lasts as long as the run does.
 */
#pragma once

#include <stdint.h>

#include "base/string_list.h"
#include "cli/user.h"

/* A zeroed one is none, and the functions after the first do nothing with it. */
struct archivist {
	pid_t pid;
	int channel;
};

/* Returns once it has taken the first snapshot. */
int archivist_start(const struct strings *folders, const struct user *user, struct archivist *out);
/* Returns once that snapshot is safely the run's; the archivist is on its own from then on. */
int archivist_assign(struct archivist *archivist, uint32_t run);
/* Ends one that was not assigned. Also fits _cleanup_. */
void archivist_cancel(struct archivist *archivist);
