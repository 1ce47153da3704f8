/* The users' undo stores. The daemon hands out their descriptors, and never reads one as root. */
#pragma once

#include "daemon/control.h"
#include "undo/limits.h"

/* Prunes them too, now and from time to time. */
void stores_apply(struct undo_limits given);
/* For a full disk: empties the stores that their users have stuffed. */
void stores_reclaim(void);
void serve_undo_store(struct call *call);
