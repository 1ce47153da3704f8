#include "frame.h"

#include "dashboard.h"
#include "inbox.h"
#include "liaison.h"
#include "prompt.h"
#include "undoing.h"

enum {
	NARROWEST = 60,
	LOWEST = 12,
	ROOM_FOR_TITLES = 78,
};

bool frame_fits(void)
{
	return COLS >= NARROWEST && LINES >= LOWEST;
}

/* Of the chosen run, or else of the live ones, or else of all. */
static void paint_mode(struct pen *pen)
{
	bool any_lives = roster.count && !roster.in_order[0]->info->ended;
	size_t modes[RUN_MIXED + 1] = { 0 }, total = 0;

	for (size_t i = 0; i < roster.count; i++) {
		const RunInfo *run = roster.by_id[i]->info;

		if (run->version &&
		    (dashboard.run ? run->id == dashboard.run : !any_lives || !run->ended)) {
			modes[run_mode(run)]++;
			total++;
		}
	}
	if (!total)
		paint(pen, STYLE_QUIET, "no rules in force");
	else if (modes[RUN_ENFORCED] == total)
		paint(pen, STYLE_GOOD, "rules enforced");
	else if (modes[RUN_AUDITED] == total)
		paint(pen, STYLE_WARNING, "rules only audited");
	else if (total == 1)
		paint(pen, STYLE_WARNING, "rules partly audited");
	else
		paint(pen, STYLE_WARNING, "%zu enforced, %zu audited", modes[RUN_ENFORCED],
		      total - modes[RUN_ENFORCED]);
}

/* `subject` is what found no room beside the tabs, or NULL. */
static void paint_header(const char *subject)
{
	uint64_t lost = roster.other_lost, live = 0;
	struct pen pen = pen_at(0);

	for (size_t i = 0; i < roster.count; i++) {
		lost += roster.by_id[i]->info->lost;
		live += !roster.by_id[i]->info->ended;
	}
	paint(&pen, STYLE_STRONG, "reins  ");
	paint_mode(&pen);
	paint(&pen, STYLE_PLAIN, "  %s/s  ",
	      format_plural(pulse_rate(&roster.pulse, roster.now), "event").text);
	paint(&pen, lost || roster.lost_uncounted ? STYLE_DENIAL : STYLE_PLAIN, "%s%s lost",
	      format_count(lost).text, roster.lost_uncounted ? "+" : "");
	if (subject) {
		paint_right(&pen, STYLE_STRONG, subject);
	} else if (COLS >= SCREEN_WIDTH && pen.end - pen.x > 14) {
		_cleanup_(freep) char *runs = xasprintf("%s of %s live", format_count(live).text,
							format_count(roster.count).text);

		paint_right(&pen, STYLE_QUIET, runs);
	}
}

static void paint_tabs(struct pen *pen)
{
	static const char *const titles[TAB_COUNT] = { "Agents", "Activity", "Processes",
						       "Files",	 "Denials",  "Approvals" };
	size_t waiting = count_open(&roster, 0);

	for (enum tab tab = 0; tab < TAB_COUNT; tab++) {
		enum style style = tab == dashboard.tab ? STYLE_CHOSEN : STYLE_PLAIN;

		if (tab == TAB_APPROVALS && waiting)
			paint(pen, tab == dashboard.tab ? style : STYLE_ALARM, " %u %s (%s) ",
			      tab + 1, titles[tab], format_count(waiting).text);
		else if (tab == dashboard.tab || COLS >= ROOM_FOR_TITLES)
			paint(pen, style, " %u %s ", tab + 1, titles[tab]);
		else
			paint(pen, style, " %u ", tab + 1);
	}
}

static void paint_top(void)
{
	const RunInfo *run = run_info(dashboard.run);
	_cleanup_(freep) char *subject =
		run ? xasprintf("%08x %s", run->id, run->agent) : xstrdup("all runs");
	struct pen pen = { .y = 1, .end = COLS - 1 };
	bool fits;

	paint_tabs(&pen);
	pen.x++;
	fits = COLS < ROOM_FOR_TITLES || pen.end - pen.x >= (int)strlen(subject);
	if (fits)
		paint_right(&pen, STYLE_STRONG, subject);
	paint_header(fits || !run ? NULL : subject);
}

/* Returns the next free line. */
static int paint_alarm(int y, const char *text)
{
	_cleanup_(sheet_free) struct sheet sheet = { 0 };

	if (text)
		sheet_add(&sheet, NULL, STYLE_DENIAL, text_of(text));
	for (size_t i = 0; i < sheet.count && y < LINES / 3; i++) {
		struct pen pen = pen_at(y++);

		sheet_paint(&sheet, i, &pen);
	}
	return y;
}

/* A page has hints of its own. */
static const char *undo_hints(const struct view *view)
{
	const RunInfo *run = run_info(chosen_run());

	return run && run->has_undo && !view->kind->has_no_filter ? "D diff  u undo  " : "";
}

static void paint_footer(const struct view *view)
{
	struct pen pen = pen_at(LINES - 1);

	if (dashboard.is_paused)
		paint_right(&pen, STYLE_ALARM, " VIEW PAUSED ");
	else if (view->follows)
		paint_right(&pen, STYLE_GOOD, "following");
	if (view->progress != PROGRESS_DONE || roster.reader.progress == PROGRESS_BUSY)
		paint_right(&pen, STYLE_QUIET, "reading");
	if (view->caveat)
		paint_right(&pen, STYLE_WARNING, view->caveat);
	if (*view->search->text) {
		_cleanup_(freep) wchar_t *filter = glyphs_of_escaped(text_of(view->search->text));

		paint(&pen, STYLE_STRONG, "/");
		paint_glyphs(&pen, STYLE_STRONG, filter, CUT_END);
		paint(&pen, STYLE_QUIET, "  Esc clear");
	} else {
		paint(&pen, STYLE_QUIET, "? keys  %s  %s%s", view->beneath ? "Esc back" : "q quit",
		      undo_hints(view), view->hints);
	}
}

static void paint_apology(void)
{
	const char *const lines[] = { "Too small.", "reins top", "needs 60x12.", "q quits." };

	for (int y = 0; y < (int)ARRAY_SIZE(lines); y++) {
		struct pen pen = { .y = y, .end = COLS };

		paint(&pen, STYLE_PLAIN, "%s", lines[y]);
	}
}

static void paint_all(void)
{
	struct view *view = dashboard.view;
	bool has_stalled =
		view->progress == PROGRESS_STALLED || roster.reader.progress == PROGRESS_STALLED;
	int y;

	paint_top();
	y = paint_alarm(2, liaison_problem() ?: has_stalled ? source.trouble : NULL);
	y = paint_alarm(y, source.damage);
	y = paint_alarm(y, undoing_news());
	view_paint(view, y, LINES - 1);
	if (!prompt_paint())
		paint_footer(view);
}

void frame_paint(void)
{
	erase();
	if (frame_fits())
		paint_all();
	else
		paint_apology();
	refresh();
}
