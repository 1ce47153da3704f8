#include "cli/why_output.h"

#include "base/buffer.h"
#include "base/escape.h"
#include "base/table.h"
#include "cli/why_query.h"
#include "journal/json.h"
#include "policy/network.h"
#include "policy/query_inquiry.h"
#include "policy/refusals.h"
#include "policy/request_inquiry.h"
#include "policy/resolver.h"
#include "policy/rule_reader.h"

enum {
	INDENT = 7, /* past the verdict */
};

static const char *const verdict_names[] = {
	[VERDICT_ALLOW] = "allow",
	[VERDICT_ASK] = "ask",
	[VERDICT_DENY] = "deny",
	[VERDICT_KILL] = "kill",
};

static const char *const routes[] = {
	[ROUTE_GATEWAY] = "gateway", [ROUTE_REFUSED] = "refused", [ROUTE_DIRECT] = "direct"
};

/* A statement for any host has no connection. */
static const struct request *request_of(const struct inquiry *inquiry)
{
	static const struct request none;

	return inquiry->question.requests ?: &none;
}

static const char *reason_of(const struct answer *answer)
{
	if (answer->rule)
		return answer->rule->because;
	if (answer->verdict == VERDICT_ALLOW)
		return "";
	return *answer->fault ? answer->fault : refusals[REFUSAL_UNJUDGEABLE].because;
}

/* For a refusal by no rule of the policy. */
static const char *own_rule_of(const struct answer *answer)
{
	return *answer->fault ? GATEWAY_RULE : refusals[REFUSAL_UNJUDGEABLE].rule;
}

/* Those that the gateway would put in place of their placeholders, or refuse to. */
static size_t credential_count(const struct finding *finding)
{
	const struct answer *answer = &finding->answer;
	const struct inquiry *inquiry = finding->inquiry;

	if (answer->route != ROUTE_GATEWAY || answer->verdict >= VERDICT_DENY)
		return 0;
	return inquiry->sql ? inquiry->sql->credential_count : inquiry->http->credential_count;
}

static struct bound_credential credential_at(const struct inquiry *inquiry, size_t index)
{
	return inquiry->sql ? (struct bound_credential){ inquiry->sql->credentials[index], false }
			    : inquiry->http->credentials[index];
}

static void set_text(json_t *object, const char *key, const char *text)
{
	if (text && *text)
		json_object_set_new(object, key, text_to_json(text_of(text)));
}

static json_t *set_rule(json_t *object, const Rule *rule)
{
	set_text(object, "rule", rule->name);
	set_text(object, "source", rule->source);
	return object;
}

static json_t *set_verdict(json_t *object, const struct answer *answer)
{
	set_text(object, "verdict", verdict_names[answer->verdict]);
	if (answer->would != VERDICT_ALLOW)
		set_text(object, "would", verdict_names[answer->would]);
	if (answer->rule)
		set_rule(object, answer->rule);
	else if (answer->verdict != VERDICT_ALLOW)
		set_text(object, "rule", own_rule_of(answer));
	set_text(object, "because", reason_of(answer));
	if (answer->unjudgeable)
		json_object_set_new(object, "truncated", json_true());
	return object;
}

/* Appends to the list under `key`, which it makes if need be. */
static void append(json_t *object, const char *key, json_t *item)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_array());
	json_array_append_new(json_object_get(object, key), item);
}

static char *explain_withholding(const struct withheld *withheld)
{
	const struct tool *tool = withheld->tool;

	if (withheld->is_misnamed)
		return xasprintf("a grant goes only to the resolved file, and %s is %s",
				 tool->called_as, tool->names.list[0]);
	return xasprintf("the run could write %s", tool->names.list[0]);
}

static void set_conditions(json_t *object, const struct finding *finding)
{
	const struct strings *labels = &finding->circumstances->labels;
	const struct answer *answer = &finding->answer;

	for (size_t i = 0; i < labels->count; i++)
		append(object, "labels", json_string(labels->list[i]));
	for (size_t i = 0; i < answer->label_count; i++)
		append(object, "sets",
		       set_rule(json_pack("{ss}", "label", answer->labellers[i]->label),
				answer->labellers[i]));
	for (size_t i = 0; i < answer->limit_count; i++) {
		_cleanup_(freep) char *rate = rate_format(answer->limits[i]);

		append(object, "limits",
		       set_rule(json_pack("{ss}", "limit", rate), answer->limits[i]));
	}
	if (answer->limit_count)
		json_object_set_new(object, "past_limits",
				    set_verdict(json_object(), &finding->past_limits));
	if (answer->withheld.rule) {
		_cleanup_(freep) char *cause = explain_withholding(&answer->withheld);
		json_t *withheld = set_rule(json_object(), answer->withheld.rule);

		set_text(withheld, "because", cause);
		json_object_set_new(object, "withheld", withheld);
	}
}

