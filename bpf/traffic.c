// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * The packets that carry names: DNS questions and answers, and the first bytes of a connection.
 * Only here can they be read as they really leave. The socket hooks mark the sockets that matter.
 */
#include "ask.h"
#include "bindings.h"
#include "connection.h"

enum {
	DROP,
	PASS,
};

enum {
	IPV6_HEADER_SIZE = 40,
	UDP_HEADER_SIZE = 8,
	TCP_SYN = 0x02,
	MAX_MESSAGES = 16, /* of DNS, in one segment */
	MAX_PIECES = 17,   /* of PACKET_SIZE, in one segment: more than a hello may take */
};

/* The payload of a packet, and what its headers say. */
struct segment {
	u32 offset, size;
	u32 sequence; /* of its first byte */
	bool is_tcp, is_syn;
	bool is_opaque; /* IPsec has encrypted it, or it has IPv6 extension headers */
	u16 source_port;
	struct address source;
};

/* Fails for anything but TCP or UDP right after the IP header. */
__noinline int segment_read(struct __sk_buff *skb, struct segment *segment)
{
	u8 ip[24] = { 0 }, transport[14] = { 0 };
	u32 protocol, ipv4;

	if (!segment || bpf_skb_load_bytes(skb, 0, ip, sizeof(ip)) < 0)
		return false;
	if (ip[0] >> 4 == 4) {
		protocol = ip[9];
		segment->offset = (ip[0] & 15) * 4;
		__builtin_memcpy(&ipv4, ip + 12, sizeof(ipv4));
		set_ipv4(&segment->source, ipv4);
	} else {
		protocol = ip[6];
		segment->offset = IPV6_HEADER_SIZE;
		__builtin_memcpy(segment->source.bytes, ip + 8, sizeof(segment->source));
	}
	segment->is_tcp = protocol == IPPROTO_TCP;
	if (protocol == IPPROTO_TCP
		    ? bpf_skb_load_bytes(skb, segment->offset, transport, sizeof(transport))
		    : protocol != IPPROTO_UDP ||
			      bpf_skb_load_bytes(skb, segment->offset, transport, UDP_HEADER_SIZE))
		return false;
	segment->source_port = transport[0] << 8 | transport[1];
	segment->is_syn = transport[13] & TCP_SYN;
	segment->sequence =
		(transport[4] << 24 | transport[5] << 16 | transport[6] << 8 | transport[7]) +
		segment->is_syn;
	segment->offset += protocol == IPPROTO_TCP ? (transport[12] >> 4) * 4 : UDP_HEADER_SIZE;
	segment->size = skb->len - segment->offset;
	return skb->len >= segment->offset;
}

static __always_inline void segment_advance(struct segment *segment, u32 size)
{
	segment->offset += size;
	segment->sequence += size;
	segment->size -= size;
}

/* Passes over what was seen before. Returns false if there is a gap. */
static __always_inline bool segment_resume(struct segment *segment, u32 next)
{
	u32 seen = next - segment->sequence;

	if (segment->size && (int)seen < 0)
		return false;
	segment_advance(segment, seen < segment->size ? seen : segment->size);
	return true;
}

/* Shows the verifier that a size is from 1 to PACKET_SIZE. */
static __always_inline u64 as_load_size(u64 size)
{
	barrier_var(size);
	size = (size - 1) % PACKET_SIZE;
	barrier_var(size);
	return size + 1;
}

/* Moves as much as fits from the segment to the packet. */
__noinline int segment_take(struct __sk_buff *skb, struct segment *segment, struct packet *packet)
{
	u64 size;

	if (!segment || !packet)
		return false;
	size = segment->size < PACKET_SIZE ? segment->size : PACKET_SIZE;
	packet->size = 0;
	if (!size ||
	    bpf_skb_load_bytes(skb, segment->offset, packet->bytes, as_load_size(size)) < 0)
		return false;
	packet->size = size;
	segment_advance(segment, size);
	return true;
}

