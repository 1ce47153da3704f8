/* Finds runs and policies by their ids, at a cost that does not grow with their number. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "limits.h"

/* A member of what it leads to. */
struct id_entry {
	uint32_t id;
	void *owner;
	struct id_entry *next;
};

/* Zeroed is empty. The daemon draws the ids at random, so they need no hashing. */
struct id_index {
	struct id_entry *chains[2 * MAX_RUNS];
};

static inline struct id_entry **id_index_chain(struct id_index *index, uint32_t id)
{
	return &index->chains[id % (2 * MAX_RUNS)];
}

/* NULL if there is none. */
static inline void *id_index_find(struct id_index *index, uint32_t id)
{
	const struct id_entry *entry = *id_index_chain(index, id);

	while (entry && entry->id != id)
		entry = entry->next;
	return entry ? entry->owner : NULL;
}

static inline void id_index_add(struct id_index *index, struct id_entry *entry, uint32_t id,
				void *owner)
{
	*entry = (struct id_entry){ id, owner, *id_index_chain(index, id) };
	*id_index_chain(index, id) = entry;
}

static inline void id_index_remove(struct id_index *index, const struct id_entry *entry)
{
	struct id_entry **link = id_index_chain(index, entry->id);

	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
}
