/* The view of the questions: the open ones, oldest first, and beneath them the latest answered. */
#include "dashboard.h"
#include "inbox.h"
#include "lineage.h"
#include "phrase.h"
#include "query/describe.h"
#include "question.h"

enum {
	STATE_WIDTH = 8,
	AGE_WIDTH = 6,
	CALLS_WIDTH = 5,
	USUAL = 80,
	WIDE = 110,
	WIDEST = 160, /* beyond that, the eye cannot follow a row to its end */
};

struct row {
	uint64_t id;
	bool is_open;
	uint64_t closed; /* a seq */
};

/* The cursor is a question's id, so it stays with that question when the rows move. */
struct approvals {
	struct view view;
	struct row *rows;
	size_t count;
	void *parked; /* a cursor here is no choice of the user's */
	struct tracer tracer;
	uint64_t traced; /* the question that it works on */
};

static const struct kept_question *question_in(void *row)
{
	return inbox_find((uintptr_t)row);
}

static size_t place_of(const struct approvals *approvals, void *row)
{
	size_t place = 0;

	while (place < approvals->count && approvals->rows[place].id != (uintptr_t)row)
		place++;
	return place;
}

static void *step(struct view *view, void *row, enum direction direction)
{
	const struct approvals *approvals = (struct approvals *)view;
	size_t place = !row && direction == DOWN ? 0 : place_of(approvals, row) + (size_t)direction;

	return place < approvals->count ? (void *)(uintptr_t)approvals->rows[place].id : NULL;
}

/* Not even following moves the cursor to another question. */
static void *newest(struct view *view)
{
	return view->cursor;
}

static int compare_rows(const void *one, const void *other)
{
	const struct row *a = one, *b = other;

	if (a->is_open != b->is_open)
		return a->is_open ? -1 : 1;
	if (!a->is_open && a->closed != b->closed)
		return a->closed > b->closed ? -1 : 1;
	return (a->id > b->id) - (a->id < b->id);
}

/* Returns how many of the open questions that it is about are kept. */
static size_t list_rows(struct approvals *approvals)
{
	struct search *search = approvals->view.search;
	size_t kept = 0;

	approvals->count = 0;
	for (size_t i = 0; i < inbox.count && inbox.list[i].id <= source.horizon; i++) {
		const struct kept_question *question = &inbox.list[i];
		struct row row = { question->id, is_open_in(shown_roster(), question->held),
				   question->closing ? question->closing->seq : UINT64_MAX };

		kept += row.is_open && search_covers_run(search, question->held);
		if (search_accepts(search, question->held))
			array_push(approvals->rows, approvals->count, row);
	}
	if (approvals->count)
		qsort(approvals->rows, approvals->count, sizeof(struct row), compare_rows);
	return kept;
}

/* It leaves a question that the user may be about to answer only at their own key. */
static void place_cursor(struct approvals *approvals)
{
	struct view *view = &approvals->view;
	size_t place = place_of(approvals, view->cursor);

	if (!view->cursor || (view->cursor == approvals->parked &&
			      (place == approvals->count || !approvals->rows[place].is_open))) {
		view->cursor = step(view, NULL, DOWN);
		view->cursor_line = 0;
		approvals->parked =
			view->cursor && !approvals->rows[0].is_open ? view->cursor : NULL;
	} else if (place == approvals->count) {
		view->cursor = step(view, NULL, UP);
	}
}

void approvals_move_on(struct view *view, uint64_t answered)
{
	((struct approvals *)view)->parked = (void *)(uintptr_t)answered;
}

/* It ends one chain before it begins the next, so that a restless cursor wastes no reading. */
static enum progress find_chain(struct approvals *approvals)
{
	struct kept_question *question = inbox_find(approvals->traced);

	if (!question || question->chain)
		question = inbox_find(approvals->traced = (uintptr_t)approvals->view.cursor);
	if (question->chain)
		return PROGRESS_DONE;
	if (tracer_advance(&approvals->tracer, question->held) != PROGRESS_DONE)
		return approvals->tracer.reader.progress;
	question->chain = xstrdup(tracer_chain(&approvals->tracer, question->held));
	return PROGRESS_BUSY;
}

static enum progress advance(struct view *view)
{
	struct approvals *approvals = (struct approvals *)view;
	size_t place_before = place_of(approvals, view->cursor), kept = list_rows(approvals);
	size_t open = count_open(shown_roster(), view_run(view));

