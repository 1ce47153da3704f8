#include "base/clock.h"
#include "base/error.h"
#include "base/message.h"
#include "base/table.h"
#include "cli/command.h"
#include "cli/summary.h"
#include "client/client.h"
#include "journal/catalog.h"
#include "journal/json.h"

typedef Reins__Internal__LiveRun LiveRun;

static const struct column columns[] = {
	{ .title = "RUN" },
	{ .title = "AGENT", .cut = CUT_END },
	{ .title = "STATE" },
	{ .title = "MODE" },
	{ .title = "STARTED", .right = true },
	{ .title = "PROCS", .right = true },
	{ .title = "EVENTS", .right = true },
	{ .title = "DENIED", .right = true },
};

static const LiveRun *find_live(const Response *response, uint32_t id)
{
	for (size_t i = 0; response && i < response->n_runs; i++)
		if (response->runs[i]->id == id)
			return response->runs[i];
	return NULL;
}

static const char *state_of(const RunInfo *run, const LiveRun *live)
{
	if (live)
		return live->paused ? "paused" : "running";
	return run->ended ? "ended" : "unknown";
}

static json_t *run_to_json(const RunInfo *run, const LiveRun *live)
{
	json_t *policies = json_array(), *questions = json_array();

	for (size_t i = 0; i < run->n_questions; i++)
		json_array_append_new(questions, json_integer((json_int_t)run->questions[i]));
	for (size_t i = 0; i < run->n_policies; i++)
		json_array_append_new(policies, text_to_json(text_of(run->policies[i])));
	return json_pack("{so so ss ss sI sI sI sI sI ss ss* so so sb so so sb}", "run",
			 run_id_to_json(run->id), "agent", text_to_json(text_of(run->agent)),
			 "state", state_of(run, live), "mode", run_mode_name(run_mode(run)), "pid",
			 (json_int_t)run->pid, "processes",
			 (json_int_t)(live ? live->processes : 0), "events",
			 (json_int_t)run->events, "denials", (json_int_t)run->denials, "lost",
			 (json_int_t)run->lost, "started", format_rfc3339(run->started).text,
			 "ended", run->ended ? format_rfc3339(run->ended).text : NULL, "workspace",
			 text_to_json(text_of(run->workspace)), "policies", policies, "attached",
			 run->attached, "labels", run_labels_to_json(run), "questions", questions,
			 "undo", run->has_undo);
}

static void add_row(struct table *table, const RunInfo *run, const LiveRun *live)
{
	table_addf(table, "%08x", run->id);
	table_add(table, text_of(run->agent));
	table_add(table, text_of(state_of(run, live)));
	table_add(table, text_of(run_mode_name(run_mode(run))));
	table_add(table, text_of(format_age(run->started, clock_ns(CLOCK_REALTIME)).text));
	table_add(table, text_of(live ? format_count(live->processes).text : "-"));
	table_add(table, text_of(format_count(run->events).text));
	table_add(table, text_of(format_count(run->denials).text));
}

static const struct column label_columns[] = { { .title = "RUN" }, LABEL_COLUMNS };

static void print_runs(const struct catalog *catalog, const Response *response, bool all, bool json)
{
	_cleanup_(table_free) struct table table = { columns, ARRAY_SIZE(columns),
						     .width = screen_width(stdout) };
	_cleanup_(table_free) struct table labels = { label_columns, ARRAY_SIZE(label_columns),
						      .width = table.width };
	uint64_t questions = 0;

	for (size_t i = 0; i < catalog->count; i++) {
		const RunInfo *run = catalog->runs[i];

		if (run->ended && !all)
			continue;
		if (json) {
			print_json_line(run_to_json(run, find_live(response, run->id)), stdout);
			continue;
		}
		add_row(&table, run, find_live(response, run->id));
		questions += run->n_questions;
		for (size_t k = 0; k < run->n_labels; k++) {
			table_addf(&labels, "%08x", run->id);
			add_label_cells(&labels, run->labels[k], run);
		}
	}
	if (table.cell_count)
		table_print(&table, stdout);
	else if (!json)
		say(catalog->count ? "no run is alive; --all lists those that ended"
				   : "no runs yet");
	if (labels.cell_count) {
		putchar('\n');
		table_print(&labels, stdout);
	}
	if (questions && fflush(stdout) == 0)
		say("%s to answer; see `reins pending`", format_plural(questions, "question").text);
}

static void tell_of_failed_checkpoints(const struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++) {
		const RunInfo *run = catalog->runs[i];

		if (!run->ended && *run->undo_problem && fflush(stdout) == 0)
			say("a checkpoint of the run %08x failed: %s", run->id, run->undo_problem);
	}
}

static int run_ps(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	_cleanup_(message_freep) Response *response = NULL;
	_cleanup_(catalog_free) struct catalog catalog = { 0 };
	bool all = false, json = false;
	int err;

	for (int option; (option = next_option(argc, argv, "a", options)) != -1;) {
		all |= option == 'a';
		json |= option == 'j';
	}
	if (optind < argc)
		return usage_error("unexpected '%s'", argv[optind]);
	err = client_call(&REQUEST(LIST), &response);
	if (err < 0 && err != -ECONNREFUSED)
		return err;
	err = client_load_catalog(state_dir(), &catalog);
	if (err < 0)
		return err;
	if (!response && catalog.count)
		say("no daemon is running, so this is what it last knew");
	if (catalog.damaged)
		say("%s could not be read", format_plural(catalog.damaged, "run").text);
	print_runs(&catalog, response, all, json);
	tell_of_failed_checkpoints(&catalog);
	return EXIT_YES;
}

const struct command command_ps = {
	.name = "ps",
	.summary = "list runs",
	.help = "Usage: reins ps [--all] [--json]\n\n"
		"Lists the live runs, oldest first. DENIED includes what an audited policy would\n"
		"have denied. With no daemon running, a live run's state is unknown. A second\n"
		"table has the runs' labels, each with the action that set it.\n\n"
		"  -a, --all  also list the runs that have ended\n"
		"  --json     one object a line\n",
	.run = run_ps,
};
