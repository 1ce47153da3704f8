/* What the commands of `reins` share. Each command has a file of its own. */
#pragma once

#include <getopt.h>

enum exit_status {
	EXIT_YES = 0,
	EXIT_NO = 1,
	EXIT_ERROR = 2,
};

struct command {
	const char *name;
	const char *summary; /* one line of `reins --help` */
	const char *help;    /* all of `reins NAME --help` */
	/* argv[0] is the name. Returns an exit status, or a negative errno with a cause. */
	int (*run)(int argc, char **argv);
	int error_status; /* what a negative errno exits with, if not EXIT_ERROR */
};

/*
 * As getopt_long(), but answers --help and reports a wrong option by itself, and exits then.
 * A leading '+' in `letters` stops at the first operand.
 */
int next_option(int argc, char **argv, const char *letters, const struct option *options);
/* For a command with no other argument: whether it got --json, or a negative errno. */
int json_option_only(int argc, char **argv);
/* Sets a cause that points to the command's help, and returns -EINVAL. */
__attribute__((format(printf, 1, 2))) int usage_error(const char *format, ...);
/* That of the latest daemon, or the default one. NULL without root: the daemon must be asked. */
const char *state_dir(void);

extern const struct command command_run, command_ps, command_pause, command_resume, command_kill,
	command_reload, command_pending, command_approve, command_reject, command_release,
	command_log, command_export, command_report, command_diff, command_check, command_why,
	command_doctor, command_status, command_attach, command_detach, command_unit_hook,
	command_oci_hook, command_oci_runtime, command_packs, command_top, command_learn,
	command_replay, command_verify, command_hook, command_env, command_undo;
