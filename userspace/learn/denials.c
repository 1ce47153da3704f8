#include "learn/denials.h"

#include "journal/mask.h"
#include "learn/endpoints.h"
#include "learn/names.h"
#include "learn/relayed.h"

enum {
	MAX_ARGUMENTS = 8,
	LONGEST_ARGUMENT = 100,
};

static void deny_path(const struct anchors *anchors, const char *operation, const char *key,
		      struct text path, struct draft *draft)
{
	_cleanup_(freep) char *head = xasprintf("deny: %s\n" DENIED_BEFORE, operation);
	_cleanup_(buffer_free) struct buffer pattern = { 0 };

	if (text_starts_with(path, "@"))
		(void)name_spell(path.size > strlen("@") ? path : text_of("@\xff"), &pattern);
	else
		path_spell_denied(anchors, path, &pattern);
	/* `write` covers `delete`, so that must come first. */
	draft_add(draft,
		  strcmp(operation, "delete") == 0 ? SECTION_NARROW_DENIALS : SECTION_DENIALS, head,
		  key, pattern.bytes);
}

/* An argument that is left out makes the denial wider. */
static void find_arguments(const struct event *event, struct strings *out)
{
	struct text rest = event->argv, word;

	(void)argv_next(&rest, &word);
	while (out->count < MAX_ARGUMENTS && argv_next(&rest, &word)) {
		_cleanup_(buffer_free) struct buffer pattern = { 0 };

		if (word.size && word.size <= LONGEST_ARGUMENT &&
		    (rest.size || !event->truncated) && name_spell(word, &pattern) &&
		    !strstr(pattern.bytes, " -") &&
		    !memmem(word.bytes, word.size, MASK, strlen(MASK)) &&
		    !strings_contain(out->list, out->count, pattern.bytes))
			strings_take(out, take_ptr(&pattern.bytes));
	}
}

static void deny_command(const struct anchors *anchors, const struct event *event,
			 struct draft *draft)
{
	_cleanup_(buffer_free) struct buffer head = { 0 }, program = { 0 };
	_cleanup_(strings_free) struct strings arguments = { 0 };

	buffer_printf(&head, "deny: exec\n" DENIED_BEFORE);
	path_spell_denied(anchors, event->path, &program);
	/* `reins check` warns that a script can still be given to its interpreter, but not of this.
	 */
	if (event->interpreter.size)
		buffer_printf(&program, "*");
	draft_put_one(&head, "program", program.bytes);
	find_arguments(event, &arguments);
	if (arguments.count)
		draft_put(&head, "args", &arguments);
	draft_add(draft, SECTION_NARROW_DENIALS, head.bytes, NULL, NULL);
}

static void deny_endpoint(const struct anchors *anchors, const struct event *event,
			  struct draft *draft)
{
	const char *operation = event->op == REINS__V1__OP__OP_LISTEN ? "listen" : "connect";
	_cleanup_(freep) char *host = endpoint_host(event);
	_cleanup_(buffer_free) struct buffer head = { 0 };
	bool has_port = event->op != REINS__V1__OP__OP_DNS;

	buffer_printf(&head, "deny: %s\n" DENIED_BEFORE, operation);
	if (has_port)
		buffer_printf(&head, "\nport: %u", event->port);
	if (event->protocol == REINS__V1__PROTOCOL__PROTOCOL_UNIX)
		deny_path(anchors, operation, "socket", event->path, draft);
	else if (host)
		draft_add(draft, has_port ? SECTION_NARROW_DENIALS : SECTION_DENIALS, head.bytes,
			  "host", host);
}

void denial_add(const struct anchors *anchors, const struct event *event, struct draft *draft)
{
	switch (event->op) {
	case REINS__V1__OP__OP_READ:
		deny_path(anchors, "read", "path", event->path, draft);
		break;
	case REINS__V1__OP__OP_DELETE:
		deny_path(anchors, "delete", "path", event->path, draft);
		break;
	case REINS__V1__OP__OP_RENAME:
	case REINS__V1__OP__OP_LINK:
		deny_path(anchors, "write", "path", event->to, draft);
		break;
	case REINS__V1__OP__OP_EXEC:
		deny_command(anchors, event, draft);
		break;
	case REINS__V1__OP__OP_CONNECT:
	case REINS__V1__OP__OP_LISTEN:
	case REINS__V1__OP__OP_DNS:
		deny_endpoint(anchors, event, draft);
		break;
	case REINS__V1__OP__OP_REQUEST:
		request_deny(event, draft);
		break;
	case REINS__V1__OP__OP_QUERY:
		statement_deny(event, draft);
		break;
	default:
		deny_path(anchors, "write", "path", event->path, draft);
	}
}

static bool has_rule_for(const struct draft *draft, const char *operation)
{
	for (size_t i = 0; i < draft->count; i++) {
		const char *colon = strchr(draft->rules[i].head, ':');

		if (starts_with(colon + strlen(": "), operation))
			return true;
	}
	return false;
}

void denials_close(struct draft *draft)
{
	static const struct {
		const char *needs; /* it is an error to deny these where no host is taken */
		const char *rule;
	} closings[] = {
		{ NULL,
		  "name: unlisted-files\ndeny: [read, write]\n"
		  "because: This task has not needed that file. Work in the project, or ask the user." },
		{ NULL,
		  "name: unlisted-programs\ndeny: exec\n"
		  "because: This task has not needed that program. Do without it, or ask the user." },
		{ NULL,
		  "name: unlisted-hosts\ndeny: [connect, listen]\n"
		  "because: This task has not needed that host or port. Ask the user to allow it." },
		{ NULL,
		  "name: unlisted-sockets\ndeny: [connect, listen]\nsocket: [/, '@*']\n"
		  "because: This task has not needed that socket. Ask the user to allow it." },
		{ "request",
		  "name: unlisted-requests\ndeny: request\n"
		  "because: This task has not needed that request. Ask the user to allow it." },
		{ "query",
		  "name: unlisted-statements\ndeny: query\n"
		  "because: This task has not needed that statement. Ask the user to allow it." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(closings); i++)
		if (!closings[i].needs || has_rule_for(draft, closings[i].needs))
			draft_add(draft, SECTION_REST, closings[i].rule, NULL, NULL);
}
