/* Views of plain lines: the list of keys, and all about one event. */
#include "journal/json.h"
#include "lineage.h"
#include "phrase.h"
#include "question.h"
#include "scope.h"
#include "views.h"

/* A row is a line's number, from 1. */
struct page_view {
	struct view view;
	const char *title;
	void (*fill)(struct sheet *sheet);
	struct sheet sheet;

	struct event *event;
	struct tracer tracer;
	size_t action_lines; /* of a held call */
	size_t shown_lines;  /* from the first on, with none skipped */
};

static void add_field(struct sheet *sheet, const char *name, const json_t *value)
{
	_cleanup_(freep) char *other = NULL;

	if (json_is_array(value)) {
		for (size_t i = 0; i < json_array_size(value); i++)
			add_field(sheet, i ? "" : name, json_array_get(value, i));
		return;
	}
	if (!json_is_string(value))
		other = json_dumps(value, JSON_ENCODE_ANY);
	sheet_add_escaped(sheet, name, text_of(other ?: json_string_value(value)));
}

/* From the JSON, so that it has every field, under the name that scripts know. */
static void add_fields(struct sheet *sheet, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };
	const char *name;
	json_t *object, *value;

	event_append_json(&line, event);
	object = json_loadb(line.bytes, line.size, 0, NULL);
	json_object_foreach(object, name, value) add_field(sheet, name, value);
	json_decref(object);
}

static void explain_event(struct page_view *page, const char *chain)
{
	_cleanup_(buffer_free) struct buffer action = { 0 };
	const struct event *event = page->event;

	phrase_action(&action, event, page->view.search->run);
	sheet_add(&page->sheet, "action",
		  event_style(event) == STYLE_QUIET ? STYLE_PLAIN : event_style(event),
		  buffer_text(&action));
	if (event_is_denial(event))
		explain_denial(&page->sheet, event, chain);
	else if (event->actor.process.pid)
		sheet_add(&page->sheet, "process", STYLE_PLAIN, text_of(chain));
}

static void explain_held_call(struct page_view *page, const char *chain)
{
	explain_held_action(&page->sheet, page->event);
	if (page->action_lines != page->sheet.count)
		page->shown_lines = 0; /* the lines break elsewhere now */
	page->action_lines = page->sheet.count;
	explain_question(&page->sheet, page->event, chain);
}

/* Approvals may have traced it already. */
static const char *known_chain(const struct event *event)
{
	return inbox_find(event->seq) ? inbox_find(event->seq)->chain : NULL;
}

static void fill_details(struct page_view *page)
{
	const char *chain = known_chain(page->event) ?: tracer_chain(&page->tracer, page->event);

	if (event_is_held(page->event))
		explain_held_call(page, chain);
	else
		explain_event(page, chain);
	sheet_add_gap(&page->sheet);
	add_fields(&page->sheet, page->event);
}

static enum progress advance(struct view *view)
{
	struct page_view *page = (struct page_view *)view;
	enum progress progress = page->event && !known_chain(page->event)
					 ? tracer_advance(&page->tracer, page->event)
					 : PROGRESS_DONE;

	sheet_free(&page->sheet);
	if (page->event)
		fill_details(page);
	else
		page->fill(&page->sheet);
	if ((size_t)view->cursor > page->sheet.count)
		view->cursor = (void *)page->sheet.count;
	return progress;
}

static void *step(struct view *view, void *row, enum direction direction)
{
	size_t count = ((struct page_view *)view)->sheet.count;
	size_t number = !row && direction == UP ? count : (size_t)row + (size_t)direction;

	return number <= count ? (void *)number : NULL;
}

static void paint_heading(struct view *view, struct pen *pen)
{
	paint(pen, STYLE_STRONG, "%s", ((struct page_view *)view)->title);
}

static void paint_row(struct view *view, void *row, struct pen *pen)
{
	struct page_view *page = (struct page_view *)view;

	sheet_paint(&page->sheet, (size_t)row - 1, pen);
	page->shown_lines += (size_t)row == page->shown_lines + 1;
}

bool details_have_shown_action(const struct view *view)
{
	const struct page_view *page = (const struct page_view *)view;

	return page->shown_lines >= page->action_lines;
}

static const struct event *event_of(struct view *view, void *row)
{
	(void)row;
	return ((struct page_view *)view)->event;
}

static void narrow(struct view *view, void *row, struct scope *scope)
{
	scope->seq = event_of(view, row) ? event_of(view, row)->seq : 0;
}

static void rest(struct view *view)
{
	reader_rest(&((struct page_view *)view)->tracer.reader);
}

static void close_view(struct view *view)
{
	struct page_view *page = (struct page_view *)view;

	sheet_free(&page->sheet);
	tracer_free(&page->tracer);
	free(page->event);
}

const struct view_kind page_view = {
	.size = sizeof(struct page_view),
	.hints = "j/k scroll",
	.has_no_filter = true,
	.close = close_view,
	.rest = rest,
	.advance = advance,
	.step = step,
	.paint_heading = paint_heading,
	.paint_row = paint_row,
	.event_of = event_of,
	.narrow = narrow,
};

struct view *page_open(const char *title, void (*fill)(struct sheet *sheet))
{
	struct page_view *page = view_new(&page_view, 0);

	page->title = title;
	page->fill = fill;
	return &page->view;
}

struct view *details_open(const struct event *event)
{
	struct page_view *page = view_new(&page_view, event->actor.run);

	page->title = event_is_held(event) ? "QUESTION" : "EVENT";
	if (event_is_held(event))
		page->view.hints = QUESTION_HINTS;
	page->event = event_copy(event, &(size_t){ 0 });
	return &page->view;
}
