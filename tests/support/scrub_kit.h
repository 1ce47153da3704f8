/* A server's side of the scrubber. */
#pragma once

#include "gateway/scrub.h"
#include "types.h"

enum {
	FRAME_FINAL = 0x80,
	FRAME_CONTINUATION = 0,
	FRAME_TEXT = 1,
	FRAME_BINARY = 2,
	FRAME_CLOSE = 8,
	FRAME_PING = 9,
};

/* The same seed gives the same numbers. */
size_t random_below(u64 *seed, size_t limit);

/* Feeds pieces of 1 to `longest` bytes, as the seed has it, and finishes. */
int scrub_in_pieces(enum scrub_mode mode, struct text input, size_t longest, u64 seed,
		    struct buffer *out);

/* `window_bits` is zlib's: 31 for gzip, 15 for deflate, -15 for deflate with no wrapper. */
void add_compressed(struct buffer *out, struct text text, int window_bits);
void add_frame(struct buffer *out, u8 first, struct text payload);
/* Returns false if the input does not start with a whole frame in its shortest form. */
bool take_frame(struct text *input, u8 *first, struct text *payload);

static inline bool text_contains(struct text text, struct text part)
{
	return text.size && memmem(text.bytes, text.size, part.bytes, part.size);
}
