/* The daemon's side of gateway/ledger.h. */
#pragma once

#include "daemon/runs.h"

struct ledger_file {
	int fd;
	u64 recorded, committed;
};

/* Records the loss of the requests that an earlier daemon had not put into the journal. */
int ledger_file_open(struct run *run, struct ledger_file *out);
/* Once the journal's files hold all that was recorded. */
void ledger_commit(struct ledger_file *file);
void ledger_remove(uint32_t run);
/* Removes those of runs that ended under an earlier daemon. */
void ledgers_sweep(void);