static __always_inline void take_dns_names(struct action *action)
{
	action->record.flags = RECORD_JUDGED;
	action->host.has_address = false;
	bpf_probe_read_kernel(action->host.names.bytes, HOST_NAMES_SIZE, action->dns.names.bytes);
}

/* What cannot be read is refused if any question might have been. */
static __always_inline void give_up_question(struct action *action)
{
	const struct tables_header *header = table_header(action->tables);

	action->record.flags = RECORD_JUDGED;
	action->host.has_address = false;
	action->host.names.bytes[0] = 0;
	host_decide(action, RIGHT_CONNECT);
	action_give_up(action, !header || header->has_names ? DENIED_NETWORK : 0);
}

/* Records the question if it is allowed; the caller adds to the record of one that is not. */
__noinline int question_judge(struct action *action, u32 start, u32 end)
{
	if (!action)
		return false;
	if (dns_read_question(&action->dns, &action->packet, start, end)) {
		take_dns_names(action);
		host_decide(action, RIGHT_CONNECT);
		record_host(action, action->host.names.bytes);
	} else {
		give_up_question(action);
	}
	if (action_is_refused(action))
		return false;
	/* Asking happens at connect. */
	action->matcher.decision.verdict = VERDICT_ALLOW;
	action_record(action);
	return true;
}

/* Over TCP each question follows its size, which some clients write on its own. */
static __always_inline bool questions_judge(struct action *action, struct connection *connection)
{
	const struct packet *packet = &action->packet;

	action->question = 0;
	for (int i = 0; i < MAX_MESSAGES && action->question < packet->size; i++) {
		u32 start = action->question, size = connection->question_size;

		if (!size) {
			size = packet_u16(packet, start);
			start += 2;
		}
		connection->question_size = start == packet->size ? size : 0;
		action->question = start + size;
		if (!connection->question_size && !question_judge(action, start, start + size))
			return false;
	}
	/* Whatever is left cannot be judged. */
	return action->question >= packet->size || question_judge(action, 0, 0);
}

static __always_inline bool dns_may_leave(struct __sk_buff *skb, struct action *action,
					  struct connection *connection, struct segment *segment)
{
	/* One buffer may be cut into several datagrams, after this hook. */
	bool is_whole = !segment->is_opaque && segment_take(skb, segment, &action->packet) &&
			!segment->size && (segment->is_tcp || !skb->gso_size);

	if (is_whole && segment->is_tcp)
		return questions_judge(action, connection);
	return question_judge(action, 0, is_whole ? action->packet.size : 0);
}

/* From the socket, since the packet's own address may have been translated. */
static __always_inline void identify_socket(struct socket_id *id, struct __sk_buff *skb,
					    const struct bpf_sock *sk)
{
	*id = (struct socket_id){ .cookie = bpf_get_socket_cookie(skb),
				  .family = sk->family,
				  .device = sk->bound_dev_if,
				  .local_port = sk->src_port,
				  .remote_port = bpf_ntohs(sk->dst_port) };
	set_ipv4(&id->local, sk->src_ip4);
	set_ipv4(&id->remote, sk->dst_ip4);
	barrier();
	if (id->family == AF_INET6) {
		u32 local[] = { sk->src_ip6[0], sk->src_ip6[1], sk->src_ip6[2], sk->src_ip6[3] };
		u32 remote[] = { sk->dst_ip6[0], sk->dst_ip6[1], sk->dst_ip6[2], sk->dst_ip6[3] };

		__builtin_memcpy(id->local.bytes, local, sizeof(local));
		__builtin_memcpy(id->remote.bytes, remote, sizeof(remote));
	}
}

/* A hello that cannot be read is refused wherever the address alone would have been. */
static __always_inline bool hello_may_leave(struct __sk_buff *skb, struct action *action,
					    struct connection *connection, struct segment *segment)
{
	struct hello *hello = &connection->hello;
	struct host *host = &action->host;

