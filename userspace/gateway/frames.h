/* Scrubs the messages in a server's WebSocket frames (RFC 6455). */
#pragma once

#include "gateway/sieve.h"
#include "types.h"

/* It starts zeroed. */
struct frames {
	u8 head[10];
	u8 head_size;
	u64 left; /* of the frame's payload */
	bool in_message;
	bool is_streamed; /* the head has gone out, so the length is fixed */
	struct buffer gathered;
	struct sieve sieve; /* of the message, across its fragments */
};

/* Takes some bytes off `input`, which has some. */
int frames_pass(struct frames *frames, struct text *input, struct buffer *out);
bool frames_are_whole(const struct frames *frames);
void frames_free(struct frames *frames);
