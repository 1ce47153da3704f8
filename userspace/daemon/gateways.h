/* Each run whose policy takes some host has a gateway: a process that the daemon keeps running. */
#pragma once

#include "daemon/runs.h"
#include "gateway/wire.h"

/* Starts, briefs or stops it, for the run's present policy and vault. */
int gateway_follow(struct run *run);
/* Records what it had begun. */
void gateway_stop(struct run *run);
/* Removes what was kept for a run that is over. */
void gateway_forget(const struct run *run);
/* Why the run's governed hosts cannot be reached just now, or NULL. */
const char *gateway_problem(const struct run *run);

/* `remark` may be NULL. A gateway that cannot take a reply is started again. */
void gateway_reply(const struct run *run, u64 id, u64 number, enum verdict verdict,
		   const char *remark);
/* Has a child process read a credential of that policy, and gives the gateway its pipe. */
void gateway_supply(struct run *run, const struct note_head *wish, u32 policy);

/* At the start, once the runs were taken back. */
void gateways_open(void);
void gateways_close(void);
/* For every child that ends. */
void gateways_note_end(pid_t child, int status);
