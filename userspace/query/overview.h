/* What a run did, with repeats folded. Each list is in the order in which things first happened. */
#pragma once

#include "journal/catalog.h"
#include "journal/dictionary.h"
#include "query/change.h"

/* Who refused, and why. */
struct reason {
	char *rule;
	char *because;
	const char *verdict; /* in words */
	bool audited;
	bool kills;
	size_t items; /* how many denials cite it */
};

struct item {
	uint64_t count;
	union {
		struct fate file;
		struct {
			uint64_t sent, received;
		} host;
		struct {
			size_t first_size; /* see pair_of() */
			uint64_t failed;   /* with no response, or a status of 400 or more */
		} requests;
		struct {
			Op op;
			size_t reason; /* an index */
		} denial;
	};
};

struct tally {
	struct dictionary keys;
	struct item *items; /* as many as keys */
	uint64_t total;	    /* of events */
	uint64_t unlisted;  /* events whose item there was no room for */
};

/* Copies of events. The second is NULL if the record has none. */
struct question {
	struct event *held, *answer;
	uint64_t calls;
};

struct release {
	struct event *release, *label;
};

struct overview {
	struct tally commands;	  /* by describe_target() */
	struct tally files;	  /* by path */
	struct tally hosts;	  /* by describe_target() */
	struct tally sockets;	  /* Unix ones, likewise */
	struct tally requests;	  /* by the pair of server and method */
	struct tally aws_actions; /* by the pair of server and action */
	struct tally statements;  /* by the pair of describe_database() and kind */
	struct tally tables;	  /* by the pair of describe_database() and name */
	struct tally credentials; /* by the pair of name and server */
	struct tally denials;	  /* see denial_target() */
	struct dictionary reason_keys;
	struct reason *reasons;

	struct question *questions;
	size_t question_count;
	uint64_t asked, approved, rejected; /* also those that there was no room for */
	struct release *releases;
	size_t release_count;

	uint64_t events;
	uint64_t audited; /* denials that were not enforced */

	uint64_t lost;
	bool lost_uncounted; /* more were lost than `lost` says */
	bool expired;	     /* retention has removed the run's start */
	size_t damaged;	     /* places in the journal */
	char *first_damage;
};

struct overview_options {
	bool only_denials;
	bool short_paths; /* in the targets, as describe_path() makes them */
};

/* Damage to the journal is not a failure; it is counted. */
int overview_read(const char *state_dir, const RunInfo *run, struct overview_options options,
		  struct overview *out);
/* Also fits _cleanup_. */
void overview_free(struct overview *overview);

static inline size_t tally_size(const struct tally *tally)
{
	return tally->keys.count;
}

static inline struct text tally_key(const struct tally *tally, size_t index)
{
	return dictionary_text(&tally->keys, (uint32_t)index + 1);
}

struct pair {
	struct text first, second;
};

/* The key of an item of a tally that goes by pairs. */
struct pair pair_of(const struct tally *tally, size_t index);
struct text denial_target(const struct overview *overview, size_t index);
