/* Takes the real values out of what a server sends back, in every form in which they were sent. */
#pragma once

#include "base/buffer.h"

/* Appends the text with each value replaced by its placeholder: a head, or a whole body. */
void scrub_text(struct text text, struct buffer *out);

enum scrub_mode {
	SCRUB_FREE,	 /* the length may change */
	SCRUB_FITTED,	 /* each placeholder is cut or padded to its value's length */
	SCRUB_GZIP,	 /* as SCRUB_FREE, after decompressing gzip or deflate */
	SCRUB_WEBSOCKET, /* a server's frames, with no extension */
};

struct scrubber;

struct scrubber *scrubber_new(enum scrub_mode mode);
/*
 * Takes bytes off `input`, and appends what is safe to pass on; only a last word that begins as a
 * value does is held back. It stops early once it has added about 256 KiB. Fails on input that it
 * cannot follow.
 */
int scrubber_feed(struct scrubber *scrubber, struct text *input, struct buffer *out);
/* At the proper end of the stream. After a broken one, what is held back must not go out. */
int scrubber_finish(struct scrubber *scrubber, struct buffer *out);
/* Takes NULL too. */
void scrubber_free(struct scrubber *scrubber);
