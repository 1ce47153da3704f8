/*
 * The messages that the server has not answered yet. It answers in order, so a reply is known by
 * its place, and never by its words.
 */
#pragma once

#include <sys/queue.h>

#include "base/buffer.h"
#include "types.h"

/* Most are the types of a client's messages. */
enum debt_type {
	DEBT_BIND = 'B',
	DEBT_CLOSE = 'C',
	DEBT_DESCRIBE = 'D',
	DEBT_EXECUTE = 'E',
	DEBT_CALL = 'F',
	DEBT_PARSE = 'P',
	DEBT_QUERY = 'Q',
	DEBT_SYNC = 'S',
	DEBT_LOGIN = 'l',
	DEBT_BAD_PARSE = 'p', /* these two are sent for their errors */
	DEBT_BAD_QUERY = 'q',
};

/* What the client is told, in place of an error that the gateway has provoked. */
struct denial {
	const char *sqlstate;
	char *reason;
};

struct debt {
	enum debt_type type;
	u64 step, end; /* those that are left: a Query has one for each statement */
	bool is_probe; /* the client sees no reply but an error */
	bool is_blind; /* it may change names, and only its tags tell */
	struct denial denial;
	STAILQ_ENTRY(debt) link;
};

struct backlog {
	STAILQ_HEAD(, debt) debts;
	size_t count;
	u64 next_step;
	/*
	 * The first step after the latest message that ends in ReadyForQuery. If the next one
	 * happens, all from here on have succeeded, since the server skips what follows an error.
	 */
	u64 series;
	bool needs_flush; /* the server may be keeping replies back */
};

void backlog_init(struct backlog *backlog);
void backlog_free(struct backlog *backlog);
struct debt *backlog_add(struct backlog *backlog, enum debt_type type, size_t steps);
/* Takes the oldest away. */
void backlog_settle(struct backlog *backlog);
/* Comes before any wait for the server, between two messages. Returns 0. */
int backlog_await(struct backlog *backlog, struct buffer *to_server);
bool debt_ends_in_ready(const struct debt *debt);

static inline struct debt *backlog_oldest(const struct backlog *backlog)
{
	return STAILQ_FIRST(&backlog->debts);
}

/* Is a ReadyForQuery still to come? */
static inline bool backlog_owes_ready(const struct backlog *backlog)
{
	return backlog->count && backlog_oldest(backlog)->end <= backlog->series;
}
