/* The rules for connections, DNS questions and HTTP requests. */
#include "base/string_list.h"
#include "journal/mask.h"
#include "policy/aws_rule.h"
#include "policy/host_pattern.h"
#include "policy/pattern.h"
#include "policy/request_rule.h"
#include "policy/spelling.h"
#include "policy/url_path.h"
#include "query/remedy_draft.h"

enum {
	LIKELY_PORT = 443,
};

static void put_host_name(struct remedy *remedy)
{
	_cleanup_(freep) char *name = text_to_string(remedy->event->host);
	struct host_name host;

	if (strlen(name) == remedy->event->host.size && host_name_for_rule(name, &host))
		rule_writer_put(&remedy->writer, "host", host.text);
	else
		obstruct(remedy, NO_EXACT_RULE "a policy cannot hold this host's name.");
}

static void put_port(struct remedy *remedy, unsigned port)
{
	_cleanup_(freep) char *number = xasprintf("%u", port);

	rule_writer_put(&remedy->writer, "port", number);
}

void put_destination(struct remedy *remedy)
{
	const struct event *event = remedy->event;

	if (event->host.size)
		put_host_name(remedy);
	else
		rule_writer_put(&remedy->writer, "host", event_address(event).text);
	put_port(remedy, event->port);
}

void allow_endpoint(struct remedy *remedy)
{
	allow(remedy, remedy->event->op == OP(LISTEN) ? "listen" : "connect");
	if (remedy->event->protocol == REINS__V1__PROTOCOL__PROTOCOL_UNIX)
		put_socket(remedy);
	else
		put_destination(remedy);
}

void allow_question(struct remedy *remedy)
{
	allow(remedy, "connect");
	put_host_name(remedy);
	put_port(remedy, LIKELY_PORT);
	remedy->caveat = "A DNS question has no port, so this one is a guess; any lets it pass.";
}

/* A pattern's "%2f" covers both of its readings. */
static bool has_one_reading(struct text target, struct text presented)
{
	_cleanup_(buffer_free) struct buffer split = { 0 }, expected = { 0 };
	_cleanup_(paths_free) struct paths paths = { 0 };

	for (size_t i = 0; i < target.size; i++) {
		bool is_slash = escape_at(target, i) == '/';

		buffer_append(&split, is_slash ? "/" : target.bytes + i, 1);
		i += is_slash ? 2 : 0;
	}
	path_present(buffer_text(&split), &expected);
	return paths_add_readings(&paths, target) == 0 &&
	       paths.count == 2U - text_equal(presented, buffer_text(&expected));
}

static void put_url(struct remedy *remedy)
{
	_cleanup_(buffer_free) struct buffer path = { 0 }, pattern = { 0 };
	struct text target = event_url_path(remedy->event);

	path_present(target, &path);
	if (!has_one_reading(target, buffer_text(&path)))
		obstruct(
			remedy, NO_EXACT_RULE
			"servers read this path in different ways. Have the agent send it plainly.");
	if (remedy->event->masked && strstr(path.bytes, MASK))
		obstruct(
			remedy, NO_EXACT_RULE
			"a secret in the path was masked, and a wildcard in its place would match anything.");
	for (const char *at = path.bytes; *at; at++) {
		bool is_plain = *at > ' ' && *at <= '~' && !strchr("*?[]{}\\#%", *at);

		if (is_plain || starts_with(at, "%2f"))
			buffer_append(&pattern, at, 1);
		else
			buffer_printf(&pattern, "%%%02X", (unsigned char)*at);
	}
	if (pattern.size > MAX_PATTERN)
		obstruct(remedy, NO_EXACT_RULE "the path is longer than a pattern may be.");
	rule_writer_put(&remedy->writer, "url", pattern.bytes);
}

/* Most AWS calls are a POST to "/", so without this the rule would open the whole service. */
static void put_actions(struct remedy *remedy)
{
	_cleanup_(freep) char *listed = text_to_string(remedy->event->aws);
	Rule rule = { .verdict = VERDICT_ALLOW };
	bool is_exact = !strpbrk(listed, "*?{");

	for (char *rest = listed; is_exact && rest;)
		is_exact =
			action_read(strsep(&rest, ","), &(struct pattern_total){ 0 }, &rule) == 0;
	if (is_exact)
		rule_writer_put_list(&remedy->writer, "aws", (const char *const *)rule.actions,
				     rule.n_actions);
	else
		obstruct(remedy, NO_EXACT_RULE "a policy cannot hold this AWS action.");
	strings_free(&(struct strings){ rule.actions, rule.n_actions });
}

void allow_request(struct remedy *remedy)
{
	const struct event *event = remedy->event;
	_cleanup_(freep) char *host = text_to_string(event->host);
	_cleanup_(freep) char *method = method_in_upper_case(event->method);

	/* The gateway judges a tunnel by the `connect` rules alone. */
	if (!event->method.size) {
		allow_endpoint(remedy);
		return;
	}
	if (method_validate(method) < 0) {
		obstruct(remedy, NO_EXACT_RULE "a policy cannot hold this method.");
		return;
	}
	allow(remedy, "request");
	put_destination(remedy);
	rule_writer_put(&remedy->writer, "method", method);
	put_url(remedy);
	remedy->caveat = "It allows any query and any body; `params` narrows those.";
	if (event->aws.size)
		put_actions(remedy);
	else if (aws_host_read(host, &(struct aws_host){ 0 }))
		remedy->caveat = "The event names no AWS action, so it may allow every action of "
				 "the service; `aws` and `params` narrow that.";
}
