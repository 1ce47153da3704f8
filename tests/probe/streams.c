/*
 * Sockets of any kind that stay open. KIND is tcp, udp, stream, seqpacket or datagram; the first
 * two take an address and a port, and the rest the name of a Unix socket.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "probe.h"

static char payload[1 << 16];

/* The descriptor of a kept socket, above those that are in use. */
static int kept(const char *name)
{
	return 200 + (int)number(name);
}

static int type_of(const char *kind)
{
	if (strcmp(kind, "udp") == 0 || strcmp(kind, "datagram") == 0)
		return SOCK_DGRAM;
	return strcmp(kind, "seqpacket") == 0 ? SOCK_SEQPACKET : SOCK_STREAM;
}

static struct endpoint open_socket(char **args)
{
	struct endpoint endpoint = args[2] ? endpoint_of(args + 1) : unix_endpoint(args[1]);

	connection = socket_for(&endpoint, type_of(args[0]), 0);
	return endpoint;
}

/* KIND TARGET... */
static int do_dial(char **args)
{
	struct endpoint peer = open_socket(args);

	return connect(connection, (void *)&peer.address, peer.size);
}

/* ADDRESS PORT: connects the same socket again. */
static int do_redial(char **args)
{
	struct endpoint peer = endpoint_of(args);

	return connect(connection, (void *)&peer.address, peer.size);
}

/* KIND TARGET... */
static int do_offer(char **args)
{
	struct endpoint local = open_socket(args);

	if (setsockopt(connection, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(connection, (void *)&local.address, local.size) < 0)
		return -1;
	return type_of(args[0]) == SOCK_DGRAM ? 0 : listen(connection, 8);
}

/* The socket gives way to its next connection. */
static int do_pick_up(char **args)
{
	(void)args;
	connection = accept4(connection, NULL, NULL, SOCK_CLOEXEC);
	return connection;
}

/* NUMBER: keeps the socket under it. */
static int do_keep(char **args)
{
	return dup3(connection, kept(args[0]), O_CLOEXEC);
}

/* NUMBER ACTION...: on a socket that was kept. */
static int do_on(char **args)
{
	connection = kept(args[0]);
	return perform(args + 1);
}

/* PID NUMBER: takes a copy of another process's socket. */
static int do_borrow(char **args)
{
	int process = pidfd_open((pid_t)number(args[0]), 0);

	connection = pidfd_getfd(process, kept(args[1]), 0);
	return finish_with(process, connection);
}

/* Answers with how many bytes have come since the last time. */
static int do_drain(char **args)
{
	ssize_t total = 0, size;

	(void)args;
	while ((size = recv(connection, payload, sizeof(payload), MSG_DONTWAIT)) > 0)
		total += size;
	return answer("%zd", total);
}

/* Sends until the peer takes no more, and some stays queued. Answers with how much that was. */
static int do_fill(char **args)
{
	ssize_t total = 0, size;

	(void)args;
	while ((size = send(connection, payload, sizeof(payload), MSG_DONTWAIT)) > 0)
		total += size;
	return errno == EAGAIN ? answer("%zd", total) : -1;
}

/* Sends a datagram back to where it came from. */
static int do_echo(char **args)
{
	struct endpoint peer = { .size = sizeof(peer.address) };
	ssize_t size = recvfrom(connection, payload, sizeof(payload), 0, (void *)&peer.address,
				&peer.size);

	(void)args;
	return size < 0 ? -1
			: (int)sendto(connection, payload, size, 0, (void *)&peer.address,
				      peer.size);
}

/* ADDRESS PORT: begins a datagram, which the next send ends. */
static int do_cork(char **args)
{
	struct endpoint peer = endpoint_of(args);

	connection = socket_for(&peer, SOCK_DGRAM, 0);
	return (int)sendto(connection, payload, 1, MSG_MORE, (void *)&peer.address, peer.size);
}

/* BYTES */
static int do_splice(char **args)
{
	size_t size = number(args[0]);
	int ends[2];

	if (pipe(ends) < 0 || write(ends[1], payload, size) < 0)
		err(2, "pipe");
	return finish_with(ends[0],
			   finish_with(ends[1], splice(ends[0], NULL, connection, NULL, size, 0)));
}

const struct action stream_actions[] = {
	{ "dial", 2, do_dial },
	{ "redial", 2, do_redial },
	{ "offer", 2, do_offer },
	{ "pick-up", 0, do_pick_up },
	{ "keep", 1, do_keep },
	{ "on", 2, do_on },
	{ "borrow", 2, do_borrow },
	{ "drain", 0, do_drain },
	{ "fill", 0, do_fill },
	{ "echo", 0, do_echo },
	{ "cork", 2, do_cork },
	{ "splice", 1, do_splice },
	{ 0 },
};
