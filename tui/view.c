#include "view.h"

enum {
	SHORTEST_LIST = 5,
};

void *view_new(const struct view_kind *kind, uint32_t run)
{
	struct view *view = xcalloc(1, kind->size);

	view->kind = kind;
	view->hints = kind->hints;
	(void)search_new("", run, &view->search); /* with no text it cannot fail */
	return view;
}

static void clear_view(struct view *view)
{
	view_rest(view);
	if (view->kind->clear)
		view->kind->clear(view);
	view->cursor = NULL;
	view->cursor_line = 0;
	view->caveat = NULL;
}

void view_free(struct view *view)
{
	clear_view(view);
	if (view->kind->close)
		view->kind->close(view);
	search_free(view->search);
	free(view);
}

void view_start(struct view *view, struct search *search)
{
	clear_view(view);
	if (search) {
		search_free(view->search);
		view->search = search;
	}
	if (view->kind->start)
		view->kind->start(view);
}

void view_rest(struct view *view)
{
	if (view->kind->rest)
		view->kind->rest(view);
}

void view_advance(struct view *view)
{
	const struct view_kind *kind = view->kind;

	view->progress = kind->advance(view);
	if (view->follows) {
		view->cursor = kind->newest ? kind->newest(view) : kind->step(view, NULL, UP);
		view->cursor_line = kind->newest ? view->height / 2 : LINES;
	}
	if (!view->cursor)
		view->cursor = kind->step(view, NULL, DOWN);
}

/* Moves *row by as many rows as there are, up to `rows`, and returns how many that was. */
static int walk(struct view *view, void **row, enum direction direction, int rows)
{
	int walked = 0;

	for (void *next; walked < rows && (next = view->kind->step(view, *row, direction));
	     walked++)
		*row = next;
	return walked;
}

static int move_cursor(struct view *view, int rows)
{
	enum direction direction = rows < 0 ? UP : DOWN;
	int walked = view->cursor ? walk(view, &view->cursor, direction, abs(rows)) : 0;

	view->follows &= direction == DOWN && !walked;
	return direction * walked;
}

void view_move(struct view *view, int rows)
{
	view->cursor_line += move_cursor(view, rows);
}

void view_scroll(struct view *view, int rows)
{
	move_cursor(view, rows);
}

void view_jump(struct view *view, enum direction end)
{
	view->follows = false;
	if (view->kind->seek)
		view->kind->seek(view, end);
	view->cursor = view->kind->step(view, NULL, -end);
	view->cursor_line = end == UP ? 0 : LINES;
}

static void paint_rows(struct view *view, int top)
{
	void *row = view->cursor, *last = view->cursor;
	int below, above;

	/* No line stays empty while there are rows above the screen. */
	if (view->cursor_line < 0)
		view->cursor_line = 0;
	below = walk(view, &last, DOWN, view->height - 1 - view->cursor_line);
	above = view->cursor_line = walk(view, &row, UP, view->height - 1 - below);
	for (int line = 0; line < view->height && row; line++) {
		struct pen pen = line == above ? bar_at(top + line) : pen_at(top + line);

		view->kind->paint_row(view, row, &pen);
		row = view->kind->step(view, row, DOWN);
	}
}

static void paint_pane(const struct sheet *sheet, int top, int bottom)
{
	struct pen pen = pen_at(top++);

	while (pen.x < pen.end)
		paint(&pen, STYLE_QUIET, "%s", sign("─", "-"));
	for (size_t i = 0; i < sheet->count && top < bottom; i++) {
		pen = pen_at(top++);
		if (top == bottom && i + 1 < sheet->count)
			paint(&pen, STYLE_QUIET, "%s Enter shows more", sign("…", "..."));
		else
			sheet_paint(sheet, i, &pen);
	}
}

static void paint_emptiness(const struct view *view, int top)
{
	struct pen pen = pen_at(top + 1);

	if (view->progress != PROGRESS_DONE)
		paint(&pen, STYLE_QUIET, "Reading the journal.");
	else if (*view->search->text)
		paint(&pen, STYLE_QUIET, "Nothing matches the filter. Esc clears it.");
	else
		paint(&pen, STYLE_QUIET, "%s", view->kind->emptiness);
}

void view_paint(struct view *view, int top, int bottom)
{
	_cleanup_(sheet_free) struct sheet sheet = { 0 };
	struct pen heading = pen_at(top++);
	int pane_height = view->kind->pane_height, room = bottom - top - SHORTEST_LIST;

	if (pane_height > room)
		pane_height = 0;
	if (pane_height && view->cursor)
		view->kind->explain(view, view->cursor, &sheet);
	for (int spare = view->kind->spare_height;
	     spare && pane_height && pane_height < room && (size_t)pane_height <= sheet.count;
	     spare--)
		pane_height++;
	view->height = bottom - top - pane_height;
	view->kind->paint_heading(view, &heading);
	if (!view->cursor) {
		paint_emptiness(view, top);
		return;
	}
	paint_rows(view, top);
	if (pane_height)
		paint_pane(&sheet, bottom - pane_height, bottom);
}
