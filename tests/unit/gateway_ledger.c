#include "support/journal_kit.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/error.h"
#include "gateway/ledger.h"

static int new_file(u64 version)
{
	int fd = memfd_create("ledger", 0);

	assert_int_equal(ftruncate(fd, sizeof(struct ledger)), 0);
	assert_int_equal(pwrite(fd, &version, sizeof(version), 0), sizeof(version));
	return fd;
}

static int use_new_ledger(void **state)
{
	_cleanup_(closep) int fd = new_file(LEDGER_VERSION);

	(void)state;
	return ledger_open(fd);
}

static struct table_rule hourly(u32 key, u32 limit)
{
	return (struct table_rule){ .key = key, .limit = limit, .period = PERIOD_HOUR };
}

static unsigned take_all(const struct table_rule *rule)
{
	unsigned count = 0;

	for (; ledger_has_room(rule); count++)
		ledger_take(rule);
	return count;
}

static void each_rule_has_its_own_count(void **state)
{
	const struct table_rule one = hourly(1, 5), other = hourly(2, 3);

	(void)state;
	ledger_take(&other);
	assert_int_equal(take_all(&one), 5);
	assert_int_equal(take_all(&other), 2);
}

static void the_window_slides_one_request_at_a_time(void **state)
{
	const struct table_rule rule = hourly(1, 3);
	const u64 before = clock_ns(CLOCK_BOOTTIME), hour = 3600 * NS_PER_SECOND;
	struct count first = ledger_take(&rule);

	(void)state;
	assert_int_equal(take_all(&rule), 2);
	assert_in_range(*first.slot, before + hour, clock_ns(CLOCK_BOOTTIME) + hour);
	*first.slot = before - 1; /* as an hour later */
	assert_int_equal(take_all(&rule), 1);
}

static void only_the_latest_count_can_be_given_back(void **state)
{
	const struct table_rule rule = hourly(1, 2);
	struct count first = ledger_take(&rule), second = ledger_take(&rule);

	(void)state;
	ledger_give_back(first);
	assert_false(ledger_has_room(&rule));
	ledger_give_back(second);
	assert_int_equal(take_all(&rule), 1);
}

static void a_full_ledger_has_no_room_for_new_rules(void **state)
{
	const u32 fitting = MAX_WINDOW_SLOTS / MAX_LIMIT;
	struct table_rule rule;

	(void)state;
	for (u32 key = 0; key <= fitting; key++) {
		rule = hourly(key, MAX_LIMIT);
		assert_int_equal(ledger_has_room(&rule), key < fitting);
	}
	for (u32 key = fitting; key <= MAX_WINDOWS; key++) {
		rule = hourly(key, 1);
		assert_int_equal(ledger_has_room(&rule), key < MAX_WINDOWS);
	}
	rule = hourly(0, MAX_LIMIT);
	assert_int_equal(take_all(&rule), MAX_LIMIT);
}

static void another_version_is_refused(void **state)
{
	_cleanup_(closep) int fd = new_file(LEDGER_VERSION + 1);

	(void)state;
	assert_int_equal(ledger_open(fd), -EPROTO);
	assert_non_null(strstr(failure(), "start a new run"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(each_rule_has_its_own_count, use_new_ledger),
		cmocka_unit_test_setup(the_window_slides_one_request_at_a_time, use_new_ledger),
		cmocka_unit_test_setup(only_the_latest_count_can_be_given_back, use_new_ledger),
		cmocka_unit_test_setup(a_full_ledger_has_no_room_for_new_rules, use_new_ledger),
		cmocka_unit_test(another_version_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
