/* What all parts of the gateway share. It serves one run, and has one thread. */
#pragma once

#include "origin.h"
#include "policy/evaluate.h"
#include "reins/internal/gateway.pb-c.h"

typedef Reins__Internal__Brief Brief;

struct gateway {
	struct event_base *loop; /* priority 0 is the daemon's; the default is 1 */
	u32 run;
	const struct run_context *context; /* the kernel changes its labels at any time */
	/* A reload replaces these two, between callbacks of the loop: keep no pointer into them. */
	Brief *brief;
	struct compiled_policy policy;
};

extern struct gateway gateway;
