/* Some of the plain actions again, submitted through io_uring. */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <string.h>

#include "probe.h"

static struct io_uring ring;
static unsigned request_flags;

static int with_errno(int result)
{
	errno = -result;
	return result < 0 ? -1 : result;
}

/* inline|worker|polling: which thread carries out the requests. */
int ring_start(char **args)
{
	bool polling = strcmp(args[0], "polling") == 0;

	request_flags = strcmp(args[0], "worker") == 0 ? IOSQE_ASYNC : 0;
	return with_errno(io_uring_queue_init(4, &ring, polling ? IORING_SETUP_SQPOLL : 0));
}

static int complete(struct io_uring_sqe *request)
{
	struct io_uring_cqe *completion;
	int result;

	io_uring_sqe_set_flags(request, request_flags);
	result = io_uring_submit(&ring);
	if (result >= 0)
		result = io_uring_wait_cqe(&ring, &completion);
	if (result < 0)
		return with_errno(result);
	result = completion->res;
	io_uring_cqe_seen(&ring, completion);
	return with_errno(result);
}

static int ring_open(const char *path, int flags)
{
	struct io_uring_sqe *request = io_uring_get_sqe(&ring);
	int fd;

	io_uring_prep_openat(request, AT_FDCWD, path, flags, 0644);
	fd = complete(request);
	return finish_with(fd, fd);
}

static int do_read(char **args)
{
	return ring_open(args[0], O_RDONLY);
}

static int do_create(char **args)
{
	return ring_open(args[0], O_WRONLY | O_CREAT | O_EXCL);
}

static int do_rename(char **args)
{
	struct io_uring_sqe *request = io_uring_get_sqe(&ring);

	io_uring_prep_renameat(request, AT_FDCWD, args[0], AT_FDCWD, args[1], 0);
	return complete(request);
}

static int do_unlink(char **args)
{
	struct io_uring_sqe *request = io_uring_get_sqe(&ring);

	io_uring_prep_unlinkat(request, AT_FDCWD, args[0], 0);
	return complete(request);
}

static int do_connect(char **args)
{
	struct io_uring_sqe *request = io_uring_get_sqe(&ring);
	struct endpoint peer = endpoint_of(args);
	int fd = socket(peer.address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	io_uring_prep_connect(request, fd, (void *)&peer.address, peer.size);
	return finish_with(fd, complete(request));
}

static int do_send(char **args)
{
	static const char payload[64];
	struct io_uring_sqe *request = io_uring_get_sqe(&ring);

	io_uring_prep_send(request, connection, payload, number(args[0]) % sizeof(payload),
			   MSG_NOSIGNAL);
	return complete(request);
}

const struct action ring_actions[] = {
	{ "read", 1, do_read },
	{ "create", 1, do_create },
	{ "rename", 2, do_rename },
	{ "unlink", 1, do_unlink },
	{ "connect", 2, do_connect },
	{ "send", 1, do_send },
	{ 0 },
};
