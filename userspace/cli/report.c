#include "cli/report.h"

#include "base/error.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "journal/json.h"

enum {
	OPTION_JSON = OPTION_OWN,
};

static int run_report(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "state-dir", required_argument, NULL, OPTION_STATE_DIR },
		{ 0 },
	};
	_cleanup_(record_source_close) struct record_source source = { 0 };
	_cleanup_(overview_free) struct overview overview = { 0 };
	bool all = false, json = false;
	int err;

	for (int option; (option = next_option(argc, argv, "a", options)) != -1;) {
		all |= option == 'a';
		json |= option == OPTION_JSON;
		if (option == OPTION_STATE_DIR)
			source.state_dir = optarg;
	}
	if (argc - optind != 1)
		return usage_error("name one run");
	err = record_source_open(&source, argv[optind]);
	if (!err)
		err = overview_read(source.state_dir, source.run,
				    (struct overview_options){ .short_paths = !json }, &overview);
	if (err < 0)
		return err;
	if (overview.damaged)
		say("%s", overview.first_damage);
	if (json)
		print_json_line(report_to_json(source.run, &overview), stdout);
	else
		print_report(source.run, &overview, all);
	return overview.damaged ? EXIT_ERROR : EXIT_YES;
}

const struct command command_report = {
	.name = "report",
	.summary = "sum up a run on one screen",
	.help = "Usage: reins report RUN [OPTION]...\n"
		"\n"
		"Shows the commands that a run started, the files that it changed, the hosts that\n"
		"it reached, its requests, SQL statements and credentials, its labels, what it\n"
		"asked for, and what it was denied and why. RUN is an id, the start of one, or\n"
		"an agent's name.\n"
		"\n"
		"  -a, --all          list everything, and cut no line\n"
		"  --json             all of it, as one object\n"
		"  --state-dir DIR    read another state folder, such as a copy\n",
	.run = run_report,
};
