/* The keys `ask_timeout` and `approver`. */
#include "policy/approver.h"
#include "support/policy_kit.h"

#define POLICY(keys) "version: 1\n" keys "\n"

/* Its warnings, on one line. */
static const char *warnings_of(const char *text)
{
	static char all[4096];
	_cleanup_(warnings_free) struct warnings warnings = { 0 };
	_cleanup_(layer_freep) Layer *layer = NULL;

	kit_write("p.yaml", text);
	assert_int_equal(layer_load("p.yaml", &kit_context, &layer, &warnings), 0);
	*all = 0;
	for (size_t i = 0; i < warnings.count; i++)
		strncat(all, warnings.list[i], sizeof(all) - strlen(all) - 1);
	return all;
}

static void the_keys_are_read(void **state)
{
	_cleanup_(freep) char *judge = xasprintf("%s/judge", kit_context.workspace);
	const Layer *layer;

	(void)state;
	kit_layer(POLICY("ask_timeout: 2m\napprover: {command: [./judge, -v], timeout: 9s}"));
	layer = kit_policy.layers[0];
	assert_int_equal(layer->ask_timeout, 120);
	assert_int_equal(layer->approver->timeout, 9);
	assert_string_equal(layer->approver->folder, kit_context.workspace);
	assert_int_equal(layer->approver->n_command, 2);
	assert_string_equal(layer->approver->command[0], judge);
	assert_string_equal(layer->approver->command[1], "-v");
}

static void no_file_beside_the_policy_poses_as_a_program_of_the_system(void **state)
{
	(void)state;
	kit_program("sh", "");
	kit_layer(POLICY("approver: {command: sh}"));
	assert_contains(kit_policy.layers[0]->approver->command[0], "/bin/sh");
}

static void faults_have_their_place(void **state)
{
	static const char *const cases[][2] = {
		{ POLICY("ask_timeout: 5"), "p.yaml:2:14: expected a time" },
		{ POLICY("ask_timeout: 0s"), "p.yaml:2:14: expected a time" },
		{ POLICY("ask_timeout: 8d"), "p.yaml:2:14: a question can wait 7d at most" },
		{ POLICY("approver: ./judge"), "p.yaml:2:11: expected 'key: value' pairs" },
		{ POLICY("approver: {}"), "p.yaml:2:11: an approver needs a 'command'" },
		{ POLICY("approver: {command: []}"), "p.yaml:2:21: an approver needs a 'command'" },
		{ POLICY("approver: {comand: a}"), "did you mean 'command'?" },
		{ POLICY("approver: {command: [[a]]}"), "p.yaml:2:22: " },
		{ POLICY("approver: {command: a, timeout: soon}"), "p.yaml:2:33: expected a time" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_not_equal(kit_try_layer(cases[i][0]), 0);
		assert_contains(failure(), cases[i][1]);
	}
}

static void the_guard_protects_what_the_command_names(void **state)
{
	static const char *const guarded[] = { "write judge",	   "write real/judge",
					       "write rules.yaml", "write prompt",
					       "write not-yet",	   "write ~/key" };

	(void)state;
	kit_program("real/judge", "");
	kit_symlink("real/judge", "judge");
	kit_write("prompt", "");
	kit_write("rules.yaml", POLICY("rules: [{name: included, deny: read, path: ./a}]"));
	kit_layer(POLICY(
		"approver: {command: [./judge, rules.yaml, --prompt=prompt, not-yet, ~/key]}\n"
		"rules: [include: ./rules.yaml]"));
	kit_guard();
	for (size_t i = 0; i < ARRAY_SIZE(guarded); i++)
		assert_answer(guarded[i], "deny reins:policy");
	assert_answer("write real/other", "allow");
	assert_answer("read a", "deny included");
}

static void what_cannot_be_protected_or_has_no_effect_is_warned_of(void **state)
{
	(void)state;
	kit_program("bin/judge", "");
	kit_write("team.yaml", POLICY("ask_timeout: 1s\napprover: {command: bin/judge}"));
	assert_string_equal(warnings_of(POLICY("approver: {command: [bin/judge, x]}")), "");
	assert_contains(warnings_of(POLICY("approver: {command: ./gone}")), "is missing");
	assert_contains(warnings_of(POLICY("approver: {command: [bin/judge, bin]}")),
			"is a folder");
	assert_contains(warnings_of(POLICY("approver: {command: [sh, -c, ./x y]}")),
			"name a script");
	assert_contains(warnings_of(POLICY("rules: [include: ./team.yaml]")),
			"team.yaml:2: 'ask_timeout' has no effect in an included file; move it to "
			"p.yaml./team.yaml:3: 'approver' has no effect");
	kit_layer(POLICY("rules: [include: ./team.yaml]"));
	assert_int_equal(kit_policy.layers[0]->ask_timeout, 0);
	assert_null(kit_policy.layers[0]->approver);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(the_keys_are_read),
		POLICY_TEST(no_file_beside_the_policy_poses_as_a_program_of_the_system),
		POLICY_TEST(faults_have_their_place),
		POLICY_TEST(the_guard_protects_what_the_command_names),
		POLICY_TEST(what_cannot_be_protected_or_has_no_effect_is_warned_of),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
