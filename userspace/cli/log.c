#include "base/error.h"
#include "base/table.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "journal/json.h"
#include "query/event_line.h"

enum {
	DATE_LENGTH = sizeof("2026-01-05") - 1,
	OPTION_JSON = OPTION_OWN,
};

struct log {
	struct reading reading;
	bool json, wide;

	struct line_style style;
	struct formatted day; /* of the last line */
	struct buffer line;
};

static void log_free(struct log *log)
{
	reading_free(&log->reading);
	buffer_free(&log->line);
}

static int parse_options(struct log *log, int argc, char **argv)
{
	static const struct option options[] = {
		READING_OPTIONS,
		{ "wide", no_argument, NULL, 'w' },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ 0 },
	};

	for (int option; (option = next_option(argc, argv, "fw", options)) != -1;) {
		if (reading_take_option(&log->reading, options, option) < 0)
			return -EINVAL;
		log->wide |= option == 'w';
		log->json |= option == OPTION_JSON;
	}
	return 0;
}

static void print_event(void *context, const struct event *event)
{
	struct log *log = context;
	struct formatted day;

	if (log->json) {
		log->line.size = 0;
		event_append_json(&log->line, event);
		buffer_append(&log->line, "\n", 1);
		(void)fwrite(log->line.bytes, 1, log->line.size, stdout);
		return;
	}
	if (filter_hides(&log->reading.filter, event))
		return;
	day = format_local_time(event->time);
	if (strncmp(day.text, log->day.text, DATE_LENGTH) != 0)
		printf("-- %.*s --\n", DATE_LENGTH, day.text);
	log->day = day;
	print_event_line(event, &log->style, stdout);
}

static int run_log(int argc, char **argv)
{
	_cleanup_(log_free) struct log log = {
		.reading = { .filter = FILTER_ALL, .show = print_event, .context = &log },
	};
	int err = parse_options(&log, argc, argv);

	if (!err)
		err = reading_open(&log.reading, argc, argv);
	if (err < 0)
		return err;
	log.style.run = log.reading.source.run;
	if (!log.wide && isatty(STDOUT_FILENO))
		log.style.width = screen_width(stdout);
	return reading_run(&log.reading);
}

const struct command command_log = {
	.name = "log",
	.summary = "print what agents did",
	.help = "Usage: reins log [RUN] [OPTION]...\n"
		"\n"
		"Prints the events of a run, or of all runs, oldest first. RUN is an id, the\n"
		"start of one, or an agent's name. A '!' marks what was, or would be, refused,\n"
		"a '?' a question or its answer, and a '#' a label.\n"
		"Inside a run, it prints that run's events alone.\n"
		"\n"
		"  -w, --wide         do not cut lines to the terminal's width\n"
		"  --json             one object a line, with every field\n" READING_HELP,
	.run = run_log,
};
