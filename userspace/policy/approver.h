/* The keys `ask_timeout` and `approver`. */
#pragma once

#include "policy/command.h"

enum {
	DEFAULT_ASK_SECONDS = 5 * 60,
	DEFAULT_APPROVER_SECONDS = 30,
	MAX_PATIENCE_SECONDS = 7 * 24 * 3600,
};

/* A time to wait for an answer, in seconds. */
int patience_read(const struct document *document, node_t *node, uint32_t *out);
/* Could the reader have made these keys of a layer that a client sent? */
bool asking_is_sound(const Layer *layer);
/* `*out` is the caller's to free after a failure too. Its program has an absolute path. */
int approver_read(const struct command_reader *reader, node_t *node, Approver **out);
