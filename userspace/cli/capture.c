#include "cli/capture.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/error.h"

enum {
	READ_SIZE = 4096,
};

int capture(char *const *argv, struct buffer *out)
{
	return capture_prepared(argv, NULL, NULL, out);
}

int capture_prepared(char *const *argv, int (*prepare)(const void *data), const void *data,
		     struct buffer *out)
{
	int ends[2], status;
	pid_t child;

	(void)signal(SIGCHLD, SIG_DFL); /* ignored, it would take the status with it */
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno("cannot make a pipe");
	child = fork();
	if (child == 0) {
		dup2(ends[1], STDOUT_FILENO);
		if (prepare && prepare(data) < 0)
			_exit(1);
		execvp(argv[0], argv);
		say("cannot run %s: %s", argv[0], strerror(errno));
		_exit(1);
	}
	close(ends[1]);
	for (ssize_t got; (got = read(ends[0], buffer_reserve(out, READ_SIZE), READ_SIZE)) > 0;)
		buffer_commit(out, (size_t)got);
	buffer_commit(out, 0);
	close(ends[0]);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return fail_errno("cannot run %s", argv[0]);
	return status ? fail(-ECHILD, "%s failed", argv[0]) : 0;
}
