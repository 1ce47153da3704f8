/* Starts the gateway's program. */
#pragma once

#include "daemon/listeners.h"

struct launch {
	const struct run *run;
	const struct listeners *listeners;
	int replies, notes, ledger; /* the gateway's ends */
};

/* Keeps the program that lies beside the daemon now, since an upgrade may replace it. */
int gateway_find_program(void);
pid_t gateway_launch(const struct launch *launch);
