/* How a refusal that no rule made is named and explained. */
#pragma once

#include "abi.h"

struct refusal_text {
	const char *rule;
	const char *because;
	const char *what; /* for the guard's */
};

extern const struct refusal_text refusals[REFUSAL_COUNT];
/* What is added to a rule's reason. From REMARK_WITHHELD on, they follow a colon. */
extern const char *const remarks[REMARK_COUNT];

#define HOST_DECIDER "host" /* an event's `by`, for a rule of the host's layer */
#define GATEWAY_RULE "reins:gateway"
#define CARRY_RULE "reins:carry"
#define CARRY_REASON "The data came from a run that has this label."
