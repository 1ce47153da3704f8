/* Addresses, blocks and ports, as policies and questions write them. */
#pragma once

#include "match.h"

enum {
	ADDRESS_BITS = 128,
	IPV4_PREFIX = 96, /* the bits that come before an IPv4 address in its mapped form */
	BLOCK_PATTERN_SIZE = ADDRESS_SPELLING_SIZE + sizeof("[a-p]*"),
};

struct block {
	struct address address;
	unsigned prefix; /* out of ADDRESS_BITS, for IPv4 too */
};

struct address_text {
	char text[sizeof("ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255")];
};

/* Accepts IPv6 in brackets too. Sets no cause. */
bool address_parse(const char *text, struct address *out);
/* Passes over a zone, as in "fe80::1%eth0". */
bool address_parse_scoped(const char *text, struct address *out);
bool address_is_loopback(const struct address *address);
/* Is it 0.0.0.0 or ::? */
bool address_is_unspecified(const struct address *address);
/* To connect to one of those is to connect to loopback. */
void address_resolve_unspecified(struct address *address);
/* IPv4 is written in its own form. */
struct address_text address_format(const struct address *address);
/*
 * Reads "HOST" or "HOST:PORT", where IPv6 needs brackets to take a port and no port is -1. Returns
 * the host, which the caller frees, or NULL for a bad port. Sets no cause.
 */
char *endpoint_split(const char *text, int *port);
/* A single address is a block too. */
int block_parse(const char *text, struct block *out);
bool block_holds(const struct block *block, const struct address *address);
/* Writes the word pattern that matches what address_spell() writes for the block's addresses. */
void block_pattern(const struct block *block, char *pattern);

/* Reads "443" or "8000-8999" as low << 16 | high. */
int port_range_parse(const char *text, u32 *out);

static inline u16 port_range_low(u32 range)
{
	return (u16)(range >> 16);
}

static inline u16 port_range_high(u32 range)
{
	return (u16)range;
}

static inline bool ports_hold(const u32 *ranges, size_t count, u16 port)
{
	for (size_t i = 0; i < count; i++)
		if (port_range_low(ranges[i]) <= port && port <= port_range_high(ranges[i]))
			return true;
	return false;
}
