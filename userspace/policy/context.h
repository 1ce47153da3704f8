/* What `~` and `.` would stand for in a run that began here and now. */
#pragma once

#include "policy/policy.h"

/*
 * The workspace is the current folder. With a NULL `home`, that is the caller's: $HOME, or under
 * sudo the invoking user's. It need not exist.
 */
int context_find(const char *home, struct policy_context *out);
/* The user that it would run as: the caller, or under sudo the invoking user. */
uid_t context_user(void);
/* By the user database, for `owner_home`. The caller frees it. */
char *context_home_of(uid_t uid);
/* Only for what context_find() gave. Also fits _cleanup_. */
void context_free(struct policy_context *context);
