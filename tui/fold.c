#include "fold.h"

#include "base/clock.h"
#include "query/change.h"

enum {
	PAGE_ENTRIES = 1024,
	PAGE_BYTES = 768 << 10,
	MAX_TARGETS = 1 << 16, /* of all the folds of a page */
	SILENCE_SECONDS = 2,   /* end a burst */
	FOLD_SECONDS = 10,     /* after which a flood gets a new line, so that it stays in sight */
};

/* So many get lines of their own, before the rest of a burst folds. */
static const unsigned lines_before_fold[] = {
	[BURST_CHANGES] = 10,
	[BURST_NETWORK] = 8,
	[BURST_DENIALS] = 5,
};

struct burst {
	struct entry *entry; /* its latest, unless that takes no more */
	unsigned lines;
	uint64_t time; /* of its latest event */
};

struct burst_key {
	struct process_id process;
	uint64_t kind;
	uint64_t likeness; /* a hash of what else its events share */
};

enum burst_kind burst_kind(const struct event *event)
{
	struct file_change changes[2];

	if (event_is_denial(event))
		return BURST_DENIALS;
	if (event_is_held(event))
		return BURST_NONE;
	switch (event->op) {
	case REINS__V1__OP__OP_CONNECT:
	case REINS__V1__OP__OP_ACCEPT:
	case REINS__V1__OP__OP_CLOSE:
	case REINS__V1__OP__OP_DNS:
	case REINS__V1__OP__OP_REQUEST:
	case REINS__V1__OP__OP_QUERY:
		return BURST_NETWORK;
	case REINS__V1__OP__OP_READ:
		return BURST_READS;
	default:
		if (!op_changes_file(event->op))
			return BURST_NONE;
		/* Opening /dev/null is no more news than a read. */
		return event_changes(event, changes) ? BURST_CHANGES : BURST_READS;
	}
}

/* A flood of GETs must not hide a DELETE, another host, a credential or an error. Likewise for
 * actions, statements and tables. */
static uint64_t hash_exchange(const struct event *event)
{
	const struct text parts[] = {
		event->method,	   event->host.size ? event->host : text_of_value(&event->address),
		event->credential, event->aws,
		event->database,   event->statement,
		event->tables
	};
	uint64_t hash = (uint64_t)event->port << 16 | event->status / 100U;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		hash = text_hash(hash, parts[i]);
	return hash;
}

static struct burst_key key_of(const struct event *event)
{
	struct burst_key key = { event->actor.process, burst_kind(event), 0 };

	if (key.kind == BURST_DENIALS)
		key.likeness = text_hash(event->verdict, event->rule);
	else if (key.kind == BURST_NETWORK && event_is_gateways(event))
		key.likeness = hash_exchange(event);
	return key;
}

bool is_same_burst(const struct event *one, const struct event *other)
{
	struct burst_key keys[] = { key_of(one), key_of(other) };

	return text_equal(text_of_value(&keys[0]), text_of_value(&keys[1]));
}

static struct burst *burst_of(struct pages *pages, const struct burst_key *key)
{
	size_t count = pages->burst_keys.count;
	uint32_t number = dictionary_add(&pages->burst_keys, text_of_value(key));

	if (number > count)
		array_push(pages->bursts, count, (struct burst){ 0 });
	return &pages->bursts[number - 1];
}

/* A few reads stay in order with what the process does next. A flood of them stays one line. */
static void interrupt_reads(struct pages *pages, struct process_id process, bool even_a_flood)
{
	struct burst_key key = { process, BURST_READS, 0 };
	uint32_t number = dictionary_find(&pages->burst_keys, text_of_value(&key));
	struct burst *burst = number ? &pages->bursts[number - 1] : NULL;

	if (burst && burst->entry && (even_a_flood || burst->entry->count < FLOOD))
		burst->entry = NULL;
}

static void charge(struct pages *pages, size_t bytes)
{
	pages->last->bytes += bytes;
	pages->bytes += bytes;
}

static void close_page(struct pages *pages)
{
	pages->is_open = false;
	dictionary_free(&pages->burst_keys);
	dictionary_free(&pages->targets);
	free(take_ptr(&pages->bursts));
}

static bool is_full(const struct pages *pages, const struct event *event)
{
	const struct page *page = pages->last;

	return page->count >= PAGE_ENTRIES || page->bytes >= PAGE_BYTES ||
	       (pages->targets.count >= MAX_TARGETS &&
		event->time > page->entries[0]->event->time + FOLD_SECONDS * NS_PER_SECOND);
}

static struct entry *add_entry(struct pages *pages, const struct event *event)
{
	struct entry *entry = xcalloc(1, sizeof(*entry));
	size_t bytes = sizeof(*entry);

	if (!pages->is_open) {
		struct page *page = xcalloc(1, sizeof(*page));

		page->previous = pages->last;
		*(pages->last ? &pages->last->next : &pages->first) = page;
		pages->last = page;
		pages->is_open = true;
	}
	*entry = (struct entry){ .page = pages->last,
				 .index = pages->last->count,
				 .event = event_copy(event, &bytes),
				 .count = 1,
				 .last_seq = event->seq,
				 .targets = 1 };
	array_push(pages->last->entries, pages->last->count, entry);
	charge(pages, bytes);
	return entry;
}

