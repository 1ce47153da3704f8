/* A body's way through S3's signed chunks. */
#pragma once

#include "gateway/aws/chunks.h"

/* Feeds and takes at most `step` bytes at a time, and finishes. Leaves the chunks zeroed. */
static inline int sign_in_pieces(struct chunks *chunks, struct text body, size_t step,
				 struct buffer *out)
{
	struct text piece = { 0 };
	int err = 0;

	while (!err && (piece.size || body.size)) {
		struct text ready;

		if (!piece.size)
			piece = text_take(&body, step);
		err = chunks_feed(chunks, &piece);
		while (!err && (ready = chunks_take(chunks, step)).size)
			buffer_add(out, ready);
	}
	err = err ?: chunks_finish(chunks);
	chunks_free(chunks);
	return err;
}
