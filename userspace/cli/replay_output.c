#include "cli/replay_output.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/escape.h"
#include "journal/json.h"
#include "policy/refusals.h"
#include "query/describe.h"

enum {
	INDENT = 2,
	MAX_ROWS = 20, /* of one rule, on a terminal */
};

static const char *verdict_word(enum verdict verdict)
{
	return event_verdict_name((Verdict)(verdict + 1));
}

static struct formatted spell(const struct judgment *judgment)
{
	bool is_audited = !judgment->verdict && judgment->would;
	struct formatted out;

	(void)snprintf(out.text, sizeof(out.text), "%s%s", is_audited ? "would " : "",
		       verdict_word(is_audited ? judgment->would : judgment->verdict));
	return out;
}

static const char *reason_for(const struct judgment *judgment)
{
	if (judgment->refusal)
		return refusals[judgment->refusal].because;
	return judgment->rule ? judgment->rule->because : "";
}

static void print_heading(const struct finding *finding)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };
	const Rule *rule = finding->after.rule;
	const char *reason = finding->doubt ?: reason_for(&finding->after);

	buffer_add(&text, text_of(finding->doubt ? "undecidable" : ""));
	if (!finding->doubt && !finding_has_new_rule(finding))
		buffer_add(&text, text_of("no rule"));
	if (finding_rule(finding).size) {
		buffer_printf(&text, "%s%s ", text.size ? ", " : "",
			      finding_has_new_rule(finding) ? "rule" : "was rule");
		buffer_add(&text, finding_rule(finding));
	}
	if (rule && strcmp(rule->name, rule->source) != 0)
		buffer_printf(&text, " (%s)", rule->source);
	if (*reason)
		buffer_printf(&text, ": %s", reason);
	putchar('\n');
	print_wrapped(stdout, buffer_text(&text), 0, screen_width(stdout));
}

static void add_row(struct table *table, const struct finding *finding, const RunInfo *run)
{
	_cleanup_(buffer_free) struct buffer target = { 0 };

	describe_target(&target, finding->event, run);
	if (finding->is_rest)
		buffer_add(&target, text_of(", and others"));
	table_addf(table, "%" PRIu64, finding->event->seq);
	table_addf(table, "%s -> %s", spell(&finding->before).text,
		   finding->doubt ? "?" : spell(&finding->after).text);
	table_add(table, text_of(event_op_name(finding->event->op)));
	table_add(table, buffer_text(&target));
	table_addf(table, "%s",
		   finding->count > 1 ? format_plural(finding->count, "time").text : "");
}

static void print_group(const struct finding *first, size_t count, const RunInfo *run)
{
	static const struct column columns[] = {
		{ .right = true }, { 0 }, { 0 }, { .cut = CUT_END }, { .right = true },
	};
	bool is_terminal = isatty(STDOUT_FILENO);
	_cleanup_(table_free) struct table table = { .columns = columns,
						     .column_count = ARRAY_SIZE(columns),
						     .indent = INDENT,
						     .width = is_terminal ? screen_width(stdout)
									  : 0 };
	size_t shown = is_terminal && count > MAX_ROWS ? MAX_ROWS : count;

	print_heading(first);
	for (size_t i = 0; i < shown; i++)
		add_row(&table, &first[i], run);
	table_print(&table, stdout);
	if (shown < count)
		printf("  and %s more, which a pipe or --json gets too\n",
		       format_count(count - shown).text);
}

void replay_print(const RunInfo *run, const struct replay_result *result)
{
	const struct findings *findings = &result->findings;
	_cleanup_(freep) char *agent = escape(text_of(run->agent));

	printf("Run %s of %s: %s, %s would change", run_id_format(run->id).text, agent,
	       format_plural(result->judged, "action").text,
	       findings->changed ? format_plural(findings->changed, "verdict").text : "no verdict");
	if (findings->undecidable)
		printf(", %s undecidable", format_count(findings->undecidable).text);
	putchar('\n');
	for (size_t first = 0, end = 0; first < findings->count; first = end) {
		while (end < findings->count &&
		       findings->list[end].group == findings->list[first].group)
			end++;
		print_group(&findings->list[first], end - first, run);
	}
}

static void put_text(struct buffer *out, const char *key, struct text text)
{
	if (!text.size)
		return;
	buffer_printf(out, "\"%s\":", key);
	json_put_string(out, text);
	json_put(out, ",");
}

static void put_verdict(struct buffer *out, const struct judgment *judgment)
{
	put_text(out, "verdict", text_of(verdict_word(judgment->verdict)));
	put_text(out, "would", text_of(judgment->would ? verdict_word(judgment->would) : ""));
}

/* The fields of its first event, with the new verdict in place of the old. */
static void put_finding(struct buffer *out, const struct finding *finding)
{
	const Rule *rule = finding->after.rule;
	struct fields fields;

	fields_of_event(&fields, finding->event);
	fields.present &=
		~(field_bit(FIELD_verdict) | field_bit(FIELD_would) | field_bit(FIELD_rule) |
		  field_bit(FIELD_because) | field_bit(FIELD_labels));
	json_put_object(out, &fields);
	out->bytes[out->size - 1] = ',';
	if (finding->doubt)
		put_text(out, "undecidable", text_of(finding->doubt));
	else
		put_verdict(out, &finding->after);
	put_text(out, "rule", finding_has_new_rule(finding) ? finding_rule(finding) : text_of(""));
	put_text(out, "source", text_of(rule ? rule->source : ""));
	put_text(out, "because", text_of(reason_for(&finding->after)));
	json_put(out, "\"was\":{");
	put_verdict(out, &finding->before);
	put_text(out, "rule", finding->event->rule);
	json_close(out, '}');
	json_put_number(out, ",\"count\":", finding->count);
	json_put(out, finding->is_rest ? ",\"others\":true}\n" : "}\n");
}

void replay_print_json(const RunInfo *run, const struct replay_result *result)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };

	(void)run;
	for (size_t i = 0; i < result->findings.count; i++) {
		line.size = 0;
		put_finding(&line, &result->findings.list[i]);
		(void)fwrite(line.bytes, 1, line.size, stdout);
	}
}

void replay_tell_gaps(const RunInfo *run, const struct replay_result *result)
{
	struct formatted id = run_id_format(run->id);

	(void)fflush(stdout);
	if (result->losses)
		say("warning: the run %s lost %s, which may have set labels or used up limits",
		    id.text,
		    result->lost ? format_plural(result->lost, "event").text : "some events");
	if (!result->has_start)
		say("warning: the record lacks the start of the run %s, and the labels and tools from then",
		    id.text);
	if (!result->has_end)
		say("warning: the record has no end of the run %s, which is still running or was cut off",
		    id.text);
}
