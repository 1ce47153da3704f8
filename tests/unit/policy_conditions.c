/* What labels, tools, limits and `ask` mean. */
#include <sys/stat.h>

#include "base/file.h"
#include "policy/inquiry.h"
#include "policy/rate.h"
#include "support/policy_kit.h"

static struct buffer fixture;

static void a_label_is_set_wherever_its_rule_stands_and_decides_nothing(void **state)
{
	(void)state;
	kit_rules("{name: no, deny: read, path: ./a/no}", "{name: yes, allow: read, path: ./a}",
		  "{label: x, after: read, path: [./a, ./b], except: ./a/public}",
		  "{label: y, after: read, path: ./a, when: x}");
	assert_answer("read a/f", "allow yes +x");
	assert_answer("read b", "allow +x");
	assert_answer("label=x read a/f", "allow yes +y");
	assert_answer("read a/public", "allow yes");
	assert_answer("read a/no", "deny no");
	assert_answer("write a/f", "allow");
}

static void a_label_s_patterns_match_as_a_denial_s_do(void **state)
{
	(void)state;
	kit_symlink("real", "link");
	kit_rules("{label: x, after: read, path: ./link}",
		  "{label: y, after: exec, program: link}");
	assert_answer("read real", "allow +x");
	assert_answer("exec ./link", "allow +y");
}

static void labels_are_the_run_s_and_not_a_layer_s(void **state)
{
	(void)state;
	kit_rules("{name: r, deny: write, when: [x, y], unless: [u, v]}");
	kit_add_rules("audit", "{label: x, after: read}");
	assert_answer("read f", "allow +x");
	assert_answer("label=x write f", "allow");
	assert_answer("label=x label=y write f", "deny r");
	assert_answer("label=x label=y label=v write f", "allow");
}

static void ask_stands_between_allow_and_deny(void **state)
{
	(void)state;
	kit_rules("{name: q, ask: read, path: [./a, ./b]}");
	kit_add_rules("enforce", "{name: d, deny: read, path: ./b}", "{name: all, allow: read}");
	kit_add_rules("audit", "{name: t, ask: read, path: ./c}");
	assert_answer("read a", "ask q");
	assert_answer("read b", "deny d");
	assert_answer("read c", "allow t would ask");
}

static void what_cannot_be_judged_is_not_asked_about(void **state)
{
	_cleanup_(freep) char *question = xasprintf("read %0*d", MAX_NAME + 1, 0);

	(void)state;
	kit_rules("ask: read");
	assert_answer(question, "deny unjudgeable");
}

static void a_script_is_asked_about_while_its_call_can_wait(void **state)
{
	(void)state;
	kit_program("script", "#!./shell -x\n");
	kit_rules("{name: q, ask: exec, program: script}");
	assert_answer("exec ./script", "ask q");
	kit_rules("{ask: exec, program: script}", "{name: d, deny: exec, program: shell}");
	assert_answer("exec ./script", "deny d");
	kit_rules("{name: late, ask: exec, args: -x}");
	assert_answer("exec ./script", "kill late");
}

static void a_dns_question_passes_if_some_program_might_connect(void **state)
{
	(void)state;
	kit_rules("{label: x, after: connect}", "{name: q, ask: connect, host: a.test, port: 1}",
		  "{name: g, allow: connect, host: b.test, by: git}",
		  "{name: w, allow: connect, host: c.test, when: x}",
		  "{name: l, allow: connect, host: d.test, limit: 1/day}",
		  "{deny: connect, by: curl}", "{name: rest, deny: connect}");
	assert_answer("connect a.test", "allow q");
	assert_answer("connect a.test:1", "ask q +x");
	assert_answer("by=/bin/curl connect b.test", "allow g");
	assert_answer("connect b.test:1", "deny rest");
	assert_answer("connect c.test", "deny rest");
	assert_answer("label=x connect c.test", "allow w");
	assert_answer("spent connect d.test", "allow l");
	assert_answer("spent connect d.test:1", "deny rest");
}

static void by_is_the_acting_program_and_under_any_ancestor_too(void **state)
{
	(void)state;
	kit_symlink("real", "bin/alias");
	kit_rules("{name: b, deny: read, by: [alias, ./tools]}",
		  "{name: u, deny: write, under: real}");
	assert_answer("by=bin/alias read f", "deny b");
	assert_answer("by=tools/deep/any read f", "deny b");
	assert_answer("by=bin/real read f", "allow");
	assert_answer("under=bin/alias read f", "allow");
	assert_answer("by=bin/alias write f", "deny u");
	assert_answer("by=bin/other under=bin/real write f", "deny u");
	assert_answer("by=real/other write f", "allow");
	kit_program("script", "#!./bin/alias\n");
	assert_answer("by=./script read f", "deny b");
}

