#include <locale.h>
#include <stdarg.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/places.h"
#include "base/text.h"
#include "cli/command.h"
#include "client/client.h"

static const struct command *const commands[] = {
	&command_run,	  &command_attach,   &command_detach,	   &command_ps,
	&command_pause,	  &command_resume,   &command_kill,	   &command_reload,
	&command_pending, &command_approve,  &command_reject,	   &command_release,
	&command_top,	  &command_log,	     &command_export,	   &command_report,
	&command_diff,	  &command_undo,     &command_learn,	   &command_replay,
	&command_verify,  &command_check,    &command_why,	   &command_doctor,
	&command_status,  &command_oci_hook, &command_oci_runtime, &command_unit_hook,
	&command_packs,	  &command_hook,     &command_env,
};

static const struct command *current;

static int finish(int status)
{
	if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
		status = fail_errno("cannot write to standard output");
	if (status >= 0)
		return status;
	say("%s", failure());
	return current && current->error_status ? current->error_status : EXIT_ERROR;
}

int usage_error(const char *format, ...)
{
	char problem[512];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(problem, sizeof(problem), format, arguments);
	va_end(arguments);
	return fail(-EINVAL, "%s; see `reins %s --help`", problem, current->name);
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	bool in_order = letters[0] == '+';
	const char *word;
	char quiet[64];
	int option;

	(void)snprintf(quiet, sizeof(quiet), "%s:%s", in_order ? "+" : "", letters + in_order);
	option = getopt_long(argc, argv, quiet, options, NULL);
	word = argv[optind - 1];
	if (option == ':')
		exit(finish(usage_error("%s needs a value", word)));
	if (option != '?')
		return option;
	if (optopt == 'h' || strcmp(word, "--help") == 0) {
		(void)fputs(current->help, stdout);
		exit(finish(EXIT_YES));
	}
	if (starts_with(word, "--"))
		exit(finish(usage_error("unknown option %s", word)));
	exit(finish(usage_error("unknown option -%c", optopt)));
}

int json_option_only(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' }, { 0 } };
	bool json = false;

	while (next_option(argc, argv, "", options) != -1)
		json = true;
	return optind < argc ? usage_error("unexpected '%s'", argv[optind]) : json;
}

const char *state_dir(void)
{
	if (!caller_is_root())
		return NULL;
	return access(STATE_LINK, F_OK) == 0 ? STATE_LINK : DEFAULT_STATE_DIR;
}

static void print_help(FILE *out)
{
	(void)fputs("Usage: reins COMMAND [ARGUMENT]...\n\n"
		    "Watches and governs what AI agents do on this host.\n\n",
		    out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		(void)fprintf(out, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
	(void)fputs("\n`reins COMMAND --help` says more. Exit status: 0 yes, 1 no, 2 error.\n",
		    out);
}

int main(int argc, char **argv)
{
	(void)setlocale(LC_CTYPE, "");
	escape_serve(stdout);
	cursor_use_relay(client_open_events);
	if (argc < 2) {
		print_help(stderr);
		return EXIT_ERROR;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help(stdout);
		return finish(EXIT_YES);
	}
	if (!strcmp(argv[1], "--version")) {
		puts("reins " REINS_VERSION);
		return finish(EXIT_YES);
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[1], commands[i]->name) == 0) {
			current = commands[i];
			return finish(current->run(argc - 1, argv + 1));
		}
	}
	return finish(fail(-EINVAL, "no command is named '%s'; see `reins --help`", argv[1]));
}
