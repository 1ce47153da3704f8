/* Ways to start a tool, and to have a hand in it. Most go on with another action. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe.h"

/* NAME=VALUE ACTION... */
static int do_with(char **args)
{
	return putenv(args[0]) ? -1 : perform(args + 1);
}

/* PROGRAM [ARG...]: with "serve", another probe takes this one's place. */
static int do_become(char **args)
{
	return execv(args[0], args);
}

/* No arguments. Says "ok", and goes on taking orders. */
static int do_serve(char **args)
{
	(void)args;
	return write(STDOUT_FILENO, "ok\n", 3) < 0 ? -1 : take_orders();
}

/* PROGRAM: that probe takes the orders, as a child of this one, which ends with it. */
static int do_delegate(char **args)
{
	pid_t child = fork();

	if (!child)
		_exit(execl(args[0], args[0], "serve", NULL));
	_exit(child < 0 || waitpid(child, NULL, 0) < 0);
}

/* PROGRAM: answers with the pid of that probe, once it waits for orders that never come. */
static int do_launch(char **args)
{
	int ends[2];
	pid_t child;
	char reply;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(ends[1], STDIN_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		_exit(execl(args[0], args[0], "serve", NULL));
	}
	close(ends[1]);
	return child < 0 || read(ends[0], &reply, 1) != 1 ? -1 : answer("%d", child);
}

/* ACTION...: in a grandchild, after its parent has ended. */
static int do_orphan(char **args)
{
	int ends[2], error;
	pid_t parent;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	parent = fork();
	if (!parent) {
		parent = getpid();
		if (fork())
			_exit(0);
		while (getppid() == parent)
			usleep(1000);
		error = perform(args) < 0 ? errno : 0;
		_exit(write(ends[1], &error, sizeof(error)) < 0);
	}
	close(ends[1]);
	if (waitpid(parent, NULL, 0) < 0 || read(ends[0], &error, sizeof(error)) != sizeof(error))
		return -1;
	errno = error;
	return finish_with(ends[0], error ? -1 : 0);
}

/* PROGRAM [ARG...]: traces it only until it has started. */
static int do_exec_traced(char **args)
{
	pid_t child = fork();
	int status;

	if (!child) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		_exit(execv(args[0], args));
	}
	if (child < 0 || waitpid(child, NULL, 0) < 0 ||
	    ptrace(PTRACE_DETACH, child, NULL, NULL) < 0 || waitpid(child, &status, 0) < 0)
		return -1;
	return describe_ending(status);
}

static int filter_and_perform(unsigned flags, char **args)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	const struct sock_fprog program = { 1, &allow };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) < 0)
		return -1;
	return perform(args);
}

/* ACTION... */
static int do_filtered(char **args)
{
	return filter_and_perform(0, args);
}

/* ACTION... */
static int do_listened(char **args)
{
	return filter_and_perform(SECCOMP_FILTER_FLAG_NEW_LISTENER, args);
}

/* ACTION... */
static int do_profiled(char **args)
{
	const struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(clock), .inherit = 1, .exclude_kernel = 1
	};

	return syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0) < 0 ? -1 : perform(args);
}

/* code|library|data FILE ACTION... */
static int do_mapped(char **args)
{
	int fd = open(args[1], O_RDONLY | O_CLOEXEC);
	int protection = PROT_READ | (args[0][0] == 'c' ? PROT_EXEC : 0);
	int flags = MAP_PRIVATE | (args[0][0] == 'l' ? MAP_DENYWRITE : 0);

	if (fd < 0 || mmap(NULL, 1, protection, flags, fd, 0) == MAP_FAILED)
		return -1;
	return perform(args + 2);
}

/* PID: takes its standard input. */
static int do_take_fd(char **args)
{
	int process = syscall(SYS_pidfd_open, number(args[0]), 0);
	int taken = process < 0 ? -1 : syscall(SYS_pidfd_getfd, process, STDIN_FILENO, 0);

	return finish_with(process, finish_with(taken, taken));
}

static int do_dump_core(char **args)
{
	const struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	(void)args;
	return setrlimit(RLIMIT_CORE, &limit) < 0 ? -1 : raise(SIGABRT);
}

const struct action borrowing_actions[] = {
	{ "with", 2, do_with },
	{ "become", 1, do_become },
	{ "serve", 0, do_serve },
	{ "delegate", 1, do_delegate },
	{ "launch", 1, do_launch },
	{ "orphan", 1, do_orphan },
	{ "exec-traced", 1, do_exec_traced },
	{ "filtered", 1, do_filtered },
	{ "listened", 1, do_listened },
	{ "profiled", 1, do_profiled },
	{ "mapped", 3, do_mapped },
	{ "take-fd", 1, do_take_fd },
	{ "dump-core", 0, do_dump_core },
	{ 0 },
};
