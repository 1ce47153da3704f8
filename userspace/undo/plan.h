/* What an undo will do to each path. Making a plan changes nothing. */
#pragma once

#include "journal/dictionary.h"
#include "undo/changes.h"

enum undo_action {
	UNDO_NOTHING,
	UNDO_PASS, /* a read-only folder, which is writable while its files are restored */
	UNDO_CHMOD,
	UNDO_CREATE,
	UNDO_REPLACE,
	UNDO_REMOVE,
};

enum conflict {
	CONFLICT_NONE,
	CONFLICT_OVERLAP,
	CONFLICT_BINARY,
	CONFLICT_EDITED,    /* after the run created it */
	CONFLICT_MADE_ANEW, /* after the run deleted it */
	CONFLICT_DELETED,
	CONFLICT_REPLACED,
	CONFLICT_NOT_KEPT, /* the store lacks what was there */
	CONFLICT_UNSAVED,  /* the store lacks what is there */
	CONFLICT_OTHER_NAME,
	CONFLICT_NO_FOLDER,
	CONFLICT_NOT_EMPTY,
	CONFLICT_MEANWHILE, /* it changed after the plan was made */
	CONFLICT_FAILED,
};

/* A file as the store has it, or with a text that only a merge has made. */
struct version {
	struct entry entry;
	bool is_merged;
	struct buffer merged;
};

/* A step of the run, or of an earlier undo. */
struct revision {
	struct step step;
	bool arrives, departs; /* by a rename */
};

struct plan_item {
	char *path;
	struct plan_item *parent; /* NULL for one of the run's folders */
	struct plan_item *moved_from, *moved_to;

	struct revision *revisions; /* oldest first */
	size_t revision_count;
	size_t undone_since; /* 1 + the snapshot that the last revision went back to, or 0 */

	struct entry present;
	struct version wanted;
	bool is_chosen;
	bool is_kept;	   /* a folder that would go, if it held nothing */
	bool is_spared;	   /* a folder of a git repository, from which nothing is removed */
	bool holds_others; /* a folder with files that the plan does not list */

	enum undo_action action;
	enum conflict conflict; /* then there is no action */
	char *detail;		/* of CONFLICT_FAILED */
	/* What the file was a hard link of, if that is there by the time it is restored. */
	struct plan_item *link_to;

	/* How far restore() has come. */
	bool is_open;	 /* a folder that has WORKING_MODE */
	bool is_cleared; /* what was there is gone */
	bool is_done;
	uint64_t new_inode;
};

struct plan {
	struct plan_item **items; /* a folder before all that is beneath it */
	size_t count;
	struct dictionary paths;
	struct plan_item **by_number;
};

struct plan_request {
	const Timeline *timeline;
	const Snapshot *present;
	const struct changes *changes; /* the run's, after `since`; a redo needs none */
	size_t since;
	bool is_redo;
	const struct strings *paths; /* absolute; none means all */
};

int plan_make(struct store *store, const struct plan_request *request, struct plan *out);
/* Is there anything to take back at or beneath the path, or was there? */
bool plan_concerns(const struct plan *plan, const char *path);
/* Also fits _cleanup_. */
void plan_free(struct plan *plan);

static inline bool item_acts(const struct plan_item *item)
{
	return item->action != UNDO_NOTHING;
}

/* Does it change the list of the folder that it is in? */
static inline bool item_changes_folder(const struct plan_item *item)
{
	return item->action == UNDO_CREATE || item->action == UNDO_REPLACE ||
	       item->action == UNDO_REMOVE;
}

/* Leaves the path as it is. CONFLICT_FAILED takes its detail from failure(). */
void item_refuse(struct plan_item *item, enum conflict conflict);
