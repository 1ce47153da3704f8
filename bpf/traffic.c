// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * The packets that carry names: DNS questions and answers, and the first bytes of a connection.
 * Only here can they be read as they really leave. The socket hooks mark the sockets that matter.
 * Here too ends what those hooks cannot stop on an open socket, such as data that was queued.
 */
#include "bypass.h"
#include "handover.h"
#include "segment.h"
#include "tally.h"

enum {
	DROP,
	PASS,
};

enum {
	MAX_MESSAGES = 16, /* of DNS, in one segment */
	MAX_PIECES = 17,   /* of PACKET_SIZE, in one segment: more than a hello may take */
};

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

/* An approval of the connection covers the name that its question showed, or any if none. */
static __always_inline void hello_settle(struct action *action, const struct connection *connection,
					 struct flow *flow)
{
	grounds_begin(action, endpoint_digest(&action->endpoint));
	if (action->matcher.decision.verdict != VERDICT_ASK)
		return;
	if (flow && flow->approved[ASKING_PEER] && flow->peer == action->grounds.peer &&
	    (!connection->host.bytes[0] || host_is_named(action, &connection->host)))
		action->matcher.decision.verdict = VERDICT_ALLOW;
	endpoint_aim(action);
	action_settle_packet(action);
	if (flow && action_is_allowed(action))
		flow->approved[ASKING_HELLO] = action->grounds.asking[ASKING_PEER];
}

/*
 * A hello that cannot be read is refused wherever the address alone would have been, and where it
 * might name a taken host. Only a connection that could go round a gateway has a `route`.
 */
static __always_inline bool hello_may_leave(struct __sk_buff *skb, struct action *action,
					    struct connection *connection, struct flow *flow,
					    struct route *route, struct segment *segment)
{
	const struct situation *situation = &action->matcher.situation;
	struct hello *hello = &connection->hello;
	struct host *host = &action->host;

	if (segment->is_opaque)
		hello->result = HELLO_MALFORMED;
	if (route && !hello->seen)
		__builtin_memset(&route->request, 0, sizeof(route->request));
	for (int i = 0; i < MAX_PIECES && segment_take(skb, segment, &action->packet); i++) {
		if (route)
			proxy_feed(&route->request, &action->packet);
		if (hello_feed(hello, &action->packet) != HELLO_PENDING)
			break;
	}
	if (route && !proxy_may_leave(action, &route->request))
		return false;
	if (hello->result == HELLO_NAMELESS || (hello->result == HELLO_PENDING && !segment->size))
		return true;
	action->record.flags = RECORD_JUDGED;
	host->address = action->endpoint.address;
	host->has_address = true;
	bpf_probe_read_kernel(host->names.bytes, sizeof(hello->name), hello->name.bytes);
	if (hello->result != HELLO_NAMED)
		host->names.bytes[0] = 0;
	if (flow) {
		flow_lend_tools(flow, action);
		tallies_inherit(&action->matcher.situation.tallies, flow->counted);
	} else {
		action->matcher.situation.supposition = SUPPOSE_COUNTED;
	}
	host_decide(action, RIGHT_CONNECT);
	if (route)
		hello_judge_bypass(action, hello->result);
	action_add_value(action, FIELD_ENDPOINT, &action->endpoint);
	record_host(action, host->names.bytes);
	hello_settle(action, connection, flow);
	if (hello->result != HELLO_NAMED && action_is_refused(action))
		action->record.refusal = REFUSAL_HELLO;
	if ((action->matcher.decision.would || situation->gain.labels & ~situation->labels) &&
	    !action_is_refused(action))
		action_record(action);
	if (action_is_refused(action))
		tallies_close(&action->matcher.situation, false, false);
	return !action_is_refused(action);
}

static __always_inline struct connection *connection_of(struct __sk_buff *skb,
							struct bpf_sock **out)
{
	struct bpf_sock *sk = skb->sk;

	*out = sk ? bpf_sk_fullsock(sk) : NULL;
	return *out ? connection_find(*out) : NULL;
}

static __always_inline int judge_payload(struct __sk_buff *skb, struct bpf_sock *sk,
					 struct connection *connection, struct route *route,
					 struct segment *segment)
{
	const struct endpoint *diverted = diverted_peer(sk);
	struct action *action =
		connection_act(connection, connection->talks_dns ? OP_DNS : OP_CONNECT);
	u32 end = segment->sequence + segment->size;
	bool passes;

