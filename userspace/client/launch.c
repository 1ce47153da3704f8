/* Starting a daemon for those who have none running. */
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "base/places.h"
#include "client/client.h"
#include "client/service.h"

enum {
	POLL_MS = 10,
	MAX_POLLS = 3000,
	MAX_LOG_SIZE = 1 << 20,
};

/* The daemon inherits `alive`, whose closing tells that it has ended. */
_Noreturn static void become_daemon(const char *program, int log, int alive)
{
	static char *const environment[] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL };
	const int kept = STDERR_FILENO + 1;
	sigset_t none;

	if (setsid() < 0 || fork() != 0)
		_exit(0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (int number = 1; number < NSIG; number++)
		(void)signal(number, SIG_DFL);
	dup2(log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
	dup2(alive, kept);
	fcntl(kept, F_SETFD, 0);
	close_range(kept + 1, ~0U, 0);
	if (chdir("/") == 0)
		execle(program, "reinsd", NULL, environment);
	(void)dprintf(STDERR_FILENO, "cannot run %s: %m\n", program);
	_exit(1);
}

static int explain_end(off_t log_start)
{
	_cleanup_(buffer_free) struct buffer log = { 0 };

	if (file_read(DAEMON_LOG, MAX_LOG_SIZE, &log) < 0 || log.size <= (size_t)log_start)
		return fail(-ECHILD, "the daemon did not start; see " DAEMON_LOG);
	log.bytes[log.size - 1] = 0;
	return fail(-ECHILD, "the daemon did not start: %s", log.bytes + log_start);
}

static int wait_for_daemon(int alive, off_t log_start)
{
	struct pollfd end = { .fd = alive };

	for (int polls = 0; polls < MAX_POLLS; polls++) {
		bool has_ended = poll(&end, 1, POLL_MS) > 0;
		int err = client_call(&REQUEST(STATUS), NULL);

		if (err != -ECONNREFUSED && err != -ECONNRESET)
			return err;
		/* One that lost a race ends only when the winner listens. */
		if (has_ended)
			return explain_end(log_start);
	}
	return fail(-ETIMEDOUT, "the daemon does not listen; see " DAEMON_LOG);
}

/* Starts the `reinsd` in that folder, and returns once a daemon listens. */
static int start_directly(const char *folder)
{
	_cleanup_(freep) char *program = xasprintf("%s/reinsd", folder);
	_cleanup_(closep) int log = -1, alive = -1;
	int err = directory_ensure(RUNTIME_DIR, 0755), ends[2];
	off_t log_start;
	pid_t child;

	if (err < 0)
		return err;
	if (access(program, X_OK) < 0)
		return fail(-ENOENT,
			    "no daemon is running, and there is no `reinsd` beside `reins`; "
			    "copy the two together");
	log = open(DAEMON_LOG, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	if (log < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno("cannot write " DAEMON_LOG);
	log_start = lseek(log, 0, SEEK_END);
	alive = ends[0];
	child = fork();
	if (child == 0)
		become_daemon(program, log, ends[1]);
	close(ends[1]);
	if (child < 0)
		return fail_errno("cannot start %s", program);
	waitpid(child, NULL, 0);
	return wait_for_daemon(alive, log_start);
}

/* A daemon that was started behind systemd's back would have no watchdog, and lock out its own. */
static int start_daemon(void)
{
	_cleanup_(freep) char *self = realpath("/proc/self/exe", NULL);
	const char *folder = self ? dirname(self) : NULL;

	if (!folder)
		return fail_errno("no daemon is running, and `reins` cannot find its own folder");
	return service_start(folder) ?: start_directly(folder);
}

int client_open_or_start(const Request *request, Response **out)
{
	int err = client_open(request, out);

	if (err != -ECONNREFUSED || !caller_is_root())
		return err;
	err = start_daemon();
	return err < 0 ? err : client_open(request, out);
}
