/* Makes a block's body. ISA-L does it in a fourth of zlib's instructions, and as small. */
#pragma once

#include "base/buffer.h"

struct deflater;

/* For free(). */
struct deflater *deflater_new(void);
/* Appends one raw deflate stream of `noise`, which is only stored, and `rest`. Each is below 2 GiB.
 */
int deflater_append(struct deflater *deflater, struct text noise, struct text rest,
		    struct buffer *out);
