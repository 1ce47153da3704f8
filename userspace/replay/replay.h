/* Runs the events of one run through a policy, with the labels, tools and counts that it gives. */
#pragma once

#include "replay/findings.h"

struct replay;

struct replay_result {
	struct findings findings;
	uint64_t judged;       /* actions */
	uint64_t losses, lost; /* `loss` events, and what they count */
	bool has_start, has_end;
};

/* The layers are the run's own, and must outlast it. */
int replay_open(Layer *const *layers, size_t count, struct replay **out);
/* Give it each of the run's events, in order. */
void replay_event(struct replay *replay, const struct event *event);
/* After the last event. The result lasts as long as the replay, which now holds little else. */
const struct replay_result *replay_finish(struct replay *replay);
void replay_close(struct replay *replay);
DEFINE_CLEANUP(struct replay *, replay_close)
