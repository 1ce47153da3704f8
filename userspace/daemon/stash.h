/* Messages that the next daemon will need, each in a file named for its id. */
#pragma once

#include "base/message.h"
#include "base/places.h"

enum {
	STASH_VERSION = 1,
};

struct stash {
	const char *folder;
	const ProtobufCMessageDescriptor *type; /* its field 1 is STASH_VERSION */
};

char *stash_path(const struct stash *stash, uint32_t id);
int stash_put(const struct stash *stash, uint32_t id, const void *message);
int stash_put_packed(const struct stash *stash, uint32_t id, struct text message);
/* NULL, with a cause, if there is none or it cannot be read. */
void *stash_get(const struct stash *stash, uint32_t id);
bool stash_has(const struct stash *stash, uint32_t id);
void stash_remove(const struct stash *stash, uint32_t id);
/* Those of an earlier daemon, which was killed while it wrote. */
void stash_drop_drafts(const struct stash *stash);
void stash_visit(const struct stash *stash, void (*visit)(uint32_t id));

/* Neither 0 nor all ones. */
uint32_t random_id(void);