	if (!action)
		return DROP;
	socket_identify(action, address_of(sk), bpf_get_socket_cookie(skb));
	if (diverted)
		action->endpoint = *diverted;
	else
		action->endpoint = (struct endpoint){ action->socket.remote,
						      action->socket.remote_port, PROTOCOL_TCP, 0 };
	passes = connection->talks_dns
			 ? dns_may_leave(skb, action, connection, segment)
			 : hello_may_leave(skb, action, connection, flow_find(sk), route, segment);
	connection->next_sent = end;
	if (!passes) {
		connection->is_cut = action->socket.is_tcp;
		action_add_value(action, FIELD_SOCKET, &action->socket);
		action_record(action);
	}
	action_release(action);
	return passes ? PASS : DROP;
}

static __always_inline int follow_names(struct __sk_buff *skb, struct bpf_sock *sk,
					struct connection *connection, struct route *route,
					struct segment *segment)
{
	/* A SYN that is sent again has the same number; another one starts a new connection. */
	if (segment->is_syn && segment->sequence != connection->first_sent) {
		connection->first_sent = connection->next_sent = segment->sequence;
		connection->question_size = 0;
		__builtin_memset(&connection->hello, 0, sizeof(connection->hello));
	}
	if (!connection->talks_dns && connection->hello.result != HELLO_PENDING)
		return PASS;
	if (segment->is_tcp && !segment_resume(segment, connection->next_sent))
		return DROP;
	if (!segment->size || !connection_has_run(connection))
		return PASS;
	return judge_payload(skb, sk, connection, route, segment);
}

/* While a send waits for its answer, so does all that was queued before it. */
static __always_inline bool flow_may_leave(struct __sk_buff *skb, struct bpf_sock *sk,
					   struct connection *connection, struct endpoint *target)
{
	struct action *action;
	struct flow *flow;
	bool passes;

	if (!flow_has_stale_target(connection, flow_find(sk), address_of(sk), diverted_peer(sk),
				   target))
		return true;
	flow = flow_make(sk);
	if (!flow || (flow->is_held && sk->type == SOCK_STREAM))
		return false;
	action = connection_act(connection, connection_op(connection));
	if (!action)
		return false;
	action->endpoint = *target;
	flow_judge(flow, action, connection);
	action_settle_packet(action);
	socket_identify(action, address_of(sk), bpf_get_socket_cookie(skb));
	flow_conclude(flow, action, connection);
	passes = action_is_allowed(action);
	if (!passes || !action->silent)
		action_record(action);
	action_release(action);
	return passes;
}

SEC("cgroup_skb/egress")
int on_packet_out(struct __sk_buff *skb)
{
	struct bpf_sock *sk;
	struct connection *connection = connection_of(skb, &sk);
	struct route *route = NULL;
	struct segment segment;

	if (!connection || !sk ||
	    !(connection->talks_dns || connection->is_watched || connection->is_cut ||
	      sk->type != SOCK_STREAM || host_has_labels() || host_diverts()))
		return PASS;
	segment = (struct segment){ 0 };
	if (!segment_read(skb, &segment) || segment.is_tcp != (sk->type == SOCK_STREAM))
		segment = (struct segment){ .is_opaque = true, .size = 1 };
	if (connection->is_cut)
		return segment.size ? DROP : PASS;
	/* An empty datagram says something too. */
	if (segment.size || !segment.is_tcp) {
		if (host_diverts() && connection_meets_gateway(connection) && !diverted_peer(sk)) {
			route = route_make(sk);
			if (!route || !route_may_leave(skb, sk, connection, route))
				return DROP;
		}
		if (!flow_may_leave(skb, sk, connection, &segment.destination))
			return DROP;
	}
	if ((connection->talks_dns || connection->is_watched) &&
	    follow_names(skb, sk, connection, route, &segment) == DROP)
		return DROP;
	return !host_carries() || skb->ifindex != LOOPBACK_IFINDEX ||
			       handover_packet(skb, connection, flow_find(sk))
		       ? PASS
		       : DROP;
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
	struct connection *connection;
	struct segment segment;
	struct action *action;
	struct bpf_sock *sk;
	bool passes;

	if (!segment_may_be_from(skb, DNS_PORT))
		return PASS;
	connection = connection_of(skb, &sk);
	if (!connection || !sk || !connection->talks_dns || !connection_has_run(connection))
		return PASS;
	segment = (struct segment){ 0 };
	if (!segment_read(skb, &segment) || segment.source_port != DNS_PORT)
		return PASS;
	action = connection_act(connection, OP_DNS);
	if (!action)
		return DROP;
	passes = answers_may_enter(skb, sk, action, &segment);
	action_release(action);
	return passes ? PASS : DROP;
}
