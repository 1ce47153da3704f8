#include "daemon/upgrade.h"

#include "base/clock.h"
#include "base/error.h"
#include "daemon/governed.h"

static uint64_t frozen_since;

static int stop_runs(void)
{
	int err;

	frozen_since = clock_ns(CLOCK_MONOTONIC);
	err = governed_freeze();
	if (err < 0)
		say("%s", failure());
	return err;
}

static void report(const struct strings *replaced)
{
	_cleanup_(buffer_free) struct buffer names = { 0 };

	for (size_t i = 0; i < replaced->count; i++)
		buffer_printf(&names, "%s%s", i ? ", " : "; replaced ", replaced->list[i]);
	say("took over from another build, with any live runs frozen for %llu ms%s",
	    (clock_ns(CLOCK_MONOTONIC) - frozen_since) / NS_PER_MS, names.bytes ?: "");
}

int upgrade(void)
{
	_cleanup_(freep) char *log = xasprintf("%s/verifier.log", reinsd.state_dir);
	struct install install = { .log_path = log, .stop_runs = stop_runs };
	bool had_programs = pins_have_state();
	int err = programs_install(&install);

	if (frozen_since)
		governed_thaw();
	if (frozen_since && had_programs && !err)
		report(&install.replaced);
	strings_free(&install.replaced);
	return err;
}
