#include "query/question_text.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"
#include "query/describe.h"
#include "query/describe_query.h"

enum {
	MARGIN = 12,
	NOTICE_TARGET_WIDTH = 60,
	NOTICE_BODY_LINES = 6,
};

/* Every line is beyond the margin, so no text of an agent can pass for another field. */
static void print_paragraph(const char *name, struct text text, FILE *out)
{
	_cleanup_(freep) char *lines = NULL;
	size_t size;
	FILE *memory = xchecked(open_memstream(&lines, &size));

	print_wrapped(memory, text, MARGIN, screen_width(out));
	(void)fclose(memory);
	(void)fprintf(out, "  %-*s%s", MARGIN - 2, name, size > MARGIN ? lines + MARGIN : "\n");
}

static void print_field(const char *name, struct buffer *value, FILE *out)
{
	if (value->size)
		print_paragraph(name, buffer_text(value), out);
	value->size = 0;
}

/* The bar is in the margin, so a line that was only broken cannot pass for one of its own. */
static void print_lines(const char *name, struct text lines, FILE *out)
{
	for (struct text line; body_next_line(&lines, &line); name = "        |")
		print_paragraph(name, line, out);
}

static void print_statement(const struct event *event, FILE *out)
{
	_cleanup_(buffer_free) struct buffer tables = { 0 };

	print_paragraph("statement", statement_name(event), out);
	describe_tables(&tables, event);
	print_field("tables", &tables, out);
	print_lines("sql     |", event->sql, out);
}

void describe_held_target(struct buffer *out, const struct event *event)
{
	if (event->op == REINS__V1__OP__OP_QUERY)
		describe_database(out, event);
	else
		describe_target(out, event, NULL);
}

static void print_heading(const Question *details, const struct event *event, FILE *out)
{
	_cleanup_(freep) char *agent = escape(event->actor.agent);

	(void)fprintf(out, "%" PRIu64 "  %s (%08" PRIx32 "): %s held, %s left\n", details->seq,
		      agent, details->run, format_plural(details->calls, "call").text,
		      format_duration(details->seconds_left * NS_PER_SECOND).text);
}

void print_question(const Question *details, const struct event *event, FILE *out)
{
	_cleanup_(buffer_free) struct buffer value = { 0 };
	struct text labels = event->labels;

	print_heading(details, event, out);
	if (event->truncated)
		print_paragraph("beware", text_of(TRUNCATED_WARNING), out);
	if (event->masked)
		print_paragraph("beware", text_of(MASKED_WARNING), out);
	buffer_printf(&value, "%s ", event_op_name(event->op));
	describe_held_target(&value, event);
	print_field("action", &value, out);
	if (event->op == REINS__V1__OP__OP_EXEC) {
		buffer_add(&value, event->path);
		print_field("program", &value, out);
		buffer_add(&value, event->cwd);
		print_field("folder", &value, out);
	}
	if (event->op == REINS__V1__OP__OP_QUERY)
		print_statement(event, out);
	print_lines("body    |", event->body, out);
	for (size_t i = 0; i < details->n_chain; i++)
		buffer_printf(&value, "%s%s[%" PRIu32 "]", i ? " > " : "", details->chain[i]->exe,
			      details->chain[i]->pid);
	print_field("process", &value, out);
	buffer_add(&value, event->rule);
	print_field("rule", &value, out);
	buffer_add(&value, event->because);
	print_field("because", &value, out);
	for (struct text label; argv_next(&labels, &label);)
		buffer_printf(&value, "%s%.*s", value.size ? ", " : "", (int)label.size,
			      label.bytes);
	print_field("labels", &value, out);
	if (details->is_with_approver)
		buffer_printf(&value, "has not answered yet");
	else if (*details->passed)
		buffer_printf(&value, "passed: %s", details->passed);
	print_field("approver", &value, out);
}

static void print_start_of(struct text text, enum cut cut, FILE *out)
{
	_cleanup_(freep) char *escaped = escape(text);

	print_cut(out, escaped, NOTICE_TARGET_WIDTH, cut);
}

/* The command may have left the terminal in raw mode. */
void print_question_notice(const struct event *event, const char *sudo, FILE *out)
{
	_cleanup_(buffer_free) struct buffer target = { 0 };
	struct text body = event->sql.size ? event->sql : event->body, line;

	describe_held_target(&target, event);
	(void)fprintf(out, "\r\nreins: waiting for approval: %s ", event_op_name(event->op));
	print_start_of(buffer_text(&target), target_cut(event->op), out);
	for (size_t i = 0; i < NOTICE_BODY_LINES && body_next_line(&body, &line); i++) {
		(void)fputs("\r\nreins:   | ", out);
		print_start_of(line, CUT_END, out);
	}
	if (body.size)
		(void)fputs("\r\nreins:   and more", out);
	(void)fprintf(out,
		      "\r\nreins: see `%sreins pending`; answer with `%sreins approve %" PRIu64
		      "` or `reject`\r\n",
		      sudo, sudo, event->seq);
}
