/* The runs that the kernel governs, found without adopting them, whichever build made the maps. */
#pragma once

#include "daemon/runs.h"

struct governed {
	struct run *runs; /* only with a state, an info and a cgroup; id 0 if its stash is lost */
	size_t count;
};

int governed_list(struct governed *out);
void governed_free(struct governed *governed);
/* For a message. The caller frees it. */
char *governed_name(const struct run *run);

/* Returns once none of their tasks runs. Adopting a run thaws it too. */
int governed_freeze(void);
/* Leaves those frozen that were paused, and failure() as it is. */
void governed_thaw(void);
