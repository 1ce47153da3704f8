#include "daemon/translate.h"

#include <sys/wait.h>

#include "base/buffer.h"
#include "daemon/labels.h"
#include "daemon/processes.h"
#include "daemon/runs.h"
#include "policy/refusals.h"

_Static_assert(OP_GUARD == REINS__V1__OP__OP_GUARD + 0 && OP_DNS == REINS__V1__OP__OP_DNS + 0,
	       "ops have the same numbers");
_Static_assert(VERDICT_KILL + 1 == REINS__V1__VERDICT__VERDICT_KILL, "verdicts are one apart");

static void make_guard_event(const char *what, const struct text *fields, struct event *event)
{
	static struct buffer text;
	u32 number;

	text.size = 0;
	buffer_printf(&text, "%s", what);
	if (fields[FIELD_DETAIL].size)
		buffer_printf(&text, " %.*s", (int)fields[FIELD_DETAIL].size,
			      fields[FIELD_DETAIL].bytes);
	if (fields[FIELD_NUMBER].size) {
		memcpy(&number, fields[FIELD_NUMBER].bytes, sizeof(number));
		buffer_printf(&text, " %u", number);
	}
	event->op = REINS__V1__OP__OP_GUARD;
	event->what = buffer_text(&text);
}

static bool is_guards(const struct policy *policy, size_t rule)
{
	const Layer *first = policy->live->layers[0];

	return first->kind == REINS__INTERNAL__LAYER__KIND__GUARD && rule < first->n_rules;
}

/* Whoever replays the run must know what its own policy did not decide. */
static struct text decider_of(const struct policy *policy, size_t rule)
{
	for (size_t i = 0; i < policy->live->n_layers; i++) {
		const Layer *layer = policy->live->layers[i];

		if (rule < layer->n_rules)
			return text_of(layer->kind == LAYER_HOST ? HOST_DECIDER : "");
		rule -= layer->n_rules;
	}
	return text_of("");
}

static void name_rule(const struct ring_record *record, struct event *event)
{
	const struct record *head = record->head;
	const struct refusal_text *refusal = &refusals[head->refusal];
	const struct policy *policy = head->rule == NO_RULE ? NULL : policy_find(head->policy);
	const Rule *rule = policy_rule(policy, head->rule);
	const char *what = refusal->what;

	if (head->refusal) {
		event->rule = text_of(refusal->rule);
		event->because = text_of(refusal->because);
	} else if (rule) {
		event->rule = text_of(rule->name);
		event->because = text_of(rule->because);
		if (head->verdict | head->would)
			event->by = decider_of(policy, head->rule);
		if (is_guards(policy, head->rule) && head->verdict != VERDICT_ALLOW)
			what = event_op_name(event->op);
	}
	/* Of the hooks that make guard events, only those for mount points ask the rules. */
	if (head->op == OP_GUARD && !refusal->what)
		what = "mount or unmount";
	if (what)
		make_guard_event(what, record->fields, event);
}

static void add_remark(const struct record *head, struct event *event)
{
	static struct buffer text;
	const Rule *withheld = head->remark >= REMARK_WITHHELD
				       ? policy_rule(policy_find(head->policy), head->remark_rule)
				       : NULL;

	text.size = 0;
	if (event->because.size)
		buffer_printf(&text, "%.*s ", (int)event->because.size, event->because.bytes);
	if (head->remark >= REMARK_WITHHELD)
		buffer_printf(&text, "The rule '%s' does not count here: ",
			      withheld ? withheld->name : "allow");
	buffer_printf(&text, "%s", remarks[head->remark]);
	event->because = buffer_text(&text);
}

static void translate_gateways(const struct ring_record *record, struct event *event)
{
	static struct buffer text;
	const struct text *fields = record->fields;

	event->method = fields[FIELD_METHOD];
	event->url = fields[FIELD_URL];
	event->credential = fields[FIELD_CREDENTIAL];
	event->body = fields[FIELD_BODY];
	event->aws = fields[FIELD_AWS];
	event->statement = fields[FIELD_STATEMENT];
	event->tables = fields[FIELD_TABLES];
	event->sql = fields[FIELD_SQL];
	event->database = fields[FIELD_DATABASE];
	if (!fields[FIELD_REMARK].size)
		return;
	if (record->head->rule == NO_RULE)
		event->rule = text_of(GATEWAY_RULE);
	text.size = 0;
	if (event->because.size)
		buffer_printf(&text, "%.*s ", (int)event->because.size, event->because.bytes);
	buffer_add(&text, fields[FIELD_REMARK]);
	event->because = buffer_text(&text);
}

static u64 number_in(struct text field)
{
	u64 number = 0;

	if (field.size)
		memcpy(&number, field.bytes, sizeof(number));
	return number;
}

static void translate_exit(struct text field, struct event *event)
{
	int status;

	memcpy(&status, field.bytes, sizeof(status));
	if (WIFSIGNALED(status))
		event->signal = WTERMSIG(status);
	else
		event->exit_code = WEXITSTATUS(status);
}

