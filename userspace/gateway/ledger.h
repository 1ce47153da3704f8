/* What must outlast a gateway, in a file that the daemon keeps for the run. */
#pragma once

#include "tables.h"

enum {
	LEDGER_VERSION = 1,
	MAX_WINDOWS = 1024,	    /* rules with a limit that count requests, in a run's life */
	MAX_WINDOW_SLOTS = 1 << 21, /* the sum of their limits */
};

/* A limit of N is a ring of N slots, each with the time at which it is free again. */
struct window {
	u32 key; /* of its rule */
	u32 first_slot;
	u64 turn;
};

struct ledger_head {
	u64 version;
	/* Of requests. The difference is what a crash has lost. */
	u64 noted;
	u64 recorded; /* the daemon's */
};

struct ledger {
	struct ledger_head head;
	u32 window_count, slot_count;
	struct window windows[MAX_WINDOWS];
	u64 slots[MAX_WINDOW_SLOTS];
};

/* One request, as a limit counted it. */
struct count {
	struct window *window;
	u64 *slot;
	u64 turn;
};

/* Until this is called, the ledger is in the process's own memory. */
int ledger_open(int fd);
void ledger_note_request(void);
bool ledger_has_room(const struct table_rule *rule);
/* The rule must have room. */
struct count ledger_take(const struct table_rule *rule);
/* For a request that never left. */
void ledger_give_back(struct count count);
