/* Actions for a probe outside the run, which show whether an action inside had an effect. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/if_packet.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "probe.h"

static uint64_t fingerprint;
static int tap = -1;

static uint64_t mix(uint64_t hash, uint64_t value)
{
	return (hash ^ value) * 0x100000001b3;
}

/* Every write of the probe's also changes the size of a test's file, so content is not read. */
static int add_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
	const int64_t facts[] = {
		status->st_mode,	 status->st_uid,
		status->st_size,	 (int64_t)status->st_nlink,
		status->st_mtim.tv_sec,	 status->st_mtim.tv_nsec,
		(int64_t)status->st_ino, llistxattr(path, NULL, 0),
	};
	uint64_t hash = 1;

	(void)type, (void)place;
	while (*path)
		hash = mix(hash, *path++);
	for (size_t i = 0; i < sizeof(facts) / sizeof(*facts); i++)
		hash = mix(hash, facts[i]);
	fingerprint += hash;
	return 0;
}

/* FOLDER: answers with a number that changes when anything beneath it does. */
static int do_fingerprint(char **args)
{
	fingerprint = 0;
	if (nftw(args[0], add_file, 64, FTW_PHYS) < 0)
		return -1;
	return answer("%llx", (unsigned long long)fingerprint);
}

/* Starts to watch loopback, forgetting what was seen so far. */
static int do_tap(char **args)
{
	struct sockaddr_ll loopback = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ETH_P_ALL),
		.sll_ifindex = (int)if_nametoindex("lo"),
	};

	(void)args;
	if (tap >= 0) {
		while (recv(tap, NULL, 0, 0) >= 0)
			continue;
		return 0;
	}
	tap = socket(AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	return tap < 0 ? -1 : bind(tap, (void *)&loopback, sizeof(loopback));
}

union packet {
	struct ip v4;
	struct ip6_hdr v6;
	in_port_t ports[64];
};

static bool is_for(const union packet *packet, const struct endpoint *endpoint)
{
	const struct sockaddr_in *v4 = (const void *)&endpoint->address;
	const struct sockaddr_in6 *v6 = (const void *)&endpoint->address;
	bool is_v4 = packet->v4.ip_v == 4;
	size_t header = is_v4 ? sizeof(packet->v4) : sizeof(packet->v6);

	if (v4->sin_port && v4->sin_port != packet->ports[header / sizeof(in_port_t) + 1])
		return false;
	if (v4->sin_family == AF_INET)
		return is_v4 && packet->v4.ip_dst.s_addr == v4->sin_addr.s_addr;
	return !is_v4 && IN6_ARE_ADDR_EQUAL(&packet->v6.ip6_dst, &v6->sin6_addr);
}

/* ADDRESS [PORT]: answers whether a packet went there since "tap". */
static int do_reached(char **args)
{
	struct endpoint endpoint = endpoint_of(args);
	union packet packet = { 0 };

	if (tap < 0)
		return -1;
	while (recv(tap, &packet, sizeof(packet), 0) >= 0)
		if (is_for(&packet, &endpoint))
			return answer("yes");
	return answer("no");
}

/* TEXT: answers whether a packet held it since "tap". */
static int do_carried(char **args)
{
	static char packet[1 << 16];
	ssize_t size;

	if (tap < 0)
		return -1;
	while ((size = recv(tap, packet, sizeof(packet), 0)) >= 0)
		if (memmem(packet, size, args[0], strlen(args[0])))
			return answer("yes");
	return answer("no");
}

static bool region_holds(int memory, unsigned long start, unsigned long end, const char *text)
{
	static char block[1 << 20];
	size_t length = strlen(text);

	for (; start < end; start += sizeof(block) - length) {
		ssize_t size = pread(memory, block, MIN(sizeof(block), end - start), (off_t)start);

		if (size > 0 && memmem(block, size, text, length))
			return true;
	}
	return false;
}

/* PID TEXT: answers whether it is in memory that the process can write. */
static int do_remembers(char **args)
{
	static char line[2 * PATH_MAX];
	bool is_found = false;
	FILE *maps;
	int memory;

	snprintf(line, sizeof(line), "/proc/%s/mem", args[0]);
	memory = open(line, O_RDONLY | O_CLOEXEC);
	snprintf(line, sizeof(line), "/proc/%s/maps", args[0]);
	maps = memory < 0 ? NULL : fopen(line, "re");
	if (!maps)
		return finish_with(memory, -1);
	while (!is_found && fgets(line, sizeof(line), maps)) {
		char *rest;
		unsigned long start = strtoul(line, &rest, 16);
		unsigned long end = strtoul(rest + 1, &rest, 16);

		is_found = !strncmp(rest, " rw", 3) && region_holds(memory, start, end, args[1]);
	}
	fclose(maps);
	return finish_with(memory, answer(is_found ? "yes" : "no"));
}

const struct action witness_actions[] = {
	{ "remembers", 2, do_remembers },
	{ "fingerprint", 1, do_fingerprint },
	{ "tap", 0, do_tap },
	{ "reached", 1, do_reached },
	{ "carried", 1, do_carried },
	{ 0 },
};