	/* A new question pushes the cursor down, rather than arrive above the screen. */
	view->cursor_line += (int)place_of(approvals, view->cursor) - (int)place_before;
	if (kept < open)
		view->caveat = "more wait than are listed";
	else
		view->caveat = open < count_open(shown_roster(), 0) ? "other runs wait too" : NULL;
	place_cursor(approvals);
	return view->cursor ? find_chain(approvals) : roster.reader.progress;
}

static void clear_view(struct view *view)
{
	struct approvals *approvals = (struct approvals *)view;

	free(take_ptr(&approvals->rows));
	approvals->count = 0;
	tracer_free(&approvals->tracer);
}

static void rest(struct view *view)
{
	reader_rest(&((struct approvals *)view)->tracer.reader);
}

static int id_width(void)
{
	return snprintf(NULL, 0, "%02llu", (unsigned long long)inbox.list[inbox.count - 1].id);
}

/* 0 leaves it out. */
static int agent_width(const struct view *view)
{
	if (view_run(view) || COLS < USUAL)
		return 0;
	return COLS < WIDE ? 8 : 14;
}

static struct pen split_decider(struct pen *pen)
{
	if (pen->end > WIDEST)
		pen->end = WIDEST;
	return pen_split(pen, COLS < WIDE ? 10 : 20);
}

static void paint_heading(struct view *view, struct pen *pen)
{
	struct pen decider = split_decider(pen);

	paint_number(pen, STYLE_STRONG, inbox.count ? id_width() : 2, "ID");
	paint_cell(pen, STYLE_STRONG, STATE_WIDTH, text_of("STATE"));
	paint_number(pen, STYLE_STRONG, AGE_WIDTH, "AGE");
	if (agent_width(view))
		paint_cell(pen, STYLE_STRONG, agent_width(view), text_of("AGENT"));
	if (COLS >= USUAL)
		paint_number(pen, STYLE_STRONG, CALLS_WIDTH, "CALLS");
	paint(pen, STYLE_STRONG, "ACTION");
	paint(&decider, STYLE_STRONG, "BY");
}

static void paint_row(struct view *view, void *row, struct pen *pen)
{
	const struct kept_question *question = question_in(row);
	const struct event *held = question->held;
	struct styled_word state = question_state(question);
	bool is_open = is_open_in(shown_roster(), held);
	enum style style = is_open ? STYLE_STRONG : STYLE_PLAIN;
	struct pen decider = split_decider(pen);
	struct formatted id;

	(void)snprintf(id.text, sizeof(id.text), "%llu", (unsigned long long)question->id);
	paint_number(pen, STYLE_QUIET, id_width(), id.text);
	paint_cell(pen, state.style, STATE_WIDTH, text_of(state.word));
	paint_number(pen, style, AGE_WIDTH, question_age(held).text);
	if (agent_width(view))
		paint_cell(pen, style, agent_width(view), held->actor.agent);
	if (COLS >= USUAL)
		paint_count(pen, style, CALLS_WIDTH, question->calls);
	paint(pen, style, "%s ", event_op_name(held->op));
	paint_target(pen, style, held);
	if (!is_open && question->closing)
		paint_text(&decider, STYLE_PLAIN, question->closing->by, CUT_END);
}

static void explain(struct view *view, void *row, struct sheet *sheet)
{
	const struct event *held = question_in(row)->held;

	(void)view;
	explain_held_action(sheet, held);
	explain_question(sheet, held, question_in(row)->chain ?: "");
}

static const struct event *event_of(struct view *view, void *row)
{
	(void)view;
	return question_in(row) ? question_in(row)->held : NULL;
}

static struct view *open_row(struct view *view, void *row)
{
	return event_of(view, row) ? details_open(event_of(view, row)) : NULL;
}

const struct view_kind approvals_view = {
	.size = sizeof(struct approvals),
	.hints = QUESTION_HINTS,
	.emptiness = "Nothing has been asked lately.",
	.pane_height = 9,
	.spare_height = 20,
	.clear = clear_view,
	.rest = rest,
	.advance = advance,
	.step = step,
	.newest = newest,
	.paint_heading = paint_heading,
	.paint_row = paint_row,
	.explain = explain,
	.open = open_row,
	.event_of = event_of,
};
