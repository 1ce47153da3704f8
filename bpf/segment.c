// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "segment.h"

enum {
	UDP_HEADER_SIZE = 8,
	TCP_SYN = 0x02,
};

__noinline int segment_read(struct __sk_buff *skb, struct segment *segment)
{
	u8 ip[IPV4_HEADER_SIZE] = { 0 }, transport[14] = { 0 };
	u32 protocol, ipv4;

	if (!segment || bpf_skb_load_bytes(skb, 0, ip, IPV4_HEADER_SIZE) < 0)
		return false;
	if (ip[0] >> 4 == 4) {
		protocol = ip[9];
		segment->offset = (ip[0] & 15) * 4;
		__builtin_memcpy(&ipv4, ip + 12, sizeof(ipv4));
		set_ipv4(&segment->source, ipv4);
		__builtin_memcpy(&ipv4, ip + 16, sizeof(ipv4));
		set_ipv4(&segment->destination.address, ipv4);
	} else {
		protocol = ip[6];
		segment->offset = IPV6_HEADER_SIZE;
		bpf_skb_load_bytes(skb, 8, &segment->source, sizeof(struct address));
		bpf_skb_load_bytes(skb, 24, &segment->destination.address, sizeof(struct address));
	}
	segment->is_tcp = protocol == IPPROTO_TCP;
	if (protocol == IPPROTO_TCP
		    ? bpf_skb_load_bytes(skb, segment->offset, transport, sizeof(transport))
		    : protocol != IPPROTO_UDP ||
			      bpf_skb_load_bytes(skb, segment->offset, transport, UDP_HEADER_SIZE))
		return false;
	segment->source_port = transport[0] << 8 | transport[1];
	segment->destination.port = transport[2] << 8 | transport[3];
	segment->destination.protocol = segment->is_tcp ? PROTOCOL_TCP : PROTOCOL_UDP;
	segment->is_syn = transport[13] & TCP_SYN;
	segment->sequence =
		(transport[4] << 24 | transport[5] << 16 | transport[6] << 8 | transport[7]) +
		segment->is_syn;
	segment->offset += protocol == IPPROTO_TCP ? (transport[12] >> 4) * 4 : UDP_HEADER_SIZE;
	segment->size = skb->len - segment->offset;
	return skb->len >= segment->offset;
}
