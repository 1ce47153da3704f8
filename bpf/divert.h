/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What a TCP socket remembers once a connect() on it was for a taken host. It is never removed. */
#pragma once

#include "connection.h"
#include "origin.h"

/* The client's side of a connection to the gateway, as both ends can tell it. */
struct handshake {
	u64 network; /* the cookie of its namespace */
	struct address client;
	u16 client_port, gateway_port;
	u32 sequence; /* of the first byte */
};

/*
 * The security hook judges a connect() before the socket is locked, so all that it can do is to
 * leave a permit. The cgroup hook, under the lock, refuses any call that the permit is not for.
 */
struct permit {
	u64 is_busy;
	struct endpoint asked; /* as the caller wrote it */
	u32 run_slot;
	bool is_taken;
	struct origin origin;
};

struct diversion {
	struct permit permit;
	/* These change only under the socket's lock. */
	bool is_diverted;
	struct handshake handshake;
	struct origin origin;
};

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct diversion);
	PINNED;
} diversions_map __weak SEC(".maps");

static __always_inline struct diversion *diversion_find(void *sk)
{
	return bpf_sk_storage_get(&diversions_map, sk, NULL, 0);
}

static __always_inline bool permit_lock(struct permit *permit)
{
	return !__sync_val_compare_and_swap(&permit->is_busy, 0, 1);
}

static __always_inline void permit_unlock(struct permit *permit)
{
	__sync_lock_test_and_set(&permit->is_busy, 0);
}

static __always_inline bool host_diverts(void)
{
	const struct contexts *contexts = all_contexts();

	return contexts && contexts->diverts;
}

/* Where the socket believes itself connected, or NULL if that is where it really is. */
static __always_inline const struct endpoint *diverted_peer(void *sk)
{
	const struct diversion *diversion = host_diverts() ? diversion_find(sk) : NULL;

	return diversion && diversion->is_diverted ? &diversion->origin.destination : NULL;
}

/* The port on which the run's gateway takes connections for that address; 0 while it is down. */
static __always_inline u16 gateway_port_for(u32 run_slot, const struct address *address)
{
	const struct run_context *context = context_in_slot(run_slot);
	const struct contexts *contexts = all_contexts();

	if (!context || !contexts || !contexts->answerer || !contexts->diverts)
		return 0;
	return address_is_ipv4(address) ? context->gateway_port : context->gateway_port6;
}
