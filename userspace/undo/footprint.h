/*
 * Which paths a run's events name, and when. It needs no snapshot, so that root can read the
 * journal before it becomes the user who reads the store.
 */
#pragma once

#include "journal/dictionary.h"
#include "journal/event.h"

enum touch_kind {
	TOUCH_OPEN,   /* for writing, which may go on for as long as the file is held */
	TOUCH_INODE,  /* changes the file under all of its names */
	TOUCH_NAME,   /* makes or removes one name */
	TOUCH_RENAME, /* or an exchange, which an event does not tell apart */
	TOUCH_LINK,
};

struct touch {
	uint64_t seq, time;
	uint32_t path, to; /* numbers in `paths`; only a rename and a link have the second */
	enum touch_kind kind;
	bool is_cut; /* a path may lack its start */
};

struct footprint {
	struct dictionary paths;
	struct touch *touches; /* oldest first */
	size_t count;
	uint64_t cut;	   /* touches */
	uint64_t unlisted; /* events that there was no room for */
	uint64_t end_seq;  /* of the run's end, or 0 */
};

struct footprint *footprint_new(void);
/* Give it every event of the run, in order. */
void footprint_add(struct footprint *footprint, const struct event *event);
void footprint_free(struct footprint *footprint);
DEFINE_CLEANUP(struct footprint *, footprint_free)

/* The index of the first touch whose seq is at least this, or the count. */
size_t footprint_seek(const struct footprint *footprint, uint64_t seq);
