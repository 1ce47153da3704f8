#include "question.h"

#include "dashboard.h"
#include "phrase.h"
#include "query/describe.h"
#include "query/describe_query.h"
#include "query/question_text.h"

static const struct event *answer_to(const struct kept_question *question)
{
	const struct event *closing = question->closing;

	return closing && closing->op == REINS__V1__OP__OP_ANSWER ? closing : NULL;
}

struct styled_word question_state(const struct kept_question *question)
{
	const struct event *answer = answer_to(question);

	if (is_open_in(shown_roster(), question->held))
		return (struct styled_word){ "waiting", STYLE_WARNING };
	if (!answer)
		return (struct styled_word){ "closed", STYLE_QUIET };
	return (struct styled_word){ answer_name(answer->verdict),
				     event_went_ahead(answer) ? STYLE_GOOD : STYLE_DENIAL };
}

struct formatted question_age(const struct event *held)
{
	uint64_t now = shown_roster()->now;

	return format_duration(now > held->time ? now - held->time : 0);
}

static void add_part(struct sheet *sheet, const char *label, struct text text)
{
	if (text.size)
		sheet_add_exact(sheet, label, STYLE_STRONG, text);
}

/* The bar is in the margin, so a line that was only broken cannot pass for one of its own. */
static void explain_lines(struct sheet *sheet, const char *label, struct text lines)
{
	for (struct text line; body_next_line(&lines, &line); label = "          |")
		sheet_add(sheet, label, STYLE_PLAIN, line);
}

static void explain_statement(struct sheet *sheet, const struct event *held)
{
	_cleanup_(buffer_free) struct buffer tables = { 0 };

	describe_tables(&tables, held);
	add_part(sheet, "statement", statement_name(held));
	add_part(sheet, "tables", buffer_text(&tables));
	explain_lines(sheet, "sql       |", held->sql);
}

void explain_held_action(struct sheet *sheet, const struct event *held)
{
	_cleanup_(buffer_free) struct buffer action = { 0 };
	struct event first_part = *held;

	if (held->truncated)
		sheet_add(sheet, "beware", STYLE_WARNING, text_of(TRUNCATED_WARNING));
	if (held->masked)
		sheet_add(sheet, "beware", STYLE_WARNING, text_of(MASKED_WARNING));
	first_part.to = text_of("");
	buffer_printf(&action, "%s ", event_op_name(held->op));
	describe_held_target(&action, &first_part);
	add_part(sheet, "action", buffer_text(&action));
	add_part(sheet, "to", held->to);
	if (held->op == REINS__V1__OP__OP_EXEC)
		add_part(sheet, "program", held->path);
	add_part(sheet, "interpreter", held->interpreter);
	add_part(sheet, "folder", held->cwd);
	if (held->host.size && event_has_address(held))
		add_part(sheet, "address", text_of(event_address(held).text));
	if (held->op == REINS__V1__OP__OP_QUERY)
		explain_statement(sheet, held);
	explain_lines(sheet, "body      |", held->body);
}

static void explain_labels(struct sheet *sheet, struct text labels)
{
	_cleanup_(buffer_free) struct buffer list = { 0 };

	for (struct text label; argv_next(&labels, &label);) {
		buffer_add(&list, text_of(list.size ? ", " : ""));
		buffer_add(&list, label);
	}
	sheet_add(sheet, "labels", list.size ? STYLE_WARNING : STYLE_PLAIN,
		  list.size ? buffer_text(&list) : text_of("none"));
}

static void explain_state(struct sheet *sheet, const struct kept_question *question)
{
	_cleanup_(buffer_free) struct buffer words = { 0 };
	struct styled_word state = question_state(question);

	if (is_open_in(shown_roster(), question->held))
		buffer_printf(&words, "waiting for %s, with %s", question_age(question->held).text,
			      format_plural(question->calls, "call").text);
	else if (answer_to(question))
		describe_answer(&words, answer_to(question));
	else
		buffer_printf(&words, "%s",
			      question->closing ? "closed by the run's end" : "closed");
	sheet_add(sheet, "state", state.style, buffer_text(&words));
}

void explain_question(struct sheet *sheet, const struct event *held, const char *chain)
{
	_cleanup_(buffer_free) struct buffer run = { 0 };
	const struct kept_question *question = inbox_find(held->ask ?: held->seq);

	explain_rule(sheet, held);
	explain_labels(sheet, held->labels);
	if (question)
		explain_state(sheet, question);
	buffer_printf(&run, "%08x ", held->actor.run);
	buffer_add(&run, held->actor.agent);
	sheet_add(sheet, "run", STYLE_PLAIN, buffer_text(&run));
	sheet_add(sheet, "process", STYLE_PLAIN, *chain ? text_of(chain) : held->actor.exe);
}
