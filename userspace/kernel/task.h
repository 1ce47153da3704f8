/* What /proc tells of a process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MIXED_UIDS ((uid_t) - 1)

struct task {
	pid_t parent;
	uid_t uid;		 /* or MIXED_UIDS, if the real, effective and saved ones differ */
	bool cannot_gain_rights; /* it has one thread, and that has no_new_privs */
};

int task_read(pid_t pid, struct task *out);
/* In ticks since the boot; UINT64_MAX if it is gone. */
uint64_t task_start_time(pid_t pid);
/* A path that leads to its root folder. The caller frees it. */
char *task_root(pid_t pid);
/* Its current folder, from its own root. */
int task_folder(pid_t pid, char **out);
int task_program(pid_t pid, char **out);
/* The signals that wait for the process and that its first thread does not block, from bit 0. */
uint64_t task_pending_signals(pid_t pid);
/* The value that it started with, or NULL. The caller frees it. */
char *task_variable(pid_t pid, const char *name);
/* 0 for a pid is the caller. */
int task_netns(pid_t pid, uint32_t *out);

/* A descriptor for the process. While that lives, so that the pid means no other, it is not ready.
 */
int task_hold(pid_t pid);
bool task_lives(int held);
