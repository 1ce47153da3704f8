/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The one matcher, compiled into the kernel programs and into user space.
 *
 * Its shape follows the verifier: functions return an int and check their pointers, and all that
 * changes in a loop lives in a structure that the caller provides.
 */
#pragma once

#include "situation.h"

#ifdef __bpf__
typedef u32 tables_ref; /* a slot of the `tables` map */
#else
struct tables {
	u32 *words;
	size_t count;
};
typedef const struct tables *tables_ref;
#endif

enum {
	NO_RULE = 0xffff,
	SEVERAL_LAYERS = 0xffff,
	CHUNK_SIZE = MAX_NAME + 1,
};

/* Text that is read up to its terminator, or to its end if it has none. */
struct chunk {
	char bytes[CHUNK_SIZE];
};

/* Text with room for a chunk at any offset up to MAX_PATH. */
struct path_text {
	char bytes[MAX_PATH + CHUNK_SIZE];
};

/*
 * Where a target stands in the tables. The automaton forgets what has matched, which keeps it
 * small; the lists met on the way down are remembered here instead.
 */
struct position {
	u32 state;
	u16 count;
	bool host_only; /* the host's name for a container's file: the run's own rules do not see it
			 */
	bool overflowed; /* too many lists, or too long a name: it cannot be judged */
	u32 lists[MAX_COVERS];
};
_Static_assert(sizeof(struct position) == 64, "position is ABI");

struct decision {
	u8 verdict; /* the strictest of the enforced layers */
	u8 would;   /* the strictest of the audited layers */
	u16 rule;
	u16 would_rule;
	u16 asking_layer; /* its next_layer, 0 for none, or SEVERAL_LAYERS */
	u32 other_askers; /* a digest of the keys of the asking rules but `rule` */
};

/* IPv4 is in its mapped form. */
struct address {
	_Alignas(u32) u8 bytes[16];
};

enum fit {
	FIT_NOT,
	FIT_SURE,
	FIT_UNKNOWN, /* nor is it known, then, whether later rules of its layer count */
};

struct matcher {
	/* The question, beside its right and target. */
	u16 port;
	bool unplaced;		   /* the target's name proves nothing: only denials match it */
	bool any_port;		   /* in place of `port`: would some port and program be allowed? */
	struct position called_as; /* a second name, which only denials match; count 0 for none */
	bool has_words;		   /* without, no rule with `args` matches */
	u64 words[MAX_WORD_PATTERNS / 64];

	struct decision decision;
	struct situation situation;
#ifndef __bpf__
	/* With RIGHT_REQUEST: do the rule's method, url and params match? */
	enum fit (*request_fits)(void *request, const struct table_rule *rule, u32 index);
	void *request;
#endif

	/* Private. */
	u32 cursors[2 * MAX_COVERS];
	u32 heads[2 * MAX_COVERS];
	u32 sources, lowest, lowest_source;
	u32 right, skipped, floor, ceiling, found;
	u64 outlook;
};

static inline struct decision decision_none(void)
{
	return (struct decision){ .rule = NO_RULE, .would_rule = NO_RULE };
}

/* The rule that an event names. */
static inline u16 decision_rule(const struct decision *decision)
{
	bool audited = decision->verdict == VERDICT_ALLOW &&
		       (decision->would != VERDICT_ALLOW || decision->rule == NO_RULE);

	return audited ? decision->would_rule : decision->rule;
}

/* Comes before the decision takes that rule in. */
static inline void decision_note_asking(struct decision *decision, u16 layer, u32 index, u32 key)
{
	bool is_alone = !decision->asking_layer || decision->asking_layer == layer;

	decision->asking_layer = is_alone ? layer : SEVERAL_LAYERS;
	if (decision->verdict == VERDICT_ASK && decision->rule != index)
		decision->other_askers = decision->other_askers * 31 + key;
}

/* Starts a new question in the same situation: no port, second name, arguments or decision. */
static inline void matcher_reset(struct matcher *matcher)
{
	matcher->port = 0;
	matcher->unplaced = matcher->any_port = false;
	matcher->called_as.count = 0;
	matcher->has_words = false;
	matcher->decision = decision_none();
}

