/*
 * The input is the value of any option of `reins log`, which the dashboard's filter takes too. It
 * is refused with a cause, or taken. A period ends no earlier than it begins, and its start comes
 * back the same from RFC 3339.
 */
#include <time.h>

#include "base/clock.h"
#include "base/error.h"
#include "query/filter.h"
#include "query/period.h"
#include "support/fuzz.h"

#define NOW (1800000000 * NS_PER_SECOND)

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	require(setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1) == 0);
	tzset();
	return 0;
}

static void try_period(const char *value)
{
	struct period period, again;
	char date[sizeof("2026-01-05T14:30:00")];
	_cleanup_(freep) char *exact = NULL;
	struct tm parts;

	if (period_parse(value, NOW, &period) < 0) {
		require(strstr(failure(), "is not a time") || strlen(value) > 1000);
		return;
	}
	require(period.first <= period.last);
	gmtime_r(&(time_t){ (time_t)(period.first / NS_PER_SECOND) }, &parts);
	require(strftime(date, sizeof(date), "%FT%T", &parts));
	exact = xasprintf("%s.%09uZ", date, (unsigned)(period.first % NS_PER_SECOND));
	require(period_parse(exact, NOW, &again) == 0);
	require(again.first == period.first && again.last == period.first);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char *const fields[] = { "op",    "verdict",   "process",	 "from", "label",
					      "table", "tool-call", "statement", "aws" };
	_cleanup_(freep) char *value = text_to_string((struct text){ (const char *)bytes, size });
	_cleanup_(filter_free) struct filter filter = FILTER_ALL;

	try_period(value);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		failure_set("%s", "");
		require(filter_add(&filter, fields[i], value) == 0 || *failure());
	}
	return 0;
}
