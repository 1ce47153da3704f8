#include "policy/host_table.h"

#include <sys/param.h>

enum {
	CHUNK_WORDS = sizeof(struct chunk) / sizeof(u32),
	VALUE_MASK = (1 << HOST_VALUE_BITS) - 1,
	READ_AHEAD = 16,
};

uint64_t tables_seed(void)
{
	static u64 seed;

	while (!seed)
		arc4random_buf(&seed, sizeof(seed));
	return seed;
}

static u64 key_of_name(const char *name)
{
	u64 key = host_key_start(tables_seed(), HOST_KEY_NAME);

	name += *name == '*';
	for (size_t i = strlen(name); i--;)
		key = digest_mix(key, (u8)name[i]);
	return key;
}

void host_table_add(struct host_table *table, const struct host_pattern *pattern, u32 candidate)
{
	const struct block *block = &pattern->block;
	u64 key;

	if (pattern->is_name) {
		key = key_of_name(pattern->name.text);
		table->has_names = true;
	} else {
		key = host_key_of_block(tables_seed(), HOST_KEY_BLOCK, &block->address,
					block->prefix);
		table->has_length[address_is_ipv4(&block->address)][block->prefix] = true;
	}
	array_push(table->added, table->added_count, (struct keyed_candidate){ key, candidate });
}

static struct host_entry *slot_at(const struct host_table *table, u64 key, u32 probe)
{
	const struct tables_header header = { .host_slots = table->slot_count };

	return &table->slots[host_slot(&header, key, probe) / 2];
}

/* The slot at which the matcher's search ends: the key's own, or a free one. */
static struct host_entry *slot_of(const struct host_table *table, u64 key)
{
	for (u32 probe = 0;; probe++) {
		struct host_entry *slot = slot_at(table, key, probe);

		if (!slot->bits || (slot->bits & ~(u64)VALUE_MASK) == host_entry_make(key, 0).bits)
			return slot;
	}
}

/*
 * Until all is in, a slot's value is a chain: the id of a pair of the chain before it and one
 * more candidate. The entries of a list so share one chain, and then one list.
 */
static void chain_candidates(const struct host_table *table, struct pool *chains)
{
	const u32 empty[] = { 0, LIST_END };

	(void)pool_add(chains, (struct span){ empty, 2 });
	for (size_t i = 0; i < table->added_count; i++) {
		const struct keyed_candidate *added = &table->added[i];
		struct host_entry *slot = slot_of(table, added->key);
		u32 pair[] = { slot->bits & VALUE_MASK, added->candidate };

		if (i + READ_AHEAD < table->added_count)
			__builtin_prefetch(slot_at(table, added[READ_AHEAD].key, 0));
		if (pool_get(chains, pair[0]).at[1] != added->candidate)
			*slot = host_entry_make(added->key,
						pool_add(chains, (struct span){ pair, 2 }));
	}
}

static u32 list_of_chain(const struct pool *chains, u32 chain, struct automata *automata)
{
	_cleanup_(numbers_free) struct numbers candidates = { 0 };

	for (; chain; chain = pool_get(chains, chain).at[0])
		numbers_push(&candidates, pool_get(chains, chain).at[1]);
	return automata_add_list(automata, &candidates);
}

void host_table_build(struct host_table *table, const Resolver *resolver, struct automata *automata)
{
	_cleanup_(pool_free) struct pool chains = { 0 };
	_cleanup_(freep) u32 *lists = NULL;

	table->slot_count = 2 * (u32)(table->added_count + (resolver ? resolver->n_known : 0));
	table->slots = xcalloc(table->slot_count, sizeof(*table->slots));
	chain_candidates(table, &chains);
	lists = xcalloc(pool_count(&chains), sizeof(*lists));
	for (u32 i = 0; i < table->slot_count; i++) {
		u32 chain = table->slots[i].bits & VALUE_MASK;

		if (chain && !lists[chain])
			lists[chain] = list_of_chain(&chains, chain, automata);
		table->slots[i].bits ^= chain ^ lists[chain];
	}
}

