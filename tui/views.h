/* The kinds of view, and how one opens another. */
#pragma once

#include "view.h"

extern const struct view_kind agents_view, activity_view, processes_view, files_view, denials_view,
	approvals_view, page_view;

/* The events of one run that have something in common with a sample. */
struct focus {
	struct text title;
	const struct event *sample; /* its seq is the first */
	uint64_t last;
	bool (*covers)(const struct event *sample, const struct event *event);
	bool folds;
};

/* These copy what they are given. */
struct view *activity_open(const struct focus *focus);
struct view *details_open(const struct event *event);
/* `fill` is called whenever the page is to be painted. */
struct view *page_open(const char *title, void (*fill)(struct sheet *sheet));
/* Lays the diff on top. It is always from the run's start. */
void diff_show(const struct scope *scope);

/* Has every line of a held call's action been on the screen? */
bool details_have_shown_action(const struct view *view);
/* Lets the cursor go to the next open question, once the answer to this one is recorded. */
void approvals_move_on(struct view *view, uint64_t answered);
