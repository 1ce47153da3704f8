/* The files, programs and sockets' files that runs used, as a tree that grows into folders. */
#pragma once

#include "journal/event.h"
#include "learn/draft.h"
#include "policy/policy.h"

enum {
	MAX_PLACES = 1 << 18,
};

/* What a run's `~` and `.` stand for. NULL for one that the policy must not use. */
struct anchors {
	const char *home, *workspace;
};

/* A zeroed one is empty. */
struct places {
	struct dictionary keys; /* a parent's number, and a pattern for one name */
	struct place *list;	/* by the keys' numbers, less one */
	size_t count;
	size_t changes;
	bool is_full; /* something was left out */
};

/* Would `.` stand for the home folder, or for another that holds many people's or programs' files?
 */
bool workspace_is_shared(const char *workspace, const char *home);
bool is_folder_here(struct text path);
/* Appends a pattern for a denial of the path, which is wider if a policy cannot spell it. */
void path_spell_denied(const struct anchors *anchors, struct text path, struct buffer *out);

/* Before all else: no folder at or above this one is to be opened. */
void places_keep_closed(struct places *places, const struct anchors *anchors, const char *folder);
/* Takes an event for a file, a program or a socket's file. */
void places_learn(struct places *places, const struct anchors *anchors, const struct event *event);
/* Gives a file one right. Returns whether that may change the rules. */
bool places_grant(struct places *places, const struct anchors *anchors, struct text path,
		  enum right right);
void places_write(const struct places *places, struct draft *draft);
void places_free(struct places *places);
