#include "learn/learn.h"

#include "base/error.h"
#include "cli/command.h"
#include "cli/reading.h"

static int run_learn(int argc, char **argv)
{
	static const struct option options[] = {
		{ "state-dir", required_argument, NULL, OPTION_STATE_DIR },
		{ 0 },
	};
	_cleanup_(record_source_close) struct record_source source = { 0 };
	_cleanup_(lesson_free) struct lesson lesson = { 0 };
	_cleanup_(freep) const RunInfo **runs = xcalloc((size_t)argc, sizeof(const RunInfo *));
	size_t count = 0;
	int err;

	while (next_option(argc, argv, "", options) != -1)
		source.state_dir = optarg;
	if (optind == argc)
		return usage_error("name one run or more");
	err = record_source_open(&source, argv[optind]);
	for (int i = optind; !err && i < argc; i++)
		err = catalog_find(&source.catalog, argv[i], &runs[count++]);
	if (!err)
		err = lesson_learn(source.state_dir, runs, count, &lesson);
	if (err < 0)
		return err;
	(void)fputs(lesson.policy.bytes ?: "", stdout);
	(void)fflush(stdout);
	for (size_t i = 0; i < lesson.warnings.count; i++)
		say("warning: %s", lesson.warnings.list[i]);
	return lesson.is_damaged ? EXIT_ERROR : EXIT_YES;
}

const struct command command_learn = {
	.name = "learn",
	.summary = "write an allow-list from what runs did",
	.help = "Usage: reins learn RUN... [--state-dir DIR]\n"
		"\n"
		"Prints a policy that allows what these runs did, and denies the rest. It never\n"
		"allows what the default pack denies, or what a run was denied, and lists those\n"
		"in a comment. Read it before you use it: it allows an agent's mistakes too.\n"
		"RUN is an id, the start of one, or an agent's name.\n"
		"\n"
		"  --state-dir DIR    read another state folder, such as a copy\n"
		"\n"
		"If the journal is damaged, it learns from the rest and the exit status is 2.\n",
	.run = run_learn,
};
