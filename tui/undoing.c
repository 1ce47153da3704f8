#include "undoing.h"

#include <poll.h>

#include "base/error.h"
#include "dashboard.h"
#include "frame.h"
#include "liaison.h"
#include "pager.h"
#include "prompt.h"

enum {
	FAREWELL_MS = 10,
};

struct preview {
	struct pager pager;
	enum deed deed;
	struct attempt attempt;
	bool is_due; /* to ask, once the dry run is over */
};

/* What waits for a run to be paused. */
static struct {
	struct scope scope;
	enum deed deed;
} proposal;

/* The latest that was agreed to. */
static struct {
	struct scope scope;
	enum deed deed;
	struct attempt attempt;
	bool is_unseen; /* its result */
} job;

static const struct {
	const char *noun, *verb, *title;
} deeds[] = {
	[DEED_UNDO] = { "undo", "Undo", "UNDO" },
	[DEED_REDO] = { "redo", "Take back the undo of", "REDO" },
};

static const struct {
	const char *words;
	enum style style;
} outcomes[] = {
	[ATTEMPT_UNDER_WAY] = { "is under way", STYLE_WARNING },
	[ATTEMPT_COMPLETE] = { "is done", STYLE_GOOD },
	[ATTEMPT_PARTIAL] = { "left some paths alone", STYLE_WARNING },
	[ATTEMPT_FAILED] = { "failed, and may be half done", STYLE_DENIAL },
};

/* "The undo of the run 7f3a9c21 is done" */
static const char *job_state(void)
{
	static char text[80];

	(void)snprintf(text, sizeof(text), "The %s of the run %08x %s", deeds[job.deed].noun,
		       job.scope.run, outcomes[job.attempt.state].words);
	return text;
}

static void paint_title(struct pen *pen, enum deed deed, const struct scope *scope)
{
	_cleanup_(freep) char *subject = scope_describe(scope);

	paint(pen, STYLE_STRONG, "%s ", deeds[deed].title);
	paint_text(pen, STYLE_STRONG, text_of(subject), CUT_START);
}

static void close_result(struct view *view)
{
	scope_free(&((struct pager *)view)->scope);
}

static enum progress advance_result(struct view *view)
{
	struct pager *pager = (struct pager *)view;

	pager->transcript = attempt_lines(&job.attempt);
	pager_mend_cursor(pager);
	if (job.attempt.state == ATTEMPT_UNDER_WAY)
		return PROGRESS_WAITING;
	view->hints = job.attempt.state == ATTEMPT_FAILED ? "u undo  U redo"
		      : job.deed == DEED_UNDO		  ? "U take the undo back"
							  : "u undo again";
	pager_rest_at_end(pager);
	return PROGRESS_DONE;
}

static void paint_result_heading(struct view *view, struct pen *pen)
{
	(void)view;
	job.is_unseen &= job.attempt.state == ATTEMPT_UNDER_WAY;
	paint_right(pen, STYLE_QUIET, "result");
	paint_title(pen, job.deed, &job.scope);
}

static const struct view_kind result_view = {
	.size = sizeof(struct pager),
	.hints = "It goes on if you leave.",
	PAGER_FUNCTIONS,
	.close = close_result,
	.advance = advance_result,
	.paint_heading = paint_result_heading,
};

static void show_result(void)
{
	struct pager *pager = pager_push(&result_view, &job.scope);

	pager->transcript = &job.attempt.transcript;
	pager->breaks_at_words = true;
	pager->view.follows = true;
}

static bool is_running(uint32_t id)
{
	const struct run *run = roster_find(&roster, id);

	return run && run_state(&roster, run) == STATE_RUNNING;
}

static enum progress advance_preview(struct view *view)
{
	struct preview *preview = (struct preview *)view;
	struct attempt *attempt = &preview->attempt;
	enum progress progress;

	if (attempt->state == ATTEMPT_NOT_BEGUN) {
		if (is_running(preview->pager.scope.run))
			return PROGRESS_DONE;
		attempt_start(attempt, &preview->pager.scope, preview->deed, true);
	}
	progress = attempt_advance(attempt);
	preview->pager.transcript = attempt_lines(attempt);
	pager_mend_cursor(&preview->pager);
	if (progress == PROGRESS_DONE)
		pager_rest_at_end(&preview->pager);
	return progress;
}

static void paint_preview_heading(struct view *view, struct pen *pen)
{
	const struct preview *preview = (struct preview *)view;

	paint_right(pen, STYLE_QUIET, "preview");
	paint_title(pen, preview->deed, &preview->pager.scope);
}

static void close_preview(struct view *view)
{
	attempt_free(&((struct preview *)view)->attempt);
	close_result(view);
}

static const struct view_kind preview_view = {
	.size = sizeof(struct preview),
	.emptiness = "Waiting for the run to pause.",
	PAGER_FUNCTIONS,
	.close = close_preview,
	.advance = advance_preview,
	.paint_heading = paint_preview_heading,
};

static struct preview *preview_on_show(void)
{
	return dashboard.view->kind == &preview_view ? (struct preview *)dashboard.view : NULL;
}

