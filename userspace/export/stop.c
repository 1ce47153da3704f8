#include "export/stop.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/error.h"

enum {
	DRAIN_MS = 500,
	GRACE_SECONDS = 2,
};

static _Atomic uint64_t asked_at;
static int asked_fd = -1;

static void on_stop(int signal)
{
	int saved = errno;

	(void)signal;
	if (!asked_at) {
		asked_at = clock_ns(CLOCK_MONOTONIC);
		(void)eventfd_write(asked_fd, 1);
		alarm(GRACE_SECONDS);
	}
	errno = saved;
}

static void on_overdue(int signal)
{
	(void)signal;
	_exit(0);
}

int stop_arm(void)
{
	static const struct {
		int signal;
		sighandler_t handler;
	} actions[] = {
		{ SIGTERM, on_stop }, { SIGINT, on_stop },  { SIGALRM, on_overdue },
		{ SIGPIPE, SIG_IGN }, { SIGXFSZ, SIG_IGN },
	};
	sigset_t ours;

	asked_fd = eventfd(0, EFD_CLOEXEC);
	if (asked_fd < 0)
		return fail_errno("cannot make an eventfd");
	sigemptyset(&ours);
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		(void)signal(actions[i].signal, actions[i].handler);
		sigaddset(&ours, actions[i].signal);
	}
	sigprocmask(SIG_UNBLOCK, &ours, NULL);
	return 0;
}

bool stop_is_asked(void)
{
	return asked_at != 0;
}

bool stop_is_due(void)
{
	return asked_at && clock_ns(CLOCK_MONOTONIC) - asked_at > (uint64_t)DRAIN_MS * NS_PER_MS;
}

int sleep_until_readable(int one, int other, int milliseconds)
{
	struct pollfd fds[] = { { one, POLLIN, 0 }, { other, POLLIN, 0 }, { asked_fd, POLLIN, 0 } };

	if (TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), milliseconds)) < 0)
		return fail_errno("cannot wait");
	return 0;
}

void sleep_for(uint64_t milliseconds)
{
	(void)await(asked_fd, POLLIN, clock_ns(CLOCK_MONOTONIC) + milliseconds * NS_PER_MS);
}

int await(int fd, short events, uint64_t deadline)
{
	for (uint64_t now; (now = clock_ns(CLOCK_MONOTONIC)) < deadline;) {
		int milliseconds = (int)((deadline - now) / NS_PER_MS) + 1;

		if (poll(&(struct pollfd){ fd, events, 0 }, 1, milliseconds) > 0)
			return 0;
	}
	return -ETIMEDOUT;
}
