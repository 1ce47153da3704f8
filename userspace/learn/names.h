/* Patterns for the names that an agent used. */
#pragma once

#include "base/buffer.h"

/*
 * Appends the pattern that matches just this name. If a policy cannot spell it, the pattern has a
 * `*` for each such part, which only a denial may use, and the result is false.
 */
bool name_spell(struct text name, struct buffer *out);
/*
 * If a part of the name looks like a number or random, appends a pattern for its like, and returns
 * true. Among other people's files (`is_crowded`), enough of it must stay to tell it from theirs.
 */
bool name_generalise(struct text name, bool is_crowded, struct buffer *out);
/* Likewise, for the copy from which `saved` is saved: its name, a separator and what varies. */
bool name_generalise_copy(struct text name, struct text saved, struct buffer *out);
/* Is it a number, a hash, a UUID or a long token? */
bool name_is_id(struct text name);
bool name_is_number(struct text name);
