#include <signal.h>

#include "base/error.h"
#include "base/format.h"
#include "base/message.h"
#include "cli/command.h"
#include "cli/undo_output.h"
#include "client/client.h"
#include "journal/json.h"

enum {
	OPTION_JSON = OPTION_OWN,
	OPTION_TO,
	OPTION_REDO,
};

struct options {
	const char *state_dir;
	uint64_t seq;
	bool is_dry, is_redo, is_sure, json;
};

static volatile sig_atomic_t is_interrupted;

static int parse_options(int argc, char **argv, struct options *out)
{
	static const struct option options[] = {
		{ "to", required_argument, NULL, OPTION_TO },
		{ "dry-run", no_argument, NULL, 'n' },
		{ "redo", no_argument, NULL, OPTION_REDO },
		{ "yes", no_argument, NULL, 'y' },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "state-dir", required_argument, NULL, OPTION_STATE_DIR },
		{ 0 },
	};

	for (int option; (option = next_option(argc, argv, "ny", options)) != -1;) {
		if (option == OPTION_TO && past_parse_seq("--to", optarg, &out->seq) < 0)
			return -EINVAL;
		if (option == OPTION_STATE_DIR)
			out->state_dir = optarg;
		out->is_dry |= option == 'n';
		out->is_redo |= option == OPTION_REDO;
		out->is_sure |= option == 'y';
		out->json |= option == OPTION_JSON;
	}
	if (out->is_redo && out->seq)
		return usage_error("--redo and --to do not go together");
	return optind < argc ? 0 : usage_error("name a run");
}

/* `live` is the daemon's list from before the run's events were read, or NULL. */
static int check_at_rest(const struct past *past, const Response *live)
{
	const RunInfo *run = past->source.run;

	if (run->ended || past->footprint->end_seq)
		return 0;
	for (size_t i = 0; live && i < live->n_runs; i++) {
		if (live->runs[i]->id != run->id)
			continue;
		if (live->runs[i]->paused)
			return 0;
		return fail(-EBUSY,
			    "run %08x is running; `reins pause %08x` or `reins kill %08x` first",
			    run->id, run->id, run->id);
	}
	return fail(-EBUSY,
		    "run %08x may be running: its record has no end, and no daemon knows it; "
		    "start reinsd, and pause or kill the run",
		    run->id);
}

static int open_run(struct past *past, const char *run, uint64_t seq)
{
	_cleanup_(message_freep) Response *live = NULL;
	int err;

	/* With no answer, only a run that has ended can be undone. */
	(void)client_call(&REQUEST(LIST), &live);
	err = past_open(past, run, seq);
	return err < 0 ? err : check_at_rest(past, live);
}

static int prepare(struct undo *undo)
{
	int err = undo_lock(undo, false);

	if (err == -EWOULDBLOCK) {
		say("waiting for another undo to end");
		err = undo_lock(undo, true);
	}
	return err < 0 ? err : undo_prepare(undo);
}

static void tell_gaps(const struct undo *undo, struct past *past)
{
	char *import;

	/* A redo goes by the undo's own record. */
	if (undo->is_redo) {
		strings_free(&past->gaps);
		return;
	}
	past_note_doubts(past, undo->doubtful);
	for (size_t i = 0; i < past->gaps.count; i++)
		say("the list of changes may be incomplete: %s", past->gaps.list[i]);
	import = past_describe_import(past);
	if (!import)
		return;
	say("%s; an undo removes what was moved in, and does not move it back, so save it first if it is the only copy",
	    import);
	strings_take(&past->gaps, import);
}

/* Returns 1 for yes. */
static int ask(size_t changes)
{
	char answer[16];

	if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
		return fail(-EINVAL, "nothing was changed; --dry-run shows the list, and --yes "
				     "undoes it all the same");
	(void)fprintf(stderr, "Undo the changes to %s all the same? [y/N] ",
		      format_plural(changes, "path").text);
	if (fgets(answer, sizeof(answer), stdin) &&
	    (!strcasecmp(string_trim(answer), "y") || !strcasecmp(string_trim(answer), "yes")))
		return 1;
	say("nothing was changed");
	return 0;
}

