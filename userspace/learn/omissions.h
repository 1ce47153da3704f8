/* The actions that a learned policy does not allow, for its closing comment. */
#pragma once

#include "journal/catalog.h"
#include "journal/dictionary.h"

enum omission {
	OMISSION_DEFAULT,
	OMISSION_DENIED,
	OMISSION_DISPUTED, /* it went ahead, but its like was denied */
	OMISSION_UNSPELLED,
	OMISSION_COUNT,
};

/* A zeroed one is empty. */
struct omissions {
	struct dictionary lines[OMISSION_COUNT]; /* the first few */
	uint64_t events[OMISSION_COUNT], unlisted[OMISSION_COUNT];
};

/* `rule` may be empty. */
void omissions_add(struct omissions *omissions, enum omission why, const struct event *event,
		   const RunInfo *run, struct text rule);
void omissions_print(const struct omissions *omissions, struct buffer *out);
void omissions_free(struct omissions *omissions);
