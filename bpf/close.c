// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A TCP connection is recorded when its owner closes it: the last packets may come after the run.
 */
#include "connection.h"

extern void *bpf_rdonly_cast(const void *object, u32 type) __ksym __weak;

/* Linux 6.2 and later can make a typed pointer, through which a read needs no call. */
#define TCP_READ(tcp, field) \
	(bpf_core_enum_value_exists(enum special_kfunc_type, KF_bpf_rdonly_cast) \
		 ? (tcp)->field \
		 : BPF_CORE_READ(tcp, field))

static __always_inline const struct tcp_sock *as_tcp(const struct bpf_sock *sk)
{
	const void *address = (const void *)address_of(sk);

	if (!bpf_core_enum_value_exists(enum special_kfunc_type, KF_bpf_rdonly_cast))
		return address;
	return bpf_rdonly_cast(address, bpf_core_type_id_kernel(struct tcp_sock));
}

static __always_inline u64 count_delivered(const struct tcp_sock *tcp,
					   const struct connection *connection)
{
	u64 count = TCP_READ(tcp, bytes_acked) + (TCP_READ(tcp, snd_nxt) - TCP_READ(tcp, snd_una));

	/* A client's count includes its SYN. */
	return count && !connection_is_accepted(connection) ? count - 1 : count;
}

/* The kernel's counters take SYN and FIN for bytes in some places; these are only the data. */
static __always_inline void count_traffic(struct traffic *traffic, const struct bpf_sock *socket,
					  const struct connection *connection)
{
	const struct sock *sk = (const void *)address_of(socket);
	const struct tcp_sock *tcp = as_tcp(socket);
	u32 done = bpf_core_enum_value(enum sock_flags, SOCK_DONE);
	u32 state = socket->state, next;

	*traffic = (struct traffic){ 0 };
	if (socket->protocol != IPPROTO_TCP || state == TCP_SYN_SENT)
		return;
	next = TCP_READ(tcp, snd_nxt);
	traffic->sent = TCP_READ(tcp, bytes_sent) - TCP_READ(tcp, bytes_retrans);
	/* That counter includes each try at a packet that was dropped. */
	if (connection->is_cut)
		traffic->sent = count_delivered(tcp, connection);
	else if (state == TCP_ESTABLISHED || state == TCP_CLOSE_WAIT)
		traffic->sent += TCP_READ(tcp, write_seq) - next;
	traffic->received = TCP_READ(tcp, bytes_received);
	if (traffic->received && BPF_CORE_READ(sk, __sk_common.skc_flags) >> done & 1)
		traffic->received--;
}

/* Not a probe on tcp_close: the kernel skips those while another task is preempted in one. */
SEC("cgroup/sock_release")
int on_close(struct bpf_sock *sk)
{
	struct connection *connection = connection_find(sk);
	struct action *action;

	if (!connection || !connection->is_open || !connection_has_run(connection))
		return 1;
	connection->is_open = false;
	action = connection_act(connection, OP_CLOSE);
	if (action) {
		count_traffic(&action->traffic, sk, connection);
		action_add_value(action, FIELD_ENDPOINT, &connection->peer);
		action_add_value(action, FIELD_TRAFFIC, &action->traffic);
		record_host(action, connection->host.bytes);
		action_record(action);
		action_release(action);
	}
	return 1;
}
