/* A body in S3's signed chunks, with each signature replaced. Nothing changes its length. */
#pragma once

#include "gateway/aws/signer.h"

enum {
	MAX_SIGNED_CHUNK = 8 << 20, /* its signature comes before it, so it is held whole */
	MAX_CHUNK_TRAILERS = 4096,
};

/* It starts zeroed, but for the first two. */
struct chunks {
	struct signer *signer; /* it has signed the head */
	bool has_trailers;

	/* Private. */
	enum {
		CHUNKS_LINE,
		CHUNKS_DATA,
		CHUNKS_TRAILERS,
		CHUNKS_END,
	} next;
	struct buffer held; /* a chunk with its line, or the trailers */
	size_t data_size;   /* it is claimed, by bounds_claim() */
	size_t line_size;
	struct text ready; /* of `held`, once that is signed */
};

/*
 * Takes bytes off `input`, until some are ready. Fails with -EBADMSG, or with -ENOBUFS if there is
 * no room for a chunk; it must not be fed again then.
 */
int chunks_feed(struct chunks *chunks, struct text *input);
/* Takes at most so many of the bytes that are ready. They last until the next call. */
struct text chunks_take(struct chunks *chunks, size_t most);
/* At the body's end. */
int chunks_finish(const struct chunks *chunks);
/* Leaves it zeroed. Also fits _cleanup_. */
void chunks_free(struct chunks *chunks);
