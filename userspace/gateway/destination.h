/* What the policy and the resolver say of a connection's destination. See gate.h for the rest. */
#pragma once

#include "gateway/gate.h"

/* The one matcher, reset, in the situation of the origin's run and program. */
struct matcher *matcher_for(const struct origin *origin);
/*
 * Judges connecting under that name, into the matcher. What the kernel has asked about is allowed.
 * With a refusal it may return something to add to the rule's reason, and otherwise NULL.
 */
const char *destination_judge(struct matcher *matcher, const struct origin *origin,
			      const char *name);
