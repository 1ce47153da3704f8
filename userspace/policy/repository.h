/*
 * The git repository that the workspace is in. Its files are read, and git is never run: an agent
 * may have written them, and the caller may be root.
 */
#pragma once

#include "base/string_list.h"
#include "policy/policy.h"

/* A rule with no path would cover everything. Nothing can be beneath a device. */
#define NOWHERE "/dev/null/no-repository"

/*
 * If `pattern` starts with <git-dir> or <git-hooks>, appends the one or more absolute paths that
 * this stands for, and returns the rest of the pattern. Otherwise returns NULL. For a pattern that
 * `permits`, it gives only places that an agent cannot have chosen.
 */
const char *repository_places(const char *pattern, const struct policy_context *context,
			      bool permits, struct strings *out);
