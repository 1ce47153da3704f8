/* Warnings about `request` rules and credentials. */
#pragma once

#include "policy/evaluate.h"

/* Of what looks mistyped. `reins run` gives these too. */
void lint_request_slips(const Rule *rule, struct warnings *warnings);
/* Of what can have no effect. The policy has one layer. */
void lint_requests(const struct compiled_policy *policy, struct warnings *warnings);
/* Does `wide`, the rule of that index, take in each method, url and field that `narrow` does? */
bool request_subsumes(const struct tables *tables, const Rule *wide, u32 index, const Rule *narrow);
