#include "cli/reading.h"

#include <inttypes.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/own_run.h"
#include "client/client.h"
#include "query/describe.h"

int record_source_open(struct record_source *source, const char *run)
{
	int is_inside = source->state_dir ? false : own_run_find(), err;

	if (is_inside < 0)
		return is_inside;
	if (!source->state_dir) {
		client_flush_if_running();
		source->state_dir = is_inside ? NULL : state_dir();
	} else if (access(source->state_dir, F_OK) < 0) {
		return fail_errno("cannot read the state folder %s", source->state_dir);
	}
	if (!run && !is_inside)
		return 0;
	err = client_load_catalog(source->state_dir, &source->catalog);
	if (!run && source->catalog.count) {
		source->run = source->catalog.runs[0];
		return 0;
	}
	return err < 0 || !run ? err : catalog_find(&source->catalog, run, &source->run);
}

void record_source_close(struct record_source *source)
{
	catalog_free(&source->catalog);
}

int reading_take_option(struct reading *reading, const struct option *options, int option)
{
	if (option >= OPTION_FILTER && option < OPTION_OWN)
		return filter_add(&reading->filter, options[option - OPTION_FILTER].name, optarg);
	if (option == OPTION_STATE_DIR)
		reading->source.state_dir = optarg;
	reading->follow |= option == 'f';
	return 0;
}

int reading_open(struct reading *reading, int argc, char **argv)
{
	int err;

	if (argc - optind > 1)
		return usage_error("name one run at most");
	if (reading->filter.since > reading->filter.until)
		return usage_error("--since is later than --until");
	if (reading->follow && reading->filter.until != UINT64_MAX)
		return usage_error("-f and --until do not go together");
	err = record_source_open(&reading->source, argv[optind]);
	return err < 0 ? err : filter_finish(&reading->filter, reading->source.run);
}

void reading_free(struct reading *reading)
{
	filter_free(&reading->filter);
	record_source_close(&reading->source);
}

static bool flush(struct reading *reading)
{
	if (reading->release)
		reading->release(reading->context);
	return fflush(stdout) == 0;
}

/* Keeps the message in its place when both streams go to one file. */
static void interject(struct reading *reading, const char *message)
{
	(void)flush(reading);
	say("%s", message);
}

/* A filter must not make an incomplete record look whole. */
static void mention_loss(struct reading *reading, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer message = { 0 };

	buffer_printf(&message, "at seq %" PRIu64 ", ", event->seq);
	describe_target(&message, event, NULL);
	interject(reading, message.bytes);
}

static void mention_expiry(struct reading *reading, const struct cursor *cursor)
{
	if (cursor_missed(cursor) == reading->missed)
		return;
	reading->missed = cursor_missed(cursor);
	interject(reading, "some of these events are gone; the journal's retention removed them");
}

/* Returns 1 if more can come. */
static int show_to_end(struct reading *reading, struct cursor *cursor)
{
	const RunInfo *run = reading->source.run;
	const struct event *event;
	int got;

	while ((got = cursor_next(cursor, &event)) > 0 || got == -EBADMSG) {
		mention_expiry(reading, cursor);
		if (got < 0) {
			interject(reading, failure());
			reading->damaged = true;
			continue;
		}
		if (filter_accepts(&reading->filter, event))
			reading->show(reading->context, event);
		else if (filter_suffers_loss(&reading->filter, event))
			mention_loss(reading, event);
		if (ferror(stdout) || (reading->follow && run && event->actor.run == run->id &&
				       event->op == REINS__V1__OP__OP_END))
			return 0;
	}
	mention_expiry(reading, cursor);
	return got < 0 ? got : !run || !run->ended;
}

int reading_run(struct reading *reading)
{
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	int result = filter_open_cursor(&reading->filter, reading->source.state_dir, &cursor);

	if (result < 0)
		return result;
	/* Whoever names no start wants what there is. */
	if (!reading->source.run && !reading->filter.from)
		reading->missed = cursor_missed(cursor);
	while ((result = show_to_end(reading, cursor)) > 0 && reading->follow && flush(reading)) {
		result = cursor_wait(cursor);
		if (result < 0)
			break;
	}
	(void)flush(reading);
	if (result < 0)
		return result;
	return reading->damaged ? EXIT_ERROR : EXIT_YES;
}
