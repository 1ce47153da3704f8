// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "handover.h"

#include "segment.h"

/* The socket that the kernel will give the packet to, or its listener. It must be released. */
static __always_inline struct bpf_sock *find_receiver(struct __sk_buff *skb,
						      const struct segment *segment)
{
	const struct address *from = &segment->source, *to = &segment->destination.address;
	struct bpf_sock_tuple tuple = { 0 };
	u32 size = sizeof(tuple.ipv6);

	if (address_is_ipv4(to)) {
		size = sizeof(tuple.ipv4);
		__builtin_memcpy(&tuple.ipv4.saddr, from->bytes + 12, sizeof(tuple.ipv4.saddr));
		__builtin_memcpy(&tuple.ipv4.daddr, to->bytes + 12, sizeof(tuple.ipv4.daddr));
		tuple.ipv4.sport = bpf_htons(segment->source_port);
		tuple.ipv4.dport = bpf_htons(segment->destination.port);
	} else {
		__builtin_memcpy(tuple.ipv6.saddr, from, sizeof(*from));
		__builtin_memcpy(tuple.ipv6.daddr, to, sizeof(*to));
		tuple.ipv6.sport = bpf_htons(segment->source_port);
		tuple.ipv6.dport = bpf_htons(segment->destination.port);
	}
	return segment->is_tcp ? bpf_sk_lookup_tcp(skb, &tuple, size, BPF_F_CURRENT_NETNS, 0)
			       : bpf_sk_lookup_udp(skb, &tuple, size, BPF_F_CURRENT_NETNS, 0);
}

/* Labels left on a listener pass to all its later connections, so only one with no run gets them.
 */
static __always_inline const struct connection *reach_owner(struct bpf_sock *sk, u64 labels)
{
	const struct connection *owner = connection_find(sk);

	return owner && connection_has_run(owner) ? owner : handover_prepare(sk, labels);
}

__noinline int handover_packet(struct __sk_buff *skb, const struct connection *sender,
			       const struct flow *flow)
{
	u64 labels = labels_carried_over(sender) | (flow ? flow->sends : 0);
	struct segment segment = { 0 };
	const struct connection *receiver;
	struct action *action;
	struct bpf_sock *sk;

	if (!labels || !segment_read(skb, &segment) || (segment.is_tcp && !segment.size))
		return true;
	sk = find_receiver(skb, &segment);
	if (!sk)
		return true;
	receiver = reach_owner(sk, labels);
	bpf_sk_release(sk);
	if (!receiver || !handover_is_due(receiver, labels))
		return true;
	action = connection_act(receiver, OP_ACCEPT);
	if (!action)
		return false;
	action->endpoint = (struct endpoint){ segment.source, segment.source_port,
					      segment.destination.protocol, 0 };
	action_add_value(action, FIELD_ENDPOINT, &action->endpoint);
	handover_finish(action, labels);
	return true;
}
