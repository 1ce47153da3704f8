/* The journal's one writer. */
#pragma once

#include "base/memory.h"
#include "journal/event.h"

/* Either may be 0 for no limit. */
struct retention {
	uint64_t size;
	uint64_t age; /* seconds */
};

/* How far the source of the events had been read; it is stored with them, atomically. */
struct bookmark {
	uint64_t source;
	uint64_t position;
};

struct journal_recovery {
	struct bookmark bookmark; /* of the last whole block, or zeroes */
	uint64_t torn_bytes;	  /* dropped from the end */
	bool torn_bytes_kept;	  /* in a ".torn" file of the journal, unless the disk is full */
	uint64_t damaged_bytes;	  /* between whole blocks of the last segment, and left there */
	bool lacks_last_segment;  /* someone removed it */
};

/* All that an event has in the open block but its time and path. It lasts as long as that block. */
struct event_form {
	uint32_t kind;
	uint32_t details_size;
	size_t details_offset;
};

struct journal;

/* Opens or makes `state_dir`/journal, and locks it against other writers. */
int journal_open(const char *state_dir, struct journal **out, struct journal_recovery *recovery);
/* Syncs what was flushed; events that were not are dropped. */
void journal_close(struct journal *journal);
DEFINE_CLEANUP(struct journal *, journal_close)

/* Adds to the block in memory, with secrets masked, and returns the seq that the event got. */
uint64_t journal_append(struct journal *journal, const struct event *event);
/* Of the event that journal_append() took last. */
struct event_form journal_last_form(const struct journal *journal);
void journal_append_alike(struct journal *journal, const struct event_form *form, uint64_t time,
			  struct text path);
bool journal_block_is_full(const struct journal *journal);
/*
 * Writes the block, if it holds any event; readers can then see it. After a failure the files are
 * as before, and the block is kept for another try.
 */
int journal_flush(struct journal *journal, struct bookmark bookmark);
uint64_t journal_next_seq(const struct journal *journal);

/* Does a checkpoint cover every event, and all that retention removed? */
bool journal_is_signed(const struct journal *journal);
/* After a flush: writes a checkpoint, in a block of its own, if one is needed. */
int journal_sign(struct journal *journal);

/*
 * Removes the oldest events, and the ended runs that only they had. journal_flush() keeps to these
 * limits from then on, but leaves it to this call to report a file that cannot be removed.
 */
int journal_retain(struct journal *journal, struct retention retention);
