/* What a compiled policy makes of one recorded action. It reads nothing but its arguments. */
#pragma once

#include "abi.h"
#include "journal/event.h"
#include "policy/evaluate.h"

/* An event does not say what its path names. */
enum file_kind {
	FILE_UNKNOWN, /* it is taken for a file */
	FILE_PLAIN,
	FILE_FOLDER,
	FILE_SYMLINK,
	FILE_SOCKET,
};

/* What a run's earlier events tell. Zeroed is a run with no label, and a program with no rule. */
struct backdrop {
	struct situation situation;
	struct tools grantable; /* those that may have been granted, beyond situation.granted */
	enum file_kind kind;
	bool replaces;	    /* a rename's new name exists */
	bool was_looked_up; /* DNS gave the host its address, so it may have aliases */
};

struct judgment {
	enum verdict verdict;
	enum verdict would;   /* of the audited layers */
	const Rule *rule;     /* or NULL */
	enum refusal refusal; /* if it is reins' own */
};

struct ruling {
	struct judgment given;
	/* What the record lacks, if that decides. `given` is then as recorded, and `other` is not.
	 */
	const char *doubt;
	struct judgment other;

	u64 gains, possible_gains; /* labels */
	struct tallies tallies;
	bool turns_on_kind;
};

/* Is it an action that a run's own policy decides? The guard's and reins' own verdicts are not. */
bool event_is_judged(const struct event *event);
/* For such an event. `backdrop` may be NULL. Requests need the guard's rules for taken hosts. */
struct ruling event_judge(const struct compiled_policy *policy, const struct event *event,
			  const struct backdrop *backdrop);

/* What the rules said at the time: a call that was asked about has `ask`, whatever the answer. */
struct judgment verdict_recorded(const struct event *event);
/* To enforce what was audited is no change. */
bool verdict_changes(const struct judgment *before, const struct judgment *after);
bool event_is_hosts(const struct event *event);
/* What a query with a `statement` does, as far as its event tells. The caller releases it. */
struct sql_statement *event_statement(const struct event *event);
