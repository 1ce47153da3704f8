/* Who may ask the daemon for what. */
#pragma once

#include <sys/socket.h>

#include "daemon/runs.h"

/* May this peer ask anything at all? */
int peer_check(const struct ucred *peer);
/* For a child process. The primary one comes first. */
int peer_groups(int client, uint32_t **groups, size_t *count);
/* The run that holds what cgroup_of_process() gave, or NULL. */
struct run *run_around(const char *cgroup);
/* -EPERM if the process is in a run, or cannot be seen. */
int process_check_outside(pid_t pid);

static inline bool may_see(uid_t uid, const RunInfo *run)
{
	return uid == 0 || uid == run->owner;
}

/* As an event's `by` has it. */
char *person_name(uid_t uid);
/* To a user, another's run is as one that has ended. */
int run_to_steer(uid_t uid, uint32_t id, struct run **out);
/* May the user have this policy, in a new run or in place of that of `reloaded`? */
int quota_check(uid_t uid, const struct build *build, const struct run *reloaded);
/* The part of that which holds even if root caused the new policy. */
int quota_check_memory(uid_t uid, const Build *build, const struct run *reloaded);
int quota_check_view(const View *view);
/* May users add so many bytes to RUNTIME_DIR? */
int quota_check_runtime(uint64_t added);
