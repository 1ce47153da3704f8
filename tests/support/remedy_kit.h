/* Each suggestion is loaded before a denial of everything, and put to the real matcher. */
#pragma once

#include "support/policy_kit.h"

#include "query/remedy.h"

#define REMEDY_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)
#define TEXT(literal) ((struct text){ literal, sizeof(literal) - 1 })
#define OP(name) REINS__V1__OP__OP_##name
#define PROTOCOL(name) REINS__V1__PROTOCOL__PROTOCOL_##name
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char refuse_all[] = "  - deny: [read, write, exec, connect, listen]\n"
				 "  - {deny: [connect, listen], socket: [/, '@*']}\n";
static RunInfo run;
static struct buffer rule, advice;
static struct strings kept;

static inline int setup(void **state)
{
	static char *policies[] = { "/p.yaml" };
	int err = kit_setup(state);

	run = (RunInfo)REINS__INTERNAL__RUN_INFO__INIT;
	run.id = 0x7f3a9c21;
	run.workspace = (char *)kit_context.workspace;
	run.home = (char *)kit_context.home;
	run.policies = policies;
	run.n_policies = 1;
	return err;
}

static inline int teardown(void **state)
{
	buffer_free(&rule);
	buffer_free(&advice);
	strings_free(&kept);
	kept = (struct strings){ 0 };
	return kit_teardown(state);
}

/* The result lasts until the test ends. */
static inline const char *joined(const char *start, const char *end)
{
	strings_take(&kept, xasprintf("%s%s", start, end));
	return kept.list[kept.count - 1];
}

static inline const char *in_work(const char *rest)
{
	return joined(run.workspace, rest);
}

static inline struct event denial(Op op, const char *path)
{
	return (struct event){ .op = op,
			       .actor.uid = 1000,
			       .verdict = REINS__V1__VERDICT__VERDICT_DENY,
			       .rule = TEXT("some-rule"),
			       .path = text_of(path) };
}

static inline void describe(struct event event, const RunInfo *of)
{
	rule.size = advice.size = 0;
	buffer_append(&rule, "", 0);
	remedy_describe(&event, of, &rule, &advice);
	assert_true(advice.size > 0);
	for (size_t i = 0; i < rule.size; i++)
		assert_true(rule.bytes[i] == '\n' ||
			    (rule.bytes[i] >= ' ' && rule.bytes[i] <= '~'));
}

/* Returns the suggestion, which has just that many rules and is now in force. */
static inline const char *paste(struct event event, size_t count)
{
	_cleanup_(freep) char *policy = NULL;

	describe(event, &run);
	policy = xasprintf("version: 1\nrules:\n%s%s", rule.bytes, refuse_all);
	kit_forget_layers();
	kit_layer(policy);
	assert_int_equal(kit_policy.layers[0]->n_rules, count + 2);
	return rule.bytes;
}

static inline void assert_no_rule(struct event event, const char *reason)
{
	describe(event, &run);
	assert_string_equal(rule.bytes, "");
	assert_contains(advice.bytes, reason);
}

static inline bool passes(struct request request)
{
	struct question question = { .requests = &request, .count = 1 };

	return evaluate(&kit_policy, &question).verdict == VERDICT_ALLOW;
}

static inline bool file_passes(enum right right, const char *path)
{
	return passes((struct request){ .right = right, .names = { (char **)&path, 1 } });
}

static inline bool folder_passes(enum right right, const char *path)
{
	return passes((struct request){
		.right = right, .names = { (char **)&path, 1 }, .is_directory = true });
}

static inline bool command_passes(const char *path, const char *const *arguments)
{
	size_t count = 0;

	while (arguments[count])
		count++;
	return passes((struct request){ .right = RIGHT_EXEC,
					.names = { (char **)&path, 1 },
					.called_as = (char *)path,
					.arguments = { (char **)arguments, count } });
}

static inline bool abstract_passes(enum right right, const char *name)
{
	return passes((struct request){ .right = right, .abstract = (char *)name });
}

static inline bool is_allowed(const char *question)
{
	const char *answer = kit_ask(question);

	assert_true(starts_with(answer, "allow") || starts_with(answer, "deny"));
	return starts_with(answer, "allow");
}

static inline struct event command(const char *path, struct text argv)
{
	struct event event = denial(OP(EXEC), path);

	event.argv = argv;
	event.called_as = text_of(path);
	return event;
}

static inline struct event unix_socket(Op op, const char *path)
{
	struct event event = denial(op, path);

	event.protocol = PROTOCOL(UNIX);
	return event;
}
