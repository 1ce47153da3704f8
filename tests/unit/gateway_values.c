/* When a credential's source is read: at first, once stale, after a 401 and on a reload. */
#include "support/credential_kit.h"

static void one_fetch_serves_all_until_the_value_is_stale(void **state)
{
	USE(first) = begin("api.test", KEY);
	USE(second) = begin("api.test", KEY);
	struct credential_use *gone = begin("api.test", KEY);

	(void)state;
	assert_int_equal(fetch_count, 0);
	assert_int_equal(prepare(first) + prepare(gone) + prepare(second), 0);
	credential_use_end(gone);
	assert_int_equal(fetch_count, 1);
	answer("value-no-1");
	assert_int_equal(completions, 2);
	assert_string_equal(error, "");
	pass_time(FRESH_SECONDS - 1);
	credential_use_end(ready(NULL));
	pass_time(1);
	USE(late) = ready("value-no-2");

	assert_sends(second, KEY, "value-no-1");
	assert_sends(late, KEY, "value-no-2");
}

static void the_scrubber_learns_a_value_that_no_request_has_sent(void **state)
{
	USE(use) = begin("api.test", "nothing");
	BUFFER(echo);

	(void)state;
	assert_string_equal(credential_use_names(use), "");
	assert_int_equal(prepare(use), 0);
	answer_failure();
	assert_contains(error, "gh ended with 1");
	pass_time(1);
	assert_int_equal(prepare(use), 0);
	answer("stored-value");
	scrub_text(text_of("stored-value"), &echo);
	assert_string_equal(echo.bytes, KEY);
	assert_false(credential_use_reject(use));
	pass_time(FRESH_SECONDS);
	assert_int_equal(prepare(use), 0);
	answer_failure();
	assert_string_equal(error, "");
}

static void a_failed_source_rests_and_no_stale_value_goes_out(void **state)
{
	USE(use) = ready("value-no-1");
	size_t runs = 0;

	(void)state;
	pass_time(FRESH_SECONDS);
	for (int i = 0; i < 120; i++) {
		completions = 0;
		assert_int_equal(prepare(use), 0);
		assert_int_equal(completions, 0);
		for (; fetch_count; runs++)
			answer_failure();
		pass_time(1);
		assert_int_equal(completions, 1);
		assert_string_equal(error, "cannot get KEY: gh ended with 1");
		assert_sends(use, KEY, KEY);
	}
	assert_int_equal(runs, 8); /* at 0, 1, 3, 7, 15, 31, 61 and 91 */
	pass_time(1);
	credential_use_end(ready("value-no-2"));
}

static void a_value_that_could_break_a_head_is_refused(void **state)
{
	static const struct text values[] = { { "value\r\nX: y", 11 },
					      { "value-no-1\n", 11 },
					      { "value\0no-1", 10 },
					      { "short   ", 8 } };
	USE(use) = begin("api.test", KEY);

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		assert_int_equal(prepare(use), 0);
		answer_as(values[i], "");
		assert_contains(error, i < 3 ? "control byte" : "8 to 16384 bytes");
		assert_sends(use, KEY, KEY);
		pass_time(60);
	}
}

static void after_a_401_all_wait_for_one_reread(void **state)
{
	USE(first) = ready("value-no-1");
	USE(slow) = ready(NULL);
	USE(fresh) = begin("api.test", KEY);

	(void)state;
	assert_true(credential_use_reject(first));
	assert_int_equal(prepare(first) + prepare(fresh), 0);
	assert_true(fetches[0].was_rejected);
	answer("value-no-2");
	assert_true(credential_use_has_changed(first));
	assert_sends(fresh, KEY, "value-no-2");

	assert_true(credential_use_reject(slow));
	assert_int_equal(prepare(slow), 1);
	assert_true(credential_use_has_changed(slow));

	assert_true(credential_use_reject(slow));
	assert_int_equal(prepare(slow), 0);
	answer("value-no-2");
	assert_false(credential_use_has_changed(slow));
}

