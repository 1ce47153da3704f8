#include "query/event_line.h"

#include <inttypes.h>

#include "base/escape.h"
#include "query/describe.h"

enum {
	DATE_LENGTH = sizeof("2026-01-05 ") - 1,
	PROGRAM_WIDTH = 10,
	NARROWEST_TARGET = 16,
};

/* Returns the columns that it took. */
static size_t print_origin(const struct event *event, const struct line_style *style, FILE *out)
{
	_cleanup_(freep) char *program = escape(last_name(event->actor.exe));
	const struct actor *actor = &event->actor;
	int taken = fprintf(out, "%s ", format_local_time(event->time).text + DATE_LENGTH);

	if (!style->run)
		taken += actor->run ? fprintf(out, "%08" PRIx32 " ", actor->run)
				    : fprintf(out, "%-8s ", "-");
	taken += actor->process.pid ? fprintf(out, "%7" PRIu32 " ", actor->process.pid)
				    : fprintf(out, "%7s ", "-");
	(void)fprintf(out, "%*s",
		      PROGRAM_WIDTH -
			      (int)print_cut(out, *program ? program : "-", PROGRAM_WIDTH, CUT_END),
		      "");
	return (size_t)(taken > 0 ? taken : 0) + PROGRAM_WIDTH;
}

static char *escaped_outcome(const struct event *event)
{
	_cleanup_(freep) char *rule = NULL;
	const char *verdict = describe_verdict(event);
	uint64_t question = event_is_question(event) ? event->seq : event->ask;
	struct formatted id = { "" };

	if (!*verdict)
		return xstrdup("");
	if (question)
		(void)snprintf(id.text, sizeof(id.text), " (question %" PRIu64 ")", question);
	/* A rule with no name of its own goes by its file and line. */
	rule = escape(last_name(event->rule));
	return xasprintf("  %s%s%s%s", verdict, *rule ? ": " : "", rule, id.text);
}

void print_event_line(const struct event *event, const struct line_style *style, FILE *out)
{
	_cleanup_(buffer_free) struct buffer raw = { 0 };
	_cleanup_(freep) char *outcome = escaped_outcome(event);
	_cleanup_(freep) char *target = NULL;
	size_t taken = print_origin(event, style, out) + display_width(outcome), room = SIZE_MAX;

	describe_target(&raw, event, style->run);
	if (is_gateways_refusal(event)) {
		buffer_add(&raw, text_of(": "));
		buffer_add(&raw, event->because);
	}
	target = escape(buffer_text(&raw));
	/* The mark stands where no text of an agent can, so it cannot be forged or pushed away. */
	taken += (size_t)fprintf(out, " %c %-*s", event_mark(event), *target ? 9 : 0,
				 event_op_name(event->op));
	if (style->width)
		room = style->width > taken + NARROWEST_TARGET ? style->width - taken
							       : NARROWEST_TARGET;
	print_cut(out, target, room, target_cut(event->op));
	(void)fprintf(out, "%s\n", outcome);
}
