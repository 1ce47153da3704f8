/* The archivist while its run lives: when it takes a checkpoint, and what it tells the daemon. */
#pragma once

#include "cli/archivist_album.h"

typedef Reins__Internal__Report Report;

struct duty {
	struct album *album;
	int line;     /* to the daemon, or -1 */
	char *cgroup; /* NULL if this process cannot see it */

	struct strings held;  /* at the latest checkpoint */
	uint64_t saved_stamp; /* of those files, then */
	uint64_t seen_stamp;  /* and at the latest look */
	uint64_t costs[2];    /* processor time of the latest two checkpoints */
	uint64_t rested_since;
};

/* Reports to the daemon, and takes the first snapshot into the run's timeline. */
int duty_begin(struct duty *duty, Snapshot *first);
/* Returns after the run's last checkpoint. */
void duty_serve(struct duty *duty);
/* Also fits _cleanup_. */
void duty_free(struct duty *duty);
