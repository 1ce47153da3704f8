/* Warnings about `query` rules. Those about their hosts are in request_lint.h. */
#pragma once

#include "policy/policy.h"

void lint_queries(const Layer *layer, struct warnings *warnings);
/* Does `wide`, the rule of that index, match each statement that `narrow` does? It may miss some.
 */
bool query_subsumes(const struct tables *tables, const Rule *wide, u32 index, const Rule *narrow);
