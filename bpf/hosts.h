/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The matcher's part for hosts. Names, the blocks of `list` files and /etc/hosts are in one open
 * hash table, so a million of them cost no more than ten. It keeps no text to compare; its seed,
 * which no agent can read, keeps a false match at about one in 2^39.
 */
#pragma once

#include "portable.h"

/* Two words, aligned. The value is an offset; 0 means a free slot, which ends a search. */
struct host_entry {
	u64 bits; /* the key's low 40 bits << 24 | the value */
};

enum {
	HOST_VALUE_BITS = 24,
};

/* What a key is of. The value of the first two is a list of candidates. */
enum host_key {
	/* From its last byte to its first. A wildcard is its text after the '*', with the dot. */
	HOST_KEY_NAME,
	HOST_KEY_BLOCK,
	/* An address of /etc/hosts. Its value is a list of the offsets of a chunk for each name. */
	HOST_KEY_KNOWN,
};

static inline u64 host_key_start(u64 seed, enum host_key kind)
{
	return digest_mix(seed, kind);
}

/* Of the first `length` bits of an address. */
static inline u64 host_key_of_block(u64 seed, enum host_key kind, const struct address *address,
				    u32 length)
{
	u64 key = digest_mix(host_key_start(seed, kind), length), halves[2];

	__builtin_memcpy(halves, address->bytes, sizeof(halves));
	for (u32 i = 0; i < 2; i++) {
		u32 kept = length > 64 * i ? length - 64 * i : 0;
		u64 mask = kept >= 64 ? ~0ULL : ~(~0ULL >> kept);

		key = digest_mix(key, __builtin_bswap64(halves[i]) & mask);
	}
	return key;
}

/* The offset of the slot that a search looks at in its turn `probe`. */
static inline u32 host_slot(const struct tables_header *header, u64 key, u32 probe)
{
	u32 index = (u32)((key >> 32) * header->host_slots >> 32) + probe;

	return header->hosts +
	       2 * (index >= header->host_slots ? index - header->host_slots : index);
}

static inline struct host_entry host_entry_make(u64 key, u32 value)
{
	return (struct host_entry){ key << HOST_VALUE_BITS | value };
}

/*
 * A host's name and then its aliases (CNAMEs), each in lower case with no final dot, and ended by a
 * NUL. An empty name ends them all, so it may be the first.
 */
struct host_names {
	_Alignas(u64) char bytes[HOST_NAMES_SIZE + CHUNK_SIZE];
};

struct host {
	struct address address;
	bool has_address; /* a DNS question has none, and no rule for addresses matches it */
	struct host_names names;

	/* Private. */
	struct position position;
	struct chunk spelling;
	u64 key;
	u32 found;
};

/*
 * Judges the address and the name together, as judge() does. Each alias is judged too, by the rules
 * that name it. Returns whether all of that could be judged.
 */
int host_judge(tables_ref tables, struct matcher *matcher, struct host *host, u32 right);
/* Sets host->names to one that /etc/hosts gives host->address. Returns whether it has so many. */
int host_take_known_name(tables_ref tables, struct host *host, u32 index);
int address_is_resolver(tables_ref tables, const struct address *address);

/* An address with several names gets the mildest of their verdicts; the first wins among equals. */
static inline bool decision_is_milder(const struct decision *one, const struct decision *other)
{
	return one->verdict != other->verdict ? one->verdict < other->verdict
					      : one->would < other->would;
}
