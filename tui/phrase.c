#include "phrase.h"

#include "journal/standing.h"
#include "query/change.h"
#include "query/describe.h"
#include "query/remedy.h"

enum {
	DATE_LENGTH = sizeof("2026-01-05 ") - 1,
};

enum style event_style(const struct event *event)
{
	struct file_change changes[2];

	if (event_is_denial(event))
		return verdict_refuses(event->verdict) ? STYLE_DENIAL : STYLE_WARNING;
	if (event_is_held(event))
		return STYLE_WARNING;
	switch (event->op) {
	case REINS__V1__OP__OP_EXEC:
		return STYLE_STRONG;
	case REINS__V1__OP__OP_CONNECT:
	case REINS__V1__OP__OP_LISTEN:
	case REINS__V1__OP__OP_ACCEPT:
	case REINS__V1__OP__OP_REQUEST:
	case REINS__V1__OP__OP_QUERY:
		return STYLE_NETWORK;
	case REINS__V1__OP__OP_LOSS:
	case REINS__V1__OP__OP_LABEL:
	case REINS__V1__OP__OP_RELEASE:
		return STYLE_WARNING;
	case REINS__V1__OP__OP_START:
	case REINS__V1__OP__OP_END:
	case REINS__V1__OP__OP_ANSWER:
		return STYLE_PLAIN;
	default:
		return event_changes(event, changes) ? STYLE_CHANGE : STYLE_QUIET;
	}
}

void phrase_action(struct buffer *out, const struct event *event, const RunInfo *run)
{
	if (*describe_verdict(event))
		buffer_printf(out, "%s: ", describe_verdict(event));
	buffer_printf(out, "%s ", event_op_name(event->op));
	describe_target(out, event, run);
}

void paint_time(struct pen *pen, uint64_t time)
{
	paint_cell(pen, STYLE_QUIET, TIME_WIDTH,
		   text_of(format_local_time(time).text + DATE_LENGTH));
}

void paint_pid(struct pen *pen, uint32_t pid)
{
	paint(pen, STYLE_QUIET, "%*.0u ", PID_WIDTH, pid);
}

void paint_target(struct pen *pen, enum style style, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer target = { 0 };

	describe_target(&target, event, run_info(event->actor.run));
	paint_text(pen, style, buffer_text(&target), target_cut(event->op));
}

void explain_rule(struct sheet *sheet, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer reason = { 0 };

	buffer_add(&reason, event->rule);
	if (event->because.size)
		buffer_printf(&reason, ": %.*s", (int)event->because.size, event->because.bytes);
	sheet_add(sheet, "rule", STYLE_PLAIN, buffer_text(&reason));
}

void explain_denial(struct sheet *sheet, const struct event *event, const char *chain)
{
	_cleanup_(buffer_free) struct buffer rule = { 0 }, advice = { 0 };

	explain_rule(sheet, event);
	sheet_add(sheet, "process", STYLE_PLAIN, text_of(chain));
	remedy_describe(event, run_info(event->actor.run), &rule, &advice);
	sheet_add(sheet, "to allow it", STYLE_PLAIN, buffer_text(&advice));
	sheet_add_code(sheet, buffer_text(&rule));
}

static void explain_labels(struct sheet *sheet, const RunInfo *run)
{
	for (size_t i = 0; i < run->n_labels; i++) {
		_cleanup_(buffer_free) struct buffer words = { 0 };
		struct event label = label_event(run->labels[i]);

		describe_target(&words, &label, run);
		sheet_add_line(sheet, "label", STYLE_WARNING, buffer_text(&words));
	}
}

void explain_run(struct sheet *sheet, const struct run *run)
{
	_cleanup_(buffer_free) struct buffer record = { 0 }, policies = { 0 };
	const RunInfo *info = run->info;

	for (size_t i = 0; i < info->n_policies; i++)
		buffer_printf(&policies, "%s%s", i ? ", " : "", info->policies[i]);
	buffer_printf(&record, "%s; %s, %s lost", format_local_time(info->started).text,
		      format_plural(info->events, "event").text, format_count(info->lost).text);
	sheet_add_line(sheet, "folder", STYLE_PLAIN, text_of(info->workspace));
	sheet_add_line(sheet, "policy", STYLE_PLAIN, buffer_text(&policies));
	sheet_add_line(sheet, "started", STYLE_PLAIN, buffer_text(&record));
	sheet_add_line(sheet, "latest", run->latest_style, text_of(run->latest));
	if (info->has_undo)
		sheet_add_line(sheet, "undo", STYLE_GOOD,
			       text_of("D shows what it changed, and u takes that back"));
	explain_labels(sheet, info);
}
