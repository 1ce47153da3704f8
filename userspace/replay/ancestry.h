/* Each process's tools, for `by` and `under`, from the fork and exec events; see bpf/tools.c. */
#pragma once

#include "journal/dictionary.h"
#include "replay/judge.h"

/* Zeroed but for its policy, it knows no process. */
struct ancestry {
	const struct compiled_policy *policy;
	struct dictionary ids;
	struct kin *list;
	size_t count;
	bool has_root; /* the run has been root */
};

/* Sets the tools of the event's process. */
void ancestry_describe(struct ancestry *ancestry, const struct event *event, struct backdrop *out);
/* Give it every event, after that is judged. */
void ancestry_learn(struct ancestry *ancestry, const struct event *event);
void ancestry_free(struct ancestry *ancestry);
