/* Reads the journal in slices of a few milliseconds, so that no key waits for it. */
#pragma once

#include "journal/cursor.h"

/* From the least to the most urgent. */
enum progress {
	PROGRESS_DONE,	  /* there is no more just now */
	PROGRESS_STALLED, /* it has failed, and will try again */
	PROGRESS_WAITING, /* for the daemon */
	PROGRESS_BUSY,
};

static inline enum progress more_urgent(enum progress one, enum progress other)
{
	return one > other ? one : other;
}

/* What all readers share. */
struct source {
	const char *state_dir; /* NULL if the daemon relays the events */
	bool is_copy;	       /* the user named the folder, so no daemon speaks for it */
	uint64_t horizon;      /* the last seq to read */
	uint64_t deadline;     /* of this slice, on the monotonic clock */
	char *damage;	       /* the first that was met */
	char *trouble;	       /* why the latest reader that stalled did so */
};

extern struct source source;

struct reader {
	uint64_t next, last;   /* seqs */
	uint64_t since, until; /* times */
	enum progress progress;
	bool met_expiry; /* retention had removed some of what it was to read */

	struct cursor *cursor;
	uint64_t cursor_last;
	uint64_t retry_at;
	unsigned steps;
};

#define READER(first_seq, last_seq) \
	((struct reader){ .next = (first_seq), .last = (last_seq), .until = UINT64_MAX })

void slice_start(void);
/* The event lasts until the next call. With NULL, `progress` says why there is none. */
const struct event *reader_next(struct reader *reader);
/* Frees what it holds. It can still go on, from where it was. */
void reader_rest(struct reader *reader);
