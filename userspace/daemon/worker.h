/* Child processes, for work that could hang, take long or need much memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct job {
	void (*work)(void *data);		/* in the child, which then ends */
	void (*done)(void *data, bool is_late); /* in the daemon; NULL to wait for it instead */
	void *data;
	int kept[8];	  /* the descriptors that the child keeps; the others are 0 or -1 */
	unsigned seconds; /* then it is killed; 0 for never, not even when the daemon ends */
};

/* `done` is called only if this succeeds. */
int worker_start(const struct job *job);
/* For a child that lasts at most as long as the daemon, and whose end the caller sees to. */
pid_t worker_spawn(const struct job *job);

/* In a child: gives up the kernel's memory, and for good all but this mask of capabilities. */
int worker_confine(uint32_t capabilities);
