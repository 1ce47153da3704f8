/* The calls that the kernel holds, until their tickets are gone, and the requests of gateways. */
#pragma once

#include "daemon/runs.h"

#define NEVER UINT64_MAX

/* For each FIELD_HOLD, whatever became of its ticket. The task's older call waits no more. */
void waiter_add(struct run *run, const struct ticket_key *key, pid_t pid, u64 question);
/* For a request that a gateway holds, by its note's id. With 0, all of them are withdrawn. */
void waiter_add_request(struct run *run, u64 note, u64 question);
void waiters_withdraw_request(struct run *run, u64 note);
/* How many have no answer yet. */
uint32_t waiters_count(const struct run *run, u64 question);
/* May a hold be why the process is stopped? */
bool waiters_include(const struct run *run, pid_t pid);

/*
 * They are told at the next waiters_tend(). With VERDICT_ASK they are only let go, to be judged
 * again. `remark` is for the events of their calls, and may be NULL.
 */
void waiters_answer(struct run *run, u64 question, enum verdict verdict, const char *remark);
/* For the record of a call that an answer decided. Returns the remark, to be freed, or NULL. */
char *waiter_arrive(struct run *run, pid_t pid, u64 question);

enum tending {
	TEND_ALL = 1 << 0,	  /* also those whose turn it is not */
	TEND_UNRECORDED = 1 << 1, /* the journal lacks the answers, so none may allow */
};

/* Delivers answers, and forgets the calls that are over. Returns when to call it next, or NEVER. */
uint64_t waiters_tend(struct run *run, unsigned how);
void waiters_forget(struct run *run);
