/* The view of what `reins diff` prints. */
#include "base/error.h"
#include "pager.h"
#include "views.h"

enum {
	BUDGET = 6 << 20,
};

struct diff {
	struct pager pager;
	struct errand errand;
	struct transcript transcript;
	enum style style; /* of the latest line of the patch */
	bool is_in_hunks, is_in_binary;
	size_t files;
};

/* A line of a file always has a sign in front, so it cannot pass for a heading. */
static bool starts_file(const struct piece *piece)
{
	return !piece->is_complaint && !piece->is_continuation &&
	       text_starts_with(piece->text, "diff --git ");
}

static enum style classify(struct diff *diff, const struct piece *piece)
{
	if (starts_file(piece)) {
		diff->is_in_hunks = diff->is_in_binary = false;
		diff->files++;
		return STYLE_STRONG;
	}
	if (text_starts_with(piece->text, "@@")) {
		diff->is_in_hunks = true;
		return STYLE_NETWORK;
	}
	if (!diff->is_in_hunks)
		return STYLE_QUIET;
	if (text_starts_with(piece->text, "+"))
		return STYLE_CHANGE;
	return text_starts_with(piece->text, "-") ? STYLE_REMOVAL : STYLE_PLAIN;
}

static void take(void *data, const struct piece *piece)
{
	struct diff *diff = data;

	if (diff->transcript.bytes > BUDGET)
		return;
	if (piece->is_complaint) {
		transcript_add(&diff->transcript, STYLE_WARNING, piece);
		diff->pager.view.caveat = "has warnings";
		return;
	}
	if (!piece->is_continuation)
		diff->style = classify(diff, piece);
	if (diff->is_in_binary)
		return; /* only git can read the lines that follow */
	transcript_add(&diff->transcript, diff->style, piece)->is_landmark = starts_file(piece);
	diff->is_in_binary =
		!diff->is_in_hunks && text_equal(piece->text, text_of("GIT binary patch"));
}

static void start(struct view *view)
{
	struct diff *diff = (struct diff *)view;

	diff->pager.transcript = &diff->transcript;
	if (scope_start_errand(&diff->pager.scope, (const char *[]){ "diff", NULL },
			       &diff->errand) < 0)
		transcript_say(&diff->transcript, STYLE_DENIAL, "%s", failure());
}

static void cut_short(struct diff *diff)
{
	errand_abandon(&diff->errand);
	diff->pager.view.caveat = "cut short";
	transcript_say(&diff->transcript, STYLE_WARNING,
		       "The dashboard has no room for the rest. Press D on a row of Files for a "
		       "part, or run `reins diff %08x`.",
		       diff->pager.scope.run);
}

static enum progress advance(struct view *view)
{
	struct diff *diff = (struct diff *)view;
	enum progress progress;

	pager_mend_cursor(&diff->pager);
	if (!diff->errand.pid)
		return PROGRESS_DONE;
	progress = errand_advance(&diff->errand, take, diff);
	if (diff->transcript.bytes > BUDGET) {
		cut_short(diff);
	} else if (progress == PROGRESS_DONE && errand_has_failed(&diff->errand)) {
		view->caveat = "failed";
		transcript_say(&diff->transcript, STYLE_DENIAL, "`reins diff` %s.",
			       errand_ending(&diff->errand).text);
	}
	return progress;
}

static void paint_heading(struct view *view, struct pen *pen)
{
	const struct diff *diff = (struct diff *)view;
	_cleanup_(freep) char *subject = scope_describe(&diff->pager.scope), *place = NULL;
	size_t file = 0;

	for (size_t i = 0; diff->files && i <= pager_line(&diff->pager); i++)
		file += diff->transcript.lines[i].is_landmark;
	place = xasprintf("file %s of %s%s", format_count(file ?: 1).text,
			  format_count(diff->files).text,
			  diff->transcript.bytes > BUDGET ? "+" : "");
	paint_right(pen, STYLE_QUIET, diff->files ? place : "");
	paint(pen, STYLE_STRONG, "DIFF of ");
	paint_text(pen, STYLE_STRONG, text_of(subject), CUT_START);
}

static void close_view(struct view *view)
{
	struct diff *diff = (struct diff *)view;

	errand_abandon(&diff->errand);
	transcript_free(&diff->transcript);
	scope_free(&diff->pager.scope);
}

static const struct view_kind diff_view = {
	.size = sizeof(struct diff),
	.hints = "n/N next/previous file  u undo",
	.emptiness = "The run has changed nothing here that its snapshots hold.",
	PAGER_FUNCTIONS,
	.start = start,
	.close = close_view,
	.advance = advance,
	.paint_heading = paint_heading,
};

void diff_show(const struct scope *scope)
{
	pager_push(&diff_view, &(struct scope){ .run = scope->run, .path = scope->path });
}