/* Returns the offset of `size` more bytes, which are zeroes if `bytes` is NULL. */
static u32 append(struct numbers *words, const void *bytes, size_t size)
{
	u32 offset = words->count, count = (u32)(size / sizeof(u32));

	numbers_reserve(words, count);
	if (bytes)
		memcpy(words->at + offset, bytes, size);
	else
		memset(words->at + offset, 0, size);
	words->count += count;
	return offset;
}

static void align(struct numbers *words, u32 alignment)
{
	(void)append(words, NULL, (roundup(words->count, alignment) - words->count) * sizeof(u32));
}

static u32 append_lengths(const bool *has_length, struct numbers *words)
{
	u32 offset = words->count;

	for (u32 length = 0; length <= ADDRESS_BITS; length++)
		if (has_length[length])
			numbers_push(words, length);
	if (words->count == offset)
		return 0;
	numbers_push(words, LIST_END);
	return offset;
}

static void append_known(const struct host_table *table, const Resolver *resolver,
			 struct numbers *words)
{
	u32 next;

	align(words, CHUNK_WORDS);
	next = words->count;
	for (size_t i = 0; i < resolver->n_known; i++) {
		for (size_t j = 0; j < resolver->known[i]->n_names; j++) {
			const char *name = resolver->known[i]->names[j];
			struct chunk chunk = { 0 };

			memcpy(chunk.bytes, name, strlen(name));
			(void)append(words, &chunk, sizeof(chunk));
		}
	}
	for (size_t i = 0; i < resolver->n_known; i++) {
		struct address address;
		u64 key;

		memcpy(&address, resolver->known[i]->address.data, sizeof(address));
		key = host_key_of_block(tables_seed(), HOST_KEY_KNOWN, &address, ADDRESS_BITS);
		*slot_of(table, key) = host_entry_make(key, words->count);
		for (size_t j = 0; j < resolver->known[i]->n_names; j++, next += CHUNK_WORDS)
			numbers_push(words, next);
		numbers_push(words, LIST_END);
	}
}

void host_table_append(struct host_table *table, const Resolver *resolver,
		       struct tables_header *header, struct numbers *words)
{
	if (resolver) {
		header->resolvers = resolver->n_servers ? words->count : 0;
		header->resolver_count = (u32)resolver->n_servers;
		header->resolver_netns = resolver->netns;
		for (size_t i = 0; i < resolver->n_servers; i++)
			(void)append(words, resolver->servers[i].data, sizeof(struct address));
		append_known(table, resolver, words);
	}
	header->ipv4_lengths = append_lengths(table->has_length[true], words);
	header->ipv6_lengths = append_lengths(table->has_length[false], words);
	header->has_names = table->has_names;
	header->host_seed = tables_seed();
	header->host_slots = table->slot_count;
	align(words, sizeof(*table->slots) / sizeof(u32));
	/* With the last page, so that a large table is not moved again. */
	numbers_reserve(words, 2 * table->slot_count + PAGE_WORDS);
	header->hosts = append(words, table->slots, table->slot_count * sizeof(*table->slots));
	align(words, PAGE_WORDS);
}

void host_table_free(struct host_table *table)
{
	free(table->added);
	free(table->slots);
}

static void gather_key(const struct tables *tables, u64 key, struct numbers *out)
{
	const struct tables_header *header = table_header(tables);
	const struct host_table table = {
		.slots = (struct host_entry *)(tables->words + header->hosts),
		.slot_count = header->host_slots,
	};
	u32 list = table.slot_count ? slot_of(&table, key)->bits & VALUE_MASK : 0;

	for (; list && tables->words[list] != LIST_END; list++)
		numbers_push(out, tables->words[list]);
}

void host_table_gather(const struct tables *tables, const struct host_pattern *pattern,
		       struct numbers *out)
{
	const struct tables_header *header = table_header(tables);
	const struct block *block = &pattern->block;
	u32 lengths;

	if (pattern->is_name) {
		for (const char *rest = pattern->name.text; rest; rest = strchr(rest + 1, '.'))
			gather_key(tables, key_of_name(rest), out);
		return;
	}
	lengths = address_is_ipv4(&block->address) ? header->ipv4_lengths : header->ipv6_lengths;
	for (; lengths && tables->words[lengths] <= block->prefix; lengths++)
		gather_key(tables,
			   host_key_of_block(tables_seed(), HOST_KEY_BLOCK, &block->address,
					     tables->words[lengths]),
			   out);
}
