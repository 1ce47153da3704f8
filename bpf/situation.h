/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The matcher's part for conditions: labels, the acting program and limits. */
#pragma once

#include "context.h"
#include "tables.h"

/* A tool is a value of `by` or `under`, as the compiler numbered them. A set has a bit for each. */
struct tools {
	u64 by;	   /* those that the acting program is */
	u64 under; /* those that it or an ancestor is, or was */
};

enum supposition {
	SUPPOSE_NOTHING,
	SUPPOSE_COUNTED, /* every limit has room, and counts nothing */
	SUPPOSE_SPENT,	 /* no limit has room */
	SUPPOSE_MILDEST, /* conditions hold for `allow` and `ask`, and for no refusal */
	SUPPOSE_UNKNOWN, /* rules with a condition or a label are only noted */
};

/* One count against a limit. */
struct tally_turn {
	u64 turn;
	u32 key;
	u32 limit; /* 0 if an earlier hook of the same call took it */
};

struct tallies {
	u32 count;
	u32 spent_key; /* of a rule that had no room, or 0 */
	u64 time;      /* of the latest count, or 0. The record takes it, as the clock is slow */
	struct tally_turn taken[MAX_TALLIES];
};

enum note_kind {
	NOTE_REFUSES = 1 << 0,
	NOTE_PERMITS = 1 << 1,
	NOTE_LABELS = 1 << 2,
};

struct note {
	u16 rule;
	u16 kinds;
};

struct notes {
	u32 count; /* more than MAX_NOTES if some did not fit */
	u32 kinds; /* of them all */
	struct note list[MAX_NOTES];
};

/* It lasts for a whole action, over all the questions that are put to the matcher. */
struct situation {
	u64 labels;
	struct tools named;
	struct tools granted; /* those of `named` that count for an `allow` */
	u32 run_slot;
	u32 task; /* the acting thread's id; 0 for a packet */
	u8 supposition;

	/* What the matcher found. */
	u8 asked_rights;
	u16 withheld; /* plus one: an `allow` that matched, but for `granted` */
	u64 carried;  /* those of gain.labels that the run then carries */
	struct gain gain;
	struct tallies tallies;
	struct notes notes; /* with SUPPOSE_UNKNOWN */
#ifndef __bpf__
	bool (*has_room)(const struct table_rule *rule); /* in its limit; NULL for always */
#endif
};

static inline void situation_reset(struct situation *situation, u64 labels)
{
	situation->labels = labels;
	situation->named = situation->granted = (struct tools){ 0 };
	situation->task = situation->supposition = situation->asked_rights = 0;
	situation->withheld = 0;
	situation->carried = situation->gain.labels = situation->gain.by_rule = 0;
	situation->tallies.count = situation->tallies.spent_key = 0;
	situation->tallies.time = 0;
}

/* Labels that came from a file or from another run. They are set if the action is allowed. */
static inline void situation_receive(struct situation *situation, u64 labels)
{
	situation->gain.labels |= labels;
	situation->carried |= labels;
}

static inline bool labels_fit(const struct situation *situation, const struct table_rule *rule)
{
	return !((rule->when & ~situation->labels) | (rule->unless & situation->labels));
}

static inline u64 bit_of(u8 number_plus_one)
{
	return number_plus_one ? 1ULL << (number_plus_one - 1U) % 64 : 0;
}

static inline bool tools_fit(const struct tools *tools, const struct table_rule *rule)
{
	return !((bit_of(rule->by) & ~tools->by) | (bit_of(rule->under) & ~tools->under));
}

/* Do the rule's labels and programs match? A DNS question may serve `any_program`. */
int situation_fits(struct situation *situation, const struct table_rule *rule, u32 index,
		   bool any_program);
/* Notes that a rule with a label has matched. */
int situation_gain(struct situation *situation, const struct table_rule *rule, u32 index);
