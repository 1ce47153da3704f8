/* Warnings about grants: the `allow` rules with `by` or `under`. */
#pragma once

#include "policy/evaluate.h"

/* Grants that reach an interpreter, and those that a run of this user would not get. */
void lint_grants(const struct compiled_policy *policy, uid_t user, struct warnings *warnings);
