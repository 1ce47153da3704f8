/* A process that acts for a user outside any run. This is for a child of the daemon: it waits. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"

struct principal {
	uid_t uid;
	const uint32_t *groups; /* the primary one first; with none, all that the user has */
	size_t group_count;
};

struct errand {
	struct principal user;
	unsigned seconds;
	int input; /* 0 for none */
	int line;  /* likewise; it is given up when this becomes readable */

	char *const *command;
	size_t word_count;
	const char *folder;
	char *const *variables; /* beside PATH, HOME and the like, or in their place */
	size_t variable_count;

	/* Or else this, which writes to standard output, and whose cause becomes the errand's. */
	int (*work)(const void *data);
	const void *data;

	struct buffer output, errors;
	int status; /* as wait() gives it */
};

/* Succeeds if the process ends in time, in whatever way. Its process group ends with the call. */
int errand_run(struct errand *errand);
/* Fails unless it exited with 0. The cause quotes `remark`. */
int errand_check(const struct errand *errand, const char *remark);
/* Of its standard error. */
char *errand_last_words(struct errand *errand);
