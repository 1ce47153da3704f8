/* Whom an agent runs as. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct user {
	uid_t uid;
	gid_t gid;
	char *name; /* may be empty for the caller */
	char *home;
	bool is_caller; /* then nothing changes */
};

/* By name or number. With NULL it is the one who used sudo, or else the caller. */
int user_find(const char *name, struct user *out);
/* Changes the ids, the groups and the variables that name the user. */
int user_become(const struct user *user);
/* Also fits _cleanup_. */
void user_free(struct user *user);
/* Who asked for the run, through sudo or not. */
uid_t invoking_uid(void);
