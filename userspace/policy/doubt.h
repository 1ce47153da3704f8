/* What a rule does to a statement or a call of which it cannot be told whether the rule matches. */
#pragma once

#include "policy/evaluate.h"

/* It allows nothing, kills nobody, and hides no denial by asking. For `request_fits` to return. */
enum fit fit_in_doubt(struct matcher *matcher, const struct table_rule *row, u32 index);
