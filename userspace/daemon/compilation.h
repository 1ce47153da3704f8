/* A policy's tables, its keys, and what the daemon keeps of it. For the builder's child. */
#pragma once

#include "daemon/policies.h"
#include "daemon/precedents.h"

/* Nothing here is freed, as the process ends. */
struct compilation {
	struct tables tables;
	struct text recipe; /* packed */
	const Precedent *precedent;
	Precedent *fresh; /* the same, if the daemon should keep it */
	Layer **outlines;
};

/* Makes the tables of the policy's whole layers. The caller then appends the anchors. */
int compilation_begin(const LivePolicy *policy, const Recipe *recipe, struct compilation *out);
/* Gives the policy its keys and cost, and outlines in place of its layers. */
void compilation_end(const struct compilation *made, LivePolicy *policy);
