/* What happens to a run between its start and its end. */
#pragma once

#include "daemon/builder.h"

#define TOO_LITTLE_KNOWN \
	"the daemon that started this run left too little about it; its policy stays as it is"

int lifecycle_open(void);
/* Notices from now on when a started run's cgroup is empty, or an attached one's is removed. */
int run_watch(struct run *run);

/*
 * Takes the state, and governs its cgroup if it is attached, or else its first process, which
 * `process` holds.
 */
int run_begin(LiveState *given, struct build *build, int process, struct run **out);
int run_swap_policy(struct run *run, struct build *build);
/* The processes take a moment to follow. */
/* Records which policy it has. */
void run_note_policy(struct run *run);
int run_pause(struct run *run, bool paused);
/* Ends an attached run, and leaves its processes be. */
int run_detach(struct run *run);

/* Ends the suspect runs that are over, and removes the policies that nobody uses. */
void runs_tidy(void);