/* Why the action cannot be told, if the request is for AWS or was taken for such. */
static const char *call_fault(const struct finding *finding)
{
	const struct request_inquiry *http = finding->inquiry->http;
	const Rule *rule = finding->answer.rule;

	return http->is_for_aws || (rule && rule->n_actions) ? http->action_fault : NULL;
}

static void set_request(json_t *object, const struct finding *finding)
{
	const struct request_inquiry *http = finding->inquiry->http;

	json_object_set_new(object, "method", text_to_json(http->request.method));
	json_object_set_new(object, "url", text_to_json(http->request.target));
	set_text(object, "aws_unknown", call_fault(finding));
	set_text(object, "aws", http->actions.bytes);
}

static void set_route(json_t *object, const struct finding *finding)
{
	set_text(object, "route", routes[finding->answer.route]);
	set_text(object, "read_as", finding->answer.reading);
	for (size_t i = 0; i < credential_count(finding); i++) {
		struct bound_credential bound = credential_at(finding->inquiry, i);
		json_t *item = json_pack("{sssb}", "env", bound.credential->env, "added",
					 !bound.is_withheld);

		set_text(item, "source", bound.credential->source);
		append(object, "credentials", item);
	}
}

/* Where the action's event would have the same fact, it has the same key. */
void finding_print_json(const struct finding *finding)
{
	const struct inquiry *inquiry = finding->inquiry;
	const struct request *request = request_of(inquiry);
	json_t *object = json_object();

	set_text(object, "op", request->any_port ? "dns" : operation_word(inquiry->right));
	set_text(object, "path", inquiry->path);
	set_text(object, "called_as", request->called_as);
	set_text(object, "interpreter", inquiry->interpreter);
	if (request->hosts.count)
		set_text(object, "host", request->hosts.list[0]);
	if (request->has_address)
		set_text(object, "addr", address_format(&request->address).text);
	if (request->port)
		json_object_set_new(object, "port", json_integer(request->port));
	if (inquiry->http)
		set_request(object, finding);
	if (inquiry->sql)
		query_set_json(inquiry->sql->query.statement, object);
	if (inquiry->http || inquiry->sql)
		set_route(object, finding);
	set_verdict(object, &finding->answer);
	set_conditions(object, finding);
	print_json_line(object, stdout);
}

static void describe_action(struct buffer *line, const struct inquiry *inquiry)
{
	const struct request *request = request_of(inquiry);
	const struct request_inquiry *http = inquiry->http;
	bool bracketed = request->port && !address_is_ipv4(&request->address);

	buffer_printf(line, "%s ", operation_word(inquiry->right));
	if (inquiry->sql)
		buffer_printf(line, "%s%s", inquiry->sql->query.statement->sql,
			      request->port ? " at " : "");
	if (!inquiry->question.count)
		return;
	if (http)
		buffer_printf(line, "%s %s://", http->request.method.bytes,
			      inquiry->question.is_tls ? "https" : "http");
	if (inquiry->path)
		buffer_printf(line, "%s", inquiry->path);
	else if (request->hosts.count)
		buffer_printf(line, "%s", request->hosts.list[0]);
	else
		buffer_printf(line, "%s%s%s", bracketed ? "[" : "",
			      address_format(&request->address).text, bracketed ? "]" : "");
	if (request->port && !(http && request->port == (inquiry->question.is_tls ? 443 : 80)))
		buffer_printf(line, ":%u", request->port);
	if (http)
		buffer_add(line, http->request.target);
	if (request->any_port)
		buffer_printf(line, " (its DNS question)");
	if (request->hosts.count && request->has_address)
		buffer_printf(line, " (at %s, by " HOSTS_FILE ")",
			      address_format(&request->address).text);
	for (size_t i = 0; i < request->arguments.count; i++)
		buffer_printf(line, " %s", request->arguments.list[i]);
	if (inquiry->interpreter)
		buffer_printf(line, " (run by %s)", inquiry->interpreter);
}

static void name_rule(struct buffer *line, const Rule *rule)
{
	buffer_printf(line, "rule %s", rule->name);
	if (strcmp(rule->name, rule->source) != 0)
		buffer_printf(line, " (%s)", rule->source);
}

