#include "base/environment.h"
#include "base/error.h"
#include "base/message.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/outfit.h"
#include "cli/own_run.h"
#include "cli/steer.h"
#include "journal/json.h"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static int ask_for_outfit(int argc, char **argv, Response **out)
{
	_cleanup_(catalog_free) struct catalog catalog = { 0 };
	const RunInfo *run = NULL;
	int err = own_run_find();

	if (err > 0 && optind < argc)
		return usage_error("inside a run, name none");
	if (!err)
		err = find_live_operand(argc, argv, &catalog, &run);
	return err < 0 ? err : client_call(&REQUEST(OUTFIT, .id = run ? run->id : 0), out);
}

static bool is_shell_name(struct text name)
{
	return name.size && strspn(name.bytes, NAME_BYTES) == name.size &&
	       !strchr("0123456789", *name.bytes);
}

/* Root may give this to a shell, though a user chose the names. */
static int print_exports(const struct strings *variables, const Outfit *outfit)
{
	for (size_t i = 0; i < variables->count; i++)
		if (!is_shell_name(variable_name(variables->list[i])))
			return fail(-EINVAL, "a shell cannot set '%.128s'; use --json",
				    variables->list[i]);
	for (size_t i = 0; outfit && i < outfit->n_unwanted; i++)
		if (is_shell_name(text_of(outfit->unwanted[i])))
			printf("unset %s\n", outfit->unwanted[i]);
	for (size_t i = 0; i < variables->count; i++) {
		struct text name = variable_name(variables->list[i]);

		printf("export %.*s='", (int)name.size, name.bytes);
		for (const char *at = variable_value(variables->list[i]); *at; at++)
			printf(*at == '\'' ? "'\\%c'" : "%c", *at);
		puts("'");
	}
	return 0;
}

static int print_json(const struct strings *variables, const Outfit *outfit)
{
	json_t *object = json_object();

	for (size_t i = 0; outfit && i < outfit->n_unwanted; i++)
		json_object_set_new(object, outfit->unwanted[i], json_null());
	for (size_t i = 0; i < variables->count; i++) {
		struct text name = variable_name(variables->list[i]);

		json_object_setn_new(object, name.bytes, name.size,
				     text_to_json(text_of(variable_value(variables->list[i]))));
	}
	print_json_line(object, stdout);
	return 0;
}

static int run_env(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' }, { 0 } };
	_cleanup_(strings_free) struct strings variables = { 0 };
	_cleanup_(message_freep) Response *response = NULL;
	bool json = false;
	int own = 1, err;

	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;
	while (next_option(own, argv, "", options) != -1)
		json = true;
	if (own < argc && (json || own + 1 == argc))
		return usage_error(json ? "--json goes with no command"
					: "name a command after --");
	err = ask_for_outfit(own, argv, &response);
	if (err < 0)
		return err;
	if (own < argc)
		return outfit_put_on(response->outfit) ?: child_exec(argv + own + 1);
	outfit_list(response->outfit, &variables);
	return json ? print_json(&variables, response->outfit)
		    : print_exports(&variables, response->outfit);
}

const struct command command_env = {
	.name = "env",
	.summary = "give the variables that a run with a gateway needs",
	.help = "Usage: reins env [RUN] [--json] [-- COMMAND [ARGUMENT]...]\n\n"
		"Prints the variables that the processes of a run with a gateway need, as a\n"
		"shell's `export` and `unset` commands. None is a secret. `reins run` sets them\n"
		"by itself; this is for an attached run, or after a reload. Inside a run, name\n"
		"none.\n" RUN_HELP "\n"
		"  --json      one object, with null for what must not be set\n"
		"  -- COMMAND  runs it with the variables, and does not move it into the run\n",
	.run = run_env,
};
