#include "cli/archivist_progress.h"

#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/format.h"
#include "base/places.h"

enum {
	FIRST_DRAWING_MS = 200,
	DRAWING_MS = 100,
	BAR_WIDTH = 24,
	USUAL_COLUMNS = 80,
	FILE_WEIGHT = 4096, /* a file takes about as long as so many bytes */
	MAX_NAMED = 20,
};

struct progress progress_begin(void)
{
	const char *terminal = getenv("TERM");

	return (struct progress){
		.has_terminal =
			isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
		.next_drawing = clock_ns(CLOCK_MONOTONIC) + FIRST_DRAWING_MS * NS_PER_MS,
	};
}

static char *describe(const struct scan_progress *now)
{
	static const char full[BAR_WIDTH + 1] = "########################";
	const uint64_t total = now->total_bytes + now->total_files * FILE_WEIGHT;
	const uint64_t done = MIN(now->bytes + now->files * FILE_WEIGHT, total);

	if (!total)
		return xasprintf("reins: snapshot: %s", format_plural(now->files, "file").text);
	return xasprintf("reins: snapshot [%-*.*s] %3d%% of %s, %s", BAR_WIDTH,
			 (int)(done * BAR_WIDTH / total), full, (int)(done * 100 / total),
			 format_plural(now->total_files, "file").text,
			 format_size(now->total_bytes).text);
}

/* Totals are known before the end only if there is much to read. */
static bool is_due(const struct progress *progress, const struct scan_progress *now)
{
	return has_passed(progress->next_drawing) ||
	       (!progress->has_bar && now->files < now->total_files);
}

static void draw(void *data, const struct scan_progress *now)
{
	struct progress *progress = data;
	_cleanup_(freep) char *line = NULL;
	struct winsize size = { 0 };
	pid_t foreground;

	if (!progress->has_terminal || !is_due(progress, now))
		return;
	progress->next_drawing = clock_ns(CLOCK_MONOTONIC) + DRAWING_MS * NS_PER_MS;
	foreground = tcgetpgrp(STDERR_FILENO);
	if (foreground > 0 && foreground != getpgrp())
		return;
	(void)ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	line = describe(now);
	(void)fprintf(stderr, "\r%.*s\033[K", (size.ws_col ?: USUAL_COLUMNS) - 1, line);
	progress->is_drawn = true;
	progress->has_bar = now->total_files;
}

static void note_left_out(void *data, const char *path, const struct entry *entry)
{
	static const char *const reasons[] = {
		[OMITTED_NOTHING] = "left out",	     [OMITTED_TOO_LARGE] = "too large",
		[OMITTED_UNREADABLE] = "unreadable", [OMITTED_SPECIAL] = "a socket or a device",
		[OMITTED_MOUNT] = "a mount point",
	};
	struct progress *progress = data;
	_cleanup_(freep) char *line = xasprintf("%s (%s)", path, reasons[entry->omission]);

	progress->has_too_large |= entry->omission == OMITTED_TOO_LARGE;
	if (progress->left_out_count++ < MAX_NAMED)
		strings_take(&progress->left_out, take_ptr(&line));
}

struct scan_options progress_options(struct progress *progress)
{
	return (struct scan_options){ .progress = draw,
				      .left_out = note_left_out,
				      .data = progress };
}

static void name_left_out(const struct progress *progress)
{
	const struct strings *named = &progress->left_out;

	for (size_t i = 0; i < named->count; i++)
		say("not in the snapshot: %s", named->list[i]);
	if (progress->left_out_count > named->count)
		say("not in the snapshot: %s more",
		    format_count(progress->left_out_count - named->count).text);
	if (progress->has_too_large)
		say("to keep larger files, raise undo.largest_file in " SETTINGS_FILE);
}

void progress_end(struct progress *progress, bool has_succeeded)
{
	if (progress->is_drawn)
		(void)fputs("\r\033[K", stderr);
	if (progress->forgotten_runs)
		say("the undo store was full, so its oldest %s can no longer be undone",
		    format_plural(progress->forgotten_runs, "run").text);
	if (has_succeeded)
		name_left_out(progress);
	strings_free(&progress->left_out);
	*progress = progress_begin();
}
