/* Actions on Unix sockets, each named by a path or as @name, and on raw ones. */
#include <err.h>
#include <netinet/in.h>
#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "probe.h"

static struct pollfd bound[16];
static size_t bound_count;

struct endpoint unix_endpoint(const char *name)
{
	struct endpoint endpoint = { .address.ss_family = AF_UNIX };
	struct sockaddr_un *address = (void *)&endpoint.address;
	size_t size = strlen(name);

	if (size >= sizeof(address->sun_path))
		errx(2, "too long for a socket: %s", name);
	memcpy(address->sun_path, name, size);
	if (*name == '@')
		address->sun_path[0] = 0;
	endpoint.size = offsetof(struct sockaddr_un, sun_path) + size;
	return endpoint;
}

static int serve(const char *name, int type)
{
	struct endpoint local = unix_endpoint(name);
	int fd = socket_for(&local, type | SOCK_NONBLOCK, 0);

	if (bound_count == sizeof(bound) / sizeof(*bound))
		errx(2, "too many sockets");
	if (bind(fd, (void *)&local.address, local.size) < 0 ||
	    (type == SOCK_STREAM && listen(fd, 64) < 0))
		return finish_with(fd, -1);
	bound[bound_count++] = (struct pollfd){ .fd = fd, .events = POLLIN };
	return 0;
}

static int do_listen(char **args)
{
	return serve(args[0], SOCK_STREAM);
}

static int do_bind(char **args)
{
	return serve(args[0], SOCK_DGRAM);
}

/* No arguments. Answers whether any bound socket got a caller or a datagram since the last time. */
static int do_called(char **args)
{
	int ready = poll(bound, bound_count, 0);

	(void)args;
	for (size_t i = 0; i < bound_count; i++) {
		int caller;

		while ((caller = accept(bound[i].fd, NULL, NULL)) >= 0)
			close(caller);
		while (recv(bound[i].fd, NULL, 0, 0) >= 0)
			continue;
	}
	return ready < 0 ? -1 : answer(ready ? "yes" : "no");
}

static int call(const char *name, int type)
{
	struct endpoint peer = unix_endpoint(name);
	int fd = socket_for(&peer, type, 0);

	if (connect(fd, (void *)&peer.address, peer.size) < 0)
		return finish_with(fd, -1);
	return finish_with(fd, type == SOCK_DGRAM ? send(fd, "x", 1, 0) : 0);
}

static int do_connect(char **args)
{
	return call(args[0], SOCK_STREAM);
}

static int do_send(char **args)
{
	return call(args[0], SOCK_DGRAM);
}

static int do_sendto(char **args)
{
	struct endpoint peer = unix_endpoint(args[0]);
	int fd = socket_for(&peer, SOCK_DGRAM, 0);

	return finish_with(fd, sendto(fd, "x", 1, 0, (void *)&peer.address, peer.size));
}

/* stream|datagram: passes a byte through a new pair. */
static int do_socketpair(char **args)
{
	int type = strcmp(args[0], "stream") == 0 ? SOCK_STREAM : SOCK_DGRAM, ends[2];
	char byte = 0;

	if (socketpair(AF_UNIX, type, 0, ends) < 0)
		return -1;
	return finish_with(
		ends[0],
		finish_with(ends[1], write(ends[0], &byte, 1) < 0 ? -1 : read(ends[1], &byte, 1)));
}

/* KIND: only makes the socket. */
static int do_raw_socket(char **args)
{
	static const struct {
		const char *name;
		int family, type, protocol;
	} kinds[] = {
		{ "ipv4", AF_INET, SOCK_RAW, IPPROTO_RAW },
		{ "ipv6", AF_INET6, SOCK_RAW, IPPROTO_ICMPV6 },
		{ "packet", AF_PACKET, SOCK_RAW, 0 },
		{ "cooked-packet", AF_PACKET, SOCK_DGRAM, 0 },
		{ "old-packet", AF_INET, SOCK_PACKET, 0 },
		{ "udp-lite", AF_INET, SOCK_DGRAM, IPPROTO_UDPLITE },
		{ "multipath", AF_INET, SOCK_STREAM, IPPROTO_MPTCP },
		{ "netlink", AF_NETLINK, SOCK_RAW, 0 },
	};

	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
		if (strcmp(args[0], kinds[i].name) == 0) {
			int fd = socket(kinds[i].family, kinds[i].type, kinds[i].protocol);

			return finish_with(fd, fd);
		}
	}
	errx(2, "no kind of socket is named %s", args[0]);
}

/* No arguments. Sets a segment route, which needs no privilege, and sends nothing. */
static int do_source_route(char **args)
{
	static const unsigned char header[40] = { 0, 4, 4, 1, 1, [39] = 1 };
	int fd = socket(AF_INET6, SOCK_DGRAM, 0);

	(void)args;
	return finish_with(fd, setsockopt(fd, IPPROTO_IPV6, IPV6_RTHDR, header, sizeof(header)));
}

/* No arguments. A datagram to loopback, with an empty route among its ancillary data. */
static int do_routed_datagram(char **args)
{
	struct endpoint to = endpoint_of((char *[]){ "127.0.0.1", "8000" });
	struct cmsghdr route = { CMSG_LEN(0), IPPROTO_IP, IP_RETOPTS };
	const struct msghdr message = { &to.address, to.size, NULL, 0, &route, sizeof(route), 0 };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	(void)args;
	return fd < 0 ? -1 : finish_with(fd, sendmsg(fd, &message, 0));
}

const struct action socket_actions[] = {
	{ "unix-listen", 1, do_listen },
	{ "unix-bind", 1, do_bind },
	{ "unix-called", 0, do_called },
	{ "unix-connect", 1, do_connect },
	{ "unix-send", 1, do_send },
	{ "unix-sendto", 1, do_sendto },
	{ "socketpair", 1, do_socketpair },
	{ "source-route", 0, do_source_route },
	{ "routed-datagram", 0, do_routed_datagram },
	{ "raw-socket", 1, do_raw_socket },
	{ 0 },
};
