#include "top.h"

#include "base/clock.h"
#include "base/error.h"
#include "dashboard.h"
#include "frame.h"
#include "inbox.h"
#include "keys.h"
#include "liaison.h"
#include "prompt.h"
#include "undoing.h"

enum {
	FRAME_MS = 100,
};

static enum progress advance(void)
{
	enum progress progress = liaison_advance();

	slice_start();
	progress = more_urgent(progress, undoing_advance());
	if (!liaison_has_told_runs()) {
		dashboard.view->progress = PROGRESS_WAITING;
		return progress;
	}
	slice_start();
	progress = more_urgent(progress, roster_advance(dashboard.run));
	slice_start();
	view_advance(dashboard.view);
	undoing_ask_if_due();
	return more_urgent(progress, dashboard.view->progress);
}

static int patience_ms(enum progress progress)
{
	if (progress == PROGRESS_BUSY)
		return 0;
	return progress == PROGRESS_WAITING && !liaison_problem() ? 2 : FRAME_MS;
}

static void run_loop(void)
{
	uint64_t painted = 0;

	for (int key = 0;
	     !dashboard.is_over && !terminal_is_over() && !liaison_other_state_dir();) {
		int patience = patience_ms(advance());

		if (key || patience == FRAME_MS ||
		    clock_ns(CLOCK_MONOTONIC) - painted > FRAME_MS * NS_PER_MS) {
			frame_paint();
			painted = clock_ns(CLOCK_MONOTONIC);
		}
		key = terminal_key(patience);
		/* Nothing is done, or agreed to, that cannot be seen. */
		if (key && frame_fits())
			keys_take(key);
		else if (key == 'q')
			dashboard.is_over = true;
	}
}

/* Returns the folder of another journal if the daemon has moved to one. The caller frees it. */
static char *show_journal(struct catalog *catalog, uint32_t run)
{
	char *other;

	roster.has_daemon = !source.is_copy;
	roster_learn_all(catalog);
	dashboard_open(run);
	run_loop();
	other = liaison_other_state_dir() ? xstrdup(liaison_other_state_dir()) : NULL;
	dashboard_close();
	liaison_close();
	inbox_free();
	roster_free(&roster);
	free(take_ptr(&source.damage));
	return other;
}

int top_run(const char *state_dir, bool is_copy, struct catalog *catalog, uint32_t run)
{
	_cleanup_(freep) char *moved_to = NULL;
	int err = terminal_open();

	if (err < 0)
		return err;
	paint_set_up();
	source.state_dir = state_dir;
	source.is_copy = is_copy;
	for (char *other; !err && (other = show_journal(catalog, run)); run = 0) {
		free(moved_to);
		moved_to = other;
		notice("The daemon now writes the journal in %s, which is shown instead.", other);
		catalog_free(catalog);
		source.state_dir = state_dir ? other : NULL;
		err = state_dir ? catalog_load(other, catalog) : 0;
	}
	terminal_close();
	undoing_finish();
	terminal_pass_signal_on();
	return err;
}
