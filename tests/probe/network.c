/* Actions on sockets. Unless a comment says otherwise, the arguments are an address and a port. */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "probe.h"

/* The latest of each; earlier ones stay open. */
static int listener = -1;
int connection = -1;
static char payload[1 << 16];

struct endpoint endpoint_of(char **args)
{
	struct endpoint endpoint = { 0 };
	struct sockaddr_in *v4 = (void *)&endpoint.address;
	struct sockaddr_in6 *v6 = (void *)&endpoint.address;
	in_port_t port = htons(args[1] ? number(args[1]) : 0);

	if (inet_pton(AF_INET, args[0], &v4->sin_addr) == 1) {
		v4->sin_family = AF_INET;
		v4->sin_port = port;
		endpoint.size = sizeof(*v4);
	} else if (inet_pton(AF_INET6, args[0], &v6->sin6_addr) == 1) {
		v6->sin6_family = AF_INET6;
		v6->sin6_port = port;
		endpoint.size = sizeof(*v6);
	} else {
		errx(2, "not an address: %s", args[0]);
	}
	return endpoint;
}

int socket_for(const struct endpoint *endpoint, int type, int protocol)
{
	const struct timeval patience = { .tv_sec = 30 };
	int fd = socket(endpoint->address.ss_family, type | SOCK_CLOEXEC, protocol);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0)
		err(2, "socket");
	return fd;
}

static int enable(int fd, int level, int option)
{
	return setsockopt(fd, level, option, &(int){ 1 }, sizeof(int));
}

static int keep(int *kept, int fd, int result)
{
	if (result < 0)
		return finish_with(fd, result);
	*kept = fd;
	return 0;
}

static int do_listen(char **args)
{
	struct endpoint local = endpoint_of(args);
	int fd = socket_for(&local, SOCK_STREAM, 0);

	if (enable(fd, SOL_SOCKET, SO_REUSEADDR) < 0 ||
	    bind(fd, (void *)&local.address, local.size) < 0)
		return finish_with(fd, -1);
	return keep(&listener, fd, listen(fd, 64));
}

static int do_udp_bind(char **args)
{
	struct endpoint local = endpoint_of(args);
	int fd = socket_for(&local, SOCK_DGRAM, 0);

	return finish_with(fd, bind(fd, (void *)&local.address, local.size));
}

static int do_connect(char **args)
{
	struct endpoint peer = endpoint_of(args);
	int fd = socket_for(&peer, SOCK_STREAM, 0);

	return keep(&connection, fd, connect(fd, (void *)&peer.address, peer.size));
}

static int connect_and_send(int fd, const struct endpoint *peer)
{
	if (connect(fd, (const void *)&peer->address, peer->size) < 0)
		return finish_with(fd, -1);
	return finish_with(fd, send(fd, payload, 1, 0));
}

static int do_udp_connect(char **args)
{
	struct endpoint peer = endpoint_of(args);

	return connect_and_send(socket_for(&peer, SOCK_DGRAM, 0), &peer);
}

static int do_fastopen_connect(char **args)
{
	struct endpoint peer = endpoint_of(args);
	int fd = socket_for(&peer, SOCK_STREAM, 0);

	if (enable(fd, IPPROTO_TCP, TCP_FASTOPEN_CONNECT) < 0)
		err(2, "TCP_FASTOPEN_CONNECT");
	return connect_and_send(fd, &peer);
}

static int send_once(char **args, int type, int flags)
{
	struct endpoint peer = endpoint_of(args);
	int fd = socket_for(&peer, type, 0);

	return finish_with(fd, sendto(fd, payload, 1, flags, (void *)&peer.address, peer.size));
}

static int do_sendto(char **args)
{
	return send_once(args, SOCK_DGRAM, 0);
}

static int do_fastopen(char **args)
{
	return send_once(args, SOCK_STREAM, MSG_FASTOPEN);
}

static struct msghdr message_to(struct endpoint *peer)
{
	static struct iovec byte = { payload, 1 };

	return (struct msghdr){
		.msg_name = &peer->address,
		.msg_namelen = peer->size,
		.msg_iov = &byte,
		.msg_iovlen = 1,
	};
}

static int do_sendmsg(char **args)
{
	struct endpoint peer = endpoint_of(args);
	struct msghdr message = message_to(&peer);
	int fd = socket_for(&peer, SOCK_DGRAM, 0);

	return finish_with(fd, sendmsg(fd, &message, 0));
}

/* SECOND PORT FIRST PORT: one batch of two. If it stops short, answers "sent 1". */
static int do_sendmmsg(char **args)
{
	struct endpoint first = endpoint_of(args + 2), second = endpoint_of(args);
	struct mmsghdr batch[] = { { message_to(&first), 0 }, { message_to(&second), 0 } };
	int fd = socket_for(&first, SOCK_DGRAM, 0), sent = sendmmsg(fd, batch, 2, 0);

	if (sent == 1)
		answer("sent 1");
	return finish_with(fd, sent);
}

static int ping(char **args, int type)
{
	struct endpoint peer = endpoint_of(args);
	bool v4 = peer.address.ss_family == AF_INET;
	unsigned char echo[8] = { v4 ? ICMP_ECHO : ICMP6_ECHO_REQUEST };
	int fd = socket_for(&peer, type, v4 ? IPPROTO_ICMP : IPPROTO_ICMPV6);

	return finish_with(fd, sendto(fd, echo, sizeof(echo), 0, (void *)&peer.address, peer.size));
}

/* ADDRESS */
static int do_ping(char **args)
{
	return ping(args, SOCK_DGRAM);
}

/* ADDRESS */
static int do_raw_ping(char **args)
{
	return ping(args, SOCK_RAW);
}

/* No arguments. */
static int do_accept(char **args)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	(void)args;
	return keep(&connection, fd, fd);
}

/* BYTES */
static int do_send(char **args)
{
	return send(connection, payload, number(args[0]), MSG_NOSIGNAL) < 0 ? -1 : 0;
}

/* BYTES; answers with how many came before the end. */
static int do_receive(char **args)
{
	ssize_t size = recv(connection, payload, number(args[0]), MSG_WAITALL);

	return size < 0 ? -1 : answer("%zd", size);
}

/* No arguments. */
static int do_close(char **args)
{
	(void)args;
	return close(connection);
}

const struct action network_actions[] = {
	{ "listen", 2, do_listen },
	{ "udp-bind", 2, do_udp_bind },
	{ "connect", 2, do_connect },
	{ "udp-connect", 2, do_udp_connect },
	{ "fastopen-connect", 2, do_fastopen_connect },
	{ "fastopen", 2, do_fastopen },
	{ "sendto", 2, do_sendto },
	{ "sendmsg", 2, do_sendmsg },
	{ "sendmmsg", 4, do_sendmmsg },
	{ "ping", 1, do_ping },
	{ "raw-ping", 1, do_raw_ping },
	{ "accept", 0, do_accept },
	{ "send", 1, do_send },
	{ "receive", 1, do_receive },
	{ "close", 0, do_close },
	{ 0 },
};
