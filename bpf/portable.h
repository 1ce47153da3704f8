/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the matcher needs from its surroundings: the pages of the tables, and a loop. */
#pragma once

#include "match.h"

enum {
	LOOP_CONTINUE,
	LOOP_STOP,
};

#ifdef __bpf__

#include "maps.h"

static __always_inline const u32 *table_page(tables_ref slot, u32 page)
{
	void *pages = bpf_map_lookup_elem(&tables_map, &slot);

	return pages ? bpf_map_lookup_elem(pages, &page) : NULL;
}

/* The verifier checks a global function once, and a static one at each call. */
#define VERIFIED_ONCE __noinline
#define repeat(times, step, context) bpf_loop(times, step, context, 0)

#else

#define VERIFIED_ONCE static
#define __noinline
#define barrier_var(variable) (void)(variable)

static inline const u32 *table_page(tables_ref tables, u32 page)
{
	size_t first = (size_t)page * PAGE_WORDS;

	return first < tables->count ? tables->words + first : NULL;
}

#define repeat(times, step, context) \
	for (u32 turn = 0; turn < (u32)(times) && (step)(turn, context) == LOOP_CONTINUE; turn++)

#endif

/* The verifier wants a callback to return 0 or 1, and does not know that a bool is either. */
static inline long stop_if(u64 condition)
{
	barrier_var(condition);
	return condition ? LOOP_STOP : LOOP_CONTINUE;
}

/* The structure of `size` bytes at a word offset, or NULL. */
static __always_inline const void *table_at(tables_ref tables, u32 offset, size_t size)
{
	const u32 *page = table_page(tables, offset / PAGE_WORDS);
	u64 index = offset % PAGE_WORDS;

	barrier_var(index);
	if (!page || index > PAGE_WORDS - size / sizeof(u32))
		return NULL;
	/* Keeps the compiler from adding before it checks. */
	barrier_var(page);
	return page + index;
}

static __always_inline const struct tables_header *table_header(tables_ref tables)
{
	return (const struct tables_header *)table_page(tables, 0);
}

static inline u32 table_word(tables_ref tables, u32 offset)
{
	const u32 *word = table_at(tables, offset, sizeof(*word));

	return word ? *word : LIST_END;
}

static inline u64 hash_mix(u64 hash, u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* Two rounds, so that without the seed no chosen difference can be cancelled by the next value. */
static inline u64 digest_mix(u64 digest, u64 value)
{
	return hash_mix(hash_mix(digest, value), 0);
}
