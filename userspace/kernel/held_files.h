/* The files that a run can write without making another event: those that it has open or mapped. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/string_list.h"

/*
 * Lists those beneath the folders, sorted, as far as the caller's rights go. Returns whether every
 * process of the cgroup could be examined.
 */
bool held_files_list(const char *cgroup, char *const *folders, size_t folder_count,
		     struct strings *out);
/* A number that changes when one of the files is written. */
uint64_t held_files_stamp(const struct strings *paths);
