// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Unix sockets. They are judged by the name that their server bound, however the client spells it.
 */
#include "handover.h"
#include "place.h"

enum {
	MAX_ABSTRACT_NAME = 107,
};

struct abstract_loop {
	struct action *action;
};

/* NULs are shown as '@', as in /proc/net/unix, and those at the end are only padding. */
static long spell_step(u32 turn, struct abstract_loop *loop)
{
	struct place *place = &loop->action->file;
	char *byte = &place->text.bytes[turn % CHUNK_SIZE];

	if (*byte || !turn)
		place->length = turn + 1;
	if (!*byte)
		*byte = '@';
	return LOOP_CONTINUE;
}

/* Makes action->file of an abstract socket's sockaddr_un, which is in kernel memory. */
__noinline int abstract_locate(struct action *action, u64 name, u32 name_size)
{
	struct abstract_loop loop = { action };
	u64 size = name_size - offsetof(struct sockaddr_un, sun_path);
	struct place *place;

	barrier_var(size);
	if (!action)
		return 0;
	place = &action->file;
	place->length = place->names = 0;
	place->unfinished = false;
	if (size > MAX_ABSTRACT_NAME + 1)
		return 0;
	bpf_probe_read_kernel(place->text.bytes, size,
			      (const void *)name + offsetof(struct sockaddr_un, sun_path));
	repeat(size, spell_step, &loop);
	place->text.bytes[place->length % CHUNK_SIZE] = 0;
	place->names = 1;
	position_of_abstract(action->tables, place->positions,
			     (const struct chunk *)(place->text.bytes + 1));
	return 0;
}

/* Finds and records the name of a socket that has one. */
static __always_inline void name_socket(struct action *action, const struct unix_sock *socket)
{
	const struct unix_address *address = socket->addr;
	const struct dentry *dentry = socket->path.dentry;

	action->record.flags |= RECORD_UNIX;
	if (dentry)
		place_find(action, &action->file, dentry, false);
	else
		abstract_locate(action,
				address_of(address) +
					bpf_core_field_offset(struct unix_address, name),
				address->len);
	place_record(action, &action->file, FIELD_PATH);
}

static __always_inline struct unix_sock *if_unix(struct sock *sk)
{
	return sk && sk->__sk_common.skc_family == AF_UNIX ? bpf_skc_to_unix_sock(sk) : NULL;
}

/* A run may always talk to itself. */
static __always_inline bool is_own(u32 run, struct sock *other)
{
	const struct connection *owner = connection_find(other);

	return owner && owner->actor.run == run;
}

/* Settles the action, and lets the socket remember it. */
static __always_inline void follow_socket(struct action *action, struct sock *sk, u64 peer)
{
	struct flow *flow;

	grounds_begin(action, peer);
	action_settle(action);
	if (!action_is_allowed(action))
		return;
	if (!connection_claim(action, sk))
		action_give_up(action, 1U << RIGHT_CONNECT);
	flow = tables_need_flows(table_header(action->tables)) ? flow_make(sk) : NULL;
	if (flow)
		flow_stamp(flow, action);
}

/* `peer` is the socket that will get the data: the server, or a new one of its connections. */
static __always_inline int govern_unix(struct sock *client, struct sock *server, struct sock *peer)
{
	int slot = current_slot();
	const struct unix_sock *socket = slot < 0 ? NULL : bpf_skc_to_unix_sock(server);
	struct action *action;

	if (!socket || !socket->addr)
		return 0;
	action = action_begin(slot, OP_CONNECT);
	if (!action)
		return -EACCES;
	name_socket(action, socket);
	place_judge(action, &action->file, RIGHT_CONNECT);
	if (is_own(action->record.actor.run, server)) {
		matcher_reset(&action->matcher);
		action->matcher.situation.gain.labels = action->matcher.situation.carried = 0;
		action->record.refusal = REFUSAL_NONE;
	}
	action->quiet = rule_is_quiet(action->tables, action->matcher.decision.rule);
	follow_socket(action, client, peer_digest(address_of(peer)));
	return action_end(action);
}

static __always_inline bool is_closed(const struct sock *sk)
{
	return sk->__sk_common.skc_flags >> bpf_core_enum_value(enum sock_flags, SOCK_DEAD) & 1;
}

/* A process outside the run, which was given the socket, is neither held nor killed. */
static __always_inline int conclude_for_outsider(struct action *action)
{
	bool passes = action_is_allowed(action);

	if (!passes || !action->silent)
		action_record(action);
	action_release(action);
	return passes ? 0 : -EACCES;
}

/* A connection that was accepted has its listener's name, and is judged as that was. */
static __always_inline int govern_open(struct sock *sk, struct sock *other)
{
	const struct connection *connection = connection_find(sk);
	bool is_accepted = connection && connection_is_accepted(connection), is_inside;
	u64 peer = peer_digest(is_accepted ? 0 : address_of(other));
	const struct unix_sock *server;
	struct action *action;
	struct flow *flow;

	if (!connection || !flow_is_stale(connection, flow_find(sk), peer) ||
	    is_own(connection->actor.run, other) || is_closed(other))
		return 0;
	server = bpf_skc_to_unix_sock(is_accepted ? sk : other);
	if (!server || !server->addr)
		return 0;
	flow = flow_make(sk);
	if (!flow)
		return -EACCES;
	is_inside = connection_is_current(connection);
	action = is_inside ? action_begin(connection->run_slot, connection_op(connection))
			   : connection_act(connection, connection_op(connection));
	if (!action)
		return -EACCES;
	flow_resume(flow, action, peer);
	name_socket(action, server);
	place_judge(action, &action->file, is_accepted ? RIGHT_LISTEN : RIGHT_CONNECT);
	grounds_note(action, ASKING_PEER);
	flow_review(flow, action);
	action_settle(action);
	if (action_is_allowed(action))
		flow_stamp(flow, action);
	return is_inside ? action_end(action) : conclude_for_outsider(action);
}

