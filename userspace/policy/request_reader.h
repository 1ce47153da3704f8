/* The keys `method`, `url` and `params`, from YAML. `total` is of the layer so far. */
#pragma once

#include "policy/document.h"
#include "policy/request_rule.h"

int method_read(const char *text, struct pattern_total *total, Rule *rule);
int url_read(const char *text, struct pattern_total *total, char ***list, size_t *count);
int params_read(const struct document *document, node_t *node, struct pattern_total *total,
		Rule *rule);
