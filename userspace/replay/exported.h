/* Reads events back from what `reins export` wrote, as JSON or as protobuf with either framing. */
#pragma once

#include "base/memory.h"
#include "journal/event.h"

struct exported;

/* Both arguments must outlast it. `name` is for messages. */
struct exported *exported_open(FILE *file, const char *name);
/* Returns 1 and an event that lasts until the next call, or 0 at the end. An error is final. */
int exported_next(struct exported *exported, const struct event **event);
void exported_close(struct exported *exported);
DEFINE_CLEANUP(struct exported *, exported_close)
