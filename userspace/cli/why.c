#include <libgen.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/message.h"
#include "base/places.h"
#include "base/table.h"
#include "cli/command.h"
#include "cli/layers.h"
#include "cli/own_run.h"
#include "journal/json.h"
#include "policy/context.h"
#include "policy/guard.h"
#include "policy/inquiry.h"
#include "policy/network.h"
#include "policy/refusals.h"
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

static const char *reason_of(const struct answer *answer)
{
	if (answer->rule)
		return answer->rule->because;
	if (answer->verdict == VERDICT_ALLOW)
		return "";
	return refusals[REFUSAL_UNJUDGEABLE].because;
}

static void set_text(json_t *object, const char *key, const char *text)
{
	if (text && *text)
		json_object_set_new(object, key, text_to_json(text_of(text)));
}

/* The keys are those of the event that the action would leave. */
static void print_json(const struct inquiry *inquiry, const struct answer *answer)
{
	const struct request *request = inquiry->question.requests;
	json_t *object = json_object();

	set_text(object, "op", request->any_port ? "dns" : operations.words[inquiry->right]);
	set_text(object, "path", inquiry->path);
	set_text(object, "called_as", request->called_as);
	set_text(object, "interpreter", inquiry->interpreter);
	if (request->hosts.count)
		set_text(object, "host", request->hosts.list[0]);
	if (request->has_address)
		set_text(object, "addr", address_format(&request->address).text);
	if (request->port)
		json_object_set_new(object, "port", json_integer(request->port));
	set_text(object, "verdict", verdict_names[answer->verdict]);
	if (answer->would != VERDICT_ALLOW)
		set_text(object, "would", verdict_names[answer->would]);
	if (answer->rule) {
		set_text(object, "rule", answer->rule->name);
		set_text(object, "source", answer->rule->source);
	} else if (answer->verdict != VERDICT_ALLOW) {
		set_text(object, "rule", refusals[REFUSAL_UNJUDGEABLE].rule);
	}
	set_text(object, "because", reason_of(answer));
	if (answer->unjudgeable)
		json_object_set_new(object, "truncated", json_true());
	print_json_line(object, stdout);
}

static char *describe_action(const struct inquiry *inquiry)
{
	const struct request *request = inquiry->question.requests;
	_cleanup_(buffer_free) struct buffer line = { 0 };
	bool bracketed = request->port && !address_is_ipv4(&request->address);

	buffer_printf(&line, "%s ", operations.words[inquiry->right]);
	if (inquiry->path)
		buffer_printf(&line, "%s", inquiry->path);
	else if (request->hosts.count)
		buffer_printf(&line, "%s", request->hosts.list[0]);
	else
		buffer_printf(&line, "%s%s%s", bracketed ? "[" : "",
			      address_format(&request->address).text, bracketed ? "]" : "");
	if (request->port)
		buffer_printf(&line, ":%u", request->port);
	if (request->any_port)
		buffer_printf(&line, " (its DNS question)");
	if (request->hosts.count && request->has_address)
		buffer_printf(&line, " (at %s, by " HOSTS_FILE ")",
			      address_format(&request->address).text);
	for (size_t i = 0; i < request->arguments.count; i++)
		buffer_printf(&line, " %s", request->arguments.list[i]);
	if (inquiry->interpreter)
		buffer_printf(&line, " (run by %s)", inquiry->interpreter);
	return escape(buffer_text(&line));
}

static char *describe_rule(const struct answer *answer)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };
	const Rule *rule = answer->rule;

	if (answer->is_for_resolver)
		return xstrdup("the resolver needs no rule; each question to it is judged");
	if (!rule && answer->verdict == VERDICT_ALLOW)
		return xstrdup("no rule matches");
	if (!rule)
		return xasprintf("rule %s", refusals[REFUSAL_UNJUDGEABLE].rule);
	buffer_printf(&line, "rule %s", rule->name);
	if (strcmp(rule->name, rule->source) != 0)
		buffer_printf(&line, " (%s)", rule->source);
	if (answer->verdict == VERDICT_ALLOW && answer->would != VERDICT_ALLOW)
		buffer_printf(&line, " would %s, but is in audit mode",
			      verdict_names[answer->would]);
	return escape(buffer_text(&line));
}

/* A path or a file:line stays on one line however long, so that it can be copied. */
static void print_answer(const struct inquiry *inquiry, const struct answer *answer)
{
	_cleanup_(freep) char *action = describe_action(inquiry), *rule = describe_rule(answer);

	printf("%-*s%s\n%*s%s\n", INDENT, verdict_names[answer->verdict], action, INDENT, "", rule);
	print_wrapped(stdout, text_of(reason_of(answer)), INDENT, screen_width(stdout));
}

static void put_first(struct layers *layers, Layer *layer)
{
	array_push(layers->list, layers->count, layer);
	memmove((void *)(layers->list + 1), (void *)layers->list,
		(layers->count - 1) * sizeof(Layer *));
	layers->list[0] = layer;
}

/* A host's layer that cannot be read is not passed over. */
static int load_layers(const struct strings *policies, struct layers *layers)
{
	_cleanup_(context_free) struct policy_context context = { 0 };
	struct stat file;
	Layer *host;
	int err = context_find(NULL, &context);

	if (!err)
		err = layers_load(policies->list, policies->count, &context, layers);
	if (err < 0 || (lstat(HOST_POLICY_FILE, &file) < 0 && errno == ENOENT))
		return err;
	err = layer_load(HOST_POLICY_FILE, &context, &host, NULL);
	if (err < 0)
		return err;
	host->kind = LAYER_HOST;
	put_first(layers, host);
	return 0;
}

