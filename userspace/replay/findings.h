/* The verdicts that a replay changes or cannot decide. Like actions share one finding. */
#pragma once

#include "journal/dictionary.h"
#include "replay/judge.h"

/* What the rest of the record must show, for a finding to stand. */
enum proviso {
	PROVISO_NONE,
	PROVISO_FILE,
	PROVISO_FOLDER,
	PROVISO_NOT_RELAYED,
};

struct finding {
	struct event *event; /* the first */
	struct judgment before, after;
	const char *doubt; /* if it is undecidable; then `after` has only a rule, if that */
	enum proviso proviso;
	uint64_t count;
	bool is_rest;	/* it also counts other targets, for which there was no room */
	uint64_t group; /* the first seq of all the findings of its rule */
};

/* Zeroed is empty. */
struct findings {
	struct finding *list;
	size_t count;
	uint64_t changed, undecidable; /* actions, once they are sorted */

	/* Private. */
	struct dictionary keys;
	struct buffer key;
};

/* It copies the event. */
void findings_add(struct findings *findings, const struct event *event, struct finding finding);
/* Drops those with a count of 0, and orders the rest: changes first, each rule's together. */
void findings_sort(struct findings *findings);
void findings_free(struct findings *findings);

/* The rule that now decides, or else the one that did. It may be empty. */
struct text finding_rule(const struct finding *finding);
/* Is that the one that now decides? */
bool finding_has_new_rule(const struct finding *finding);
