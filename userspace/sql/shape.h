/* A text with marks for its constants. Texts of one shape have the same tokens in all but values.
 */
#pragma once

#include "base/text.h"

/* Fills at most `sql.size` bytes of `out`. Gives up on anything but plain tokens. */
bool shape_of(struct text sql, char *out, size_t *size);
