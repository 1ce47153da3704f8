/* The view of the runs. The one under its cursor is what the other views are about. */
#include "dashboard.h"
#include "limits.h"
#include "phrase.h"

enum {
	ID_WIDTH = 8,
	STATE_WIDTH = 7,
	MODE_WIDTH = 7,
	AGE_WIDTH = 6,
	PROCESSES_WIDTH = 5,
	COUNT_WIDTH = 6,
	EVENTS_WIDTH = 11,
	NARROW = 66,
	USUAL = 80,
	WIDE = 110,
	VERY_WIDE = 160,
};

/* A row is a run's id and one, so that it outlasts a pause. The first row is that of all runs. */
static void *row_of(uint32_t id)
{
	return (void *)((uintptr_t)id + 1);
}

static uint32_t run_of(struct view *view, void *row)
{
	(void)view;
	return (uint32_t)((uintptr_t)row - 1);
}

static const struct run *run_in(void *row)
{
	return roster_find(shown_roster(), run_of(NULL, row));
}

static bool is_found(const struct view *view, const struct run *run)
{
	_cleanup_(freep) char *words = NULL;

	if (!view->search->words.count)
		return true;
	words = xasprintf("%08x\n%s\n%s\n%s\n%s\n%s", run->info->id, run->info->agent,
			  run_state_name(run_state(shown_roster(), run)),
			  run_mode_name(run_mode(run->info)), run->info->workspace,
			  run->info->has_undo ? "undo" : "");
	return search_finds_words(view->search, words);
}

static void *step(struct view *view, void *row, enum direction direction)
{
	const struct roster *runs = shown_roster();
	const struct run *run = row ? run_in(row) : NULL;
	size_t place = run ? run->place + (size_t)direction : direction == UP ? runs->count - 1 : 0;

	if (!runs->count || (row && !run && direction == UP))
		return NULL;
	if (!row && direction == DOWN)
		return row_of(0);
	for (; place < runs->count; place += (size_t)direction)
		if (is_found(view, runs->in_order[place]))
			return row_of(runs->in_order[place]->info->id);
	return direction == UP ? row_of(0) : NULL;
}

static void *newest(struct view *view)
{
	return step(view, row_of(0), DOWN);
}

static enum progress advance(struct view *view)
{
	const struct run *run;

	if (view->cursor)
		dashboard.run = run_of(view, view->cursor);
	run = run_in(row_of(dashboard.run));
	if (!run || !is_found(view, run))
		dashboard.run = 0;
	view->cursor = shown_roster()->count ? row_of(dashboard.run) : NULL;
	return PROGRESS_DONE;
}

static int agent_width(void)
{
	return COLS < USUAL ? 8 : COLS < WIDE ? 12 : 20;
}

/* That of the sparkline, and of the labels if any run has one. */
static int tail_width(void)
{
	if (COLS < USUAL)
		return COLS < NARROW ? 4 : 10;
	return COLS < WIDE ? 20 : COLS < VERY_WIDE ? 30 : PULSE_SECONDS;
}

static int labels_width(void)
{
	const struct roster *runs = shown_roster();

	for (size_t i = 0; i < runs->count; i++)
		if (runs->by_id[i]->info->n_labels)
			return COLS < USUAL ? tail_width() : tail_width() / 2 - 1;
	return 0;
}

static int pulse_width(void)
{
	if (!labels_width())
		return tail_width();
	return COLS < USUAL ? 0 : tail_width() / 2;
}

static void paint_labels(const struct run *run, struct pen *pen)
{
	_cleanup_(buffer_free) struct buffer names = { 0 };

	for (size_t i = 0; run && i < run->info->n_labels; i++)
		buffer_printf(&names, "%s%s", i ? "," : "", run->info->labels[i]->label);
	paint_cell(pen, STYLE_WARNING, labels_width(), buffer_text(&names));
}

static void paint_heading(struct view *view, struct pen *pen)
{
	(void)view;
	paint_cell(pen, STYLE_STRONG, ID_WIDTH, text_of("RUN"));
	paint_cell(pen, STYLE_STRONG, agent_width(), text_of("AGENT"));
	paint_cell(pen, STYLE_STRONG, STATE_WIDTH, text_of("STATE"));
	paint_cell(pen, STYLE_STRONG, MODE_WIDTH, text_of("MODE"));
	paint_number(pen, STYLE_STRONG, AGE_WIDTH, "AGE");
	paint_number(pen, STYLE_STRONG, PROCESSES_WIDTH, "PROCS");
	if (COLS >= WIDE)
		paint_number(pen, STYLE_STRONG, EVENTS_WIDTH, "EVENTS");
	paint_number(pen, STYLE_STRONG, COUNT_WIDTH, "DENIED");
	if (labels_width())
		paint_cell(pen, STYLE_STRONG, labels_width(), text_of("LABELS"));
	if (pulse_width())
		paint_cell(pen, STYLE_STRONG, pulse_width(),
			   text_of(pulse_width() < (int)strlen("LAST MINUTE") ? "1MIN"
									      : "LAST MINUTE"));
	if (COLS >= VERY_WIDE)
		paint(pen, STYLE_STRONG, "LATEST");
}

