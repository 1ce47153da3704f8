/* What a run's gateway must know, and the daemon must not: its CA's key, and its secrets. */
#pragma once

#include "daemon/runs.h"

/* These two are for a child process, and write one framed message, also on failure. */
void brief_write(const struct run *run, int fd);
void supply_write(const struct run *run, u32 credential, bool was_rejected, int fd);

/* When the run has ended. */
void vault_remove(uint32_t run);
/* Removes those of runs that ended under an earlier daemon. */
void vaults_sweep(void);
