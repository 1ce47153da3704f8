#include "gateway/scrub.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/error.h"
#include "gateway/frames.h"

enum {
	SLICE_SIZE = 16 << 10,
	ENOUGH_OUTPUT = 256 << 10,
	DETECT_WRAPPER = 32, /* added to zlib's window bits */
};

struct inflation {
	z_stream stream;
	u8 start[2]; /* they tell whether it has a wrapper */
	u8 start_size;
	bool has_ended;
};

struct scrubber {
	enum scrub_mode mode;
	bool has_failed;
	struct sieve sieve;
	struct inflation inflation;
	struct frames frames;
};

void scrub_text(struct text text, struct buffer *out)
{
	sieve_pass(&(struct sieve){ 0 }, text, true, out);
}

struct scrubber *scrubber_new(enum scrub_mode mode)
{
	struct scrubber *scrubber = xcalloc(1, sizeof(*scrubber));

	scrubber->mode = mode;
	scrubber->sieve.is_fitted = mode == SCRUB_FITTED;
	return scrubber;
}

/* Once the input is used up, zlib owes a few matches at most, and those are fetched too. */
static int inflate_some(struct scrubber *scrubber, struct text *input, struct buffer *out)
{
	struct inflation *inflation = &scrubber->inflation;
	z_stream *stream = &inflation->stream;
	char slice[SLICE_SIZE];

	if (inflation->has_ended) /* gzip may have several members */
		inflateReset(stream);
	do {
		uInt offered = input->size < SLICE_SIZE ? (uInt)input->size : SLICE_SIZE;
		int result;

		stream->next_in = (const u8 *)input->bytes;
		stream->avail_in = offered;
		stream->next_out = (u8 *)slice;
		stream->avail_out = sizeof(slice);
		result = inflate(stream, Z_SYNC_FLUSH);
		if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
			return fail(-EBADMSG, "the server's compressed body is damaged: %s",
				    stream->msg ?: zError(result));
		inflation->has_ended = result == Z_STREAM_END;
		text_take(input, offered - stream->avail_in);
		sieve_pass(&scrubber->sieve,
			   (struct text){ slice, sizeof(slice) - stream->avail_out }, false, out);
	} while (!input->size && !stream->avail_out && !inflation->has_ended);
	return 0;
}

/* Some servers send "deflate" with no wrapper. */
static bool is_wrapper(const u8 *start)
{
	return (start[0] == 0x1f && start[1] == 0x8b) ||
	       ((start[0] & 15) == Z_DEFLATED && (start[0] << 8 | start[1]) % 31 == 0);
}

static int pass_compressed(struct scrubber *scrubber, struct text *input, struct buffer *out)
{
	struct inflation *inflation = &scrubber->inflation;
	struct text start = text_of_value(&inflation->start);

	if (inflation->start_size == start.size)
		return inflate_some(scrubber, input, out);
	inflation->start[inflation->start_size++] = (u8)text_take(input, 1).bytes[0];
	if (inflation->start_size < start.size)
		return 0;
	if (inflateInit2(&inflation->stream,
			 is_wrapper(inflation->start) ? MAX_WBITS + DETECT_WRAPPER : -MAX_WBITS))
		return fail(-ENOMEM, "no memory to decompress the server's body");
	return inflate_some(scrubber, &start, out);
}

static int pass_some(struct scrubber *scrubber, struct text *input, struct buffer *out)
{
	if (scrubber->mode == SCRUB_GZIP)
		return pass_compressed(scrubber, input, out);
	if (scrubber->mode == SCRUB_WEBSOCKET)
		return frames_pass(&scrubber->frames, input, out);
	sieve_pass(&scrubber->sieve, text_take(input, SLICE_SIZE), false, out);
	return 0;
}

int scrubber_feed(struct scrubber *scrubber, struct text *input, struct buffer *out)
{
	size_t before = out->size;

	if (scrubber->has_failed)
		return fail(-EBADMSG, "the server's stream is already broken");
	while (input->size && out->size - before < ENOUGH_OUTPUT) {
		int err = pass_some(scrubber, input, out);

		if (err < 0) {
			scrubber->has_failed = true;
			return err;
		}
	}
	return 0;
}

int scrubber_finish(struct scrubber *scrubber, struct buffer *out)
{
	if (scrubber->has_failed)
		return fail(-EBADMSG, "the server's stream is already broken");
	if (scrubber->inflation.start_size && !scrubber->inflation.has_ended)
		return fail(-EBADMSG, "the server's compressed body ends early");
	if (!frames_are_whole(&scrubber->frames))
		return fail(-EBADMSG, "the server's last WebSocket frame ends early");
	sieve_pass(&scrubber->sieve, (struct text){ 0 }, true, out);
	return 0;
}

void scrubber_free(struct scrubber *scrubber)
{
	if (!scrubber)
		return;
	inflateEnd(&scrubber->inflation.stream);
	sieve_free(&scrubber->sieve);
	frames_free(&scrubber->frames);
	free(scrubber);
}
