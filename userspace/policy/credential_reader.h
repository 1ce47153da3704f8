/* The key `credentials`, from YAML. */
#pragma once

#include "policy/command.h"
#include "policy/credential.h"

/* Appends to the layer's. `total` is of the layer so far. */
int credentials_read(const struct command_reader *reader, node_t *node, struct pattern_total *total,
		     Layer *layer);
