#include "pager.h"

#include "dashboard.h"

enum {
	PART_BITS = 16,
	TAB_WIDTH = 4,
};

/* A row is a line's index, from 1, and which part of that line it is. */
static void *row_of(size_t line, size_t part)
{
	return (void *)((line + 1) << PART_BITS | part);
}

static size_t line_of(const void *row)
{
	return ((size_t)row >> PART_BITS) - 1;
}

static size_t part_of(const void *row)
{
	return (size_t)row & ((1U << PART_BITS) - 1);
}

static bool is_pager(const struct view *view)
{
	return view->kind->step == pager_step;
}

void *pager_push(const struct view_kind *kind, const struct scope *scope)
{
	struct pager *pager = view_new(kind, scope->run);

	pager->scope = scope_copy(scope);
	if (is_pager(dashboard.view))
		dashboard_pop();
	dashboard.view->follows = false;
	dashboard_push(&pager->view);
	return pager;
}

static struct sheet break_line(const struct pager *pager, size_t index)
{
	const struct transcript_line *line = &pager->transcript->lines[index];
	_cleanup_(buffer_free) struct buffer spaced = { 0 };
	struct sheet parts = { 0 };

	for (size_t i = 0; i < line->size; i++) {
		if (line->bytes[i] == '\t')
			buffer_printf(&spaced, "%*s", TAB_WIDTH, "");
		else
			buffer_append(&spaced, &line->bytes[i], 1);
	}
	sheet_add_printed(&parts, line->style, buffer_text(&spaced), !pager->breaks_at_words);
	return parts;
}

static size_t last_part(const struct pager *pager, size_t line)
{
	_cleanup_(sheet_free) struct sheet parts = break_line(pager, line);

	return parts.count - 1;
}

void *pager_step(struct view *view, void *row, enum direction direction)
{
	const struct pager *pager = (struct pager *)view;
	size_t count = pager->transcript->count, line;

	if (row && (direction == UP ? part_of(row) : part_of(row) < last_part(pager, line_of(row))))
		return row_of(line_of(row), part_of(row) + (size_t)direction);
	line = row ? line_of(row) + (size_t)direction : direction == UP ? count - 1 : 0;
	return line < count ? row_of(line, direction == UP ? last_part(pager, line) : 0) : NULL;
}

void pager_mend_cursor(struct pager *pager)
{
	void *row = pager->view.cursor;

	if (row && line_of(row) >= pager->transcript->count)
		pager->view.cursor = NULL;
	else if (row && part_of(row) > last_part(pager, line_of(row)))
		pager->view.cursor = row_of(line_of(row), 0);
}

void pager_rest_at_end(struct pager *pager)
{
	if (pager->view.follows)
		view_jump(&pager->view, DOWN);
}

size_t pager_line(const struct pager *pager)
{
	return pager->view.cursor ? line_of(pager->view.cursor) : 0;
}

bool pager_fits(struct pager *pager)
{
	void *row = pager_step(&pager->view, NULL, DOWN);

	for (int rows = 0; row && rows < pager->view.height; rows++)
		row = pager_step(&pager->view, row, DOWN);
	return !row;
}

void pager_leap(struct view *view, enum direction direction)
{
	const struct pager *pager = (struct pager *)view;

	if (!is_pager(view))
		return;
	for (size_t line = pager_line(pager) + (size_t)direction; line < pager->transcript->count;
	     line += (size_t)direction) {
		if (pager->transcript->lines[line].is_landmark) {
			view->cursor = row_of(line, 0);
			view->cursor_line = 0;
			view->follows = false;
			return;
		}
	}
}

/* The mark in the margin keeps the rest of a long line from passing for a line of its own. */
void pager_paint_row(struct view *view, void *row, struct pen *pen)
{
	const struct pager *pager = (struct pager *)view;
	_cleanup_(sheet_free) struct sheet parts = break_line(pager, line_of(row));
	struct pen margin = { .y = pen->y, .end = 1, .is_bar = pen->is_bar };

	if (part_of(row) || pager->transcript->lines[line_of(row)].is_continuation)
		paint(&margin, STYLE_QUIET, "%s", sign("…", ">"));
	if (part_of(row) < parts.count)
		sheet_paint(&parts, part_of(row), pen);
}

void pager_narrow(struct view *view, void *row, struct scope *scope)
{
	(void)row;
	*scope = scope_copy(&((struct pager *)view)->scope);
}
