#include "daemon/rescue.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/error.h"
#include "daemon/tickets.h"
#include "daemon/worker.h"
#include "kernel/task.h"

enum {
	/* A hook that saw the daemon alive may stop its process a little later. */
	KEEPER_ROUNDS = 3,
	KEEPER_PAUSE_US = 200000,
};

static bool has_keeper;

/* Half of the descriptors are left for the daemon's other work. */
static bool is_spare(int fd)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd < limit.rlim_cur / 2;
}

static bool arm(int fd, pid_t pid)
{
	return is_spare(fd) && fcntl(fd, F_SETOWN, pid) == 0 && fcntl(fd, F_SETSIG, SIGCONT) == 0 &&
	       fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

/* Whichever end of a pipe closes first, the kernel signals the owner of the other. */
struct lifeline lifeline_tie(pid_t pid)
{
	const struct lifeline none = { { -1, -1 } };
	struct lifeline lifeline;

	if (pipe2(lifeline.ends, O_CLOEXEC) < 0)
		return none;
	if (arm(lifeline.ends[0], pid) && arm(lifeline.ends[1], pid))
		return lifeline;
	lifeline_untie(&lifeline);
	return none;
}

void lifeline_untie(const struct lifeline *lifeline)
{
	if (lifeline->ends[0] < 0)
		return;
	fcntl(lifeline->ends[0], F_SETFL, 0);
	fcntl(lifeline->ends[1], F_SETFL, 0);
	close(lifeline->ends[0]);
	close(lifeline->ends[1]);
}

static void keep(void *data)
{
	struct pollfd daemon = { .fd = *(const int *)data, .events = POLLIN };

	prctl(PR_SET_NAME, "reins-keeper");
	setsid();
	/* A service manager sends this to all that is left of the daemon. */
	(void)signal(SIGTERM, SIG_IGN);
	if (worker_confine(1U << CAP_KILL) < 0)
		say("%s", failure());
	TEMP_FAILURE_RETRY(poll(&daemon, 1, -1));
	for (int round = 0; round < KEEPER_ROUNDS; round++) {
		usleep(round ? KEEPER_PAUSE_US : 0);
		tickets_continue_all();
	}
}

static void on_keeper_end(void *data, bool is_late)
{
	(void)data;
	(void)is_late;
	has_keeper = false;
	say("reins-keeper has ended; the next question starts another");
}

void keeper_ensure(void)
{
	_cleanup_(closep) int daemon = -1;

	if (has_keeper)
		return;
	daemon = task_hold(getpid());
	has_keeper = daemon >= 0 &&
		     worker_start(&(struct job){ .work = keep,
						 .done = on_keeper_end,
						 .data = &daemon,
						 .kept = { daemon, reinsd.kernel.tickets } }) == 0;
	if (!has_keeper)
		say("if the daemon is killed, a held call may wait for its return: %s", failure());
}