static uint64_t hash_target(uint64_t seed, const struct event *event)
{
	const struct text parts[] = { event->path,
				      event->to,
				      event->host,
				      event->argv,
				      event->what,
				      event->method,
				      event->url,
				      event->aws,
				      event->database,
				      event->sql,
				      text_of_value(&event->status),
				      text_of_value(&event->address),
				      text_of_value(&event->port) };
	size_t count = event->op == REINS__V1__OP__OP_READ ? 1 : ARRAY_SIZE(parts);

	for (size_t i = 0; i < count; i++)
		seed = text_hash(seed, parts[i]);
	return seed;
}

static void count_target(struct pages *pages, struct entry *entry, const struct event *event)
{
	uint64_t hash = hash_target(text_hash(0, text_of_value(&entry->index)), event);
	uint32_t count = pages->targets.count;

	if (count < MAX_TARGETS)
		entry->targets += dictionary_add(&pages->targets, text_of_value(&hash)) > count;
	else if (!dictionary_find(&pages->targets, text_of_value(&hash)))
		entry->targets = 0;
}

static void fold_into(struct pages *pages, struct entry *entry, const struct event *event)
{
	enum burst_kind kind = burst_kind(event);

	if (entry->count++ == 1) {
		entry->targets = 0;
		count_target(pages, entry, entry->event);
		if (kind == BURST_READS || kind == BURST_CHANGES) {
			entry->whereabouts = xcalloc(1, sizeof(*entry->whereabouts));
			charge(pages, sizeof(*entry->whereabouts));
			whereabouts_add(entry->whereabouts, entry->event->path);
		}
	}
	entry->last_seq = event->seq;
	entry->has_mixed_ops |= event->op != entry->event->op;
	count_target(pages, entry, event);
	if (entry->whereabouts)
		whereabouts_add(entry->whereabouts, event->path);
}

/* One open can be a create, a write and a truncate. */
static bool is_same_open(const struct entry *entry, const struct event *event)
{
	Op first = entry->event->op;

	if (burst_kind(event) != BURST_CHANGES || !text_equal(entry->event->path, event->path))
		return false;
	if (first == REINS__V1__OP__OP_CREATE && entry->count == 1)
		return event->op == REINS__V1__OP__OP_WRITE;
	return event->op == REINS__V1__OP__OP_TRUNCATE &&
	       ((first == REINS__V1__OP__OP_WRITE && entry->count == 1) ||
		(first == REINS__V1__OP__OP_CREATE && entry->count == 2));
}

/* Returns whether the event needs a line of its own. */
static bool add_to_burst(struct pages *pages, struct burst *burst, const struct event *event)
{
	struct entry *entry;

	if (event->time > burst->time + SILENCE_SECONDS * NS_PER_SECOND)
		*burst = (struct burst){ 0 };
	burst->time = event->time;
	entry = burst->entry;
	if (entry && event->time < entry->event->time + FOLD_SECONDS * NS_PER_SECOND &&
	    (entry->is_fold || is_same_open(entry, event))) {
		fold_into(pages, entry, event);
		return false;
	}
	burst->entry = add_entry(pages, event);
	burst->entry->is_fold = burst->lines++ >= lines_before_fold[burst_kind(event)];
	return true;
}

bool pages_add(struct pages *pages, const struct event *event, bool folds)
{
	struct burst_key key = key_of(event);
	bool begins_page = !pages->is_open || is_full(pages, event), has_line = true;

	if (begins_page)
		close_page(pages);
	if (folds && key.kind != BURST_NONE)
		has_line = add_to_burst(pages, burst_of(pages, &key), event);
	else
		add_entry(pages, event);
	if (has_line && key.kind != BURST_READS)
		interrupt_reads(pages, key.process, event->op == REINS__V1__OP__OP_EXEC);
	if (event->op == REINS__V1__OP__OP_EXEC)
		interrupt_reads(pages, event->actor.parent, false);
	return begins_page;
}

void pages_drop(struct pages *pages, struct page *page)
{
	if (page == pages->last)
		close_page(pages);
	*(page->previous ? &page->previous->next : &pages->first) = page->next;
	*(page->next ? &page->next->previous : &pages->last) = page->previous;
	pages->bytes -= page->bytes;
	for (size_t i = 0; i < page->count; i++) {
		free(page->entries[i]->event);
		free(page->entries[i]->whereabouts);
		free(page->entries[i]);
	}
	free((void *)page->entries);
	free(page);
}

void pages_prepend(struct pages *pages, struct pages *earlier)
{
	close_page(earlier);
	if (!earlier->first)
		return;
	earlier->last->next = pages->first;
	*(pages->first ? &pages->first->previous : &pages->last) = earlier->last;
	pages->first = earlier->first;
	pages->bytes += earlier->bytes;
	*earlier = (struct pages){ 0 };
}

void pages_free(struct pages *pages)
{
	while (pages->last)
		pages_drop(pages, pages->last);
}
