/* The view of the stream: how its lines look, and what they open. */
#include "phrase.h"
#include "query/describe.h"
#include "roster.h"
#include "scope.h"
#include "stream.h"

enum {
	DATE_LENGTH = sizeof("2026-01-05") - 1,
	WIDE = 110,
};

static int agent_width(void)
{
	return COLS < WIDE ? 8 : 14;
}

static int program_width(void)
{
	return COLS < WIDE ? 9 : 14;
}

static void paint_heading(struct view *view, struct pen *pen)
{
	const struct stream *stream = (struct stream *)view;
	const struct entry *entry = view->cursor;

	if (entry) {
		struct formatted day = format_local_time(entry->event->time);

		day.text[DATE_LENGTH] = 0;
		paint_right(pen, STYLE_QUIET, day.text);
	}
	if (stream->title) {
		paint_text(pen, STYLE_STRONG, stream->focus.title, CUT_END);
		return;
	}
	paint_cell(pen, STYLE_STRONG, TIME_WIDTH, text_of("TIME"));
	if (!view_run(view))
		paint_cell(pen, STYLE_STRONG, agent_width(), text_of("AGENT"));
	if (COLS >= WIDE)
		paint_number(pen, STYLE_STRONG, PID_WIDTH, "PID");
	paint_cell(pen, STYLE_STRONG, program_width() + 2, text_of("PROGRAM"));
	paint(pen, STYLE_STRONG, "ACTION");
}

/* It tells the kinds apart without colour. */
static int mark_of(const struct event *event, enum style style)
{
	static const char marks[STYLE_COUNT] = {
		[STYLE_STRONG] = '$', [STYLE_CHANGE] = '*',  [STYLE_NETWORK] = '>',
		[STYLE_DENIAL] = '!', [STYLE_WARNING] = '!',
	};

	if (style == STYLE_WARNING || event->op == REINS__V1__OP__OP_ANSWER)
		return event_mark(event) == ' ' ? marks[style] : event_mark(event);
	return marks[style] ?: ' ';
}

static void describe_files(struct buffer *out, const struct entry *entry)
{
	const RunInfo *run = run_info(entry->event->actor.run);
	bool holds_all;
	struct text folder = whereabouts_folder(entry->whereabouts, &holds_all);

	buffer_printf(out, "%s",
		      entry->targets ? format_plural(entry->targets, "file").text
				     : format_plural(entry->count, "time").text);
	/* A program opens its libraries first, and what it was started for last. */
	if (*entry->whereabouts->last && (!folder.size || (!holds_all && entry->count < FLOOD))) {
		buffer_printf(out, ", the last ");
		describe_path(out, text_of(entry->whereabouts->last), run);
	} else if (folder.size) {
		buffer_printf(out, holds_all ? " in " : ", mostly in ");
		describe_path(out, folder, run);
	}
}

static void describe_fold(struct buffer *out, const struct entry *entry)
{
	if (entry->whereabouts && entry->targets != 1) {
		describe_files(out, entry);
		return;
	}
	buffer_printf(out, "%s%s ", format_plural(entry->count, "time").text,
		      entry->targets == 1 ? ":" : ", the first");
	describe_target(out, entry->event, run_info(entry->event->actor.run));
}

static const char *verb_of(const struct entry *entry)
{
	static const char *const mixed[] = {
		[BURST_READS] = "read",
		[BURST_CHANGES] = "change",
		[BURST_NETWORK] = "network",
		[BURST_DENIALS] = "various",
	};

	return entry->has_mixed_ops && entry->is_fold ? mixed[burst_kind(entry->event)]
						      : event_op_name(entry->event->op);
}

static void paint_outcome(struct pen *pen, enum style style, const struct event *event)
{
	struct text rule = last_name(event->rule);
	_cleanup_(freep) char *outcome =
		COLS >= WIDE && rule.size
			? xasprintf("%s: %.*s", describe_verdict(event), (int)rule.size, rule.bytes)
			: xstrdup(describe_verdict(event));
	struct pen right =
		pen_split(pen, COLS >= WIDE ? (pen->end - pen->x) / 2 : (int)strlen(outcome));

	paint_right(&right, style, outcome);
	pen->end = right.end;
}

static void paint_what(struct pen *pen, enum style style, const struct entry *entry)
{
	_cleanup_(buffer_free) struct buffer words = { 0 };

	if (entry->count > 1 && entry->is_fold) {
		paint(pen, style, "%s ", sign("▸", "+"));
		describe_fold(&words, entry);
		paint_text(pen, style, buffer_text(&words), CUT_END);
	} else {
		paint_target(pen, style, entry->event);
	}
}

static void paint_row(struct view *view, void *row, struct pen *pen)
{
	const struct entry *entry = row;
	const struct event *event = entry->event;
	const struct actor *actor = &event->actor;
	enum style style = event_style(event),
		   actor_style = style == STYLE_QUIET ? style : STYLE_PLAIN;

	paint_time(pen, event->time);
	if (!view_run(view))
		paint_cell(pen, actor_style, agent_width(), actor->agent);
	if (COLS >= WIDE)
		paint_pid(pen, actor->process.pid);
	paint_cell(pen, actor_style, program_width(), last_name(actor->exe));
	paint(pen, style, "%c %-*s ", mark_of(event, style), OP_WIDTH, verb_of(entry));
	if (event_is_denial(event) || event_is_held(event))
		paint_outcome(pen, style, event);
	paint_what(pen, style, entry);
}

static struct view *open_row(struct view *view, void *row)
{
	_cleanup_(buffer_free) struct buffer title = { 0 };
	const struct entry *entry = row;
	const struct actor *actor = &entry->event->actor;

	(void)view;
	if (entry->count == 1 || !entry->is_fold)
		return details_open(entry->event);
	buffer_printf(&title, "%s of ", format_plural(entry->count, "event").text);
	buffer_add(&title, last_name(actor->exe));
	buffer_printf(&title, " (pid %u)", actor->process.pid);
	return activity_open(&(struct focus){ buffer_text(&title), entry->event, entry->last_seq,
					      is_same_burst, false });
}

static const struct event *event_of(struct view *view, void *row)
{
	(void)view;
	return ((struct entry *)row)->event;
}

static void narrow(struct view *view, void *row, struct scope *scope)
{
	scope->seq = event_of(view, row)->seq;
}

static void close_view(struct view *view)
{
	struct stream *stream = (struct stream *)view;

	free(stream->sample);
	free(stream->title);
}

struct view *activity_open(const struct focus *focus)
{
	struct stream *stream = view_new(&activity_view, focus->sample->actor.run);

	stream->focus = *focus;
	stream->focus.sample = stream->sample = event_copy(focus->sample, &(size_t){ 0 });
	stream->title = text_to_string(focus->title);
	stream->focus.title = text_of(stream->title);
	return &stream->view;
}

const struct view_kind activity_view = {
	.size = sizeof(struct stream),
	.hints = "Enter open  / filter  Space pause  F follow",
	.emptiness = "Nothing has happened yet.",
	.clear = stream_clear,
	.start = stream_start,
	.close = close_view,
	.rest = stream_rest,
	.advance = stream_advance,
	.seek = stream_seek,
	.step = stream_step,
	.paint_heading = paint_heading,
	.paint_row = paint_row,
	.open = open_row,
	.event_of = event_of,
	.narrow = narrow,
};
