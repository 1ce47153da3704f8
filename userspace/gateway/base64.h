#pragma once

#include "base/buffer.h"

/* Appends the standard form, with padding. */
void base64_encode(struct text bytes, struct buffer *out);
/* Takes either alphabet, with or without padding and line breaks. Adds nothing if it is not such.
 */
bool base64_decode(struct text text, struct buffer *out);