static void a_401_during_an_ordinary_fetch_still_gets_its_reread(void **state)
{
	USE(slow) = ready("value-no-1");
	USE(late) = begin("api.test", KEY);

	(void)state;
	pass_time(FRESH_SECONDS);
	assert_int_equal(prepare(late), 0);
	assert_true(credential_use_reject(slow));
	assert_int_equal(prepare(slow), 0);
	answer("value-no-1");
	assert_true(fetches[0].was_rejected);
	answer("value-no-2");
	assert_true(credential_use_has_changed(slow));
}

static void a_failed_reread_leaves_a_fresh_value_in_use(void **state)
{
	USE(use) = ready("value-no-1");

	(void)state;
	assert_true(credential_use_reject(use));
	assert_int_equal(prepare(use), 0);
	answer_failure();
	assert_false(credential_use_has_changed(use));
	assert_false(credential_use_reject(use));
	assert_int_equal(prepare(use), 1);
	assert_sends(use, KEY, "value-no-1");
}

/* Returns how often the source is read in 300 seconds. */
static size_t reads_with_401s(size_t each_second, bool rotates)
{
	USE(use) = ready("value-no-0");
	size_t reads = 0;

	for (size_t i = 1; i <= 300 * each_second; i++) {
		_cleanup_(freep) char *value = xasprintf("value-no-%zu", rotates ? i : 0);

		credential_use_reject(use);
		if (!prepare(use)) {
			answer(value);
			reads++;
		}
		pass_time(i % each_second == 0);
	}
	pass_time(FRESH_SECONDS);
	return reads;
}

static void rereads_are_bounded_and_keep_up_with_short_tokens(void **state)
{
	(void)state;
	assert_int_equal(reads_with_401s(1, true), 300);
	assert_in_range(reads_with_401s(10, true), 300, 330);
	assert_in_range(reads_with_401s(10, false), 60, 66);
}

static void a_reload_keeps_uses_and_reads_the_source_again(void **state)
{
	USE(before) = ready("value-no-1");
	USE(held) = begin("api.test", KEY);

	(void)state;
	load("NEW@new.test", "KEY@api.test");
	assert_sends(before, KEY, "value-no-1");
	assert_int_equal(prepare(held), 0);
	assert_int_equal(fetches[0].credential, 1);
	answer("value-no-2");
	assert_sends(held, KEY, "value-no-2");
}

static void a_fetch_that_a_reload_crosses_is_made_again(void **state)
{
	USE(use) = begin("api.test", KEY);

	(void)state;
	assert_int_equal(prepare(use), 0);
	load("", "NEW@new.test KEY@api.test");
	answer_as(text_of(""), "the policy was reloaded meanwhile");
	assert_int_equal(completions, 0);
	assert_int_equal(fetches[0].credential, 1);
	answer("value-of-key");
	assert_int_equal(completions, 1);
	assert_sends(use, KEY, "value-of-key");
}

static void a_credential_that_a_reload_removes_is_not_sent_afterwards(void **state)
{
	USE(waiting) = begin("api.test", KEY);
	USE(held) = begin("api.test", KEY);

	(void)state;
	assert_int_equal(prepare(waiting), 0);
	load("", "KEY@moved.test");
	pass_time(0);
	assert_contains(error, "a reload has changed or removed the credential KEY");
	answer("value-no-1");
	pass_time(1);
	assert_int_equal(prepare(held), 0);
	pass_time(0);
	assert_int_equal(completions, 2);
	assert_contains(error, "send the request again");
	assert_sends(held, KEY, KEY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(one_fetch_serves_all_until_the_value_is_stale),
		TEST(the_scrubber_learns_a_value_that_no_request_has_sent),
		TEST(a_failed_source_rests_and_no_stale_value_goes_out),
		TEST(a_value_that_could_break_a_head_is_refused),
		TEST(after_a_401_all_wait_for_one_reread),
		TEST(a_401_during_an_ordinary_fetch_still_gets_its_reread),
		TEST(a_failed_reread_leaves_a_fresh_value_in_use),
		TEST(rereads_are_bounded_and_keep_up_with_short_tokens),
		TEST(a_reload_keeps_uses_and_reads_the_source_again),
		TEST(a_fetch_that_a_reload_crosses_is_made_again),
		TEST(a_credential_that_a_reload_removes_is_not_sent_afterwards),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
