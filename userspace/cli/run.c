#include <malloc.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/message.h"
#include "base/path.h"
#include "base/string_list.h"
#include "cli/archivist.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/equip.h"
#include "cli/summary.h"
#include "client/undo_store.h"
#include "policy/context.h"

struct options {
	struct strings policies;
	char *name;
	const char *user;
	bool audit;
	bool undo;
	struct strings more_folders; /* for undo, beside the workspace */
	char **command;
};

static int parse_options(int argc, char **argv, struct options *out)
{
	static const struct option options[] = {
		{ "policy", required_argument, NULL, 'p' },
		{ "name", required_argument, NULL, 'n' },
		{ "user", required_argument, NULL, 'u' },
		{ "audit", no_argument, NULL, 'a' },
		{ "undo", optional_argument, NULL, 'U' },
		{ 0 },
	};

	for (int option; (option = next_option(argc, argv, "+p:", options)) != -1;) {
		if (option == 'p')
			strings_take(&out->policies, xstrdup(optarg));
		else if (option == 'n')
			out->name = optarg;
		else if (option == 'u')
			out->user = optarg;
		else if (option == 'a')
			out->audit = true;
		else if (optarg && !*optarg)
			return usage_error("--undo= needs a folder");
		else if (optarg)
			strings_take(&out->more_folders, xstrdup(optarg));
		out->undo |= option == 'U';
	}
	if (optind == argc)
		return usage_error("name a command to run");
	out->command = argv + optind;
	if (!out->name)
		out->name = basename(out->command[0]);
	return 0;
}

static int ask_to_start(RunInfo *run, const struct layers *layers, const struct user *user,
			Response **out)
{
	const Request request =
		REQUEST(START, .run = run, .layers = layers->list, .n_layers = layers->count);
	_cleanup_(closep) int connection = client_open_or_start(&request, out);

	if (connection < 0)
		return connection;
	return equip(connection, *out, layers, &(struct settings_place){ user, run->workspace });
}

/* A shell leaves the ~ of --undo=~/notes as it is. */
static int take_snapshot(const struct options *options, const struct policy_context *context,
			 const struct user *user, struct archivist *out)
{
	_cleanup_(strings_free) struct strings folders = { 0 };

	strings_take(&folders, xstrdup(context->workspace));
	for (size_t i = 0; i < options->more_folders.count; i++) {
		const char *given = options->more_folders.list[i], *rest = path_beneath(given, "~");

		strings_take(&folders,
			     rest ? xasprintf("%s%s", context->home, rest) : xstrdup(given));
	}
	return archivist_start(&folders, user, out);
}

/* Returns with a governed child that has not run the command yet. */
static int start(const struct options *options, struct child *child, Response **granted)
{
	_cleanup_(context_free) struct policy_context context = { 0 };
	_cleanup_(layers_free) struct layers layers = { 0 };
	_cleanup_(user_free) struct user user = { 0 };
	_cleanup_(archivist_cancel) struct archivist archivist = { 0 };
	RunInfo run = REINS__INTERNAL__RUN_INFO__INIT;
	int err = user_find(options->user, &user);

	if (!err)
		err = context_find(user.home, &context);
	if (!err)
		err = layers_load(options->policies.list, options->policies.count, &context,
				  &layers);
	if (!err && options->undo)
		err = take_snapshot(options, &context, &user, &archivist);
	if (!err)
		err = child_prepare(options->command, &user, child);
	if (err < 0)
		return err;
	run.agent = options->name;
	run.owner = invoking_uid();
	run.pid = (uint32_t)child->pid;
	run.audit = options->audit;
	run.workspace = (char *)context.workspace;
	run.home = (char *)context.home;
	run.has_undo = options->undo;
	err = ask_to_start(&run, &layers, &user, granted);
	if (!err)
		err = archivist_assign(&archivist, (*granted)->id);
	if (err < 0) {
		child_cancel(child);
		return err;
	}
	warn_without_default(&layers);
	return 0;
}

/* Nothing that goes wrong here changes the exit status, which is the command's. */
static void sum_up(uint32_t id)
{
	_cleanup_(run_info_freep) RunInfo *run = NULL;

	escape_serve(stderr);
	if (client_call(&REQUEST(FLUSH, .id = id), NULL) < 0)
		say("the run's last events are not in the journal yet: %s", failure());
	else if (client_get_run(state_dir(), id, &run) < 0 ||
		 print_denial_summary(state_dir(), run, stderr) < 0)
		say("%s", failure());
	else if (run->lost)
		say("%s of this run could not be recorded", format_plural(run->lost, "event").text);
	if (run && run->has_undo)
		(void)client_await_checkpoint(run);
}

static int run_agent(int argc, char **argv)
{
	struct options options = { 0 };
	struct child child = { 0 };
	int status, err = parse_options(argc, argv, &options);
	_cleanup_(message_freep) Response *granted = NULL;

	if (!err)
		err = start(&options, &child, &granted);
	strings_free(&options.policies);
	strings_free(&options.more_folders);
	if (err)
		return err;
	malloc_trim(0); /* this process may wait for days, and the policies are freed */
	status = child_supervise(&child, granted->id, granted->outfit);
	sum_up(granted->id);
	return child_imitate_end(status);
}

const struct command command_run = {
	.name = "run",
	.summary = "run a command as an agent",
	.help = "Usage: reins run [OPTION]... -- COMMAND [ARGUMENT]...\n\n"
		"Runs COMMAND, and all that it starts, under a policy, and records what they do.\n"
		"As root it starts the daemon if none runs; other users need one running.\n\n"
		"  -p, --policy POLICY  a file or a pack; each one is a layer, and the strictest\n"
		"                       verdict wins. With none, it is the default pack\n"
		"  --name NAME          the agent's name; the default is the command's\n"
		"  --audit              record what the policies would deny, but allow it\n"
		"  --undo[=DIR]         snapshot the current folder, and each DIR too, for\n"
		"                       `reins diff` and `reins undo`\n"
		"  --user USER          whom to run as; under sudo, the default is you\n\n"
		"Exit status: the command's; 125 if reins failed, 126 if the command could not\n"
		"be run, 127 if it was not found.\n",
	.run = run_agent,
	.error_status = EXIT_REINS_FAILED,
};
