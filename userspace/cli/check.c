#include "base/error.h"
#include "base/escape.h"
#include "base/format.h"
#include "base/message.h"
#include "cli/command.h"
#include "policy/context.h"
#include "policy/grants.h"
#include "policy/lint.h"
#include "policy/packs.h"
#include "policy/query_lint.h"
#include "policy/query_rule.h"
#include "policy/request_lint.h"
#include "policy/resolver.h"
#include "policy/shadow.h"
#include "policy/stand_in.h"
#include "policy/taken.h"

static int check_policy(const char *policy, const struct policy_context *context,
			const Resolver *resolver)
{
	_cleanup_(warnings_free) struct warnings warnings = { 0 };
	_cleanup_(tables_free) struct tables tables = { 0 };
	_cleanup_(freep) char *shown = escape(text_of(policy));
	_cleanup_(layer_freep) Layer *layer = NULL, *stand_in = NULL;
	size_t listed = 0, written = 0;
	int err = layer_load(policy, context, &layer, &warnings);

	if (err < 0)
		return err;
	if (pack_find(policy) && layer_lacks_database(layer, &layer, 1))
		stand_in = layer_standing_in(NULL, POSTGRES_PORT);
	err = tables_compile((Layer *[]){ layer, stand_in }, stand_in ? 2 : 1, resolver, &tables);
	if (err < 0)
		return err;
	lint_patterns(layer, &warnings);
	lint_dead_rules(layer, &tables, &warnings);
	lint_labels(layer, &warnings);
	lint_grants(&(struct compiled_policy){ &layer, 1, tables, NULL }, context_user(),
		    &warnings);
	lint_requests(&(struct compiled_policy){ &layer, 1, tables, resolver }, &warnings);
	lint_queries(layer, &warnings);
	resolver_warn(resolver, &layer, 1, &warnings);
	for (size_t i = 0; i < warnings.count; i++)
		say("warning: %s", warnings.list[i]);
	for (size_t i = 0; i < layer->n_rules; i++) {
		listed += layer->rules[i]->listed_count;
		written += !rule_closes_postgres_sockets(layer->rules[i]);
	}
	printf("%s: ok, %s", shown, format_plural(written, "rule").text);
	if (stand_in)
		printf(" for the PostgreSQL hosts that another policy names");
	if (listed)
		printf(", %s", format_plural(listed, "listed host").text);
	if (layer->n_credentials)
		printf(", %s", format_plural(layer->n_credentials, "credential").text);
	if (layer->audit)
		printf(" in audit mode");
	if (warnings.count)
		printf(", %s", format_plural(warnings.count, "warning").text);
	putchar('\n');
	return 0;
}

static int run_check(int argc, char **argv)
{
	static const struct option options[] = { { 0 } };
	_cleanup_(context_free) struct policy_context context = { 0 };
	_cleanup_(message_freep) Resolver *resolver = NULL;
	int status = EXIT_YES, err;

	(void)next_option(argc, argv, "", options);
	if (optind == argc)
		return usage_error("name a policy file or a pack");
	err = context_find(NULL, &context);
	if (!err)
		err = resolver_read_own(&resolver);
	if (err < 0)
		return err;
	for (int i = optind; i < argc; i++) {
		if (check_policy(argv[i], &context, resolver) < 0) {
			say("%s", failure());
			status = EXIT_ERROR;
		}
	}
	return status;
}

const struct command command_check = {
	.name = "check",
	.summary = "validate policies, and warn of rules that can never match",
	.help = "Usage: reins check POLICY...\n\n"
		"Validates each POLICY, a file or a pack's name, as `reins run` would load it in\n"
		"this folder. It warns of rules that can never match, of patterns that match more\n"
		"or less than they seem to, of labels that no rule sets, and of grants to shells,\n"
		"interpreters and writable files. It needs neither root nor the daemon.\n\n"
		"Exit status: 0 if all are valid, with or without warnings; otherwise 2.\n",
	.run = run_check,
};
