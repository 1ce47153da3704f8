/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#pragma once

#include "connection.h"

enum {
	IPV4_HEADER_SIZE = 20,
	IPV6_HEADER_SIZE = 40,
};

/* The payload of a packet, and what its headers say. */
struct segment {
	u32 offset, size;
	u32 sequence; /* of its first byte */
	bool is_tcp, is_syn;
	bool is_opaque; /* IPsec has encrypted it, or it has IPv6 extension headers */
	u16 source_port;
	struct address source;
	struct endpoint destination;
};

/* Fails for anything but TCP or UDP right after the IP header. */
int segment_read(struct __sk_buff *skb, struct segment *segment);

/* A quick look. With false, segment_read() would fail or find another source port. */
static __always_inline bool segment_may_be_from(const struct __sk_buff *skb, u16 port)
{
	const u8 *ip = (const u8 *)(long)skb->data, *end = (const u8 *)(long)skb->data_end;
	const __be16 *source;

	if (ip + 1 > end)
		return true;
	source = (const __be16 *)(ip + (*ip >> 4 == 4 ? (*ip & 15) * 4 : IPV6_HEADER_SIZE));
	return (const u8 *)(source + 1) > end || *source == bpf_htons(port);
}