/* Returns whether there were any. */
static bool tell_untouched(const struct undo *undo)
{
	bool found = false;

	for (size_t i = 0; i < undo->paths->count; i++) {
		if (plan_concerns(&undo->plan, undo->paths->list[i]))
			continue;
		say("%s did not change %s%s", undo->is_redo ? "the undo" : "the run",
		    undo->paths->list[i], undo->since ? " after that checkpoint" : "");
		found = true;
	}
	return found;
}

static void note_signal(int number)
{
	(void)number;
	is_interrupted = true;
}

static bool should_stop(void *data)
{
	(void)data;
	return is_interrupted;
}

/* A signal ends it between two files. A second one ends it at once, which is safe too. */
static int perform(struct undo *undo)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	const struct sigaction action = { .sa_handler = note_signal,
					  .sa_flags = SA_RESTART | SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction old;

		if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
	/* A limit on file sizes then fails one file, and not all. */
	(void)signal(SIGXFSZ, SIG_IGN);
	return undo_perform(undo, should_stop, NULL);
}

static int carry_out(struct undo *undo, struct past *past, const struct options *options)
{
	size_t changes = undo_count(&undo->plan).changes;
	bool has_untouched = tell_untouched(undo);
	int err = 0;

	tell_gaps(undo, past);
	if (past->gaps.count && changes && !options->is_sure && !undo->is_dry) {
		int answer = ask(changes);

		if (answer <= 0)
			return answer < 0 ? answer : EXIT_NO;
	}
	if (!undo->is_dry)
		err = perform(undo);
	if (err < 0 && !undo->plan.count)
		return err;
	if (options->json)
		print_json_line(undo_to_json(undo, past), stdout);
	else
		print_undo(undo, past);
	if (err < 0)
		return err;
	if (undo->is_stopped)
		return fail(-EINTR, "interrupted; the same command does the rest");
	return has_untouched || undo_count(&undo->plan).conflicts ? EXIT_NO : EXIT_YES;
}

static int run_undo(int argc, char **argv)
{
	_cleanup_(past_close) struct past past = { 0 };
	_cleanup_(strings_free) struct strings paths = { 0 };
	_cleanup_(undo_free) struct undo undo = { 0 };
	struct options options = { 0 };
	int err = parse_options(argc, argv, &options);

	past.source.state_dir = options.state_dir;
	if (err >= 0)
		err = open_run(&past, argv[optind], options.seq);
	if (err >= 0)
		err = past_resolve_paths(&past, argv + optind + 1, (size_t)(argc - optind - 1),
					 &paths);
	if (err < 0)
		return err;
	undo = (struct undo){
		.store = past.store,
		.folder = past.folder,
		.run = past.source.run->id,
		.footprint = past.footprint,
		.next_seq = past.next_seq,
		.since = past.since,
		.is_redo = options.is_redo,
		.is_dry = options.is_dry,
		.paths = &paths,
		.scanning.largest_file = past.limits.largest_file,
	};
	err = prepare(&undo);
	return err < 0 ? err : carry_out(&undo, &past, &options);
}

const struct command command_undo = {
	.name = "undo",
	.summary = "take back what a run changed",
	.help = "Usage: reins undo RUN [OPTION]... [PATH]...\n"
		"\n"
		"Takes back what a run that was started with --undo did to its folders, or only\n"
		"to these paths. What others have changed stays: their edits to the same files\n"
		"are merged, and a file that cannot be merged is left alone and listed. It also\n"
		"lists what the run did elsewhere, which it cannot take back. The run must have\n"
		"ended, or be paused. It is safe to interrupt, and to run again.\n"
		"\n"
		"  --to SEQ           go back only to the last checkpoint before this event\n"
		"  -n, --dry-run      show what it would do, and change nothing\n"
		"  --redo             take back the undos of this run\n"
		"  -y, --yes          do not ask, even if the run's record is incomplete\n"
		"  --json             print one object\n"
		"  --state-dir DIR    use another state folder\n"
		"\n"
		"The exit status is 1 if there is a conflict, or a path that the run did not\n"
		"change.\n",
	.run = run_undo,
};
