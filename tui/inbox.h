/* The open questions, and the latest that were closed. The catalog says which are open. */
#pragma once

#include "roster.h"

struct kept_question {
	uint64_t id;
	struct event *held;
	struct event *closing; /* its answer, or its run's end; NULL until that is read */
	uint64_t calls;
	char *chain; /* once a view has traced it */
	size_t bytes;
};

struct inbox {
	struct kept_question *list; /* by id */
	size_t count;
	size_t open_bytes, closed_bytes, closed_count;

	struct reader reader; /* for one that the roster did not bring */
	uint64_t sought;      /* the latest such id */
};

extern struct inbox inbox;

/* Give it each event that the roster has counted. */
void inbox_take(const struct event *event);
/* Fetches open questions that are older than those events, or that there was no room for. */
enum progress inbox_advance(void);
/* NULL if it is not kept. The result lasts until one of those two is called. */
struct kept_question *inbox_find(uint64_t id);
bool is_open_in(const struct roster *runs, const struct event *held);
/* Of one run, or with 0 of all. */
size_t count_open(const struct roster *runs, uint32_t run);
void inbox_free(void);
