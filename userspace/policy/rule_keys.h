/* The keys of a rule, and which of them go together. */
#pragma once

#include "policy/document.h"

enum key {
	/* An item of `rules` has just one of these, which is its kind. */
	KEY_ALLOW,
	KEY_DENY,
	KEY_KILL,
	KEY_ASK,
	KEY_AFTER,
	KEY_INCLUDE,

	KEY_NAME,
	KEY_BECAUSE,
	KEY_PATH,
	KEY_PROGRAM,
	KEY_ARGS,
	KEY_HOST,
	KEY_PORT,
	KEY_LIST,
	KEY_SOCKET,
	KEY_METHOD,
	KEY_URL,
	KEY_AWS,
	KEY_PARAMS,
	KEY_STATEMENT,
	KEY_TABLE,
	KEY_EXCEPT,
	KEY_TYPE,
	KEY_LABEL,
	KEY_CARRY,
	KEY_WHEN,
	KEY_UNLESS,
	KEY_BY,
	KEY_UNDER,
	KEY_LIMIT,
	KEY_COUNT,
};

extern const char *const key_words[];

/* Fills the zeroed entries, and returns the item's kind. */
int rule_keys_read(struct document *document, node_t *node, struct entry entries[KEY_COUNT]);