struct figures {
	uint64_t processes, events, denials;
};

static void add_figures(struct figures *figures, const struct run *run)
{
	enum run_state state = run_state(shown_roster(), run);

	figures->processes += state == STATE_RUNNING || state == STATE_PAUSED ? run->processes : 0;
	figures->events += run->info->events;
	figures->denials += run->info->denials;
}

static void paint_identity(const struct run *run, struct pen *pen)
{
	static const enum style styles[STATE_COUNT] = { STYLE_GOOD, STYLE_WARNING, STYLE_PLAIN,
							STYLE_QUIET };
	const RunInfo *info = run->info;
	enum run_state state = run_state(shown_roster(), run);
	enum style style = info->ended ? STYLE_QUIET : STYLE_PLAIN;
	uint64_t end = info->ended ?: shown_roster()->now;

	paint_cell(pen, STYLE_QUIET, ID_WIDTH, text_of(run_id_format(info->id).text));
	paint_cell(pen, info->ended ? STYLE_PLAIN : STYLE_STRONG, agent_width(),
		   text_of(info->agent));
	if (state == STATE_RUNNING && info->n_questions)
		paint_cell(pen, STYLE_WARNING, STATE_WIDTH, text_of("asking"));
	else
		paint_cell(pen, styles[state], STATE_WIDTH, text_of(run_state_name(state)));
	paint_cell(pen, run_mode(info) == RUN_ENFORCED ? style : STYLE_WARNING, MODE_WIDTH,
		   text_of(info->version ? run_mode_name(run_mode(info)) : "?"));
	paint_number(pen, style, AGE_WIDTH,
		     format_duration(end > info->started ? end - info->started : 0).text);
}

static void paint_row(struct view *view, void *row, struct pen *pen)
{
	const struct roster *runs = shown_roster();
	const struct run *run = run_in(row);
	struct figures figures = { 0 };

	(void)view;
	if (run) {
		add_figures(&figures, run);
		paint_identity(run, pen);
	} else {
		for (size_t i = 0; i < runs->count; i++)
			add_figures(&figures, runs->by_id[i]);
		paint_cell(pen, STYLE_STRONG,
			   ID_WIDTH + agent_width() + STATE_WIDTH + MODE_WIDTH + AGE_WIDTH + 4,
			   text_of("all runs"));
	}
	paint_count(pen, STYLE_PLAIN, PROCESSES_WIDTH, figures.processes);
	if (COLS >= WIDE)
		paint_count(pen, STYLE_PLAIN, EVENTS_WIDTH, figures.events);
	paint_count(pen, STYLE_DENIAL, COUNT_WIDTH, figures.denials);
	if (labels_width())
		paint_labels(run, pen);
	if (pulse_width())
		pulse_paint(run ? &run->pulse : &runs->pulse, runs->now, pulse_width(), pen);
	if (run && COLS >= VERY_WIDE)
		paint_text(pen, run->latest_style, text_of(run->latest), CUT_END);
}

static void explain(struct view *view, void *row, struct sheet *sheet)
{
	const struct roster *runs = shown_roster();

	if (run_in(row)) {
		explain_run(sheet, run_in(row));
		return;
	}
	for (size_t i = 0; i < runs->count && (int)sheet->count < view->kind->pane_height - 1;
	     i++) {
		const struct run *run = runs->in_order[i];

		if (*run->latest)
			sheet_add_line(sheet, run->info->agent, run->latest_style,
				       text_of(run->latest));
	}
}

static struct view *open_row(struct view *view, void *row)
{
	(void)view;
	(void)row;
	dashboard_show(TAB_ACTIVITY);
	return NULL;
}

const struct view_kind agents_view = {
	.size = sizeof(struct view),
	.hints = "Enter open  p pause  r resume  x kill  / filter",
	.emptiness = "No runs yet. Start one with `reins run -- AGENT`.",
	.pane_height = 5,
	.spare_height = MAX_POLICY_LABELS + 1,
	.advance = advance,
	.step = step,
	.newest = newest,
	.paint_heading = paint_heading,
	.paint_row = paint_row,
	.explain = explain,
	.open = open_row,
	.run_of = run_of,
};