/* Gives the receiver's run the labels that the sender carries. */
static __always_inline int hand_over(struct sock *sk, struct sock *other)
{
	u64 labels = labels_carried_by(current_slot()) | labels_carried_over(connection_find(sk));
	const struct connection *receiver = labels ? handover_prepare(other, labels) : NULL;
	const struct unix_sock *named = bpf_skc_to_unix_sock(other);
	struct action *action;

	if (!receiver || !handover_is_due(receiver, labels))
		return 0;
	action = connection_act(receiver, OP_ACCEPT);
	if (!action)
		return -EACCES;
	if (!named || !named->addr)
		named = bpf_skc_to_unix_sock(sk);
	action->record.flags |= RECORD_UNIX;
	if (named && named->addr)
		name_socket(action, named);
	handover_finish(action, labels);
	return 0;
}

/* A socket with a path is judged when its file is made. */
SEC("lsm/socket_bind")
int BPF_PROG(on_unix_bind, struct socket *socket, void *name, int size)
{
	struct sock *sk = socket->sk;
	const struct unix_sock *own = if_unix(sk);
	int slot = own ? current_slot() : -1;
	struct sockaddr_un start = { 0 };
	struct action *action;

	/* The kernel refuses a second name. */
	if (slot < 0 || !own || own->addr)
		return 0;
	action = action_begin(slot, OP_LISTEN);
	if (!action)
		return -EACCES;
	bpf_probe_read_kernel(&start, sizeof(start), name);
	action->record.flags |= RECORD_UNIX;
	action->silent = size < (int)sizeof(start) - 1 || start.sun_path[0];
	if (!action->silent) {
		abstract_locate(action, address_of(name), size);
		place_record(action, &action->file, FIELD_PATH);
		place_judge(action, &action->file, RIGHT_LISTEN);
	}
	follow_socket(action, sk, peer_digest(0));
	return action_end(action);
}

/* Until it is accepted, a connection belongs to the run that listens. */
static __always_inline void inherit(struct sock *fresh, struct sock *listener)
{
	const struct connection *owner = connection_find(listener);
	struct flow *flow = owner ? flow_find(listener) : NULL;
	struct connection *heir = owner ? bpf_sk_storage_get(&connections_map, fresh, NULL,
							     BPF_LOCAL_STORAGE_GET_F_CREATE)
					: NULL;

	if (!owner || !heir)
		return;
	heir->actor = owner->actor;
	heir->run_slot = owner->run_slot;
	connection_mark_accepted(heir);
	if (flow)
		bpf_sk_storage_get(&flows_map, fresh, flow, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

SEC("lsm/unix_stream_connect")
int BPF_PROG(on_unix_connect, struct sock *client, struct sock *server, struct sock *fresh)
{
	inherit(fresh, server);
	return govern_unix(client, server, fresh);
}

/* This is an event only if labels came with the connection. */
SEC("lsm/sock_graft")
int BPF_PROG(on_unix_accept, struct sock *sk)
{
	const struct unix_sock *own = if_unix(sk);
	int slot = own ? current_slot() : -1;
	struct action *action = slot < 0 ? NULL : observation_begin(slot, OP_ACCEPT);
	struct connection *connection;

	if (!own || !action)
		return 0;
	connection = connection_claim(action, sk);
	if (connection)
		connection_mark_accepted(connection);
	if (handover_collect(action, sk)) {
		name_socket(action, own);
		action_record(action);
	}
	action_release(action);
	return 0;
}

/* This is asked when a datagram socket connects, and again for each datagram. */
SEC("lsm/unix_may_send")
int BPF_PROG(on_unix_send, struct socket *client, struct socket *server)
{
	struct sock *sk = client->sk, *other = server ? server->sk : NULL;
	const struct unix_sock *own = if_unix(sk);
	int err;

	if (!own || !other)
		return 0;
	if (address_of(own->peer) != address_of(other))
		err = govern_unix(sk, other, other);
	else
		err = host_has_labels() ? govern_open(sk, other) : 0;
	return err || !host_carries() ? err : hand_over(sk, other);
}

SEC("lsm/socket_sendmsg")
int BPF_PROG(on_unix_write, struct socket *socket)
{
	const struct unix_sock *own;
	struct sock *sk, *other;
	int err;

	if (!host_has_labels())
		return 0;
	sk = socket->sk;
	own = if_unix(sk);
	other = own && sk->sk_type != SOCK_DGRAM ? own->peer : NULL;
	if (!other)
		return 0;
	err = govern_open(sk, other);
	return err || !host_carries() ? err : hand_over(sk, other);
}
