#include <libgen.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "base/places.h"
#include "cli/command.h"
#include "cli/layers.h"
#include "cli/own_run.h"
#include "cli/why_output.h"
#include "policy/aws_inquiry.h"
#include "policy/context.h"
#include "policy/guard.h"
#include "policy/nearest.h"
#include "policy/packs.h"
#include "policy/query_inquiry.h"
#include "policy/request_inquiry.h"
#include "policy/resolver.h"
#include "policy/rule_reader.h"
#include "policy/stand_in.h"
#include "policy/taken.h"

enum {
	MAX_DATA = 64 << 20,
};

/* What the command line says. */
struct wishes {
	struct strings policies, labels, by, under;
	bool as_json;
	enum right right;
	char **words;
	size_t word_count;
	struct worded_request request;
	const char *data;
	struct worded_query query;
	const char *host;
	struct buffer sql;
};

static void wishes_free(struct wishes *wishes)
{
	strings_free(&wishes->policies);
	strings_free(&wishes->labels);
	strings_free(&wishes->by);
	strings_free(&wishes->under);
	worded_request_free(&wishes->request);
	buffer_free(&wishes->sql);
	free(wishes->query.host);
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
	context.owner_home = context_home_of(0);
	err = layer_load(HOST_POLICY_FILE, &context, &host, NULL);
	if (err < 0)
		return err;
	host->kind = LAYER_HOST;
	put_first(layers, host);
	return 0;
}

