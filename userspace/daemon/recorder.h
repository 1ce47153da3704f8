/* Moves records from the ring to the journal. A record leaves the ring once it is in a file. */
#pragma once

#include "daemon/runs.h"
#include "journal/writer.h"
#include "kernel/ring.h"

/* Opens the journal; that works on a host that cannot enforce, too. */
int recorder_open(void);
/* Starts to read the ring, from where the journal ends. */
int recorder_attach(void);
/* Syncs, and leaves the ring to the next daemon. */
void recorder_close(void);
int recorder_retain(struct retention retention);

/* Reads what is ready. Whoever keeps the loop waiting calls this. */
void recorder_pump(void);
/* Reads every record so far. */
int recorder_catch_up(void);
/* Puts every event so far into the journal's files. */
int recorder_flush(void);
/* Flushes, and brings the catalog up to date. */
int recorder_sync(void);
/* Adds an event of the daemon's own to a run, or to the host's if that is NULL. */
void recorder_note(RunInfo *info, struct event event);
/* Adds a gateway's record. */
void recorder_add_request(const struct ring_record *request, u16 status);
void recorder_count_malformed(void);

struct totals {
	uint64_t events;
	uint64_t lost;
	uint64_t malformed;
	char *problem; /* why the journal takes nothing just now, or NULL */
};

struct totals *recorder_totals(void);
/* The bytes of the ring that are in use. */
uint64_t recorder_backlog(void);
