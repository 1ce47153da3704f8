/*
 * What a session's prepared statements and portals hold. A change waits here, under the number of
 * its step, until the server has confirmed that step. A name that is missing may hold anything.
 */
#pragma once

#include <sys/queue.h>

#include "gateway/clearance.h"
#include "gateway/postgres/backlog.h"

enum space {
	SPACE_STATEMENTS,
	SPACE_PORTALS, /* and cursors */
	SPACE_COUNT,
};

struct meaning {
	struct sql_statement *statement; /* NULL takes the name away */
	bool outlasts_transaction;
	bool has_run; /* by an Execute, under `clearance` */
	struct clearance clearance;
};

struct names {
	struct {
		struct entry **sorted;
		size_t count;
		TAILQ_HEAD(changes, entry) changes;
	} spaces[SPACE_COUNT];
	size_t entry_count;
};

void names_init(struct names *names);
void names_free(struct names *names);

/* It holds the statement itself. A `name` of NULL takes all away. Fails past a limit. */
int names_change(struct names *names, enum space space, const char *name, u64 step,
		 struct meaning meaning);
/*
 * The steps of the backlog's series count as done. Returns false if it depends on an earlier one
 * that is not confirmed. Otherwise *out is valid until the next call, or NULL.
 */
bool names_find(struct names *names, enum space space, const char *name,
		const struct backlog *backlog, struct meaning **out);

/* The oldest step has succeeded. */
void names_confirm(struct names *names, u64 step);
/* It may have, so what it takes away is gone, and what it makes is unknown. */
void names_doubt(struct names *names, u64 step);
/* These steps will not happen. */
void names_cancel_before(struct names *names, u64 step);
void names_cancel_from(struct names *names, u64 step);

/* These take effect at once. */
void names_forget(struct names *names, enum space space, const char *name);
void names_end_transaction(struct names *names);

/* These last for ever: what a missing name stands for, and a text with no statement. */
struct sql_statement *unknown_meaning(enum space space);
struct sql_statement *empty_meaning(void);

/* Roughly, in bytes of memory. */
size_t statement_weight(const struct sql_statement *statement);
/* As bounds_claim(), but it fails with the cause. */
int statement_claim(size_t size);
