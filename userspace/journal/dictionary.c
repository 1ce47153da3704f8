#include "journal/dictionary.h"

#include "base/clock.h"

enum {
	FIRST_SLOT_COUNT = 64,
};

static uint64_t mix(uint64_t state, uint64_t word)
{
	__uint128_t product = (__uint128_t)(state ^ word) * 0x9e3779b97f4a7c15U;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t word_at(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Not zlib's CRC, which costs several times as much, and whose collisions no seed can move. */
static inline uint64_t hash_of(uint64_t seed, struct text text)
{
	uint64_t state = seed + text.size, last = 0;

	if (text.size < sizeof(last)) {
		for (size_t i = 0; i < text.size; i++)
			last = last << 8 | (uint8_t)text.bytes[i];
		return mix(state, last);
	}
#pragma GCC unroll 1 /* most texts are short */
	for (size_t i = 0; i + sizeof(last) < text.size; i += sizeof(last))
		state = mix(state, word_at(text.bytes + i));
	return mix(state, word_at(text.bytes + text.size - sizeof(last)));
}

uint64_t text_hash(uint64_t seed, struct text text)
{
	return hash_of(seed, text);
}

static uint32_t slot_after(const struct dictionary *dictionary, uint32_t slot)
{
	return (slot + 1) & (dictionary->slot_count - 1);
}

static void place(struct dictionary *dictionary, uint32_t number)
{
	struct dictionary_entry *entry = &dictionary->entries[number - 1];

	entry->slot = entry->hash & (dictionary->slot_count - 1);
	while (dictionary->slots[entry->slot])
		entry->slot = slot_after(dictionary, entry->slot);
	dictionary->slots[entry->slot] = number;
}

static __attribute__((noinline)) void grow(struct dictionary *dictionary)
{
	uint32_t count = dictionary->slot_count ? 2 * dictionary->slot_count : FIRST_SLOT_COUNT;

	/* An agent that cannot guess the seed cannot choose names that collide. */
	if (!dictionary->slot_count)
		dictionary->seed = mix(clock_ns(CLOCK_MONOTONIC), (uintptr_t)dictionary);
	free(dictionary->slots);
	dictionary->slots = xcalloc(count, sizeof(*dictionary->slots));
	dictionary->slot_count = count;
	dictionary->sizes = xreallocarray(dictionary->sizes, count / 2, sizeof(*dictionary->sizes));
	dictionary->entries =
		xreallocarray(dictionary->entries, count / 2, sizeof(*dictionary->entries));
	for (uint32_t number = 1; number <= dictionary->count; number++)
		place(dictionary, number);
}

/* The slot that holds the text's number, or else the free one that would. */
static inline uint32_t slot_of(const struct dictionary *dictionary, struct text text, uint32_t hash)
{
	for (uint32_t slot = hash & (dictionary->slot_count - 1);;
	     slot = slot_after(dictionary, slot)) {
		uint32_t number = dictionary->slots[slot];

		if (!number || (dictionary->entries[number - 1].hash == hash &&
				dictionary_text_is(dictionary, number, text)))
			return slot;
	}
}

uint32_t dictionary_find(const struct dictionary *dictionary, struct text text)
{
	if (!dictionary->count)
		return 0;
	return dictionary
		->slots[slot_of(dictionary, text, (uint32_t)hash_of(dictionary->seed, text))];
}

uint32_t dictionary_add(struct dictionary *dictionary, struct text text)
{
	uint32_t hash, slot;

	if (!text.size)
		return 0;
	if (dictionary->count == dictionary->slot_count / 2)
		grow(dictionary);
	hash = (uint32_t)hash_of(dictionary->seed, text);
	slot = slot_of(dictionary, text, hash);
	if (dictionary->slots[slot])
		return dictionary->slots[slot];
	dictionary->entries[dictionary->count] =
		(struct dictionary_entry){ (uint32_t)dictionary->bytes.size, hash, slot };
	dictionary->sizes[dictionary->count] = (uint32_t)text.size;
	buffer_append(&dictionary->bytes, text.bytes, text.size);
	return dictionary->slots[slot] = ++dictionary->count;
}

void dictionary_clear(struct dictionary *dictionary)
{
	for (uint32_t i = 0; i < dictionary->count; i++)
		dictionary->slots[dictionary->entries[i].slot] = 0;
	dictionary->count = 0;
	dictionary->bytes.size = 0;
}

void dictionary_free(struct dictionary *dictionary)
{
	buffer_free(&dictionary->bytes);
	free(dictionary->sizes);
	free(dictionary->entries);
	free(dictionary->slots);
	*dictionary = (struct dictionary){ 0 };
}