static inline bool has_candidates(const struct matcher *matcher, const struct position *target)
{
	return target->count | matcher->called_as.count;
}

int position_at_root(tables_ref tables, struct position *position);
/* Goes down to a file, and so to the dead state. Returns whether its name has rules of its own. */
int position_enter_file(tables_ref tables, struct position *position, const struct chunk *name);
/* Goes down by the NUL-terminated "/a/b" that starts at `offset`. */
int position_descend(tables_ref tables, struct position *position, const struct path_text *text,
		     u32 offset, bool is_directory);
/* The position of a program's name as it was given to exec, relative or not. */
int position_of_call(tables_ref tables, struct position *position, const struct path_text *name);
/* The tools that a program's name, relative or not, stands for. */
struct tool_search {
	u64 found;
	struct position position; /* if it has overflowed, some may be missing */
};

/* Adds to search->found. */
int tools_find(tables_ref tables, struct tool_search *search, const struct path_text *name);
/* Adds the rules that would match if a file stood where this directory does. */
int position_as_file(tables_ref tables, struct position *position);
/* The LABEL_CLASS of what lies beneath a directory. */
int position_class(tables_ref tables, const struct position *directory);
/* The name has no NUL before its end. */
int position_of_abstract(tables_ref tables, struct position *position, const struct chunk *name);
/* Adds a list of candidates, or nothing for 0. */
int position_add(struct position *position, u32 list);
/* Of what address_spell() wrote. Without the blocks of `list` files; hosts.h has the whole. */
int position_of_address(tables_ref tables, struct position *position, const struct chunk *spelling);

/* Forgets the arguments seen so far, and returns the state in which an argument starts. */
int words_begin(tables_ref tables, struct matcher *matcher);
/* Reads a chunk of an argument, and returns the state for its next chunk or the next argument. */
int words_feed(tables_ref tables, struct matcher *matcher, u32 state, const struct chunk *text);

#ifndef __bpf__
/* For text of any length, which may hold NULs. */
u32 state_after_text(tables_ref tables, u32 state, const char *bytes, size_t size);
bool state_is_final(tables_ref tables, u32 state);
#endif

/* Judges one right on one name, and keeps the result in matcher->decision if it is stricter. */
int judge(tables_ref tables, struct matcher *matcher, const struct position *target, u32 right);
int rule_is_quiet(tables_ref tables, u32 index);
/* As if the rule with this label had matched. */
int rule_gain(tables_ref tables, struct situation *situation, u32 index);
int rule_key(tables_ref tables, u32 index);
int rule_is_in_first_layer(tables_ref tables, u32 index);
/* Do two directories give the same verdicts to everything beneath them? */
int same_beneath(tables_ref tables, struct matcher *matcher, const struct position *one,
		 const struct position *other);

static inline bool address_equal(const struct address *one, const struct address *other)
{
	u32 left[4], right[4];

	__builtin_memcpy(left, one->bytes, sizeof(left));
	__builtin_memcpy(right, other->bytes, sizeof(right));
	return !((left[0] ^ right[0]) | (left[1] ^ right[1]) | (left[2] ^ right[2]) |
		 (left[3] ^ right[3]));
}

static inline bool address_is_ipv4(const struct address *address)
{
	u32 words[3];

	__builtin_memcpy(words, address->bytes, sizeof(words));
	return !(words[0] | words[1]) && address->bytes[8] + address->bytes[9] == 0 &&
	       (address->bytes[10] & address->bytes[11]) == 0xff;
}

enum {
	ADDRESS_SPELLING_SIZE = 34,
};

/* Writes '4' or '6', a letter from 'a' to 'p' for each half byte, and a NUL. */
static inline void address_spell(const struct address *address, char *text)
{
	unsigned first = address_is_ipv4(address) ? 12 : 0;

	*text++ = first ? '4' : '6';
	for (unsigned i = first; i < sizeof(address->bytes); i++) {
		*text++ = (char)('a' + (address->bytes[i] >> 4));
		*text++ = (char)('a' + (address->bytes[i] & 15));
	}
	*text = 0;
}
