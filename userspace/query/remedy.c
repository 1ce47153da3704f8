#include "query/remedy.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/path.h"
#include "base/places.h"
#include "base/string_list.h"
#include "journal/mask.h"
#include "policy/host_pattern.h"
#include "policy/pattern.h"
#include "policy/query_rule.h"
#include "policy/refusals.h"
#include "policy/request_rule.h"
#include "policy/spelling.h"
#include "policy/url_path.h"
#include "query/statement_remedy.h"

#define OP(name) REINS__V1__OP__OP_##name

enum {
	LIKELY_PORT = 443,
};

/* What the thing at a path may be. A plain pattern would cover all beneath a folder. */
enum {
	KIND_FILE = 1 << 0,
	KIND_FOLDER = 1 << 1,
	KIND_LINK = 1 << 2, /* the action does not follow a symlink */
};

struct remedy {
	const struct event *event;
	const char *workspace, *home; /* NULL where `.` and `~` are not to be used */
	struct rule_writer writer;
	const char *obstacle; /* why there is no rule; what was written is then dropped */
	const char *caveat;
};

static void obstruct(struct remedy *remedy, const char *obstacle)
{
	remedy->obstacle = remedy->obstacle ?: obstacle;
}

static char *string_of(struct text text)
{
	return xstrndup(text.bytes ?: "", text.size);
}

