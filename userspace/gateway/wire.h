/* What a gateway and its daemon say to each other. Both are of one build. */
#pragma once

#include "abi.h"
#include "base/places.h"

#define GATEWAY_PROGRAM "reins-gateway"
#define GATEWAY_ROOT RUNTIME_DIR "/empty"

/* What the gateway is started with. */
enum gateway_descriptor {
	GATEWAY_REPLIES = 3, /* a socket for packets, each a struct reply */
	GATEWAY_NOTES,	     /* a pipe */
	GATEWAY_CONTEXTS,    /* the `contexts` map */
	GATEWAY_LEDGER,
	GATEWAY_LISTENER,
	GATEWAY_LISTENER6, /* not open without IPv6 */
	GATEWAY_DESCRIPTORS_END,
};

enum note_type {
	NOTE_EVENT,    /* a record; `number` is the status */
	NOTE_DEPART,   /* a record, which becomes an event at the NOTE_ARRIVE with its id */
	NOTE_ARRIVE,   /* `number` is the status */
	NOTE_HOLD,     /* a record with the verdict ask; the reply is the answer */
	NOTE_GAIN,     /* a struct label_wish; the reply comes once the labels are set */
	NOTE_WITHDRAW, /* the NOTE_HOLD with this id */
	NOTE_FETCH, /* a policy's id, and `number` of its credential; the reply brings a Supply */
	NOTE_REFETCH,
	NOTE_LOOKUP, /* a name; the reply's remark has the addresses that the run was given for it
		      */
};

enum {
	MAX_NOTE_SIZE = 32 << 10,
	MAX_REMARK_SIZE = 2048,
	MAX_REPLY_DESCRIPTORS = 2,
	NOBODY = 65534,
};

/* A note is this, then `size` bytes. Records have the form of the kernel's. */
struct note_head {
	u64 id;
	u64 time; /* CLOCK_BOOTTIME, by which it is merged with the kernel's records */
	u32 size;
	u16 type;
	u16 number;
};

struct label_wish {
	u64 labels, carried;
};

/* One with the id 0 brings a pipe with a Brief, and its tables. */
struct reply {
	u64 id;
	u64 number;  /* the question's seq, or the labels that were new */
	u32 verdict; /* with VERDICT_ASK, the request is to be judged again */
	char remark[MAX_REMARK_SIZE];
};
