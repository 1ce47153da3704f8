/* The two forms of `reins report`. */
#pragma once

#include <jansson.h>

#include "query/overview.h"

/* Without `all`, it fits the screen. */
void print_report(const RunInfo *run, const struct overview *overview, bool all);
json_t *report_to_json(const RunInfo *run, const struct overview *overview);
