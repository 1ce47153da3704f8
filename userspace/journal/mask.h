/* Keeps the secrets of command lines and requests out of the journal. */
#pragma once

#include "base/buffer.h"
#include "journal/event.h"

#define MASK "***"

/* Appends `argv` to `out`, with MASK for each value that looks like a secret. Was there any? */
bool mask_arguments(struct text argv, struct buffer *out);
/* The same, for a request's path and query, and for the summary of its body. */
bool mask_url(struct text url, struct buffer *out);
bool mask_body(struct text body, struct buffer *out);

static inline bool event_may_hold_secrets(const struct event *event)
{
	return event->argv.size | event->url.size | event->body.size;
}

/* Masks all three. They then lie in `store`, whose earlier content is dropped. */
void mask_event(struct event *event, struct buffer *store);
