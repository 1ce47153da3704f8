/* Actions that start programs. The answer is "ok", or how the child ended: "exit 3", "SIGKILL". */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe.h"

int describe_ending(int status)
{
	if (WIFSIGNALED(status))
		return answer("SIG%s", sigabbrev_np(WTERMSIG(status)));
	return status ? answer("exit %d", WEXITSTATUS(status)) : 0;
}

/* If `body` fails, so does this, with its errno. */
static int in_child(int (*body)(char **), char **args)
{
	int errors[2], error = 0, status;
	pid_t child;

	if (pipe2(errors, O_CLOEXEC) < 0)
		return -1;
	child = fork();
	if (child == 0) {
		/* Standard output is for the probe's own answers. */
		dup2(STDERR_FILENO, STDOUT_FILENO);
		error = body(args) < 0 ? errno : 0;
		_exit(write(errors[1], &error, sizeof(error)) < 0);
	}
	close(errors[1]);
	if (child < 0 || finish_with(errors[0], read(errors[0], &error, sizeof(error))) < 0 ||
	    waitpid(child, &status, 0) < 0)
		return -1;
	errno = error;
	return error ? -1 : describe_ending(status);
}

static int exec_path(char **args)
{
	return execv(args[0], args);
}

/* PROGRAM COUNT SIZE LAST: "true", COUNT arguments of SIZE bytes, then LAST. */
static int exec_padded(char **args)
{
	size_t count = number(args[1]), size = number(args[2]);
	char **argv = calloc(count + 4, sizeof(*argv)), *padding = calloc(size + 1, 1);

	if (!argv || !padding)
		return -1;
	memset(padding, 'x', size);
	argv[0] = args[0];
	argv[1] = "true";
	for (size_t i = 0; i < count; i++)
		argv[2 + i] = padding;
	argv[2 + count] = args[3];
	return exec_path(argv);
}

static int exec_from_memory(char **args)
{
	int program = open(args[0], O_RDONLY), copy = memfd_create("copy", 0);

	if (program < 0 || copy < 0 || sendfile(copy, program, NULL, 1 << 30) < 0)
		return -1;
	return fexecve(copy, args, environ);
}

static int exec_unlinked(char **args)
{
	int program = open(args[0], O_RDONLY);

	if (program < 0 || unlink(args[0]) < 0)
		return -1;
	return fexecve(program, args, environ);
}

static int do_exec(char **args)
{
	return in_child(exec_path, args);
}

static int do_exec_padded(char **args)
{
	return in_child(exec_padded, args);
}

static int do_exec_memfd(char **args)
{
	return in_child(exec_from_memory, args);
}

static int do_exec_unlinked(char **args)
{
	return in_child(exec_unlinked, args);
}

/* ACTION [ARG...] */
static int do_child(char **args)
{
	return in_child(perform, args);
}

static int do_pid(char **args)
{
	(void)args;
	return answer("%d", getpid());
}

static int do_true(char **args)
{
	(void)args;
	return 0;
}

static int do_exit(char **args)
{
	_exit(number(args[0]));
}

const struct action process_actions[] = {
	{ "exec", 1, do_exec },
	{ "exec-padded", 4, do_exec_padded },
	{ "exec-memfd", 1, do_exec_memfd },
	{ "exec-unlinked", 1, do_exec_unlinked },
	{ "child", 1, do_child },
	{ "pid", 0, do_pid },
	{ "true", 0, do_true },
	{ "exit", 1, do_exit },
	{ 0 },
};
