/* The kernel's tickets, and the processes that are stopped for them. */
#pragma once

#include "daemon/runs.h"

/* Is there one, and is it that process's? A task's address passes to others when it ends. */
bool ticket_find(const struct ticket_key *key, pid_t pid, struct ticket *out);
void ticket_remove(const struct ticket_key *key);

/* A descriptor for the process, or -1 if it has ended or is not in that cgroup of a run. */
int held_process_open(const char *cgroup, pid_t pid);
void held_process_continue(const char *cgroup, pid_t pid);

/* Continues every process that has a ticket. It needs nothing of the daemon's list of runs. */
void tickets_continue_all(void);
/* Removes those of the runs that have ended, and of the others all but the standing approvals. */
void tickets_clear(void);
/* Removes all of that run's, and continues their processes. */
void tickets_clear_run(const struct run *run);

size_t standing_approvals_count(const struct run *run);
int standing_approval_add(const struct run *run, u64 scope, u64 question);
/* The seq of its question, or 0. */
u64 standing_approval_find(const struct run *run, u64 scope);
