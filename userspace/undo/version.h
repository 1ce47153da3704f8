/* Takes one step out of a file that others may have changed since. */
#pragma once

#include "undo/plan.h"

/* As entry_is_same(). Returns 1 or 0, or a negative errno. */
int version_is(struct store *store, const struct version *version, const struct entry *entry);

/*
 * Makes `version` what it would be had `before` never become `after`. Returns an enum conflict, or
 * a negative errno.
 */
int version_take_back(struct store *store, const struct version *before, const struct entry *after,
		      struct version *version);
void version_set(struct version *version, const struct version *value);
/* Also fits _cleanup_. */
void version_free(struct version *version);
