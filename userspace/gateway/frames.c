/*
 * A frame is gathered, scrubbed and given its new length. A longer one that ends a message keeps
 * its length and streams through. Any other is cut into fragments, as section 5.4 allows.
 */
#include "gateway/frames.h"

#include "base/error.h"
#include "gateway/values.h"

enum {
	/* In the first byte. */
	FINAL = 0x80,
	RESERVED = 0x70,
	OPCODE = 0x0f,
	CONTROL = 0x08,
	UNKNOWN_KIND = 0x04,
	/* In the second. */
	MASKED = 0x80,
	LENGTH = 0x7f,
	LONGEST_SHORT = 125,
	LENGTH_16 = 126,
	LENGTH_64 = 127,

	MAX_GATHERED = 16 << 10,
};

static void put_head(u8 first, u64 size, struct buffer *out)
{
	u8 head[10] = { first };
	size_t extra = size <= LONGEST_SHORT ? 0 : size <= 0xffff ? 2 : 8;

	head[1] = !extra ? (u8)size : extra == 2 ? LENGTH_16 : LENGTH_64;
	for (size_t i = 0; i < extra; i++)
		head[1 + extra - i] = (u8)(size >> 8 * i);
	buffer_append(out, head, 2 + extra);
}

static bool has_head(const struct frames *frames)
{
	u8 length = frames->head[1] & LENGTH;

	return frames->head_size == (length == LENGTH_64 ? 10 : length == LENGTH_16 ? 4 : 2);
}

static int check_head(const struct frames *frames)
{
	u8 first = frames->head[0], opcode = first & OPCODE;

	if (first & RESERVED || opcode & UNKNOWN_KIND || (opcode & 3) == 3)
		return fail(-EPROTO, "a WebSocket frame of the server needs an extension");
	if (frames->head[1] & MASKED)
		return fail(-EPROTO, "a WebSocket frame of the server is masked");
	if (frames->left >> 62)
		return fail(-EPROTO, "a WebSocket frame of the server has an impossible length");
	if (opcode & CONTROL && (!(first & FINAL) || frames->left > LONGEST_SHORT))
		return fail(-EPROTO,
			    "a WebSocket control frame of the server is split or too long");
	if (!(opcode & CONTROL) && frames->in_message != !opcode)
		return fail(-EPROTO, "the server's WebSocket fragments are out of order");
	return 0;
}

static int begin_frame(struct frames *frames, struct buffer *out)
{
	int err;

	frames->left = frames->head_size == 2 ? frames->head[1] & LENGTH : 0;
	for (size_t i = 2; i < frames->head_size; i++)
		frames->left = frames->left << 8 | frames->head[i];
	err = check_head(frames);
	if (err < 0)
		return err;
	if (!(frames->head[0] & CONTROL))
		frames->in_message = !(frames->head[0] & FINAL);
	frames->is_streamed = frames->head[0] & FINAL && frames->left > MAX_GATHERED;
	frames->sieve.is_fitted = frames->is_streamed;
	if (frames->is_streamed)
		put_head(frames->head[0], sieve_owes(&frames->sieve) + frames->left, out);
	return 0;
}

static void put_gathered(struct frames *frames, struct buffer *out)
{
	_cleanup_(buffer_free) struct buffer payload = { 0 };
	struct sieve own = { .is_fitted = true }; /* a control frame must stay short */
	u8 first = frames->head[0];

	sieve_pass(first & CONTROL ? &own : &frames->sieve, buffer_text(&frames->gathered),
		   first & FINAL, &payload);
	buffer_wipe(&frames->gathered);
	put_head(first, payload.size, out);
	buffer_add(out, buffer_text(&payload));
	frames->head[0] &= (u8)~OPCODE; /* the rest of the frame continues the message */
}

static void pass_payload(struct frames *frames, struct text *input, struct buffer *out)
{
	size_t room = MAX_GATHERED - frames->gathered.size;
	struct text piece = text_take(input, frames->left < room ? frames->left : room);

	frames->left -= piece.size;
	if (frames->is_streamed) {
		sieve_pass(&frames->sieve, piece, !frames->left, out);
	} else {
		buffer_add(&frames->gathered, piece);
		if (!frames->left || frames->gathered.size == MAX_GATHERED)
			put_gathered(frames, out);
	}
	if (!frames->left)
		frames->head_size = 0;
}

int frames_pass(struct frames *frames, struct text *input, struct buffer *out)
{
	while (!has_head(frames)) {
		if (!input->size)
			return 0;
		frames->head[frames->head_size++] = (u8)text_take(input, 1).bytes[0];
		if (has_head(frames) && begin_frame(frames, out) < 0)
			return -EPROTO;
	}
	pass_payload(frames, input, out);
	return 0;
}

bool frames_are_whole(const struct frames *frames)
{
	return !frames->head_size;
}

void frames_free(struct frames *frames)
{
	buffer_wipe(&frames->gathered);
	sieve_free(&frames->sieve);
}
