/* The way to a user's undo store, STATE/undo/UID, and to the archivists that fill it. */
#pragma once

#include <sys/types.h>

#include "client/client.h"
#include "undo/limits.h"

enum {
	MAX_UNDO_PROBLEM = 2000, /* bytes that an archivist may tell of a failure */
};

/*
 * Returns the folder's descriptor. With no state folder the daemon gives it, and only to that user
 * or root. Without `create`, one that is not there is an error. `limits` may be NULL.
 */
int client_open_undo_store(const char *state_dir, uid_t user, bool create,
			   struct undo_limits *limits);
/* Leaves the limits where the function above finds them. */
int undo_limits_save(const char *state_dir, struct undo_limits limits);
/* More than reins can have put in a store, under these limits or any earlier ones. */
uint64_t undo_limits_bound(const char *state_dir, struct undo_limits limits);

/*
 * Waits until the store has all that the run has done so far, and warns if it has not, or if one of
 * the run's checkpoints has failed. Returns whether all is well.
 */
bool client_await_checkpoint(const RunInfo *run);