static void a_grant_needs_a_file_that_no_condition_lets_the_run_write(void **state)
{
	static const char *const cases[][2] = {
		{ "deny: write", "allow g" },
		{ "{kill: write, path: ./bin}", "allow g" },
		{ "{deny: write, path: ./other}", "deny rest withheld" },
		{ "ask: write", "deny rest withheld" },
		{ "{deny: write, unless: x}", "deny rest withheld" },
		{ "{allow: write, when: x}\n  - deny: write", "deny rest withheld" },
		{ "{allow: write, limit: 1/day}\n  - deny: write", "deny rest withheld" },
		{ "{label: x, after: write}\n  - deny: write", "allow g" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		kit_rules("{name: g, allow: read, by: ./bin/tool}", "{name: rest, deny: read}",
			  cases[i][0]);
		assert_answer("by=bin/tool read key", cases[i][1]);
	}
}

static bool is_writable(const char *program, uid_t user)
{
	_cleanup_(tool_free) struct tool tool = { 0 };

	assert_int_equal(tool_find(&kit_policy, program, user, &tool), 0);
	return tool.is_writable;
}

static void modes_keep_out_all_but_root(void **state)
{
	const uid_t stranger = getuid() + 1;

	(void)state;
	kit_rules("allow: write");
	kit_program("tool", "");
	assert_false(is_writable("cat", stranger));
	assert_true(is_writable("cat", 0));
	assert_int_equal(chmod(".", 0777), 0);
	assert_true(is_writable("./tool", stranger));
	assert_true(is_writable("/tmp/absent/tool", stranger));
}

static void a_limit_takes_the_usual_spellings(void **state)
{
	static const char *const cases[][2] = {
		{ "1/s", "1/second" },		 { "5/m", "5/minute" },
		{ "5/minutes", "5/minute" },	 { "5 / H", "5/hour" },
		{ "5 per Hour", "5/hour" },	 { "010/hr", "10/hour" },
		{ "100000/days", "100000/day" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_(freep) char *rule = xasprintf("{allow: read, limit: %s}", cases[i][0]);
		_cleanup_(freep) char *rate = NULL;

		kit_rules(rule, "deny: read");
		rate = rate_format(kit_policy.layers[0]->rules[0]);
		assert_string_equal(rate, cases[i][1]);
	}
}

static void carry_takes_yaml_s_spellings(void **state)
{
	static const char *const words[] = {
		"no", "True", "FALSE", "yes", "Off", "on", "n", "'Y'"
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		_cleanup_(freep) char *rule =
			xasprintf("{label: x, after: read, carry: %s}", words[i]);

		kit_rules(rule);
		assert_int_equal(kit_policy.layers[0]->rules[0]->carry, i % 2);
	}
}

/* A layer of rules that each give the key a value of their own. */
static int try_values(const char *key, int first, int count)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "version: 1\nrules:\n");
	for (int i = first; i < first + count; i++)
		buffer_printf(&text, "- {name: r%d, deny: read, %s: v%d}\n", i, key, i);
	return kit_try_layer(text.bytes);
}

static void the_last_label_and_tool_work_and_one_more_is_refused(void **state)
{
	(void)state;
	assert_int_equal(try_values("when", 0, MAX_POLICY_LABELS), 0);
	assert_int_equal(try_values("by", 0, MAX_TOOLS), 0);
	assert_answer("label=v31 read f", "deny r31");
	assert_answer("by=./v63 read f", "deny r63");
	assert_true(try_values("when", 0, MAX_POLICY_LABELS + 1) < 0);
	assert_contains(failure(), "p.yaml:35:3: a run's policies name at most 32 labels");
	assert_true(try_values("under", 0, MAX_TOOLS + 1) < 0);
	assert_contains(failure(), "p.yaml:67:3: a run takes at most 64 different values");
	assert_true(try_values("unless", MAX_POLICY_LABELS, 1) < 0);
	assert_contains(failure(), "p.yaml:3: a run's policies name at most 32 labels");
}

static void a_policy_of_the_first_release_with_conditions_keeps_its_meaning(void **state)
{
	static const char *const cases[][2] = {
		{ "by=tools/signer read key", "allow key-for-tool" },
		{ "under=tools/signer read key", "deny key" },
		{ "under=/opt/wasm-host write f", "kill sandbox" },
		{ "delete f", "allow some-deletions" },
		{ "spent delete f", "ask many-deletions" },
		{ "read customers/a", "allow +private" },
		{ "connect a.web.test:443", "allow +untrusted" },
		{ "label=private exec tools/review", "allow +reviewed" },
		{ "label=private label=untrusted connect a.test:443", "ask outside" },
		{ "label=private label=untrusted connect api.openai.com:443", "allow" },
		{ "label=private label=untrusted label=reviewed connect a.test:443", "allow" },
	};

	(void)state;
	assert_non_null(fixture.bytes);
	kit_layer(fixture.bytes);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_answer(cases[i][0], cases[i][1]);
	assert_true(kit_policy.layers[0]->rules[0]->carry);
	assert_int_equal(kit_policy.layers[0]->ask_timeout, 300);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(a_label_is_set_wherever_its_rule_stands_and_decides_nothing),
		POLICY_TEST(a_label_s_patterns_match_as_a_denial_s_do),
		POLICY_TEST(labels_are_the_run_s_and_not_a_layer_s),
		POLICY_TEST(ask_stands_between_allow_and_deny),
		POLICY_TEST(what_cannot_be_judged_is_not_asked_about),
		POLICY_TEST(a_script_is_asked_about_while_its_call_can_wait),
		POLICY_TEST(a_dns_question_passes_if_some_program_might_connect),
		POLICY_TEST(by_is_the_acting_program_and_under_any_ancestor_too),
		POLICY_TEST(a_grant_needs_a_file_that_no_condition_lets_the_run_write),
		POLICY_TEST(modes_keep_out_all_but_root),
		POLICY_TEST(a_limit_takes_the_usual_spellings),
		POLICY_TEST(carry_takes_yaml_s_spellings),
		POLICY_TEST(the_last_label_and_tool_work_and_one_more_is_refused),
		POLICY_TEST(a_policy_of_the_first_release_with_conditions_keeps_its_meaning),
	};

	/* The tests leave the project's folder. */
	(void)file_read("tests/fixtures/policy-conditions-v1.yaml", 1 << 16, &fixture);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
