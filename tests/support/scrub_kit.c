#include "support/scrub_kit.h"

#define ZLIB_CONST
#include <zlib.h>

size_t random_below(u64 *seed, size_t limit)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (*seed >> 33) % limit;
}

int scrub_in_pieces(enum scrub_mode mode, struct text input, size_t longest, u64 seed,
		    struct buffer *out)
{
	struct scrubber *scrubber = scrubber_new(mode);
	int err = 0;

	while (input.size && !err) {
		struct text piece = text_take(&input, 1 + random_below(&seed, longest));
		/* With nothing round it, so that a read beyond it is seen. */
		_cleanup_(freep) char *copy = xreallocarray(NULL, piece.size, 1);

		piece.bytes = memcpy(copy, piece.bytes, piece.size);
		while (piece.size && !err)
			err = scrubber_feed(scrubber, &piece, out);
	}
	err = err ?: scrubber_finish(scrubber, out);
	scrubber_free(scrubber);
	return err;
}

void add_compressed(struct buffer *out, struct text text, int window_bits)
{
	z_stream stream = { .next_in = (const u8 *)text.bytes, .avail_in = (uInt)text.size };

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits, 4,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		abort();
	stream.avail_out = (uInt)deflateBound(&stream, text.size);
	stream.next_out = (u8 *)buffer_reserve(out, stream.avail_out);
	if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
		abort();
	buffer_commit(out, stream.total_out);
	deflateEnd(&stream);
}

static size_t length_size(u64 length)
{
	return length < 126 ? 0 : length < 65536 ? 2 : 8;
}

void add_frame(struct buffer *out, u8 first, struct text payload)
{
	size_t extra = length_size(payload.size);
	u64 length = htobe64(payload.size);

	buffer_append(out, (u8[]){ first, !extra ? (u8)payload.size : extra == 2 ? 126 : 127 }, 2);
	buffer_append(out, (u8 *)&length + 8 - extra, extra);
	buffer_add(out, payload);
}

bool take_frame(struct text *input, u8 *first, struct text *payload)
{
	struct text head = text_take(input, 2), digits;
	u64 length;

	if (head.size < 2 || head.bytes[1] & 0x80)
		return false;
	*first = (u8)head.bytes[0];
	length = (u8)head.bytes[1];
	digits = text_take(input, length == 127 ? 8 : length == 126 ? 2 : 0);
	for (size_t i = 0; i < digits.size; i++)
		length = (i ? length << 8 : 0) | (u8)digits.bytes[i];
	*payload = text_take(input, length);
	return payload->size == length && digits.size == length_size(length);
}
