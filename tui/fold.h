/*
 * Turns events into the lines of the stream. What a process does many times in a row folds into
 * one. Lines come in pages, and no fold reaches beyond its page, so any page can be dropped and
 * read again.
 */
#pragma once

#include "journal/dictionary.h"
#include "journal/event.h"
#include "whereabouts.h"

enum {
	FLOOD = 20, /* events of one fold */
};

/* What folds together. */
enum burst_kind {
	BURST_NONE,
	BURST_READS,
	BURST_CHANGES,
	BURST_NETWORK,
	BURST_DENIALS,
};

struct entry {
	struct page *page;
	size_t index;
	struct event *event; /* the first */
	uint64_t count, last_seq;
	uint64_t targets; /* different ones, or 0 if there were too many to tell */
	bool is_fold;	  /* otherwise it is one action, even if that made two or three events */
	bool has_mixed_ops;
	struct whereabouts *whereabouts; /* of a fold of files */
};

struct page {
	struct page *previous, *next;
	struct entry **entries;
	size_t count; /* never 0 */
	size_t bytes;
};

/* A zeroed one is empty. */
struct pages {
	struct page *first, *last;
	size_t bytes;

	bool is_open; /* the last page takes more */
	struct dictionary burst_keys;
	struct burst *bursts;
	struct dictionary targets;
};

enum burst_kind burst_kind(const struct event *event);
bool is_same_burst(const struct event *one, const struct event *other);

/* Returns whether the event began a page. */
bool pages_add(struct pages *pages, const struct event *event, bool folds);
/* The first or the last. */
void pages_drop(struct pages *pages, struct page *page);
/* Moves all of `earlier` to the front. */
void pages_prepend(struct pages *pages, struct pages *earlier);
void pages_free(struct pages *pages);

static inline uint64_t page_seq(const struct page *page)
{
	return page->entries[0]->event->seq;
}