	if (segment->is_opaque)
		hello->result = HELLO_MALFORMED;
	for (int i = 0; i < MAX_PIECES && segment_take(skb, segment, &action->packet); i++)
		if (hello_feed(hello, &action->packet) != HELLO_PENDING)
			break;
	if (hello->result == HELLO_NAMELESS || (hello->result == HELLO_PENDING && !segment->size))
		return true;
	action->record.flags = RECORD_JUDGED;
	action->endpoint = (struct endpoint){ action->socket.remote, action->socket.remote_port,
					      PROTOCOL_TCP, 0 };
	host->address = action->endpoint.address;
	host->has_address = true;
	bpf_probe_read_kernel(host->names.bytes, sizeof(hello->name), hello->name.bytes);
	if (hello->result != HELLO_NAMED)
		host->names.bytes[0] = 0;
	action->matcher.situation.supposition = SUPPOSE_COUNTED;
	host_decide(action, RIGHT_CONNECT);
	action_deny_unasked(action, REMARK_CANNOT_WAIT);
	action_add_value(action, FIELD_ENDPOINT, &action->endpoint);
	record_host(action, host->names.bytes);
	if (hello->result != HELLO_NAMED && action_is_refused(action))
		action->record.refusal = REFUSAL_HELLO;
	if (action->matcher.decision.would && !action_is_refused(action))
		action_record(action);
	return !action_is_refused(action);
}

static __always_inline struct connection *connection_of(struct __sk_buff *skb,
							struct bpf_sock **out)
{
	struct bpf_sock *sk = skb->sk;

	*out = sk ? bpf_sk_fullsock(sk) : NULL;
	return *out ? bpf_sk_storage_get(&connections_map, *out, NULL, 0) : NULL;
}

static __always_inline int judge_payload(struct __sk_buff *skb, const struct bpf_sock *sk,
					 struct connection *connection, struct segment *segment)
{
	struct action *action =
		connection_act(connection, connection->talks_dns ? OP_DNS : OP_CONNECT);
	u32 end = segment->sequence + segment->size;
	bool passes;

	if (!action)
		return DROP;
	identify_socket(&action->socket, skb, sk);
	passes = connection->talks_dns ? dns_may_leave(skb, action, connection, segment)
				       : hello_may_leave(skb, action, connection, segment);
	connection->next_sent = end;
	if (!passes) {
		connection->is_cut = action->socket.is_tcp = sk->type == SOCK_STREAM;
		action_add_value(action, FIELD_SOCKET, &action->socket);
		action_record(action);
	}
	action_release(action);
	return passes ? PASS : DROP;
}

SEC("cgroup_skb/egress")
int on_packet_out(struct __sk_buff *skb)
{
	struct segment segment = { 0 };
	struct bpf_sock *sk;
	struct connection *connection = connection_of(skb, &sk);

	if (!connection || !sk || !(connection->talks_dns || connection->is_watched))
		return PASS;
	if (!segment_read(skb, &segment) || segment.is_tcp != (sk->type == SOCK_STREAM))
		segment = (struct segment){ .is_opaque = true, .size = 1 };
	if (connection->is_cut)
		return segment.size ? DROP : PASS;
	/* A SYN that is sent again has the same number; another one starts a new connection. */
	if (segment.is_syn && segment.sequence != connection->first_sent) {
		connection->first_sent = connection->next_sent = segment.sequence;
		connection->question_size = 0;
		__builtin_memset(&connection->hello, 0, sizeof(connection->hello));
	}
	if (!connection->talks_dns && connection->hello.result != HELLO_PENDING)
		return PASS;
	if (segment.is_tcp && !segment_resume(&segment, connection->next_sent))
		return DROP;
	if (!segment.size || !connection_has_run(connection))
		return PASS;
	return judge_payload(skb, sk, connection, &segment);
}

