/* The syntax of an HTTP/1 head, read from bytes in memory. */
#pragma once

#include <strings.h>

#include "policy/http_request.h"

enum head_kind {
	HEAD_REQUEST,
	HEAD_RESPONSE,
	HEAD_TRAILERS,
};

/* It starts zeroed, and has its own copy of its texts. */
struct head {
	struct text method, target;
	u16 status;
	struct text phrase;
	bool is_old; /* HTTP/1.0 */
	struct http_header *headers;
	size_t header_count;

	/* Private. */
	char *bytes;
	size_t scanned, lines;
};

/*
 * Returns 1 and takes the head off `input`, or 0 if it needs the same input with more behind it.
 * Fails with -E2BIG past a limit, and with -EBADMSG. The cause never quotes the input.
 */
int head_read(struct head *head, enum head_kind kind, struct text *input);
/* Leaves it zeroed. */
void head_free(struct head *head);

/* Returns how many headers have the name, and the last one's value if there is any. */
size_t head_find(const struct head *head, const char *name, struct text *value);
/* Is the word in the comma-separated list of a header with that name? */
bool head_lists(const struct head *head, const char *name, struct text word);
/* May another message follow on this connection? */
bool head_keeps_alive(const struct head *head);
/* Removes the headers that are for one hop alone, but not those that frame the body. */
void head_drop_hop_headers(struct head *head);
void head_drop(struct head *head, const char *name);

/* Takes the next word off a comma-separated list. Returns false at its end. */
bool list_next(struct text *list, struct text *word);

static inline bool text_equal_caseless(struct text one, struct text other)
{
	return one.size == other.size &&
	       (!one.size || !strncasecmp(one.bytes, other.bytes, one.size));
}

static inline bool is_word(struct text text, const char *word)
{
	return text_equal_caseless(text, text_of(word));
}

static inline void text_skip(struct text *text, size_t size)
{
	if (size)
		*text = (struct text){ text->bytes + size, text->size - size };
}
