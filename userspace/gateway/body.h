/* Where a body's bytes are, and where it ends, read from bytes in memory. */
#pragma once

#include "base/buffer.h"
#include "gateway/head.h"

enum framing {
	FRAMING_NONE,
	FRAMING_LENGTH,
	FRAMING_CHUNKS,
	FRAMING_CLOSE, /* only its reader knows when it is done */
};

struct body {
	enum framing framing;
	u64 length; /* with FRAMING_LENGTH */
	bool is_done;
	struct head trailers;

	/* Private. */
	u64 left;
	enum {
		CHUNK_SIZE_LINE,
		CHUNK_END,
		CHUNK_TRAILERS
	} next;
};

/* `otherwise` is for a head that states no framing. Fails if the framing is ambiguous. */
int body_begin(struct body *body, const struct head *head, enum framing otherwise);
/* Takes framing off `input`, and shows the content that follows. That is empty if there is none. */
int body_peek(struct body *body, struct text *input, struct text *content);
/* Takes so much of that content off. */
void body_take(struct body *body, struct text *input, size_t size);
void body_free(struct body *body);

/* Appends content, as a chunk if need be. */
void body_write(enum framing framing, struct text content, struct buffer *out);
