/* Numbers above zero, with their units. */
#pragma once

#include <stdint.h>

#include "policy/document.h"

/* In bytes, in seconds, and with no unit. */
extern const struct measure measure_size, measure_time, measure_count;

int quantity_read(const struct document *document, node_t *node, const struct measure *measure,
		  uint64_t *out);
