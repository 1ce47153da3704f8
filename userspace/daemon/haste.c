#include "daemon/haste.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum {
	PATIENCE_US = 2000,
};

static struct sigaction earlier_action;
static struct itimerval earlier_timer;

static void on_alarm(int number)
{
	(void)number;
}

void haste_begin(void)
{
	const struct timeval patience = { .tv_usec = PATIENCE_US };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_RESTART },
		  &earlier_action);
	setitimer(ITIMER_REAL, &(struct itimerval){ patience, patience }, &earlier_timer);
}

void haste_end(void)
{
	setitimer(ITIMER_REAL, &earlier_timer, NULL);
	sigaction(SIGALRM, &earlier_action, NULL);
}

ssize_t receive_in_haste(int fd, void *bytes, size_t size)
{
	struct iovec part = { bytes, size };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };
	ssize_t got;
	int error;

	haste_begin();
	got = recvmsg(fd, &message, MSG_DONTWAIT);
	error = message.msg_flags & MSG_CTRUNC ? EBADMSG : errno;
	haste_end();
	errno = error;
	return message.msg_flags & MSG_CTRUNC ? -1 : got;
}

void close_in_haste(int fd)
{
	haste_begin();
	close(fd);
	haste_end();
}
