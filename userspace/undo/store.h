/*
 * One user's undo store: objects that are named by their content, and a timeline for each run. It
 * is reached only through its folder's descriptor. Several processes may use it at once.
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

struct object_id {
	uint8_t bytes[32];
};

struct store;

/*
 * An empty folder becomes a store. `limit` is the size that it may grow to, or 0 for any. It
 * borrows `folder`. Here and elsewhere, -EPROTONOSUPPORT is a later version, and -EBADMSG is
 * damage.
 */
int store_open(int folder, uint64_t limit, struct store **out);
void store_close(struct store *store);
/* Scans leave out the store's folder, or else this one above it. It borrows `home`, or NULL. */
void store_set_home(struct store *store, const char *home);

static inline void store_closep(struct store **store)
{
	store_close(*store);
}

/* These two check the content against its name before they give any of it. The first appends. */
int store_read(struct store *store, const struct object_id *id, struct buffer *out);
int store_copy(struct store *store, const struct object_id *id, int fd);
