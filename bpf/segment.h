/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#pragma once

#include "connection.h"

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
