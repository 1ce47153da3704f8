/* Both ends of a connection that the kernel leads to the gateway. */
#include <err.h>
#include <errno.h>
#include <grp.h>
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/pidfd.h>
#include <unistd.h>

/* The kernel's programs have a structure of this name too. */
#define endpoint recorded_endpoint
#include "../../bpf/origin.h"
#undef endpoint

#include "probe.h"

/* PID DESCRIPTOR: takes the next connection of a gateway that is stopped. */
static int do_stand_in(char **args)
{
	int process = pidfd_open((pid_t)number(args[0]), 0);
	int listener = pidfd_getfd(process, (int)number(args[1]), 0);

	close(process);
	connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	return finish_with(listener, connection);
}

/* Answers with the pid, the true port and the names. */
static int do_origin(char **args)
{
	struct origin origin;
	socklen_t size = sizeof(origin);

	(void)args;
	if (getsockopt(connection, SOL_REINS, SO_REINS_ORIGIN, &origin, &size) < 0)
		return answer("none");
	for (char *end = strchr(origin.names, 0); end[1]; end = strchr(end, 0))
		*end = ',';
	return answer("%u %u %s", origin.actor.pid, origin.destination.port, origin.names);
}

/* Answers with the address and the port that getpeername() gives. */
static int do_peer(char **args)
{
	struct endpoint peer = { .size = sizeof(peer.address) };
	char address[NI_MAXHOST], port[NI_MAXSERV];

	(void)args;
	if (getpeername(connection, (void *)&peer.address, &peer.size) < 0 ||
	    getnameinfo((void *)&peer.address, peer.size, address, sizeof(address), port,
			sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		return -1;
	return answer("%s %s", address, port);
}

/* ADDRESS PORT LOCAL-ADDRESS LOCAL-PORT */
static int do_dial_from(char **args)
{
	struct endpoint peer = endpoint_of(args), local = endpoint_of(args + 2);

	connection = socket_for(&peer, SOCK_STREAM, 0);
	if (bind(connection, (void *)&local.address, local.size) < 0)
		return -1;
	return connect(connection, (void *)&peer.address, peer.size);
}

/* Resets the connection, and leaves the socket free to make another. */
static int do_hang_up(char **args)
{
	const struct sockaddr nowhere = { .sa_family = AF_UNSPEC };

	(void)args;
	return connect(connection, &nowhere, sizeof(nowhere));
}

/* LINE: sends a request with no header. */
static int do_request(char **args)
{
	return dprintf(connection, "%s\r\n\r\n", args[0]) < 0 ? -1 : 0;
}

static void *redial_often(void *peer)
{
	const struct endpoint *endpoint = peer;

	for (int i = 0; i < 100; i++) {
		/* Any failure is the other thread's doing. */
		if (connect(connection, (const void *)&endpoint->address, endpoint->size) == 0 ||
		    errno == EINPROGRESS)
			do_hang_up(NULL);
	}
	return NULL;
}

/* ADDRESS PORT ADDRESS PORT: two threads keep connecting one socket, each to its own peer. */
static int do_dial_both(char **args)
{
	struct endpoint one = endpoint_of(args), other = endpoint_of(args + 2);
	pthread_t thread;

	connection = socket_for(&one, SOCK_STREAM | SOCK_NONBLOCK, 0);
	errno = pthread_create(&thread, NULL, redial_often, &one);
	if (errno)
		return -1;
	redial_often(&other);
	return pthread_join(thread, NULL) ? -1 : close(connection);
}

/* Reads a socket option that is longer than a page, and answers whether it came whole. */
static int do_long_option(char **args)
{
	enum {
		COUNT = 2000
	};
	gid_t groups[COUNT], found[2 * COUNT];
	socklen_t size = sizeof(found);
	int ends[2];

	(void)args;
	for (gid_t i = 0; i < COUNT; i++)
		groups[i] = i;
	if (setgroups(COUNT, groups) < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 ||
	    getsockopt(ends[0], SOL_SOCKET, SO_PEERGROUPS, found, &size) < 0)
		return -1;
	return answer(size == sizeof(groups) && memcmp(found, groups, size) == 0 ? "whole" : "cut");
}

const struct action origin_actions[] = {
	{ "stand-in", 2, do_stand_in },
	{ "origin", 0, do_origin },
	{ "peer", 0, do_peer },
	{ "dial-from", 4, do_dial_from },
	{ "hang-up", 0, do_hang_up },
	{ "request", 1, do_request },
	{ "dial-both", 4, do_dial_both },
	{ "long-option", 0, do_long_option },
	{ 0 },
};
