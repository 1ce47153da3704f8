/*
 * Answers a question. The first key only puts it on a page of its own, where nothing moves. The
 * second, typed after that came up, answers that question or none.
 */
#pragma once

#include "journal/event.h"

enum reply {
	REPLY_APPROVE,
	REPLY_APPROVE_ALWAYS,
	REPLY_REJECT,
};

/* `event` is that under the cursor, or NULL. */
void answering_begin(const struct event *event, enum reply reply);
