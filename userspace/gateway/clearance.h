/* An upload or a WebSocket outlasts its verdict, so it is judged again when its run's labels
 * change. */
#pragma once

#include "gateway/subject.h"

/* The grounds on which a request was let through. */
struct clearance {
	u64 labels;
	u64 approved;		  /* as askers_of() gives it, or 0 */
	u32 counted[MAX_TALLIES]; /* the keys of its limits */
};

/* Stands for the rules that ask, by their keys. */
u64 askers_of(const struct decision *decision);
struct clearance clearance_of(const struct matcher *matcher);
/* May more of the request or statement pass? A refusal is recorded. */
bool clearance_holds(struct clearance *clearance, const struct origin *origin,
		     struct subject subject);
