#include "query/describe.h"

#include <inttypes.h>

#include "policy/refusals.h"
#include "query/describe_query.h"

enum {
	HTTPS_PORT = 443,
	POSTGRES_PORT = 5432,
};

struct text last_name(struct text path)
{
	const char *slash = path.size ? memrchr(path.bytes, '/', path.size) : NULL;

	return slash ? (struct text){ slash + 1, (size_t)(path.bytes + path.size - slash - 1) }
		     : path;
}

static bool abbreviate(struct buffer *out, struct text path, const char *folder, const char *sign)
{
	size_t size = strlen(folder);

	if (size <= 1 || path.size < size || memcmp(path.bytes, folder, size) != 0 ||
	    (path.size > size && path.bytes[size] != '/'))
		return false;
	buffer_add(out, text_of(sign));
	buffer_append(out, path.bytes + size, path.size - size);
	return true;
}

void describe_path(struct buffer *out, struct text path, const RunInfo *run)
{
	if (!run ||
	    !(abbreviate(out, path, run->workspace, ".") || abbreviate(out, path, run->home, "~")))
		buffer_add(out, path);
}

void describe_argument(struct buffer *out, struct text argument)
{
	bool has_quote = argument.size && memchr(argument.bytes, '\'', argument.size);
	struct text quote = text_of(has_quote ? "\"" : "'");

	if (argument.size && !has_quote && !memchr(argument.bytes, ' ', argument.size))
		quote.size = 0;
	buffer_add(out, quote);
	buffer_add(out, argument);
	buffer_add(out, quote);
}

void describe_arguments(struct buffer *out, struct text argv)
{
	const char *separator = "";

	for (struct text argument; argv_next(&argv, &argument); separator = " ") {
		buffer_add(out, text_of(separator));
		describe_argument(out, argument);
	}
}

static void describe_command(struct buffer *out, const struct event *event, const RunInfo *run)
{
	struct text argv = event->argv, argument, name;

	if (!argv_next(&argv, &argument)) {
		describe_path(out, event->path, run);
		return;
	}
	/* The first argument is whatever the caller likes, so it must not stand for the program. */
	name = last_name(argument);
	if (event->anonymous || !(text_equal(name, last_name(event->path)) ||
				  (name.size && text_equal(name, last_name(event->called_as))))) {
		buffer_add(out, text_of("["));
		describe_path(out, event->path, run);
		buffer_add(out, text_of(event->anonymous ? ", anonymous] " : "] "));
	}
	describe_arguments(out, event->argv);
}

static void describe_peer(struct buffer *out, const struct event *event, bool is_followed)
{
	struct formatted address;

	if (event->host.size) {
		buffer_add(out, event->host);
		return;
	}
	address = event_address(event);
	buffer_printf(out, is_followed && strchr(address.text, ':') ? "[%s]" : "%s", address.text);
}

void describe_endpoint(struct buffer *out, const struct event *event, const RunInfo *run)
{
	bool has_port = event_has_port(event);

	if (event_has_address(event))
		describe_peer(out, event, has_port);
	else
		describe_path(out, event->path, run);
	if (has_port)
		buffer_printf(out, ":%u", event->port);
	buffer_printf(out, " %s", event_protocol_name(event->protocol));
}

void describe_server(struct buffer *out, const struct event *event)
{
	bool is_database = event->op == REINS__V1__OP__OP_QUERY || event->sql.size;

	describe_peer(out, event, true);
	if (event->port != (is_database ? POSTGRES_PORT : HTTPS_PORT))
		buffer_printf(out, ":%u", event->port);
}

void describe_aws_action(struct buffer *out, const struct event *event)
{
	if (!event->aws.size)
		return;
	buffer_add(out, text_of("["));
	describe_argument(out, event->aws);
	buffer_add(out, text_of("] "));
}