static bool begins_with(struct text text, const char *prefix)
{
	return text.size >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

static bool check_spelling(struct remedy *remedy, struct text name)
{
	if (text_is_utf8(name) && !(name.size && memchr(name.bytes, 0, name.size)))
		return true;
	obstruct(remedy, NO_EXACT_RULE "a name is not UTF-8 text, as a policy must be.");
	return false;
}

/* Brackets rather than backslashes, which YAML and the screen each have their own use for. */
static void append_literal(struct remedy *remedy, struct buffer *pattern, struct text name)
{
	buffer_append(pattern, "", 0);
	if (!check_spelling(remedy, name))
		return;
	for (size_t i = 0; i < name.size; i++) {
		char byte = name.bytes[i];

		if (strchr("*?[{$", byte))
			buffer_printf(pattern, "[%c]", byte);
		else
			buffer_printf(pattern, "%s%c", byte == '\\' ? "\\" : "", byte);
	}
	if (pattern->size + strlen("[]/*") > MAX_PATTERN)
		obstruct(remedy, NO_EXACT_RULE "a name is longer than a pattern may be.");
}

static bool is_resolved(const char *path)
{
	_cleanup_(freep) char *closed = xasprintf("%s/", path);

	return strcmp(path, "/") == 0 ||
	       (*path == '/' && !strstr(closed, "//") && !strstr(closed, "/./") &&
		!strstr(closed, "/../") && !path_beneath(path, "/proc/thread-self"));
}

static const char *rest_beneath(const char *path, const char *folder)
{
	return folder && *folder == '/' && folder[1] ? path_beneath(path, folder) : NULL;
}

/* An `allow` also covers the target of a symlink that root owns outside the workspace. */
static bool would_be_followed(const struct remedy *remedy, const char *path)
{
	struct stat status;

	if (rest_beneath(path, remedy->workspace))
		return false;
	return remedy->event->actor.uid == 0 ||
	       (lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && status.st_uid == 0);
}

/* No symlink is resolved from a wildcard on, and brackets around one character are one. */
static void bracket_last_letter(struct remedy *remedy, struct buffer *pattern)
{
	_cleanup_(freep) char *plain = string_of(buffer_text(pattern));

	for (size_t i = pattern->size; i-- > 0;) {
		if (!isascii(plain[i]) || !isalnum((unsigned char)plain[i]))
			continue;
		pattern->size = i;
		buffer_printf(pattern, "[%c]%s", plain[i], plain + i + 1);
		return;
	}
	obstruct(remedy, NO_EXACT_RULE "it would also cover what a symlink of this name leads to.");
}

static char *path_pattern(struct remedy *remedy, struct text name, bool may_be_link)
{
	_cleanup_(freep) char *path = string_of(name);
	const char *in_workspace = rest_beneath(path, remedy->workspace);
	const char *in_home = rest_beneath(path, remedy->home);
	struct buffer pattern = { 0 };
	const char *rest = path;

	if (check_spelling(remedy, name) && !is_resolved(path))
		obstruct(remedy, NO_EXACT_RULE "the event does not tell where the file is.");
	if (in_workspace && (!in_home || in_workspace >= in_home)) {
		buffer_printf(&pattern, ".");
		rest = in_workspace;
	} else if (in_home) {
		buffer_printf(&pattern, "~");
		rest = in_home;
	}
	append_literal(remedy, &pattern, text_of(rest));
	if (may_be_link && would_be_followed(remedy, path))
		bracket_last_letter(remedy, &pattern);
	return pattern.bytes;
}

/* A folder's pattern is kept from what is beneath it by `except`. */
static void put_path(struct remedy *remedy, const char *key, struct text path, unsigned kinds)
{
	_cleanup_(freep) char *pattern = path_pattern(remedy, path, kinds & KIND_LINK);
	_cleanup_(freep) char *beneath = xasprintf("%s/*", strcmp(pattern, "/") ? pattern : "");

	rule_writer_put(&remedy->writer, key, pattern);
	if (kinds & KIND_FOLDER)
		rule_writer_put(&remedy->writer, "except", beneath);
}

static void allow(struct remedy *remedy, const char *operation)
{
	rule_writer_begin(&remedy->writer);
	rule_writer_put(&remedy->writer, "allow", operation);
}

static void put_file(struct remedy *remedy, struct text path, unsigned kinds)
{
	put_path(remedy, "path", path, kinds);
	if (!(kinds & KIND_FOLDER))
		rule_writer_put(&remedy->writer, "type", "file");
	else if (!(kinds & KIND_FILE))
		rule_writer_put(&remedy->writer, "type", "dir");
}

static void allow_file(struct remedy *remedy, const char *operation, unsigned kinds)
{
	allow(remedy, operation);
	put_file(remedy, remedy->event->path, kinds);
}

/* The old name needs each right that the new one has; see bpf/move.c. */
static void allow_second_name(struct remedy *remedy, unsigned kinds)
{
	static const char *const rights[] = { "read", "write" };

	rule_writer_begin(&remedy->writer);
	rule_writer_put_list(&remedy->writer, "allow", rights, ARRAY_SIZE(rights));
	put_file(remedy, remedy->event->path, kinds);
	allow(remedy, "write");
	put_file(remedy, remedy->event->to, kinds);
	remedy->caveat = "A file may gain no right by a new name, so the old one gets read too; "
			 "if a rule refuses to run it or connect to it, allow that as well.";
}

static void add_argument(struct remedy *remedy, struct strings *patterns, struct text argument)
{
	_cleanup_(buffer_free) struct buffer pattern = { 0 };

	append_literal(remedy, &pattern, argument);
	if (!argument.size)
		obstruct(remedy, NO_EXACT_RULE "no pattern matches only an empty argument.");
	if (strings_contain(patterns->list, patterns->count, pattern.bytes))
		return;
	if (patterns->count == MAX_RULE_WORDS)
		obstruct(remedy, NO_EXACT_RULE "it has more arguments than a rule can list.");
	else
		strings_take(patterns, take_ptr(&pattern.bytes));
}

/* `script` is the name that an interpreter gets, or NULL. */
static void put_arguments(struct remedy *remedy, const struct text *script)
{
	_cleanup_(strings_free) struct strings patterns = { 0 };
	struct text rest = remedy->event->argv, argument;

	if (script)
		add_argument(remedy, &patterns, *script);
	(void)argv_next(&rest, &argument); /* the program's own name */
	while (argv_next(&rest, &argument))
		add_argument(remedy, &patterns, argument);
	if (patterns.count)
		rule_writer_put_list(&remedy->writer, "args", (const char *const *)patterns.list,
				     patterns.count);
}

static void allow_command(struct remedy *remedy)
{
	const struct event *event = remedy->event;

	if (event->anonymous)
		obstruct(remedy, "The program has no name in any folder, so no allow rule matches "
				 "it. Have the agent run it from a file.");
	if (event->masked)
		obstruct(remedy, NO_EXACT_RULE "a secret in the arguments was masked, and a "
					       "wildcard in its place would match anything.");
	allow(remedy, "exec");
	put_path(remedy, "program", event->path, KIND_FILE);
	put_arguments(remedy, NULL);
	remedy->caveat = "It also allows the command with further arguments.";
	if (!event->interpreter.size)
		return;
	/* It may be as the script spells it, and a script can name a folder. */
	allow(remedy, "exec");
	put_path(remedy, "program", event->interpreter, KIND_FILE | KIND_FOLDER);
	put_arguments(remedy, &event->called_as);
}

static void put_host_name(struct remedy *remedy)
{
	_cleanup_(freep) char *name = string_of(remedy->event->host);
	struct host_pattern pattern;

	if (strlen(name) == remedy->event->host.size && *name != '*' &&
	    host_pattern_parse(name, &pattern) == 0 && pattern.is_name)
		rule_writer_put(&remedy->writer, "host", pattern.name.text);
	else
		obstruct(remedy, NO_EXACT_RULE "a policy cannot hold this host's name.");
}

static void put_port(struct remedy *remedy, unsigned port)
{
	_cleanup_(freep) char *number = xasprintf("%u", port);

	rule_writer_put(&remedy->writer, "port", number);
}

static void put_destination(struct remedy *remedy)
{
	const struct event *event = remedy->event;

	if (event->host.size)
		put_host_name(remedy);
	else
		rule_writer_put(&remedy->writer, "host", event_address(event).text);
	put_port(remedy, event->port);
}

static void put_abstract_socket(struct remedy *remedy)
{
	_cleanup_(buffer_free) struct buffer pattern = { 0 };

	append_literal(remedy, &pattern, remedy->event->path);
	if (pattern.size == strlen("@"))
		obstruct(remedy, NO_EXACT_RULE "the socket's name is empty.");
	rule_writer_put(&remedy->writer, "socket", pattern.bytes);
}

static void allow_endpoint(struct remedy *remedy)
{
	const struct event *event = remedy->event;
	bool listens = event->op == OP(LISTEN);

	allow(remedy, listens ? "listen" : "connect");
	if (event->protocol != REINS__V1__PROTOCOL__PROTOCOL_UNIX) {
		put_destination(remedy);
	} else if (begins_with(event->path, "@")) {
		put_abstract_socket(remedy);
	} else {
		/* What is to be bound does not exist yet, and might become a folder. */
		put_path(remedy, "socket", event->path, KIND_FILE | (listens ? KIND_FOLDER : 0));
	}
}

static void allow_question(struct remedy *remedy)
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

static void allow_request(struct remedy *remedy)
{
	const struct event *event = remedy->event;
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
}

static void allow_action(struct remedy *remedy)
{
	switch (remedy->event->op) {
	case OP(READ):
		allow_file(remedy, "read", KIND_FILE | KIND_FOLDER);
		break;
	case OP(WRITE):
	case OP(CREATE):
		allow_file(remedy, "write", KIND_FILE);
		remedy->caveat = "If the file is opened for reading too, allow [read, write].";
		break;
	case OP(TRUNCATE):
		allow_file(remedy, "write", KIND_FILE);
		break;
	case OP(MKDIR):
		allow_file(remedy, "write", KIND_FOLDER);
		break;
	case OP(SYMLINK):
		allow_file(remedy, "write", KIND_FILE | KIND_LINK);
		break;
	case OP(SETATTR):
		allow_file(remedy, "write", KIND_FILE | KIND_FOLDER | KIND_LINK);
		break;
	case OP(DELETE):
		allow_file(remedy, "delete", KIND_FILE | KIND_FOLDER | KIND_LINK);
		break;
	case OP(RENAME):
		allow_second_name(remedy, KIND_FILE | KIND_FOLDER | KIND_LINK);
		break;
	case OP(LINK):
		allow_second_name(remedy, KIND_FILE | KIND_LINK);
		break;
	case OP(EXEC):
		allow_command(remedy);
		break;
	case OP(CONNECT):
	case OP(LISTEN):
		allow_endpoint(remedy);
		break;
	case OP(REQUEST):
		allow_request(remedy);
		break;
	case OP(QUERY):
		allow(remedy, "query");
		put_destination(remedy);
		obstruct(remedy,
			 statement_remedy_put(remedy->event, &remedy->writer, &remedy->caveat));
		break;
	case OP(DNS):
		allow_question(remedy);
		break;
	default:
		obstruct(remedy, "This version of reins knows no rule for the operation.");
	}
}

static bool was_asked(const struct event *event)
{
	return event_is_held(event) || event->ask ||
	       event->would == REINS__V1__VERDICT__VERDICT_ASK;
}

/* Why no rule could allow the event, whatever its target, or NULL. */
static const char *obstacle_of(const struct event *event)
{
	if (event->op == OP(ANSWER))
		return "This is only the answer. The action that was asked about has its own event.";
	if (!verdict_refuses(event->verdict) && !verdict_refuses(event->would) && !was_asked(event))
		return "Nothing refused this action, so it needs no rule.";
	if (text_equal(event->rule, text_of(GATEWAY_RULE)))
		return "No rule of the policy refused this, and none lifts it. The reason tells what the agent must send instead.";
	if (event->op == OP(GUARD) && begins_with(event->rule, "reins:"))
		return "The guard refused this, and no policy lifts it. If it is needed, do it "
		       "yourself, outside the run.";
	if (event->op == OP(GUARD))
		return "A mount that others would see needs the right to delete its mount point "
		       "and all beneath it. Have the agent mount in a namespace of its own.";
	if (text_equal(event->rule, text_of(refusals[REFUSAL_DIRECTORY_MOVE].rule)))
		return "No rule refused this: the rules differ beneath the two names. mv copies "
		       "the folder instead, and each file is then judged by itself.";
	if (begins_with(event->rule, "reins:") &&
	    !text_equal(event->rule, text_of(POSTGRES_SOCKET_RULE)))
		return "reins refused this itself, since it could not be checked against the "
		       "rules. No allow rule changes that.";
	/* A question also has the mark if only the summary of its body was cut. */
	if (event->truncated &&
	    (event->op != OP(REQUEST) || event->url.size >= MAX_PATH || event->masked))
		return NO_EXACT_RULE "the event holds only a part of the path or the arguments.";
	return NULL;
}

static void advise_own_place(const RunInfo *run, struct buffer *advice)
{
	const char *only = run && run->n_policies == 1 ? run->policies[0] : NULL;
	bool is_pack = only && *only != '/';

	if (is_pack)
		buffer_printf(advice, "Put this in a policy file, before `- include: %s`", only);
	else
		buffer_printf(advice, "Put this first among the rules of %s",
			      only ?: "each policy that refuses it");
	if (run && !run->ended)
		buffer_printf(advice, ", and run `reins reload %s%s`", run_id_format(run->id).text,
			      is_pack ? " -p FILE" : "");
	/* An event does not tell the layer of a rule that has a name. */
	if (run && run->has_host_layer)
		buffer_printf(advice, "; a rule of the host's policy yields only to one in %s",
			      HOST_POLICY_FILE);
	buffer_printf(advice, ".");
}

/* An event does not tell which of the run's labels, if any, its rule turned on. */
static void advise_on_conditions(const struct event *event, const RunInfo *run,
				 struct buffer *advice)
{
	if (was_asked(event))
		buffer_printf(advice, " Nobody is asked about it then.");
	if (!event->labels.size)
		return;
	buffer_printf(advice, " It holds whatever labels the run has");
	if (run && !run->ended)
		buffer_printf(advice, "; to lift one instead, run `reins release %s LABEL`",
			      run_id_format(run->id).text);
	buffer_printf(advice, ".");
}

void remedy_describe(const struct event *event, const RunInfo *run, struct buffer *rule,
		     struct buffer *advice)
{
	bool is_hosts = begins_with(event->rule, HOST_POLICY_FILE ":");
	struct remedy remedy = { .event = event, .obstacle = obstacle_of(event) };

	/* In the host's policy, `.` and `~` would stand for those of every run. */
	if (run && !is_hosts) {
		remedy.workspace = run->workspace;
		remedy.home = run->home;
	}
	rule_writer_open(&remedy.writer);
	if (!remedy.obstacle)
		allow_action(&remedy);
	if (!remedy.obstacle)
		rule_writer_finish(&remedy.writer, rule);
	rule_writer_close(&remedy.writer);

	if (remedy.obstacle)
		buffer_printf(advice, "%s", remedy.obstacle);
	else if (is_hosts)
		buffer_printf(advice, "No run's policy lifts the host's: root can put this first "
				      "among the rules of " HOST_POLICY_FILE
				      ", for all runs, and send reinsd SIGHUP.");
	else
		advise_own_place(run, advice);
	if (!remedy.obstacle && remedy.caveat)
		buffer_printf(advice, " %s", remedy.caveat);
	if (!remedy.obstacle)
		advise_on_conditions(event, run, advice);
}