/* NULL without root, or if no daemon has run. */
static ExportPaths *read_export_paths(void)
{
	_cleanup_(buffer_free) struct buffer bytes = { 0 };

	if (file_read(EXPORT_PATHS_FILE, MAX_DOCUMENT_SIZE, &bytes) < 0)
		return NULL;
	return message_parse(&reins__internal__export_paths__descriptor, buffer_text(&bytes));
}

/* As the daemon beside this program would make it. */
static int add_guard(struct layers *layers, const Resolver *resolver)
{
	_cleanup_(freep) char *self = realpath("/proc/self/exe", NULL);
	_cleanup_(freep) char *state = realpath(STATE_LINK, NULL);
	_cleanup_(message_freep) ExportPaths *exports = read_export_paths();
	const struct guarded guarded = { self ? dirname(self) : NULL, state ?: DEFAULT_STATE_DIR,
					 SETTINGS_FILE, exports };
	Layer *guard;
	int err = guard_layer_make(&guarded, layers->list, layers->count, resolver, &guard);

	if (!err)
		put_first(layers, guard);
	return err;
}

static void warn_of_resolver(const struct layers *layers, const Resolver *resolver)
{
	_cleanup_(warnings_free) struct warnings warnings = { 0 };

	resolver_warn(resolver, layers->list, layers->count, &warnings);
	for (size_t i = 0; i < warnings.count; i++)
		say("warning: %s", warnings.list[i]);
}

static int answer_all(const struct compiled_policy *policy, enum right right, char **words,
		      size_t count, const struct strings *labels, bool as_json)
{
	_cleanup_(inquiries_free) struct inquiries inquiries = { 0 };
	int status = EXIT_YES, err = inquiries_make(policy, right, words, count, &inquiries);

	if (err < 0)
		return err;
	for (size_t i = 0; i < inquiries.count; i++) {
		struct question question = inquiries.list[i].question;
		struct answer answer;

		question.labels = *labels;
		answer = evaluate(policy, &question);
		(as_json ? print_json : print_answer)(&inquiries.list[i], &answer);
		if (answer.verdict != VERDICT_ALLOW)
			status = EXIT_NO;
	}
	return status;
}

static int run_why(int argc, char **argv)
{
	static const struct option options[] = {
		{ "policy", required_argument, NULL, 'p' },
		{ "label", required_argument, NULL, 'l' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	_cleanup_(strings_free) struct strings policies = { 0 }, labels = { 0 };
	_cleanup_(layers_free) struct layers layers = { 0 };
	_cleanup_(message_freep) Resolver *resolver = NULL;
	_cleanup_(tables_free) struct tables tables = { 0 };
	bool as_json = false;
	int option, right, err;

	while ((option = next_option(argc, argv, "+p:", options)) != -1) {
		if (option == 'p' || option == 'l')
			strings_take(option == 'p' ? &policies : &labels, xstrdup(optarg));
		as_json |= option == 'j';
	}
	if (argc - optind < 2)
		return usage_error("name an operation and its target, as in `reins why read .env`");
	right = vocabulary_find(&operations, argv[optind++]);
	if (right < 0)
		return right;
	/* Taken for a file's name, a late option would give the answer of another policy. */
	for (int i = optind; right != RIGHT_EXEC && i < argc; i++)
		if (*argv[i] == '-')
			return usage_error("options come before the operation; for a file, write "
					   "./%s",
					   argv[i]);
	err = policies.count ? 0 : own_policy_load(&layers, &resolver, &labels);
	if (!err)
		err = load_layers(&policies, &layers);
	if (!err)
		err = resolver_read_own(&resolver);
	if (err >= 0)
		err = add_guard(&layers, resolver);
	if (!err)
		err = tables_compile(layers.list, layers.count, resolver, &tables);
	if (err < 0)
		return err;
	if (right == RIGHT_CONNECT)
		warn_of_resolver(&layers, resolver);
	return answer_all(&(struct compiled_policy){ layers.list, layers.count, tables, resolver },
			  (enum right)right, argv + optind, (size_t)(argc - optind), &labels,
			  as_json);
}

const struct command command_why = {
	.name = "why",
	.summary = "tell the verdict that an action would get, and from which rule",
	.help = "Usage: reins why [-p POLICY]... [--json] OP TARGET...\n\n"
		"Tells the verdict, the rule and its reason for an action of a run that began in\n"
		"this folder. The guard and the host's policy count too. It needs neither root\n"
		"nor the daemon, and looks no name up. Inside a run, and with no -p, it answers\n"
		"by that run's policy and labels.\n\n"
		"  read|write|delete PATH...    a path need not exist; end a folder's with /\n"
		"  exec PROGRAM [ARGUMENT]...   a name with no slash is looked for on PATH\n"
		"  connect|listen HOST:PORT...  as in example.com:443, 10.0.0.1:80 or [::1]:80\n"
		"  connect NAME...              may its DNS question be asked?\n"
		"  connect|listen SOCKET...     as in /run/docker.sock, ./app.sock or @name\n\n"
		"  -p, --policy POLICY  a file or a pack; repeat it for layers (default: default)\n"
		"      --label NAME     the run has this label; repeat it for more\n"
		"      --json           one object for each answer\n\n"
		"Exit status: 0 if all is allowed, 1 if not, 2 for an error.\n",
	.run = run_why,
};
