/* How large a tree the parser would make, told from the tokens, before the library recurses on it.
 */
#pragma once

#include "sql/tokens.h"

/* NULL, or the fault that names the limit that it might pass. */
const char *weight_fault(const struct tokens *tokens);
