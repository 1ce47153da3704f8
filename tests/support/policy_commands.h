/* Runs the `reins` of the same build folder as this program, and keeps what it prints. */
#pragma once

#include <fcntl.h>
#include <linux/limits.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/file.h"
#include "support/policy_kit.h"

#define RULES "version: 1\nrules:\n"

static char out[4096], err[4096];

/* Shows the scratch folder as "..." */
static void read_output(const char *path, char *text)
{
	_cleanup_(buffer_free) struct buffer content = { 0 };
	_cleanup_(freep) char *root =
		xstrndup(kit_context.home, strlen(kit_context.home) - strlen("/home"));

	assert_int_equal(file_read(path, sizeof(out) - 1, &content), 0);
	for (const char *at = content.bytes; at && *at;) {
		if (starts_with(at, root)) {
			text = stpcpy(text, "...");
			at += strlen(root);
		} else {
			*text++ = *at++;
		}
	}
	*text = 0;
}

static char *built(const char *name)
{
	_cleanup_(freep) char *self = xcalloc(PATH_MAX, 1);

	assert_true(readlink("/proc/self/exe", self, PATH_MAX - 1) > 0);
	return xasprintf("%.*s../../%s", (int)(basename(self) - self), self, name);
}

static int run_reins(char **argv)
{
	_cleanup_(freep) char *program = built("reins");
	_cleanup_(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
	const int flags = O_WRONLY | O_CREAT | O_TRUNC;
	int status;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "../out", flags, 0600);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "../err", flags, 0600);
	if (posix_spawn(&child, program, &actions, NULL, argv, environ) != 0)
		fail_test("cannot start %s; build it first", program);
	assert_int_equal(waitpid(child, &status, 0), child);
	read_output("../out", out);
	read_output("../err", err);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

#define assert_exit(status, ...) \
	assert_int_equal(run_reins((char *[]){ "reins", __VA_ARGS__, NULL }), status)

static inline void assert_warning(const char *rules, const char *warning)
{
	_cleanup_(freep) char *text = xasprintf(RULES "%s", rules);
	int count = 0;

	kit_write("p.yaml", text);
	assert_exit(0, "check", "p.yaml");
	assert_contains(err, warning);
	assert_contains(out, " warning");
	/* This machine's resolver may earn others. */
	for (char *rest = err; rest;)
		count += strstr(strsep(&rest, "\n"), ".yaml:") != NULL;
	assert_int_equal(count, 1);
}
