/* A pack's `query` rules name no host, yet `check` and `why` must be able to take it alone. */
#pragma once

#include "policy/policy.h"

/* Has it `query` rules, while none of the layers takes a host for them? */
bool layer_lacks_database(const Layer *layer, Layer *const *layers, size_t count);
/* A layer that takes a host for PostgreSQL, and decides nothing. `host` may be NULL. */
Layer *layer_standing_in(const char *host, u16 port);

static inline bool layer_is_stand_in(const Layer *layer)
{
	return !*layer->source;
}
