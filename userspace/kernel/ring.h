/*
 * Reads the kernel's ring buffer. libbpf's reader gives each record's room back at once; this one
 * keeps it until the record is in the journal, so that a crash of the daemon loses nothing.
 */
#pragma once

#include <linux/bpf.h>

#include "abi.h"
#include "base/text.h"

struct ring {
	u64 *committed;	     /* the kernel may overwrite what is before this */
	const u64 *produced; /* positions count bytes since the ring was made */
	const char *data;
	u64 read;
	u64 mask; /* its size less one; a ring that an upgrade left is not of RING_SIZE */
	u32 map_id;
};

struct ring_record {
	const struct record *head;
	struct text fields[FIELD_COUNT];
};

/* Child processes do not inherit it. */
int ring_open(int fd, struct ring *out);
void ring_close(struct ring *ring);
/* Returns 1, or -EBADMSG for a malformed record. */
int record_decode(struct text bytes, struct ring_record *record);

static inline u64 ring_produced(const struct ring *ring)
{
	return __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE);
}

/* Returns whether a record was ready. */
static inline bool ring_next(struct ring *ring, struct text *bytes)
{
	const char *start = ring->data + (ring->read & ring->mask);
	u32 size;

	if (ring->read >= ring_produced(ring))
		return false;
	size = __atomic_load_n((const u32 *)start, __ATOMIC_ACQUIRE);
	if (size & BPF_RINGBUF_BUSY_BIT)
		return false;
	size &= ~(u32)BPF_RINGBUF_DISCARD_BIT;
	ring->read += (BPF_RINGBUF_HDR_SZ + size + 7) & ~7U;
	*bytes = (struct text){ start + BPF_RINGBUF_HDR_SZ, size };
	return true;
}

static inline void ring_commit(struct ring *ring)
{
	__atomic_store_n(ring->committed, ring->read, __ATOMIC_RELEASE);
}
