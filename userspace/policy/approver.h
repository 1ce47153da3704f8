/* The keys `ask_timeout` and `approver`. */
#pragma once

#include "base/string_list.h"
#include "policy/document.h"
#include "policy/policy.h"

/* Where a command with no slash is looked for, and the approver's own PATH. */
#define APPROVER_PATH "/usr/local/bin:/usr/bin:/bin"

enum {
	DEFAULT_ASK_SECONDS = 5 * 60,
	DEFAULT_APPROVER_SECONDS = 30,
	MAX_PATIENCE_SECONDS = 7 * 24 * 3600,
};

struct approver_reader {
	struct document *document;
	const char *file; /* the policy's, with no symlink */
	const char *home;
	struct warnings *warnings;
	struct strings *named; /* gets the absolute path of each file that the command may name */
};

/* A time to wait for an answer, in seconds. */
int patience_read(const struct document *document, node_t *node, uint32_t *out);
/* Could the reader have made these keys of a layer that a client sent? */
bool asking_is_sound(const Layer *layer);
/* `*out` is the caller's to free after a failure too. Its program has an absolute path. */
int approver_read(const struct approver_reader *reader, node_t *node, Approver **out);
