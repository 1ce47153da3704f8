/*
 * Finds, on several threads, the folders beneath which nothing has changed, for the scan to skip.
 * It cannot fail: whatever is in doubt is left to the scan.
 */
#pragma once

#include "undo/sight.h"

struct survey {
	struct entry *cleared; /* by inode and content */
	size_t count;
};

/* `old` is what was at `path`. */
struct survey survey_take(const struct sight *sight, const char *path, const struct entry *old);
bool survey_clears(const struct survey *survey, const struct entry *old);
void survey_free(struct survey *survey);
