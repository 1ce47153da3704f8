#include "daemon/listeners.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/stat.h>

#include "base/error.h"
#include "kernel/cgroup.h"

struct search {
	uint32_t inode;
	int found;
};

static void try_process(pid_t pid, void *data)
{
	struct search *search = data;
	_cleanup_(freep) char *path = xasprintf("/proc/%d/ns/net", pid);
	_cleanup_(closep) int fd = search->found < 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && status.st_ino == search->inode)
		search->found = take_fd(&fd);
}

static int find_namespace(const struct run *run, int *out)
{
	struct search search = { run->state->view ? run->state->view->netns : 0, -1 };

	if (!search.inode)
		return 0;
	/* An attached cgroup may be empty. */
	try_process(getpid(), &search);
	try_process((pid_t)run->info->pid, &search);
	cgroup_visit_processes(run->state->cgroup, try_process, &search);
	*out = search.found;
	return *out < 0 ? fail(-ENOENT, "no process of the run is in its first network namespace")
			: 0;
}

/* A container's loopback may not be up yet. */
static int listen_on(int family, u16 *port)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address = { .any.sa_family = (sa_family_t)family };
	_cleanup_(closep) int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(address);

	if (family == AF_INET)
		address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else
		address.v6.sin6_addr = in6addr_loopback;
	if (fd < 0 || setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, &address.any, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
	    getsockname(fd, &address.any, &size) < 0)
		return fail_errno("cannot listen on the run's loopback");
	*port = ntohs(address.v4.sin_port);
	return take_fd(&fd);
}

static int listen_here(struct listeners *listeners)
{
	listeners->ipv4 = listen_on(AF_INET, &listeners->port);
	if (listeners->ipv4 < 0)
		return listeners->ipv4;
	listeners->ipv6 = listen_on(AF_INET6, &listeners->port6);
	return listeners->ipv6 < 0 && listeners->ipv6 != -EAFNOSUPPORT ? listeners->ipv6 : 0;
}

/* A socket belongs to the namespace in which it was made. */
static int listen_there(struct listeners *listeners)
{
	_cleanup_(closep) int own = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	int err;

	if (own < 0 || setns(listeners->netns, CLONE_NEWNET) < 0)
		return fail_errno("cannot enter the run's network namespace");
	err = listen_here(listeners);
	if (setns(own, CLONE_NEWNET) < 0)
		abort();
	return err;
}

int listeners_open(const struct run *run, struct listeners *out)
{
	struct listeners listeners = NO_LISTENERS;
	int err = find_namespace(run, &listeners.netns);

	if (!err)
		err = listeners.netns < 0 ? listen_here(&listeners) : listen_there(&listeners);
	if (err < 0)
		listeners_close(&listeners);
	else
		*out = listeners;
	return err;
}

void listeners_close(struct listeners *listeners)
{
	closep(&listeners->netns);
	closep(&listeners->ipv4);
	closep(&listeners->ipv6);
	*listeners = NO_LISTENERS;
}
