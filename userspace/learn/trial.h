/* A policy that is still text, put to the events of one run. */
#pragma once

#include "journal/catalog.h"
#include "policy/evaluate.h"

/* A zeroed one has no policy. It must not move. */
struct trial {
	Layer *layers[2]; /* the guard's, and its own */
	struct compiled_policy policy;
};

/* Replaces the policy. */
int trial_load(struct trial *trial, struct text yaml, const RunInfo *run);
/* Whatever the event's own verdict. `rule` may be NULL; it gets the deciding one, or NULL. */
bool trial_allows(const struct trial *trial, const struct event *event, const Rule **rule);
/* Also fits _cleanup_. */
void trial_free(struct trial *trial);
