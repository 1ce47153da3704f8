/* From recorded runs to an allow-list. */
#pragma once

#include "base/buffer.h"
#include "journal/catalog.h"
#include "policy/policy.h"

struct lesson {
	struct buffer policy; /* YAML, in ASCII */
	struct warnings warnings;
	bool is_damaged; /* the journal is */
};

/*
 * The runs' order does not matter. A NULL `state_dir` is as for cursor_open(). `out` starts zeroed,
 * and needs lesson_free() after a failure too.
 */
int lesson_learn(const char *state_dir, const RunInfo *const *runs, size_t count,
		 struct lesson *out);
/* Also fits _cleanup_. */
void lesson_free(struct lesson *lesson);
