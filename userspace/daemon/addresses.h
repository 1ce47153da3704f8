/* The latest addresses that DNS gave a run, for its gateway to try when one does not answer. */
#pragma once

#include "journal/event.h"

/* NULL is a run that has had none. */
struct addresses;

void addresses_add(struct addresses **known, const struct event *answer);
/* The latest first, with a space after each, as far as they fit. */
void addresses_list(const struct addresses *known, struct text name, char *out, size_t size);
void addresses_free(struct addresses *known);
