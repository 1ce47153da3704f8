// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Unix sockets. They are judged by the name that their server bound, however the client spells it.
 */
#include "unix.h"

#include "connection.h"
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

__noinline int abstract_judge(struct action *action, u64 name, u32 name_size, u32 right)
{
	struct abstract_loop loop = { action };
	u64 size = name_size - offsetof(struct sockaddr_un, sun_path);
	struct place *place;

	barrier_var(size);
	if (!action || size > MAX_ABSTRACT_NAME + 1)
		return 0;
	place = &action->file;
	place->length = 0;
	bpf_probe_read_kernel(place->text.bytes, size,
			      (const void *)name + offsetof(struct sockaddr_un, sun_path));
	repeat(size, spell_step, &loop);
	place->text.bytes[place->length % CHUNK_SIZE] = 0;
	place->unfinished = false;
	place->names = 1;
	position_of_abstract(action->tables, place->positions,
			     (const struct chunk *)(place->text.bytes + 1));
	place_record(action, place, FIELD_PATH);
	return place_judge(action, place, right);
}

/* A run may always talk to itself. */
static __always_inline bool is_own(const struct action *action, struct sock *server)
{
	const struct connection *owner = bpf_sk_storage_get(&connections_map, server, NULL, 0);

	return owner && owner->actor.run == action->record.actor.run;
}

static __always_inline int govern_unix(struct sock *server)
{
	int slot = current_slot();
	const struct unix_sock *socket = slot < 0 ? NULL : bpf_skc_to_unix_sock(server);
	const struct unix_address *address = socket ? socket->addr : NULL;
	const struct dentry *dentry;
	struct action *action;

	if (!socket || !address)
		return 0;
	action = action_begin(slot, OP_CONNECT);
	if (!action)
		return -EACCES;
	action->record.flags |= RECORD_UNIX;
	dentry = socket->path.dentry;
	if (dentry) {
		place_find(action, &action->file, dentry, false);
		place_record(action, &action->file, FIELD_PATH);
		place_judge(action, &action->file, RIGHT_CONNECT);
	} else {
		abstract_judge(action,
			       address_of(address) +
				       bpf_core_field_offset(struct unix_address, name),
			       address->len, RIGHT_CONNECT);
	}
	if (is_own(action, server)) {
		matcher_reset(&action->matcher);
		action->matcher.situation.gain.labels = action->matcher.situation.carried = 0;
		action->record.refusal = REFUSAL_NONE;
	}
	action->quiet = rule_is_quiet(action->tables, action->matcher.decision.rule);
	return action_end(action);
}

SEC("lsm/unix_stream_connect")
int BPF_PROG(on_unix_connect, struct sock *client, struct sock *server)
{
	return govern_unix(server);
}

/* This is asked when a datagram socket connects, and again for each datagram. */
SEC("lsm/unix_may_send")
int BPF_PROG(on_unix_send, struct socket *client, struct socket *server)
{
	struct sock *own = client->sk, *other = server ? server->sk : NULL;
	const struct unix_sock *socket = own ? bpf_skc_to_unix_sock(own) : NULL;

	if (!other || (socket && address_of(socket->peer) == address_of(other)))
		return 0;
	return govern_unix(other);
}
