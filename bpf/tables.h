/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The compiled form of all the layers of a policy: one array of 32-bit words, a whole number of
 * pages long, that starts with a header. Offsets count words, and offset 0 means "none". No
 * structure crosses a page, since the kernel sees one page at a time; lists may.
 */
#pragma once

#include "limits.h"
#include "types.h"

/* What a rule governs. A `write` rule is compiled with RIGHT_DELETE too. */
enum right {
	RIGHT_READ,
	RIGHT_WRITE,
	RIGHT_DELETE,
	RIGHT_EXEC,
	RIGHT_CONNECT,
	RIGHT_LISTEN,
	RIGHT_REQUEST, /* judged by the gateway */
	RIGHT_BYPASS,  /* going round the gateway; the guard denies it for taken hosts */
	RIGHT_QUERY,   /* a candidate has no bit left for it, so it is compiled as RIGHT_REQUEST */
};

enum {
	/* Those that a file's name gives; connecting is for a Unix socket's. */
	FILE_RIGHTS = RIGHT_CONNECT + 1,
};

/* From the most lenient to the strictest. */
enum verdict {
	VERDICT_ALLOW,
	VERDICT_ASK,
	VERDICT_DENY,
	VERDICT_KILL,
};

struct tables_header {
	u32 path_start;	   /* reads "/name" for each level; the root is the empty string */
	u32 word_start;	   /* reads one argument */
	u32 address_start; /* reads what address_spell() writes */
	u32 rules;	   /* rule_count table_rules, aligned to their size */
	u32 rule_count;
	u32 word_count; /* `args` patterns are numbered from 0 */
	u32 denied;	/* bit per right that some enforced rule refuses */
	u32 anchors;	/* see anchor.h; filled in for the kernel only */
	u32 anchor_mask;
	u32 has_file_anchors;
	u32 first_own_rule; /* those before it are the guard's and the host's */
	u32 abstract_start; /* reads the name of an abstract socket, without its '@' */
	u32 anywhere;	    /* the list of the network rules that name no host */
	u32 denies_network; /* an enforced rule refuses some connecting or listening, by address */
	u32 has_names;	    /* some `connect` rule names a host by name */
	u32 hosts;	    /* host_slots entries; see hosts.h */
	u32 host_slots;
	u32 taken_names; /* the list of the rules for RIGHT_BYPASS that have a name */
	u64 host_seed;
	u32 ipv4_lengths; /* lists of the prefix lengths, out of 128, of the blocks in `hosts` */
	u32 ipv6_lengths;
	u32 resolvers; /* resolver_count addresses, in one page */
	u32 resolver_count;
	u32 resolver_netns; /* the inode of the network namespace in which they are meant */
	u32 tool_start; /* reads a program's path, as path_start does; 0 with no `by` or `under` */
	u64 granted_tools; /* bit per tool that some `allow` names */
	u32 asked;	   /* bit per right that some enforced rule asks about */
	u32 has_labels;	   /* some rule sets a label, or turns on one */
	u32 has_limits;	   /* on connecting */
	u32 request_start; /* reads a part of a request; see policy/request_rule.h */
};

/* The window of a limit. */
enum limit_period {
	PERIOD_SECOND,
	PERIOD_MINUTE,
	PERIOD_HOUR,
	PERIOD_DAY,
};

static inline u64 period_seconds(enum limit_period period)
{
	if (period == PERIOD_SECOND)
		return 1;
	if (period == PERIOD_MINUTE)
		return 60;
	return period == PERIOD_HOUR ? 3600 : 24 * 3600;
}

struct table_rule {
	u8 verdict;
	u8 audit;	/* its layer only records */
	u8 firm;	/* no `except` and no condition: where it matches, it decides */
	u8 quiet;	/* its refusal only sends the caller another way, and is no event */
	u16 next_layer; /* the index of the first rule after its layer */
	u8 period;
	u8 carries; /* the label that it sets */
	u32 ports;  /* a list of low << 16 | (high - low), any of which must hold the port */
	u32 words;  /* a list of `args` patterns, all of which must be seen */
	/*
	 * Per file right, how many later rules of the layer have another verdict, and how many of
	 * those have a pattern that matches at any depth. Two firm rules that agree in these and in
	 * their verdict can stand in for each other when a directory moves.
	 */
	u16 overrides[FILE_RIGHTS];
	u16 floating_overrides[FILE_RIGHTS];
	u8 floats; /* one of its targets matches at any depth */
	/* These three are a number plus one, or 0 for none. */
	u8 by, under;
	u8 label;	  /* with one, it decides nothing; such rules come first in their layer */
	u64 when, unless; /* sets of labels */
	u32 limit;
	u32 key; /* a digest of what it says, by which counts and approvals outlast a reload */
};
_Static_assert(sizeof(struct table_rule) == 64, "table_rule is ABI");

/* Does it turn on more than the action itself? */
static inline bool rule_is_conditional(const struct table_rule *rule)
{
	return rule->when | rule->unless | rule->by | rule->under | rule->limit;
}

/*
 * The automata are packed by row displacement. A state is an offset, and its cell for a label is
 * the word at state + label, if that word carries the label. The cells of a state lie within one
 * page, where nothing but cells and zeroes is in their reach. State 0 is the dead state.
 */
enum cell_label {
	LABEL_OTHERWISE = 0, /* the next state for bytes with no cell; every state has one */
	/* 1 to 255: the next state for that byte */
	LABEL_FINAL = 256, /* the list for a file, an argument or an address that ends here */
	LABEL_DIRECTORY,   /* the list for a directory that ends here, and all beneath it */
	LABEL_CLASS,	   /* after a slash: equal for states whose futures have equal verdicts */
	LABEL_COUNT,
	LABEL_BITS = 9,
};

enum {
	/* Set in a class when a pattern that starts at the root can still match further down. */
	CLASS_ANCHORED = 1,
};

static inline u32 cell_make(u32 label, u32 value)
{
	return value << LABEL_BITS | label;
}

static inline u32 cell_label(u32 cell)
{
	return cell & ((1U << LABEL_BITS) - 1);
}

static inline u32 cell_value(u32 cell)
{
	return cell >> LABEL_BITS;
}

/* Ends every list. */
#define LIST_END 0xffffffffU

/*
 * A list of the word or the tool automaton holds numbers. The others hold candidates, in ascending
 * order: a rule, whether its target or its `except` matched, and a bit per right.
 */
enum {
	CANDIDATE_RIGHTS = 0xff,
	CANDIDATE_TARGET = 1 << 8,
	CANDIDATE_RULE_SHIFT = 10,
};

static inline u32 candidate_make(u32 rule, bool is_target, u32 rights)
{
	return rule << CANDIDATE_RULE_SHIFT | (is_target ? CANDIDATE_TARGET : 0) | rights;
}