void describe_request(struct buffer *out, const struct event *event)
{
	describe_aws_action(out, event);
	buffer_add(out, event->method);
	buffer_add(out, text_of(event->method.size ? " " : "a connection to "));
	describe_server(out, event);
	/* Nothing but a path may touch the host, or it could pass for more of the name. */
	if (event->url.size && event->url.bytes[0] != '/')
		buffer_add(out, text_of(" "));
	buffer_add(out, event->url);
}

bool is_gateways_refusal(const struct event *event)
{
	return event_is_gateways(event) && text_equal(event->rule, text_of(GATEWAY_RULE));
}

bool body_next_line(struct text *body, struct text *line)
{
	if (!text_next_part(body, '\n', line))
		return false;
	line->size -= line->size && line->bytes[line->size - 1] == '\r';
	return true;
}

static void describe_exchange(struct buffer *out, const struct event *event)
{
	describe_request(out, event);
	if (event->credential.size) {
		buffer_add(out, text_of(" with "));
		buffer_add(out, event->credential);
	}
	if (event->status)
		buffer_printf(out, " -> %u", event->status);
	else if (event->method.size && event_went_ahead(event))
		buffer_add(out, text_of(" -> no response"));
}

static void describe_lookup(struct buffer *out, const struct event *event)
{
	struct text addrs = event->addrs;
	const char *separator = " -> ";

	buffer_add(out, event->host);
	for (struct formatted address; addrs_next(&addrs, &address); separator = " ")
		buffer_printf(out, "%s%s", separator, address.text);
}

static void describe_exit(struct buffer *out, const struct event *event)
{
	const char *name = sigabbrev_np(event->signal);

	if (!event->signal)
		buffer_printf(out, "status %u", event->exit_code);
	else if (name)
		buffer_printf(out, "signal %s", name);
	else
		buffer_printf(out, "signal %u", event->signal);
}

static void describe_loss(struct buffer *out, const struct event *event)
{
	buffer_printf(out, "%s lost%s",
		      event->lost ? format_plural(event->lost, "event").text : "some events",
		      event->what.size ? ": " : "");
	buffer_add(out, event->what);
}

static void describe_place(struct buffer *out, const struct event *event, const RunInfo *run)
{
	if (event->method.size)
		describe_request(out, event);
	else if (event->sql.size)
		describe_query(out, event);
	else if (event->protocol)
		describe_endpoint(out, event, run);
	else if (event->host.size)
		buffer_add(out, event->host);
	else
		describe_path(out, event->path, run);
}

void describe_cause(struct buffer *out, const struct event *label, const RunInfo *run)
{
	buffer_add(out, label->what);
	buffer_add(out, text_of(" "));
	describe_place(out, label, run);
}

static void describe_label(struct buffer *out, const struct event *event, const RunInfo *run)
{
	buffer_add(out, event->label);
	buffer_add(out, text_of(text_equal(event->rule, text_of(CARRY_RULE)) ? ", carried by "
									     : ", set by "));
	describe_cause(out, event, run);
}

const char *answer_name(Verdict verdict)
{
	return verdict == REINS__V1__VERDICT__VERDICT_ALLOW ? "approved" : "rejected";
}

static void describe_decider(struct buffer *out, const struct event *event)
{
	buffer_add(out, text_of(event->by.size ? " by " : ""));
	buffer_add(out, event->by);
	buffer_add(out, text_of(event->because.size ? ": " : ""));
	buffer_add(out, event->because);
}

void describe_answer(struct buffer *out, const struct event *answer)
{
	buffer_add(out, text_of(answer_name(answer->verdict)));
	describe_decider(out, answer);
}

/* By the fields that are set, so that a later version's operation is shown too. */
static void describe_object(struct buffer *out, const struct event *event, const RunInfo *run)
{
	buffer_add(out, event->what);
	if (event->what.size && (event->path.size || event->protocol))
		buffer_add(out, text_of(": "));
	describe_place(out, event, run);
	if (event->to.size) {
		buffer_add(out, text_of(" -> "));
		/* What a symlink holds is text, in which `.` has its own meaning. */
		describe_path(out, event->to, event->op == REINS__V1__OP__OP_SYMLINK ? NULL : run);
	}
	if (event->op == REINS__V1__OP__OP_CLOSE)
		buffer_printf(out, ", %s out, %s in", format_size(event->sent).text,
			      format_size(event->received).text);
}

