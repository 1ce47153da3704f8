/* The gateway's only ties to the outside, beside its connections: the daemon and the kernel. */
#pragma once

#include "base/text.h"
#include "gateway/gateway.h"
#include "gateway/wire.h"

typedef Reins__Internal__Supply Supply;

/* Waits for the first brief. */
int link_open(void);

/* Fails for a connection that the kernel did not divert from this run. */
int link_origin(int connection, struct origin *out);

/* Blocks while the daemon is behind. The head's time and size are filled in. */
void link_note(struct note_head head, struct text record);
/* The same, for a note with a reply. Returns the id that it gave the note. */
u64 link_ask(enum note_type type, struct text record,
	     void (*done)(void *data, const struct reply *reply), void *data);
/* `done` will not be called. */
void link_withdraw(u64 id);

/*
 * Has a credential's source read, and calls `done` later, always. With `was_rejected`, a value that
 * is still fresh is read again all the same. The supply is wiped afterwards.
 */
void link_fetch(u32 credential, bool was_rejected, void (*done)(void *data, const Supply *supply),
		void *data);
