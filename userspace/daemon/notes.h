/* Reads what the gateways tell the daemon. They parse what agents send, so none is trusted. */
#pragma once

#include "daemon/ledgers.h"

struct notes_reader;

/* For a new gateway: leaves its end of the pipe in `pipe`, and returns the ledger, which it lends.
 */
int notes_open(struct run *run, struct notes_reader **out, int *pipe);
/* Once the gateway has been killed: records what is left. Takes NULL too. */
void notes_close(struct notes_reader *reader);

/* The recorder merges the notes with the ring, by their times. This empties the pipes. */
void notes_gather(void);
/* These two are about those that were gathered, and written by that time. */
bool notes_are_due(u64 time);
void notes_take_until(u64 time);
/* After each write to the journal. */
void notes_commit(void);
