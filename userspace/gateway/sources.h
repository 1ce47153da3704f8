/* When a credential's source is read, and what is kept of it in between. */
#pragma once

#include <sys/queue.h>

#include "gateway/values.h"
#include "policy/credential.h"

/* One who needs a source's value. */
struct claim {
	struct source *source;
	/* Called if claim_renew() returned false. It must not end a claim. */
	void (*settled)(struct claim *claim);
	void *data;

	/* Once settled, it has one of these two. */
	struct value *value;
	char *error;

	bool is_waiting;
	LIST_ENTRY(claim) waiters;
};

struct fetch {
	bool is_under_way;
	bool is_reread;
	bool is_outdated; /* by a reload */
};

/* It outlasts a reload that keeps its credential, and any claim or fetch that refers to it. */
struct source {
	Credential *credential;
	bool is_hosts; /* it is in the host's policy */
	bool is_withdrawn;
	u32 number;
	size_t holders;

	struct value *value; /* the latest, even if it is stale */
	u64 fresh_until;
	bool is_doubted; /* a server has answered 401 to it */
	u64 reread_debt; /* the time by which the rereads so far are paid for */

	char *error;
	u32 failures; /* in a row */
	u64 resting_until;

	struct fetch fetch;
	LIST_HEAD(, claim) waiters;
};

/* Those of the policy in force, by number. */
extern struct source *sources[MAX_CREDENTIALS];
extern size_t source_count;

void sources_renew(void);

/* Sets `source`, and holds it until claim_end(). */
void claim_begin(struct claim *claim, struct source *source);
/* Drops what the claim had. Returns whether it is settled already. */
bool claim_renew(struct claim *claim);
/* A server has refused the claim's value. Returns whether renewing may bring another. */
bool claim_reject(struct claim *claim);
void claim_end(struct claim *claim);