static void describe_rule(struct buffer *line, const struct answer *answer)
{
	if (answer->is_for_resolver)
		buffer_printf(line, "the resolver needs no rule; each question to it is judged");
	else if (answer->rule)
		name_rule(line, answer->rule);
	else if (answer->verdict == VERDICT_ALLOW)
		buffer_printf(line, "no rule matches");
	else
		buffer_printf(line, "rule %s", own_rule_of(answer));
	if (answer->verdict == VERDICT_ALLOW && answer->would != VERDICT_ALLOW)
		buffer_printf(line, " would %s, but is in audit mode",
			      verdict_names[answer->would]);
	else if (answer->verdict == VERDICT_ALLOW && answer->rule &&
		 answer->rule->verdict == VERDICT_ASK)
		buffer_printf(line, " lets the question pass, and asks at connect");
}

/* Empties the line. A path or a file:line stays on one however long, so that it can be copied. */
static void print_line(const char *head, struct buffer *line)
{
	_cleanup_(freep) char *shown = escape(buffer_text(line));

	printf("%-*s%s\n", INDENT, head, shown);
	line->size = 0;
}

static void print_labels(const struct answer *answer, struct buffer *line)
{
	for (size_t i = 0; i < answer->label_count; i++) {
		const Rule *rule = answer->labellers[i];

		buffer_printf(line, "%ssets the label %s%s: ",
			      answer->verdict == VERDICT_ASK ? "if approved, " : "", rule->label,
			      rule->carry ? ", with carry" : "");
		name_rule(line, rule);
		print_line("", line);
	}
}

static void print_limits(const struct finding *finding, struct buffer *line)
{
	const struct answer *answer = &finding->answer;

	for (size_t i = 0; i < answer->limit_count; i++) {
		_cleanup_(freep) char *rate = rate_format(answer->limits[i]);

		buffer_printf(line, "limit %s: ", rate);
		name_rule(line, answer->limits[i]);
		print_line("", line);
	}
	if (!answer->limit_count)
		return;
	buffer_printf(line, "past %s, %s: ", answer->limit_count > 1 ? "the limits" : "the limit",
		      verdict_names[finding->past_limits.verdict]);
	describe_rule(line, &finding->past_limits);
	print_line("", line);
}

static void print_withheld(const struct withheld *withheld, struct buffer *line)
{
	_cleanup_(freep) char *cause = explain_withholding(withheld);

	buffer_printf(line, "the grant of ");
	name_rule(line, withheld->rule);
	buffer_printf(line, " is withheld: %s", cause);
	print_line("", line);
}

static void print_call(const struct finding *finding, struct buffer *line)
{
	const char *actions = finding->inquiry->http->actions.bytes, *fault = call_fault(finding);

	if (fault)
		buffer_printf(line, "its AWS action cannot be told: %s", fault);
	else if (actions)
		buffer_printf(line, "it calls %s", actions);
	if (line->size)
		print_line("", line);
}

static void print_route(const struct finding *finding, struct buffer *line)
{
	const struct answer *answer = &finding->answer;

	if (answer->route == ROUTE_REFUSED)
		buffer_printf(line, "'connect' refuses the connection, so no %s is made",
			      finding->inquiry->sql ? "query" : "request");
	else if (answer->route == ROUTE_DIRECT)
		buffer_printf(
			line,
			"the gateway does not take this host on port %u, so only 'connect' rules count",
			request_of(finding->inquiry)->port);
	else if (*answer->reading)
		buffer_printf(line, "a server may read this as %s", answer->reading);
	if (line->size)
		print_line("", line);
	for (size_t i = 0; i < credential_count(finding); i++) {
		struct bound_credential bound = credential_at(finding->inquiry, i);

		buffer_printf(line, "credential %s (%s) %s", bound.credential->env,
			      bound.credential->source,
			      bound.is_withheld
				      ? "needs https: with its placeholder, this is refused"
				      : "takes the place of its placeholder");
		print_line("", line);
	}
}

/* The rule's reason would then speak of what the statement may not do at all. */
static bool is_for_fault(const struct finding *finding)
{
	const struct query_inquiry *sql = finding->inquiry->sql;

	return sql && sql->query.statement->fault && finding->answer.rule &&
	       finding->answer.route == ROUTE_GATEWAY;
}

void finding_print(const struct finding *finding)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };
	const struct answer *answer = &finding->answer;

	describe_action(&line, finding->inquiry);
	print_line(verdict_names[answer->verdict], &line);
	describe_rule(&line, answer);
	print_line("", &line);
	if (!is_for_fault(finding))
		print_wrapped(stdout, text_of(reason_of(answer)), INDENT, screen_width(stdout));
	if (finding->inquiry->http)
		print_call(finding, &line);
	if (finding->inquiry->sql) {
		query_describe_effects(finding->inquiry->sql->query.statement, &line);
		print_line("", &line);
	}
	if (finding->inquiry->http || finding->inquiry->sql)
		print_route(finding, &line);
	print_labels(answer, &line);
	print_limits(finding, &line);
	if (answer->withheld.rule)
		print_withheld(&answer->withheld, &line);
}
