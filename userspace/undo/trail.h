/* Goes through a footprint, interval by interval, and tells what the run did to a path in one. */
#pragma once

#include "undo/footprint.h"
#include "undo/timeline.h"
#include "undo/tree.h"

struct trail;

/* It borrows both. */
struct trail *trail_new(const Timeline *timeline, const struct footprint *footprint);
void trail_free(struct trail *trail);
DEFINE_CLEANUP(struct trail *, trail_free)

/* To the interval that ends at this snapshot. Returns whether the run may have acted in it. */
bool trail_advance(struct trail *trail, size_t snapshot);

enum reach {
	REACH_RENAMES,
	REACH_NEW_LINKS, /* too */
	REACH_ALL_LINKS, /* also those of earlier intervals */
};

struct aliases {
	struct dictionary names; /* the path, and each other one that its file may have had */
	bool is_written;	 /* under one of them */
	bool is_named;		 /* one of them was made or removed, other than by a rename */
	bool is_renamed;	 /* itself, and not only with a folder above it */
	bool is_blurred;	 /* a rename came during a scan, or there were too many to follow */
};

/* The result lasts until the next call. */
const struct aliases *trail_follow(struct trail *trail, const char *path, enum reach reach);
/* Calls `visit` for the paths that the run opened for writing or held. */
void trail_visit_written(const struct trail *trail, void (*visit)(void *data, struct text path),
			 void *data);

/* A touch from just before the interval that may have left what was `found` at its end, or NULL. */
const struct touch *trail_find_late(const struct trail *trail, const char *path,
				    const struct entry *found);
/* A snapshot has shown a change that the run made to this path. */
void trail_spend(struct trail *trail, const char *path);
/* Could a process that nobody was able to examine have held it? */
bool trail_may_be_held(const struct trail *trail, const char *path);
