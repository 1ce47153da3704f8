/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The part of the ABI that changes as a run goes: its labels, its counts and its held calls. */
#pragma once

#include "limits.h"
#include "types.h"

/* Where the ring of a limit stands; see tally.c. */
struct tally_head {
	u64 key; /* of its rule; 0 while the head is free */
	u64 turn;
};

/* Labels have one numbering on the whole host, which the daemon keeps. A set has a bit for each. */
struct run_context {
	u64 labels;
	u64 carried;  /* those that also pass to files and to other runs */
	u64 holds;    /* the kernel adds one for each FIELD_HOLD; the daemon takes it off again */
	u64 began;    /* nanoseconds since 1970 */
	u64 has_root; /* some process of the run has been root */
	u32 has_tallies;
	u32 has_spent;		/* some call was held after a limit had no room for it */
	u64 view;		/* a digest of the root folder and mount of its first action */
	bool has_tools;		/* some policy of the run has had `by` or `under` */
	bool has_lost_track;	/* the `tools` map had no room for one of its processes */
	bool has_unseen_writer; /* it opened a file that could not be followed */
	u8 padding[5];
	/* On 127.0.0.1 and on ::1, or 0. They count only while there is an `answerer`. */
	u16 gateway_port, gateway_port6;
	u32 reserved[3];
	struct tally_head heads[MAX_TALLIES]; /* of its first limits, which saves them a lookup */
};
_Static_assert(sizeof(struct run_context) == 144, "run_context is ABI");

/* The one value of the `contexts` map, which the daemon has in its memory. */
struct contexts {
	u64 seed;    /* of the digests, so that no agent can make two actions share one */
	u64 named;   /* the labels that the policies in force name, or that runs have */
	u64 carried; /* the labels that some policy has carried since they got their numbers */
	/* The daemon's pid while it takes questions. The kernel clears it when that exits. */
	u32 answerer;
	u32 diverts; /* the programs of divert.c are attached */
	/* The daemon's: no question before this seq lacks its answer; 0 if none does. */
	u64 oldest_question;
	u64 marks; /* how many files have some */
	u64 reserved[2];
	struct run_context runs[MAX_RUNS]; /* by slot */
};

struct gain {
	u64 labels;
	u64 by_rule; /* the rest were carried here */
	u16 rules[MAX_LABELS];
};

/*
 * A key of the `tickets` map: one action of one task. With no task and no image, and a scope for
 * its digest, it is a standing approval.
 */
struct ticket_key {
	u64 task;   /* its address */
	u64 digest; /* of the rule and of all that the action is; equal for identical questions */
	u32 image;  /* counts the task's execs */
	u32 run;
};

/* The kernel makes it with VERDICT_ASK, and removes it when it uses the answer. */
struct ticket {
	u64 question; /* the daemon's */
	u32 verdict;
	u32 pid; /* of the process that is stopped */
};

struct hold {
	struct ticket_key key;
	u64 scope;	/* a digest of the rule and the target alone */
	bool is_shared; /* other rules ask about it too, so no one layer's approver may answer */
	u8 padding[7];
};
_Static_assert(sizeof(struct hold) == 40, "hold is ABI");

/* A key of the `tallies` map. One word is the quickest to look up. */
struct tally_key {
	u32 rule; /* its key */
	u16 run_slot;
	u16 page;
};