/* Binds the addresses before the agent can read them. Returns false if it should come again. */
__noinline int answer_take(struct action *action, const struct packet *packet, u32 size)
{
	if (!action || !dns_read_answer(&action->dns, packet, size))
		return true;
	take_dns_names(action);
	host_decide(action, RIGHT_CONNECT);
	if (!bindings_add(action))
		return false;
	/* An alias may be refused, but that is for the connection to learn. */
	if (action->matcher.decision.verdict | action->matcher.decision.would)
		matcher_reset(&action->matcher);
	action->record.refusal = REFUSAL_NONE;
	record_host(action, action->host.names.bytes);
	action_add(action, FIELD_ADDRESSES, address_of(action->dns.addresses),
		   action->dns.count * sizeof(struct address));
	action_record(action);
	return true;
}

/* Adds to the present message. Returns whether that is complete. */
__noinline int stream_take(struct __sk_buff *skb, struct segment *segment,
			   struct dns_stream *stream)
{
	u64 stored, kept;
	u32 size;
	u8 byte = 0;

	if (!segment || !stream)
		return false;
	if (stream->seen < 2) {
		bpf_skb_load_bytes(skb, segment->offset, &byte, 1);
		stream->size = (stream->seen++ ? stream->size << 8 : 0) | byte;
		stream->message.size = 0;
		segment_advance(segment, 1);
		return stream->seen == 2 && !stream->size;
	}
	size = stream->size + 2 - stream->seen;
	if (size > segment->size)
		size = segment->size;
	stored = stream->message.size;
	kept = size < PACKET_SIZE - stored ? size : PACKET_SIZE - stored;
	barrier_var(stored);
	if (stored < PACKET_SIZE && kept &&
	    bpf_skb_load_bytes(skb, segment->offset, stream->message.bytes + stored,
			       as_load_size(kept)) == 0)
		stream->message.size += kept;
	stream->seen += size;
	segment_advance(segment, size);
	return stream->seen == stream->size + 2;
}

/* Segments are taken in order; the resolver sends again what came too early. */
static __always_inline bool stream_follow(struct __sk_buff *skb, struct action *action,
					  struct dns_stream *stream, struct segment *segment)
{
	if (segment->is_syn && !stream->seen)
		stream->next_received = segment->sequence;
	if (!segment_resume(segment, stream->next_received))
		return false;
	for (int i = 0; i < 3 * MAX_MESSAGES && segment->size; i++) {
		bool is_complete = stream_take(skb, segment, stream);

		stream->next_received = segment->sequence;
		if (is_complete) {
			answer_take(action, &stream->message, stream->size);
			stream->seen = 0;
		}
	}
	return !segment->size;
}

static __always_inline bool answers_may_enter(struct __sk_buff *skb, struct bpf_sock *sk,
					      struct action *action, struct segment *segment)
{
	struct dns_stream *stream;
	u32 size = segment->size;
	bool passes;

	if (!address_is_resolver(action->tables, &segment->source))
		return true;
	if (!segment->is_tcp)
		return !segment_take(skb, segment, &action->packet) ||
		       answer_take(action, &action->packet, size);
	stream = bpf_sk_storage_get(&dns_streams_map, sk, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (!stream || __sync_val_compare_and_swap(&stream->is_busy, 0, 1))
		return false;
	passes = stream_follow(skb, action, stream, segment);
	__sync_lock_test_and_set(&stream->is_busy, 0);
	return passes;
}

SEC("cgroup_skb/ingress")
int on_packet_in(struct __sk_buff *skb)
{
	struct segment segment = { 0 };
	struct bpf_sock *sk;
	struct connection *connection = connection_of(skb, &sk);
	struct action *action;
	bool passes;

	if (!connection || !sk || !connection->talks_dns || !connection_has_run(connection) ||
	    !segment_read(skb, &segment) || segment.source_port != DNS_PORT)
		return PASS;
	action = connection_act(connection, OP_DNS);
	if (!action)
		return DROP;
	passes = answers_may_enter(skb, sk, action, &segment);
	action_release(action);
	return passes ? PASS : DROP;
}
