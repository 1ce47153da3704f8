#include "support/journal_kit.h"

#include "query/period.h"

static void assert_period(const char *text, const char *first, uint64_t length)
{
	struct period period;

	assert_ok(period_parse(text, FIRST_TIME, &period));
	assert_contains(format_rfc3339(period.first).text, first);
	assert_int_equal(period.last - period.first + 1, length);
}

static void a_time_lasts_as_long_as_its_last_unit(void **state)
{
	const uint64_t second = NS_PER_SECOND, hour = 3600 * second;

	(void)state;
	assert_period("2026-01-05T10:01:02.123456789Z", "2026-01-05T10:01:02.123456789Z", 1);
	assert_period("2026-01-05T10:01:02.5-02:30", "2026-01-05T12:31:02.500", second / 10);
	assert_period("2026-07-05 10:01:02", "2026-07-05T08:01:02.000", second);
	assert_period("14:30", "2026-01-05T13:30:00.000", 60 * second);
	assert_period("today", "2026-01-04T23:00:00.000", 24 * hour);
	assert_period("yesterday", "2026-01-03T23:00:00.000", 24 * hour);
	assert_period("2026-03-29", "2026-03-28T23:00:00.000", 23 * hour); /* summer time begins */
}

static void an_age_counts_back_from_now(void **state)
{
	(void)state;
	assert_period("now", "2026-01-05T10:01:02.000", 1);
	assert_period("90s", "2026-01-05T09:59:32.000", 1);
	assert_period("10m ago", "2026-01-05T09:51:02.000", 1);
	assert_period("3d", "2026-01-02T10:01:02.000", 1);
}

static void times_out_of_reach_do_not_wrap_around(void **state)
{
	struct period period;

	(void)state;
	assert_period("99999999999999999999w", "1970-01-01T00:00:00.000", 1);
	assert_period("1900-01-01", "1970-01-01T00:00:00.000", 1);
	assert_ok(period_parse("9999-12-31", FIRST_TIME, &period));
	assert_true(period.first > INT64_MAX && period.last == period.first);
}

static void what_is_no_time_is_refused(void **state)
{
	static const char *const texts[] = {
		"",
		"10",
		"-5m",
		"5min",
		"m",
		"24:00",
		"10:60",
		"10:00:00.",
		"2026-02-30",
		"2026-00-10",
		"2026-01-00",
		"2026-1-5",
		"2026-01-05T",
		"2026-01-05T10:00+1",
		"10:00Zulu",
	};
	struct period period;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_string_equal(period_parse(texts[i], FIRST_TIME, &period) ? "no" : texts[i],
				    "no");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_time_lasts_as_long_as_its_last_unit),
		cmocka_unit_test(an_age_counts_back_from_now),
		cmocka_unit_test(times_out_of_reach_do_not_wrap_around),
		cmocka_unit_test(what_is_no_time_is_refused),
	};

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
