/* What a run did that no snapshot can take back. What cannot be told to be harmless counts. */
#pragma once

#include <jansson.h>

#include "journal/catalog.h"
#include "undo/timeline.h"

enum deed_kind {
	DEED_FILE, /* outside the snapshots */
	DEED_REQUEST,
	DEED_STATEMENT,
	DEED_CONNECTION, /* whose content is not recorded */
	DEED_KIND_COUNT,
};

/* Nothing in it is escaped. */
struct deed {
	enum deed_kind kind;
	char *action;	/* "created", "POST", "ec2:RunInstances", "drop", "connect" */
	char *target;	/* a path, a server or a database */
	uint64_t count; /* of events; for a file 1, and for a new folder also all that is in it */
};

struct elsewhere {
	struct deed *deeds; /* by kind, and then oldest first; elsewhere_finish() sets them */
	size_t count;
	uint64_t unlisted; /* events that there was no room for */
};

struct elsewhere *elsewhere_new(void);
/* Give it the run's events, in order. */
void elsewhere_add(struct elsewhere *elsewhere, const struct event *event);
/* Once, after the last event. */
int elsewhere_finish(struct elsewhere *elsewhere, struct store *store, const Timeline *timeline);
void elsewhere_free(struct elsewhere *elsewhere);
DEFINE_CLEANUP(struct elsewhere *, elsewhere_free)

/* A heading and a few escaped lines of each kind, or nothing if there is no deed. */
void elsewhere_print(const struct elsewhere *elsewhere, const RunInfo *run, FILE *out);
/* A new array of all deeds, each with `kind`, `action`, `target` and `count`. */
json_t *elsewhere_to_json(const struct elsewhere *elsewhere);