static void show_preview(const struct scope *scope, enum deed deed)
{
	struct preview *preview = pager_push(&preview_view, scope);

	preview->pager.transcript = &preview->attempt.transcript;
	preview->pager.breaks_at_words = true;
	preview->pager.view.follows = true;
	preview->pager.view.hints = deed == DEED_UNDO ? "u undo  D diff" : "U redo  D diff";
	preview->deed = deed;
	preview->is_due = true;
}

static void go_ahead(void)
{
	const struct preview *preview = preview_on_show();

	if (!preview) {
		complain("The dashboard has started over, so nothing was done.");
		return;
	}
	attempt_free(&job.attempt);
	scope_free(&job.scope);
	job.scope = scope_copy(&preview->pager.scope);
	job.deed = preview->deed;
	job.is_unseen = true;
	transcript_say(&job.attempt.transcript, STYLE_QUIET, "The %s has begun.",
		       deeds[job.deed].noun);
	attempt_start(&job.attempt, &job.scope, job.deed, false);
	show_result();
}

/* Warnings come last, so the question is put beneath the page's end. */
static void ask(struct preview *preview)
{
	_cleanup_(freep) char *subject = scope_describe(&preview->pager.scope);
	_cleanup_(freep) char *question = xasprintf("%s %s?", deeds[preview->deed].verb, subject);

	view_jump(&preview->pager.view, DOWN);
	frame_paint();
	prompt_confirm(question, go_ahead);
}

static bool can_go_ahead(const struct preview *preview)
{
	const struct attempt *attempt = &preview->attempt;

	return !attempt->has_nothing_to_do &&
	       (attempt->state == ATTEMPT_COMPLETE || attempt->state == ATTEMPT_PARTIAL);
}

void undoing_ask_if_due(void)
{
	struct preview *preview = preview_on_show();

	if (!preview || !preview->is_due || !can_go_ahead(preview) || !frame_fits())
		return;
	preview->is_due = false;
	frame_paint();
	if (prompt_is_asking())
		return; /* the answer on its way is for that question */
	if (pager_fits(&preview->pager))
		ask(preview);
	else
		notice("There is more above. Read it, then press %c again.",
		       preview->deed == DEED_UNDO ? 'u' : 'U');
}

static void pause_and_preview(void)
{
	liaison_order(REQUEST(PAUSE, .id = proposal.scope.run),
		      "Paused the run %08x; r resumes it.", proposal.scope.run);
	show_preview(&proposal.scope, proposal.deed);
	scope_free(&proposal.scope);
}

static void offer_pause(const struct scope *scope, enum deed deed)
{
	_cleanup_(freep) char *question =
		xasprintf("The run %08x is running. Pause it first?", scope->run);

	scope_free(&proposal.scope);
	proposal.scope = scope_copy(scope);
	proposal.deed = deed;
	prompt_confirm(question, pause_and_preview);
}

void undoing_offer(const struct scope *scope, enum deed deed)
{
	struct preview *preview = preview_on_show();
	const struct scope without_seq = { .run = scope->run, .path = scope->path };

	if (deed == DEED_REDO)
		scope = &without_seq;
	if (is_running(scope->run))
		offer_pause(scope, deed);
	else if (preview && preview->deed == deed && can_go_ahead(preview))
		ask(preview);
	else
		show_preview(scope, deed);
}

enum progress undoing_advance(void)
{
	struct attempt *attempt = &job.attempt;
	bool was_under_way = attempt->state == ATTEMPT_UNDER_WAY;
	enum progress progress = attempt_advance(attempt);

	if (was_under_way && attempt->state != ATTEMPT_UNDER_WAY)
		transcript_say(
			&attempt->transcript, outcomes[attempt->state].style, "%s.%s", job_state(),
			attempt->state == ATTEMPT_FAILED ? " It is safe to run it again." : "");
	return progress;
}

bool undoing_is_under_way(uint32_t run)
{
	return job.attempt.state == ATTEMPT_UNDER_WAY && job.scope.run == run;
}

const char *undoing_news(void)
{
	static char text[100];

	if (!job.is_unseen || dashboard.view->kind == &result_view)
		return NULL;
	(void)snprintf(text, sizeof(text), "%s; u shows it.", job_state());
	return text;
}

bool undoing_show_unseen(void)
{
	if (job.is_unseen)
		show_result();
	return job.is_unseen;
}

void undoing_finish(void)
{
	const struct transcript *transcript = &job.attempt.transcript;

	if (job.attempt.state == ATTEMPT_UNDER_WAY)
		say("%s. Waiting for it; after Ctrl-C it goes on alone.", job_state());
	for (slice_start(); undoing_advance() != PROGRESS_DONE; slice_start())
		(void)poll(NULL, 0, FAREWELL_MS);
	for (size_t i = 0; job.is_unseen && i < transcript->count; i++) {
		_cleanup_(freep) wchar_t *glyphs =
			glyphs_of_escaped(transcript_text(&transcript->lines[i]));

		(void)fprintf(stderr, "%ls\n", glyphs);
	}
	attempt_free(&job.attempt);
	scope_free(&job.scope);
	scope_free(&proposal.scope);
}
