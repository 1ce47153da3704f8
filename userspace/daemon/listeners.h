/* Where the kernel brings a run's diverted connections: loopback, in the run's own network. */
#pragma once

#include "daemon/runs.h"

struct listeners {
	int netns;	/* -1 for the daemon's */
	int ipv4, ipv6; /* the second is -1 without IPv6 */
	u16 port, port6;
};

#define NO_LISTENERS ((struct listeners){ .netns = -1, .ipv4 = -1, .ipv6 = -1 })

int listeners_open(const struct run *run, struct listeners *out);
/* Also fits _cleanup_. */
void listeners_close(struct listeners *listeners);
