/* pause, resume, kill and reload: the commands that act on one live run. */
#include "cli/steer.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/message.h"
#include "base/string_list.h"
#include "cli/command.h"
#include "cli/equip.h"
#include "client/client.h"
#include "policy/context.h"

enum {
	SETTLE_US = 5000,
	SETTLE_SECONDS = 10,
};

int find_live_operand(int argc, char **argv, struct catalog *catalog, const RunInfo **out)
{
	int err = argc - optind == 1 ? client_load_catalog(state_dir(), catalog)
				     : usage_error("name one run");

	if (err < 0)
		return err;
	err = catalog_find(catalog, argv[optind], out);
	if (err >= 0 && (*out)->ended)
		return fail(-ESRCH, "the run %08x has ended", (*out)->id);
	return err;
}

static int settle(uint32_t id, bool killed)
{
	uint64_t deadline = deadline_in(SETTLE_SECONDS);

	while (clock_ns(CLOCK_MONOTONIC) < deadline) {
		_cleanup_(message_freep) Response *response = NULL;
		int err = client_call(&REQUEST(SETTLED, .id = id, .killed = killed), &response);

		if (err < 0 || response->settled)
			return err;
		usleep(SETTLE_US);
	}
	return fail(-EBUSY, "a process is stuck in the kernel; it %s when it comes out",
		    killed ? "dies" : "pauses");
}

static int steer(int argc, char **argv, Request request)
{
	static const struct option options[] = { { 0 } };
	_cleanup_(catalog_free) struct catalog catalog = { 0 };
	const RunInfo *run;
	int err;

	(void)next_option(argc, argv, "", options);
	err = find_live_operand(argc, argv, &catalog, &run);
	if (err < 0)
		return err;
	request.id = run->id;
	err = client_call(&request, NULL);
	if (err < 0 || request.kind == REINS__INTERNAL__REQUEST__KIND__RESUME)
		return err;
	return settle(run->id, request.kind == REINS__INTERNAL__REQUEST__KIND__KILL);
}

static int run_pause(int argc, char **argv)
{
	return steer(argc, argv, REQUEST(PAUSE));
}

static int run_resume(int argc, char **argv)
{
	return steer(argc, argv, REQUEST(RESUME));
}

static int run_kill(int argc, char **argv)
{
	return steer(argc, argv, REQUEST(KILL));
}

static int reload(const RunInfo *run, const struct layers *layers)
{
	_cleanup_(message_freep) Response *granted = NULL;
	_cleanup_(user_free) struct user user = { 0 };
	_cleanup_(closep) int connection = -1;
	const struct settings_place place = { &user, run->workspace };
	int err = equip_on_trial(run->id, layers);

	if (err < 0)
		return err;
	connection = client_open(
		&REQUEST(RELOAD, .id = run->id, .layers = layers->list, .n_layers = layers->count),
		&granted);
	if (connection < 0)
		return connection;
	err = equip(connection, granted, layers,
		    run->attached || user_find(NULL, &user) < 0 ? NULL : &place);
	return err < 0 ? fail(err, "the new policy is in force, but %s", failure()) : 0;
}

static int run_reload(int argc, char **argv)
{
	static const struct option options[] = { { "policy", required_argument, NULL, 'p' },
						 { 0 } };
	_cleanup_(strings_free) struct strings named = { 0 };
	_cleanup_(catalog_free) struct catalog catalog = { 0 };
	_cleanup_(layers_free) struct layers layers = { 0 };
	_cleanup_(message_freep) Response *found = NULL;
	_cleanup_(freep) char *owner_home = NULL;
	const RunInfo *run;
	int err;

	while (next_option(argc, argv, "p:", options) != -1)
		strings_take(&named, xstrdup(optarg));
	err = find_live_operand(argc, argv, &catalog, &run);
	if (!err && run->attached)
		err = client_call(&REQUEST(FIND_ROOT, .id = run->id), &found);
	if (err < 0)
		return err;
	owner_home = run->attached ? context_home_of(run->owner) : NULL;
	err = layers_load(named.list ?: run->policies, named.count ?: run->n_policies,
			  &(struct policy_context){ run->home, run->workspace,
						    found ? found->root : NULL, owner_home, NULL },
			  &layers);
	return err < 0 ? err : reload(run, &layers);
}

static int run_release(int argc, char **argv)
{
	static const struct option options[] = { { 0 } };
	_cleanup_(catalog_free) struct catalog catalog = { 0 };
	const RunInfo *run;
	int err;

	(void)next_option(argc, argv, "", options);
	if (argc - optind != 2)
		return usage_error("name a run and a label");
	err = find_live_operand(argc - 1, argv, &catalog, &run);
	if (err < 0)
		return err;
	return client_call(&REQUEST(RELEASE, .id = run->id, .label = argv[argc - 1]), NULL);
}

const struct command command_pause = {
	.name = "pause",
	.summary = "freeze every process of a run",
	.help = "Usage: reins pause RUN\n\n"
		"Freezes every process of a run, until `reins resume`.\n" RUN_HELP,
	.run = run_pause,
};

const struct command command_resume = {
	.name = "resume",
	.summary = "let a paused run go on",
	.help = "Usage: reins resume RUN\n\nLets a paused run go on.\n" RUN_HELP,
	.run = run_resume,
};

const struct command command_kill = {
	.name = "kill",
	.summary = "kill every process of a run",
	.help = "Usage: reins kill RUN\n\n"
		"Kills every process of a run, paused or not, with SIGKILL.\n" RUN_HELP,
	.run = run_kill,
};

const struct command command_reload = {
	.name = "reload",
	.summary = "swap the policy of a run",
	.help = "Usage: reins reload RUN [-p POLICY]...\n\n"
		"Swaps a run's policy in one step. With no -p, it reads the run's own files\n"
		"again. A faulty policy leaves the old one in force. `.` and `~` keep the\n"
		"meaning that they had when the run began.\n" RUN_HELP "\n"
		"  -p, --policy POLICY  a file or a pack; each one is a layer\n",
	.run = run_reload,
};

const struct command command_release = {
	.name = "release",
	.summary = "take a label from a run",
	.help = "Usage: reins release RUN LABEL\n\n"
		"Takes a label from a run, and records who did. The run gets it again at the next\n"
		"action that sets it. Files that carry the label keep it.\n" RUN_HELP,
	.run = run_release,
};
