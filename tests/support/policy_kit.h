/* A scratch home and workspace, and policies to ask about them. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; base/error.h has its own */

#include "base/buffer.h"
#include "base/error.h"
#include "policy/evaluate.h"

/* The test starts in the workspace, ROOT/work, with $HOME at ROOT/home. */
#define POLICY_TEST(test) cmocka_unit_test_setup_teardown(test, kit_setup, kit_teardown)
int kit_setup(void **state);
int kit_teardown(void **state);
/* The same for a fuzzer, until the process ends. */
void kit_setup_for_good(void);

extern struct policy_context kit_context;
extern struct compiled_policy kit_policy; /* the layers given so far */

/* These make the folders above too. */
void kit_write(const char *path, const char *content);
void kit_program(const char *path, const char *content);
void kit_symlink(const char *target, const char *path);

/* Adds a layer and compiles, or returns the error. Its file is p.yaml in the workspace. */
int kit_try_layer(const char *text);
void kit_layer(const char *text);
void kit_forget_layers(void);
/* Compiles again, after a test has changed a layer. */
int kit_compile(void);
/* Takes the resolver from ROOT/home/etc, where the test has written its files. */
void kit_read_resolver(void);
/* Puts the guard first, for reins installed in the workspace's bin, state and reinsd.yaml. */
void kit_guard(void);
/* Replaces the layers with one of these rules, a YAML flow mapping each, from line 3 on. */
#define kit_rules(...) (kit_forget_layers(), kit_add_rules("enforce", __VA_ARGS__))
/* The same beneath the guard, which gives the gateway its hosts. */
#define kit_guarded_rules(...) (kit_rules(__VA_ARGS__), kit_guard())
#define kit_add_rules(mode, ...) kit_add_rule_list(mode, (const char *[]){ __VA_ARGS__, NULL })
void kit_add_rule_list(const char *mode, const char *const *rules);

/*
 * Answers "OP TARGET...", where `~` is the home folder, as in "allow", "deny NAME" or "allow NAME
 * would kill", with " +LABEL" for each that it sets and " withheld" for a grant that is. Before the
 * operation may stand label=NAME, by=PROGRAM and under=PROGRAM, for a run as root, and "spent" for
 * limits with no room. A question that fails gives its cause.
 *
 * After "request METHOD URL" may come lines of headers, an empty line and a body. The answer may
 * then end in " direct", " unconnected", " as METHOD PATH" or ": CAUSE". An AWS call may be
 * "request ACTION FIELD=VALUE...". "query HOST[:PORT] SQL" answers for the last statement.
 */
const char *kit_ask(const char *question);
#define assert_answer(question, expected) assert_string_equal(kit_ask(question), expected)

#define fail_test(format, ...) (print_error(format "\n", __VA_ARGS__), _fail(__FILE__, __LINE__))

#define assert_contains(text, part) \
	do { \
		const char *whole = (text); \
		if (!strstr(whole, part)) \
			fail_test("expected \"%s\" in \"%s\"", part, whole); \
	} while (0)

/* Would the kernel let a directory move from one absolute path to the other? */
bool kit_same_beneath(const struct tables *tables, const char *one, const char *other);
