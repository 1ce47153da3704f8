/* What the commands that read the record share. */
#pragma once

#include <getopt.h>

#include "query/filter.h"

struct record_source {
	const char *state_dir; /* set it to what the user named, or NULL */
	struct catalog catalog;
	const RunInfo *run; /* NULL for all */
};

/*
 * Has a daemon write out its events if the folder is the default one. `run` may be NULL. Inside a
 * run, that run is the only one.
 */
int record_source_open(struct record_source *source, const char *run);
/* Also fits _cleanup_. */
void record_source_close(struct record_source *source);

/* One pass over the events that the user chose. It starts with a `filter` of FILTER_ALL. */
struct reading {
	struct record_source source;
	struct filter filter;
	bool follow;

	/* These write to standard output. `release` is for what `show` holds back, and may be NULL.
	 */
	void (*show)(void *context, const struct event *event);
	void (*release)(void *context);
	void *context;

	uint64_t missed; /* as far as the user knows */
	bool damaged;
};

enum {
	OPTION_STATE_DIR = 256,
	OPTION_FILTER,
	OPTION_OWN = 512, /* the first that a command may use */
};

/* They must lead the command's list of options. */
#define READING_OPTIONS \
	{ "op", required_argument, NULL, OPTION_FILTER }, \
		{ "verdict", required_argument, NULL, OPTION_FILTER + 1 }, \
		{ "path", required_argument, NULL, OPTION_FILTER + 2 }, \
		{ "process", required_argument, NULL, OPTION_FILTER + 3 }, \
		{ "since", required_argument, NULL, OPTION_FILTER + 4 }, \
		{ "until", required_argument, NULL, OPTION_FILTER + 5 }, \
		{ "from", required_argument, NULL, OPTION_FILTER + 6 }, \
		{ "label", required_argument, NULL, OPTION_FILTER + 7 }, \
		{ "tool-call", required_argument, NULL, OPTION_FILTER + 8 }, \
		{ "statement", required_argument, NULL, OPTION_FILTER + 9 }, \
		{ "table", required_argument, NULL, OPTION_FILTER + 10 }, \
		{ "aws", required_argument, NULL, OPTION_FILTER + 11 }, \
		{ "follow", no_argument, NULL, 'f' }, \
	{ \
		"state-dir", required_argument, NULL, OPTION_STATE_DIR \
	}

#define READING_HELP \
	"  -f, --follow       wait for more, until the run ends\n" \
	"  --op OP,...        read, write (every change), delete, exec, connect, ...\n" \
	"  --verdict V,...    allow, ask, deny or kill; also what an audit would refuse\n" \
	"  --path PATTERN     as in a policy, such as ./src or '*.pem'; also matches the\n" \
	"                     new name in a rename or a link, and with --op request the\n" \
	"                     path in a URL\n" \
	"  --process ID       a pid, or an event's \"process\", with its descendants\n" \
	"  --label NAME       what a run did while it had this label\n" \
	"  --tool-call ID     what this tool call of the agent caused\n" \
	"  --statement K,...  SQL of these kinds: select, drop, unbounded, ...\n" \
	"  --table PATTERN    SQL that names this table, such as orders or 'sales.*'\n" \
	"  --aws PATTERN      calls of this AWS action, such as 'ec2:Run*'\n" \
	"  --since TIME       10m, 2h, 14:30, today, 2026-01-05, 2026-01-05T14:30:00Z\n" \
	"  --until TIME\n" \
	"  --from SEQ         start at this event\n" \
	"  --state-dir DIR    read another state folder, such as a copy\n" \
	"\n" \
	"If the journal is damaged, the rest is printed and the exit status is 2.\n"

/* Give it each option that next_option() returns. It passes over the command's own. */
int reading_take_option(struct reading *reading, const struct option *options, int option);
/* After the last option. */
int reading_open(struct reading *reading, int argc, char **argv);
/* Shows the events, and tells of damage, expiry and hidden loss. Returns as a command does. */
int reading_run(struct reading *reading);
void reading_free(struct reading *reading);
