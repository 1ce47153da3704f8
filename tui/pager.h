/* What the views of a diff and of an undo share: a transcript, broken to fit the screen. */
#pragma once

#include "scope.h"
#include "transcript.h"
#include "view.h"

/* A view's structure starts with this. */
struct pager {
	struct view view;
	struct scope scope;
	const struct transcript *transcript;
	bool breaks_at_words;
};

/* It takes the place of another pager that is on show, and copies the scope. */
void *pager_push(const struct view_kind *kind, const struct scope *scope);
/* Call it on each advance, since the lines or the screen's width may have changed. */
void pager_mend_cursor(struct pager *pager);
/* For a view that has followed its lines until they were complete. */
void pager_rest_at_end(struct pager *pager);
/* The index of the line under the cursor. */
size_t pager_line(const struct pager *pager);
/* Is all of it on the screen at once? */
bool pager_fits(struct pager *pager);
/* Puts the next landmark at the top, if the view is a pager and has one that way. */
void pager_leap(struct view *view, enum direction direction);

/* As the functions of these names in struct view_kind. */
void *pager_step(struct view *view, void *row, enum direction direction);
void pager_paint_row(struct view *view, void *row, struct pen *pen);
void pager_narrow(struct view *view, void *row, struct scope *scope);

#define PAGER_FUNCTIONS \
	.has_no_filter = true, .step = pager_step, .paint_row = pager_paint_row, \
	.narrow = pager_narrow