void describe_target(struct buffer *out, const struct event *event, const RunInfo *run)
{
	switch (event->op) {
	case REINS__V1__OP__OP_EXEC:
		describe_command(out, event, run);
		break;
	case REINS__V1__OP__OP_FORK:
		buffer_printf(out, "from %" PRIu32, event->actor.parent.pid);
		break;
	case REINS__V1__OP__OP_EXIT:
		describe_exit(out, event);
		break;
	case REINS__V1__OP__OP_START:
	case REINS__V1__OP__OP_END:
		buffer_add(out, event->actor.agent);
		break;
	case REINS__V1__OP__OP_POLICY:
		buffer_add(out, event->digest);
		break;
	case REINS__V1__OP__OP_DNS:
		describe_lookup(out, event);
		break;
	case REINS__V1__OP__OP_REQUEST:
		describe_exchange(out, event);
		break;
	case REINS__V1__OP__OP_QUERY:
		describe_query(out, event);
		break;
	case REINS__V1__OP__OP_CHECKPOINT:
		buffer_printf(out, "signs the events before seq %" PRIu64, event->seq);
		break;
	case REINS__V1__OP__OP_LOSS:
		describe_loss(out, event);
		break;
	case REINS__V1__OP__OP_LABEL:
		describe_label(out, event, run);
		break;
	case REINS__V1__OP__OP_RELEASE:
		buffer_add(out, event->label);
		describe_decider(out, event);
		break;
	case REINS__V1__OP__OP_ANSWER:
		buffer_printf(out, "question %" PRIu64 " ", event->ask);
		describe_answer(out, event);
		break;
	default:
		describe_object(out, event, run);
	}
	if (event->truncated)
		buffer_add(out, text_of(" (truncated)"));
}

enum cut target_cut(Op op)
{
	return op == REINS__V1__OP__OP_READ || op_changes_file(op) ? CUT_START : CUT_END;
}

const char *describe_verdict(const struct event *event)
{
	static const char *const words[][2] = {
		[REINS__V1__VERDICT__VERDICT_ASK] = { "asked", "would be asked" },
		[REINS__V1__VERDICT__VERDICT_DENY] = { "denied", "would be denied" },
		[REINS__V1__VERDICT__VERDICT_KILL] = { "killed", "would be killed" },
	};
	bool audited = event->verdict <= REINS__V1__VERDICT__VERDICT_ALLOW;
	unsigned verdict = audited ? event->would : event->verdict;

	if (event->op == REINS__V1__OP__OP_ANSWER)
		return "";
	if (verdict >= ARRAY_SIZE(words))
		return "judged";
	return words[verdict][audited] ?: event->ask ? answer_name(event->verdict) : "";
}

void describe_event(struct buffer *out, const struct event *event)
{
	const char *verdict = describe_verdict(event);
	size_t before_target;

	/* Before any text of an agent, which therefore cannot pass for it. */
	buffer_add(out, text_of(verdict));
	buffer_add(out, text_of(*verdict ? ": " : ""));
	buffer_add(out, text_of(event_op_name(event->op)));
	buffer_add(out, text_of(" "));
	before_target = out->size;
	describe_target(out, event, NULL);
	if (out->size == before_target)
		out->bytes[--out->size] = 0;
}

char event_mark(const struct event *event)
{
	if (event_is_denial(event))
		return '!';
	if (event->op == REINS__V1__OP__OP_LABEL || event->op == REINS__V1__OP__OP_RELEASE)
		return '#';
	return event->op == REINS__V1__OP__OP_ANSWER || *describe_verdict(event) ? '?' : ' ';
}
