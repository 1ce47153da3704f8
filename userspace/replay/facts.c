/* A name is known by its hash alone. A dictionary's texts would take a third of a replay's time. */
#include "replay/facts.h"

#include "base/clock.h"
#include "journal/dictionary.h"

enum {
	FIRST_SLOT_COUNT = 1024,
};

struct fact_slot {
	uint64_t key; /* 0 if it is free */
	struct fact fact;
};

struct formatted endpoint_name(const struct event *event)
{
	struct formatted name;

	(void)snprintf(name.text, sizeof(name.text), "%u %.41s", event->port,
		       event_address(event).text);
	return name;
}

static uint64_t key_of(const struct facts *facts, struct text name)
{
	return text_hash(facts->seed, name) ?: 1;
}

/* The one that has the key, or else the free one that would. */
static struct fact_slot *slot_of(const struct facts *facts, uint64_t key)
{
	for (uint64_t place = key;; place++) {
		struct fact_slot *slot = &facts->slots[place & (facts->slot_count - 1)];

		if (!slot->key || slot->key == key)
			return slot;
	}
}

static void grow(struct facts *facts)
{
	const struct facts old = *facts;

	facts->seed = old.seed ?: clock_ns(CLOCK_MONOTONIC);
	facts->slot_count = 2 * old.slot_count ?: FIRST_SLOT_COUNT;
	facts->slots = xcalloc(facts->slot_count, sizeof(*facts->slots));
	for (size_t i = 0; i < old.slot_count; i++)
		if (old.slots[i].key)
			*slot_of(facts, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

struct fact facts_about(const struct facts *facts, struct text name)
{
	return facts->count && name.size ? slot_of(facts, key_of(facts, name))->fact
					 : (struct fact){ 0 };
}

/* It lasts until the next call. */
static struct fact *fact_for(struct facts *facts, struct text name)
{
	struct fact_slot *slot;
	uint64_t key;

	if (2 * facts->count >= facts->slot_count)
		grow(facts);
	key = key_of(facts, name);
	slot = slot_of(facts, key);
	facts->count += !slot->key;
	slot->key = key;
	return &slot->fact;
}

static void learn_folders_above(struct facts *facts, struct text path)
{
	for (const char *slash; path.size && (slash = memrchr(path.bytes, '/', path.size));) {
		struct fact *fact;

		path.size = (size_t)(slash - path.bytes);
		fact = fact_for(facts, path);
		if (fact->kind == FILE_FOLDER)
			return;
		fact->was_folder |= fact->kind == FILE_UNKNOWN;
		fact->kind = FILE_FOLDER;
		fact->exists = true;
	}
}

static void learn_kind(struct facts *facts, struct text path, enum file_kind kind)
{
	struct fact *fact = fact_for(facts, path);

	fact->kind = (u8)kind;
	fact->exists = true;
}

static void learn_effect(struct facts *facts, const struct event *event)
{
	switch (event->op) {
	case REINS__V1__OP__OP_CREATE:
	case REINS__V1__OP__OP_WRITE:
		learn_kind(facts, event->path, FILE_PLAIN);
		break;
	case REINS__V1__OP__OP_MKDIR:
		learn_kind(facts, event->path, FILE_FOLDER);
		break;
	case REINS__V1__OP__OP_SYMLINK:
		learn_kind(facts, event->path, FILE_SYMLINK);
		break;
	case REINS__V1__OP__OP_LISTEN:
		learn_kind(facts, event->path, FILE_SOCKET);
		break;
	case REINS__V1__OP__OP_LINK:
	case REINS__V1__OP__OP_RENAME:
		learn_kind(facts, event->to, facts_about(facts, event->path).kind);
		learn_folders_above(facts, event->to);
		fact_for(facts, event->path)->exists = event->op == REINS__V1__OP__OP_LINK;
		break;
	case REINS__V1__OP__OP_DELETE:
		fact_for(facts, event->path)->exists = false;
		break;
	default:
		break;
	}
}

void facts_learn(struct facts *facts, const struct event *event)
{
	if (event_is_gateways(event))
		fact_for(facts, text_of(endpoint_name(event).text))->was_relayed = true;
	if (event->addrs.size)
		fact_for(facts, event->host)->was_looked_up = true;
	if (!event->verdict || !event->path.size || event->truncated)
		return;
	learn_folders_above(facts, event->path);
	if (event_is_held(event))
		fact_for(facts, event->path)->was_asked = true;
	if (event_went_ahead(event))
		learn_effect(facts, event);
}

void facts_free(struct facts *facts)
{
	free(facts->slots);
	*facts = (struct facts){ 0 };
}
