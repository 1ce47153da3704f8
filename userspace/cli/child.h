/* The command of `reins run`. To its caller, `reins` must behave as that command would. */
#pragma once

#include <signal.h>
#include <stdint.h>

#include "cli/user.h"
#include "client/client.h"

enum {
	EXIT_REINS_FAILED = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

struct child {
	pid_t pid;
	int gate; /* the child runs the command once an Outfit comes, and ends if this closes first
		   */
};

/* Forks a child that waits. It has become the user by then, so that this is not judged. */
int child_prepare(char *const *argv, const struct user *user, struct child *out);
/* Ends a child that never ran. */
void child_cancel(struct child *child);
/* Lets it run, passes signals and stops on, and returns its status as wait() gives it.
 * `outfit` may be NULL. */
int child_supervise(struct child *child, uint32_t run, const Outfit *outfit);
/* Becomes the command, or says why not and returns the exit status. */
int child_exec(char *const *argv);
/* Ends this process as the child ended, if that was by a signal; or returns the exit status. */
int child_imitate_end(int status);
