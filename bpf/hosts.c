// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "hosts.h"

enum {
	ADDRESS_BITS = 128,
	MAX_PROBES = 1 << 16,
};

struct host_loop {
	tables_ref tables;
	u32 offset; /* of a list, or of the end of a name */
	u64 key;
	struct host *host;
};

static long probe_host(u32 turn, struct host_loop *loop)
{
	const struct tables_header *header = table_header(loop->tables);
	const struct host_entry *entry;

	if (!header || turn >= header->host_slots)
		return LOOP_STOP;
	entry = table_at(loop->tables, host_slot(header, loop->key, turn), sizeof(*entry));
	if (!entry || !entry->bits)
		return LOOP_STOP;
	if ((entry->bits ^ loop->key << HOST_VALUE_BITS) >> HOST_VALUE_BITS)
		return LOOP_CONTINUE;
	loop->host->found = entry->bits & ((1U << HOST_VALUE_BITS) - 1);
	return LOOP_STOP;
}

/* Returns the key's value, or 0. */
VERIFIED_ONCE int host_find(tables_ref tables, struct host *host, u64 key)
{
	struct host_loop loop = { .tables = tables, .key = key, .host = host };

	if (!host)
		return 0;
	host->found = 0;
	repeat(MAX_PROBES, probe_host, &loop);
	return (int)host->found;
}

static long add_block(u32 turn, struct host_loop *loop)
{
	const struct tables_header *header = table_header(loop->tables);
	u32 length = table_word(loop->tables, loop->offset + turn);
	struct host *host = loop->host;
	u64 key;

	if (!header || length == LIST_END)
		return LOOP_STOP;
	key = host_key_of_block(header->host_seed, HOST_KEY_BLOCK, &host->address, length);
	position_add(&host->position, (u32)host_find(loop->tables, host, key));
	return LOOP_CONTINUE;
}

VERIFIED_ONCE int host_locate_address(tables_ref tables, struct host *host)
{
	const struct tables_header *header = table_header(tables);
	struct host_loop loop = { .tables = tables, .host = host };

	if (!host)
		return 0;
	if (!host->has_address || !header) {
		host->position = (struct position){ .overflowed = !header };
		return header ? position_add(&host->position, header->anywhere) : 0;
	}
	address_spell(&host->address, host->spelling.bytes);
	position_of_address(tables, &host->position, &host->spelling);
	loop.offset = address_is_ipv4(&host->address) ? header->ipv4_lengths : header->ipv6_lengths;
	if (loop.offset)
		repeat(ADDRESS_BITS + 1, add_block, &loop);
	return 0;
}

static inline char host_name_byte(const struct host *host, u64 offset)
{
	barrier_var(offset);
	return offset < sizeof(host->names.bytes) ? host->names.bytes[offset] : 0;
}

static long measure_name(u32 turn, struct host_loop *loop)
{
	loop->host->found = turn;
	return stop_if(!host_name_byte(loop->host, loop->offset + turn));
}

static long add_suffix(u32 turn, struct host_loop *loop)
{
	struct host *host = loop->host;
	char byte = host_name_byte(host, loop->offset - 1 - turn);

	host->key = digest_mix(host->key, (u8)byte);
	if (byte == '.')
		position_add(&host->position, (u32)host_find(loop->tables, host, host->key));
	return LOOP_CONTINUE;
}

/* Adds the candidates of the name at `offset`, and returns its length. */
VERIFIED_ONCE int host_locate_name(tables_ref tables, struct host *host, u32 offset)
{
	struct host_loop loop = { .tables = tables, .offset = offset, .host = host };
	const struct tables_header *header = table_header(tables);
	u32 length;

	if (!host || !header || !header->has_names)
		return 0;
	repeat(CHUNK_SIZE, measure_name, &loop);
	length = host->found;
	if (!length)
		return 0;
	loop.offset = offset + length;
	host->key = host_key_start(header->host_seed, HOST_KEY_NAME);
	repeat(length, add_suffix, &loop);
	position_add(&host->position, (u32)host_find(tables, host, host->key));
	return (int)length;
}

__noinline int host_judge(tables_ref tables, struct matcher *matcher, struct host *host, u32 right)
{
	u32 offset = 0;

	if (!host)
		return false;
	host_locate_address(tables, host);
	for (u32 i = 0; i <= MAX_ALIASES; i++) {
		u32 length = (u32)host_locate_name(tables, host, offset);

		judge(tables, matcher, &host->position, right);
		if (host->position.overflowed)
			return false;
		if (!length)
			break;
		offset += length + 1;
		host->position.count = 0;
	}
	return true;
}

__noinline int host_take_known_name(tables_ref tables, struct host *host, u32 index)
{
	const struct tables_header *header = table_header(tables);
	const u32 *name;
	u32 offset;

	if (!host || !header)
		return false;
	offset = (u32)host_find(
		tables, host,
		host_key_of_block(header->host_seed, HOST_KEY_KNOWN, &host->address, ADDRESS_BITS));
	offset = offset ? table_word(tables, offset + index) : LIST_END;
	name = offset == LIST_END ? NULL : table_at(tables, offset, CHUNK_SIZE);
	if (!name)
		return false;
	/* The chunk is padded with NULs, of which a name leaves at least two. */
	for (size_t i = 0; i < CHUNK_SIZE / sizeof(u32); i++) {
		u32 word = name[i];

		__builtin_memcpy(
			__builtin_assume_aligned(host->names.bytes + i * sizeof(u32), sizeof(u32)),
			&word, sizeof(word));
		if (!word)
			break;
	}
	return true;
}

__noinline int address_is_resolver(tables_ref tables, const struct address *address)
{
	const struct tables_header *header = table_header(tables);

	if (!address || !header)
		return false;
	for (u32 i = 0; i < MAX_RESOLVERS && i < *(const volatile u32 *)&header->resolver_count;
	     i++) {
		const struct address *resolver = table_at(
			tables, header->resolvers + i * (u32)(sizeof(*address) / sizeof(u32)),
			sizeof(*address));

		if (resolver && address_equal(resolver, address))
			return true;
	}
	return false;
}