static void translate_endpoint(const struct text *fields, struct event *event)
{
	struct traffic traffic = { 0 };
	struct endpoint endpoint;

	memcpy(&endpoint, fields[FIELD_ENDPOINT].bytes, sizeof(endpoint));
	if (fields[FIELD_TRAFFIC].size)
		memcpy(&traffic, fields[FIELD_TRAFFIC].bytes, sizeof(traffic));
	memcpy(event->address, endpoint.address.bytes, sizeof(event->address));
	event->protocol = (Protocol)endpoint.protocol;
	event->port = endpoint.port;
	event->sent = traffic.sent;
	event->received = traffic.received;
}

/* As the script spells it, or nothing if the file is no script. */
static struct text interpreter_named_in(struct text start)
{
	size_t from = strlen("#!"), to;

	if (start.size < from || memcmp(start.bytes, "#!", from) != 0)
		return (struct text){ 0 };
	while (from < start.size && (start.bytes[from] == ' ' || start.bytes[from] == '\t'))
		from++;
	for (to = from; to < start.size && !strchr(" \t\n", start.bytes[to]);)
		to++;
	return (struct text){ start.bytes + from, to - from };
}

bool translate(const struct ring_record *record, const struct epoch *epoch, struct event *event)
{
	const struct record *head = record->head;
	const struct record_actor *actor = &head->actor;
	const struct text *fields = record->fields;

	if (actor->run == CANARY_ID)
		return false;
	*event = (struct event){
		.time = epoch->boot_time + head->time,
		.actor = { .run = actor->run,
			   .uid = actor->uid,
			   .process = { epoch->boot, actor->pid, actor->start },
			   .parent = { epoch->boot, actor->parent_pid, actor->parent_start },
			   .exe = process_program(record) },
		.op = (Op)head->op,
		.truncated = head->flags & RECORD_TRUNCATED,
		.anonymous = head->flags & RECORD_ANONYMOUS,
		.path = fields[FIELD_PATH],
		.to = fields[FIELD_TO],
		.host = fields[FIELD_HOST],
		.addrs = fields[FIELD_ADDRESSES],
		.argv = fields[FIELD_ARGV],
		.cwd = fields[FIELD_CWD],
		.called_as = fields[FIELD_CALLED_AS],
		.interpreter = fields[FIELD_INTERPRETER],
	};
	if (head->flags & RECORD_JUDGED) {
		event->verdict = (Verdict)(head->verdict + 1);
		event->would = head->would == VERDICT_ALLOW ? 0 : (Verdict)(head->would + 1);
		name_rule(record, event);
	}
	if (head->remark)
		add_remark(head, event);
	if (op_is_gateways(head->op))
		translate_gateways(record, event);
	if (fields[FIELD_LABELS].size)
		event->labels = labels_spell(number_in(fields[FIELD_LABELS]));
	event->ask = number_in(fields[FIELD_QUESTION]);
	if (fields[FIELD_FILE_START].size)
		event->interpreter = interpreter_named_in(fields[FIELD_FILE_START]);
	if (fields[FIELD_STATUS].size)
		translate_exit(fields[FIELD_STATUS], event);
	if (fields[FIELD_ENDPOINT].size)
		translate_endpoint(fields, event);
	if (head->flags & RECORD_UNIX)
		event->protocol = REINS__V1__PROTOCOL__PROTOCOL_UNIX;
	return head->op != OP_EXIT || !process_exit_is_repeat(actor);
}

struct event translate_gain(const struct ring_record *record, const struct event *cause,
			    unsigned label)
{
	struct event event = { .time = cause->time,
			       .actor = cause->actor,
			       .op = REINS__V1__OP__OP_LABEL,
			       .label = text_of(label_name(label)),
			       .cause = cause->seq,
			       .what = text_of(event_op_name(cause->op)),
			       .path = cause->path,
			       .host = cause->host,
			       .protocol = cause->protocol,
			       .port = cause->port,
			       .method = cause->method,
			       .url = cause->url,
			       .aws = cause->aws,
			       .statement = cause->statement,
			       .tables = cause->tables,
			       .sql = cause->sql,
			       .database = cause->database,
			       .tool_call = cause->tool_call,
			       .rule = text_of(CARRY_RULE),
			       .because = text_of(CARRY_REASON) };
	const Rule *rule;
	struct gain gain;

	memcpy(event.address, cause->address, sizeof(event.address));
	memcpy(&gain, record->fields[FIELD_GAIN].bytes, sizeof(gain));
	if (gain.by_rule >> label & 1) {
		const struct policy *policy = policy_find(record->head->policy);

		rule = policy_rule(policy, gain.rules[label]);
		if (rule)
			event.by = decider_of(policy, gain.rules[label]);
		event.rule = text_of(rule ? rule->name : "");
		event.because = text_of(rule ? rule->because : "");
	}
	return event;
}

u64 record_gained(const struct ring_record *record)
{
	_Static_assert(offsetof(struct gain, labels) == 0, "they come first");
	return number_in(record->fields[FIELD_GAIN]);
}
