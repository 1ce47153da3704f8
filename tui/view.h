/*
 * A list of rows with a cursor. It keeps only the row under the cursor and that row's line on the
 * screen, so rows can come and go around it, and a list need not know its length.
 */
#pragma once

#include "search.h"
#include "sheet.h"

enum direction {
	UP = -1,
	DOWN = 1,
};

struct scope;
struct view;

/* Those marked with a ? may be NULL. */
struct view_kind {
	size_t size; /* of a structure that starts with its struct view */
	const char *hints;
	const char *emptiness; /* what to say with no rows */
	int pane_height;
	int spare_height; /* more for the pane, when it needs that and the list can spare it */
	bool has_no_filter;

	/* ? Forgets all that it has read. */
	void (*clear)(struct view *view);
	/* ? Starts to read, from nothing. */
	void (*start)(struct view *view);
	/* ? Frees what clearing leaves. */
	void (*close)(struct view *view);
	/* ? Frees what it needs only while it is shown. */
	void (*rest)(struct view *view);
	enum progress (*advance)(struct view *view);
	/* ? Makes ready for a jump to the first or the last row. */
	void (*seek)(struct view *view, enum direction end);

	/* The row beside this one, or NULL. Going DOWN from NULL gives the first, and UP the last.
	 */
	void *(*step)(struct view *view, void *row, enum direction direction);
	/* ? The row to follow, if not the last. */
	void *(*newest)(struct view *view);
	void (*paint_heading)(struct view *view, struct pen *pen);
	void (*paint_row)(struct view *view, void *row, struct pen *pen);
	/* ? Fills the pane beneath the list. */
	void (*explain)(struct view *view, void *row, struct sheet *sheet);

	/* ? Returns a view to lay on top, or NULL. */
	struct view *(*open)(struct view *view, void *row);
	/* ? */
	void (*fold)(struct view *view, bool shut);
	/* ? The run that a row is about, if not its event's; or 0. */
	uint32_t (*run_of)(struct view *view, void *row);
	/* ? The event that a row is about, or NULL. */
	const struct event *(*event_of)(struct view *view, void *row);
	/* ? Narrows a diff or an undo, which is of the row's whole run, to the row. */
	void (*narrow)(struct view *view, void *row, struct scope *scope);
};

struct view {
	const struct view_kind *kind;
	struct search *search;
	struct view *beneath; /* the one that opened it, and outlives it */
	void *cursor;
	int cursor_line;
	int height; /* of the list, when it was last painted */
	bool follows;
	enum progress progress;
	const char *hints;  /* at first those of its kind */
	const char *caveat; /* what it cannot show */
};

/* It shows the whole of that run, or with 0 of all, once it is started. */
void *view_new(const struct view_kind *kind, uint32_t run);
void view_free(struct view *view);
/* Takes the search, unless that is NULL, and starts from nothing. */
void view_start(struct view *view, struct search *search);
void view_rest(struct view *view);
void view_advance(struct view *view);

void view_move(struct view *view, int rows);
/* As view_move(), but the rows move and the cursor keeps its line. */
void view_scroll(struct view *view, int rows);
void view_jump(struct view *view, enum direction end);
/* Uses the lines from `top` up to `bottom`, which is not included. */
void view_paint(struct view *view, int top, int bottom);

static inline uint32_t view_run(const struct view *view)
{
	return view->search->run ? view->search->run->id : 0;
}