/* For any other operation, a file that needs one is as faulty as it is for a run. */
static void add_stand_in(struct layers *layers, const struct wishes *wishes)
{
	bool is_needed = false;

	for (size_t i = 0; i < layers->count; i++) {
		const Layer *layer = layers->list[i];

		if (!layer_lacks_database(layer, layers->list, layers->count))
			continue;
		is_needed = true;
		if (pack_find(layer->source))
			continue;
		if (wishes->right != RIGHT_QUERY)
			return;
		say("warning: no 'host' is named for the 'query' rules of %s, so a run needs another policy that names one",
		    layer->source);
	}
	if (is_needed)
		array_push(
			layers->list, layers->count,
			layer_standing_in(wishes->query.host, wishes->query.port ?: POSTGRES_PORT));
	else if (wishes->right == RIGHT_QUERY &&
		 !(layers_taken_rights(layers->list, layers->count) >> RIGHT_QUERY & 1))
		say("warning: the policy has no 'query' rules; to ask a pack that has, add "
		    "-p postgres-safe or -p postgres-readonly");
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

static int add_labels(const struct compiled_policy *policy, const struct strings *wanted,
		      struct strings *labels)
{
	struct conditions conditions;
	const struct label_names *named = &conditions.labels;
	int err = conditions_list(policy->layers, policy->layer_count, &conditions);

	for (size_t i = 0; !err && i < wanted->count; i++) {
		const char *label = wanted->list[i];
		const char *nearest = nearest_word(label, named->list, named->count);

		err = label_validate(label);
		if (err < 0 || strings_contain(labels->list, labels->count, label))
			continue;
		strings_take(labels, xstrdup(label));
		if (label_number(named, label) >= 0)
			continue;
		if (nearest)
			say("warning: no rule names the label '%s'; did you mean '%s'?", label,
			    nearest);
		else
			say("warning: no rule names the label '%s', so it changes nothing", label);
	}
	return err;
}

static int add_tools(const struct compiled_policy *policy, const struct strings *programs,
		     bool acts, struct circumstances *out)
{
	int err = 0;

	for (size_t i = 0; !err && i < programs->count; i++)
		err = circumstances_add_tool(policy, programs->list[i], context_user(), acts, out);
	return err;
}

static struct finding find(const struct compiled_policy *policy, const struct inquiry *inquiry,
			   const struct circumstances *circumstances)
{
	struct circumstances spent = *circumstances;

	spent.supposition = SUPPOSE_SPENT;
	return (struct finding){ inquiry, circumstances,
				 evaluate_in(policy, &inquiry->question, circumstances),
				 evaluate_in(policy, &inquiry->question, &spent) };
}

/* A statement is judged with the labels that those before it have set. */
static void pass_labels_on(const struct answer *answer, const struct inquiry *next, size_t given,
			   struct strings *labels)
{
	for (size_t i = 0; i < answer->label_count; i++)
		strings_take(labels, xstrdup(answer->labellers[i]->label));
	while (next->sql->is_first && labels->count > given)
		free(labels->list[--labels->count]);
}

static int answer_all(const struct compiled_policy *policy, const struct wishes *wishes,
		      struct circumstances *circumstances)
{
	_cleanup_(inquiries_free) struct inquiries inquiries = { 0 };
	int status = EXIT_YES, err = add_labels(policy, &wishes->labels, &circumstances->labels);
	size_t given = circumstances->labels.count;

	if (!err)
		err = add_tools(policy, &wishes->by, true, circumstances);
	if (!err)
		err = add_tools(policy, &wishes->under, false, circumstances);
	if (!err && wishes->right == RIGHT_REQUEST)
		err = inquiries_make_request(policy, &wishes->request, &inquiries);
	else if (!err && wishes->right == RIGHT_QUERY)
		err = inquiries_make_query(policy, &wishes->query, &inquiries);
	else if (!err)
		err = inquiries_make(policy, wishes->right, wishes->words, wishes->word_count,
				     &inquiries);
	if (err < 0)
		return err;
	for (size_t i = 0; i < inquiries.count; i++) {
		struct finding finding = find(policy, &inquiries.list[i], circumstances);

		(wishes->as_json ? finding_print_json : finding_print)(&finding);
		if (finding.answer.verdict != VERDICT_ALLOW)
			status = EXIT_NO;
		if (wishes->right == RIGHT_QUERY && i + 1 < inquiries.count)
			pass_labels_on(&finding.answer, &inquiries.list[i + 1], given,
				       &circumstances->labels);
	}
	return status;
}

static int read_options(int argc, char **argv, struct wishes *wishes)
{
	static const struct option options[] = {
		{ "policy", required_argument, NULL, 'p' },
		{ "label", required_argument, NULL, 'l' },
		{ "by", required_argument, NULL, 'b' },
		{ "under", required_argument, NULL, 'u' },
		{ "header", required_argument, NULL, 'H' },
		{ "data", required_argument, NULL, 'd' },
		{ "host", required_argument, NULL, 'o' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	int option;

	while ((option = next_option(argc, argv, "+p:H:d:", options)) != -1) {
		if (option == 'p')
			strings_take(&wishes->policies, xstrdup(optarg));
		else if (option == 'l')
			strings_take(&wishes->labels, xstrdup(optarg));
		else if (option == 'b' || option == 'u')
			strings_take(option == 'b' ? &wishes->by : &wishes->under, xstrdup(optarg));
		else if (option == 'H')
			strings_take(&wishes->request.headers, xstrdup(optarg));
		else if (option == 'j')
			wishes->as_json = true;
		else if (option == 'o' && wishes->host)
			return usage_error("give one --host, or none for all that are taken");
		else if (option == 'o')
			wishes->host = optarg;
		else if (wishes->data)
			return usage_error("give the whole body in one --data");
		else
			wishes->data = optarg;
	}
	return 0;
}

/* @FILE reads a file, and @- standard input. */
static int read_text(const char *word, struct buffer *out)
{
	if (*word == '@')
		return file_read(strcmp(word, "@-") ? word + 1 : "/dev/stdin", MAX_DATA, out);
	buffer_add(out, text_of(word));
	return 0;
}

static bool begins_with_comment(const char *word)
{
	return starts_with(word, "-- ") || (starts_with(word, "--") && strchr(word, '\n'));
}

/* Options may stand on either side of the text. */
static int read_query(int argc, char **argv, struct wishes *wishes)
{
	int err = begins_with_comment(argv[optind]) ? 0 : read_options(argc, argv, wishes);
	const char *text = !err && optind < argc ? argv[optind++] : NULL;

	if (!err && optind < argc)
		err = read_options(argc, argv, wishes);
	if (err < 0)
		return err;
	if (!text || optind < argc)
		return usage_error(
			"give the SQL as one word, as in `reins why query \"DROP TABLE t\"`");
	if (wishes->host)
		err = worded_query_aim(wishes->host, &wishes->query);
	if (!err)
		err = read_text(text, &wishes->sql);
	wishes->query.sql = buffer_text(&wishes->sql);
	/* psql does not send a file's BOM. */
	if (*text == '@')
		text_take(&wishes->query.sql, bom_size(wishes->query.sql));
	return err;
}

/* As with curl, options may follow the URL. */
static int read_request(int argc, char **argv, struct wishes *wishes)
{
	struct worded_request *request = &wishes->request;
	int err = 0;

	if (strchr(argv[optind], ':') && !strchr(argv[optind], '/'))
		return wishes->data
			       ? usage_error("an AWS action takes fields, not --data")
			       : aws_call_word(argv + optind, (size_t)(argc - optind), request);
	if (argc - optind >= 2) {
		request->method = argv[optind++];
		request->url = argv[optind++];
		err = read_options(argc, argv, wishes);
	}
	if (!err && (!request->url || optind < argc))
		return usage_error(
			"name one method and one URL, as in `reins why request GET https://example.com/`");
	return err < 0 || !wishes->data ? err : read_text(wishes->data, &request->body);
}

static int read_wishes(int argc, char **argv, struct wishes *wishes)
{
	int right, err = read_options(argc, argv, wishes);

	if (err < 0)
		return err;
	if (argc - optind < 2)
		return usage_error("name an operation and its target, as in `reins why read .env`");
	right = operation_find(argv[optind++]);
	if (right < 0)
		return right;
	wishes->right = (enum right)right;
	if (1U << right & RELAYED_RIGHTS)
		err = (right == RIGHT_QUERY ? read_query : read_request)(argc, argv, wishes);
	if (!err && right != RIGHT_REQUEST && (wishes->data || wishes->request.headers.count))
		return usage_error("--header and --data are only for `request`");
	if (!err && right != RIGHT_QUERY && wishes->host)
		return usage_error("--host is only for `query`");
	if (1U << right & RELAYED_RIGHTS)
		return err;
	/* Taken for a file's name, a late option would give the answer of another policy. */
	for (int i = optind; right != RIGHT_EXEC && i < argc; i++)
		if (*argv[i] == '-')
			return usage_error("options come before the operation; for a file, write "
					   "./%s",
					   argv[i]);
	wishes->words = argv + optind;
	wishes->word_count = (size_t)(argc - optind);
	return 0;
}

static int run_why(int argc, char **argv)
{
	_cleanup_(circumstances_free) struct circumstances circumstances = { 0 };
	_cleanup_(wishes_free) struct wishes wishes = { 0 };
	_cleanup_(layers_free) struct layers layers = { 0 };
	_cleanup_(message_freep) Resolver *resolver = NULL;
	_cleanup_(tables_free) struct tables tables = { 0 };
	int err = read_wishes(argc, argv, &wishes);

	if (!err && !wishes.policies.count)
		err = own_policy_load(&layers, &resolver, &circumstances.labels);
	if (!err)
		err = load_layers(&wishes.policies, &layers);
	if (!err) {
		add_stand_in(&layers, &wishes);
		err = resolver_read_own(&resolver);
	}
	if (err >= 0)
		err = add_guard(&layers, resolver);
	if (!err)
		err = tables_compile(layers.list, layers.count, resolver, &tables);
	if (err < 0)
		return err;
	if (1U << wishes.right & (1 << RIGHT_CONNECT | RELAYED_RIGHTS))
		warn_of_resolver(&layers, resolver);
	return answer_all(&(struct compiled_policy){ layers.list, layers.count, tables, resolver },
			  &wishes, &circumstances);
}

const struct command command_why = {
	.name = "why",
	.summary = "tell the verdict that an action would get, and from which rule",
	.help = "Usage: reins why [-p POLICY]... [OPTION]... OP TARGET...\n\n"
		"Tells the verdict, the rule and its reason for an action of a run that began in\n"
		"this folder. The guard and the host's policy count too. It needs neither root\n"
		"nor the daemon, and looks no name up. Inside a run, and with no -p, it answers\n"
		"by that run's policy and labels.\n\n"
		"  read|write|delete PATH...    a path need not exist; end a folder's with /\n"
		"  exec PROGRAM [ARGUMENT]...   a name with no slash is looked for on PATH\n"
		"  connect|listen HOST:PORT...  as in example.com:443, 10.0.0.1:80 or [::1]:80\n"
		"  connect NAME...              may its DNS question be asked?\n"
		"  connect|listen SOCKET...     as in /run/docker.sock, ./app.sock or @name\n"
		"  request METHOD URL           an HTTP request, and the connection for it\n"
		"  request ACTION [FIELD]...    an AWS call, as in ec2:RunInstances MaxCount=100\n"
		"  query SQL                    each statement; @FILE and @- read the text\n\n"
		"  -p, --policy POLICY  a file or a pack; repeat it for layers (default: default)\n"
		"      --label NAME     the run has this label; repeat it for more\n"
		"      --by PROGRAM     this program acts\n"
		"      --under PROGRAM  the acting program descends from this; repeat it for more\n"
		"  -H, --header HEADER  the request has this, as in 'Name: value'; repeat it\n"
		"  -d, --data BODY      the request's body; @FILE reads it, and @- standard input\n"
		"      --host HOST      the database, as NAME or NAME:PORT (default: each taken)\n"
		"      --json           one object for each answer\n\n"
		"Exit status: 0 if all is allowed, 1 if not (also for ask), 2 for an error.\n",
	.run = run_why,
};
