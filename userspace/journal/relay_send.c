/* The daemon's end of a relay. It stands apart so that readers load no compressor. */
#include "base/error.h"
#include "base/message.h"
#include "journal/encoder.h"
#include "journal/relay.h"

typedef Reins__Internal__Parcel Parcel;

/* Returns what the cursor last did. */
static int fill(Parcel *parcel, struct encoder *encoder, struct cursor *cursor,
		bool (*is_visible)(const struct event *event))
{
	const struct event *event;
	struct frame *frame;
	int got = 1;

	while (!encoder_is_full(encoder) && (got = cursor_next(cursor, &event)) > 0) {
		if (!is_visible(event))
			continue;
		encoder_add(encoder, event);
		array_push(parcel->seqs, parcel->n_seqs, event->seq);
	}
	if (parcel->n_seqs && encoder_pack(encoder, &frame) < 0) {
		parcel->n_seqs = 0;
		return -EIO;
	}
	if (parcel->n_seqs)
		parcel->frame = (ProtobufCBinaryData){ frame_length(frame), (uint8_t *)frame };
	return got;
}

DEFINE_CLEANUP(struct encoder *, encoder_free)

int relay_send(int fd, struct cursor *cursor, bool (*is_visible)(const struct event *event),
	       bool may_be_silent)
{
	_cleanup_(encoder_freep) struct encoder *encoder = encoder_new();

	for (;; may_be_silent = false) {
		Parcel parcel = REINS__INTERNAL__PARCEL__INIT;
		int got = fill(&parcel, encoder, cursor, is_visible), err;

		if (!got && !parcel.n_seqs && may_be_silent)
			return false;
		parcel.missed = cursor_missed(cursor);
		parcel.at_end = !got;
		if (got < 0)
			*(got == -EBADMSG ? &parcel.damage : &parcel.error) = (char *)failure();
		err = message_write(fd, &parcel);
		free(parcel.seqs);
		encoder_clear(encoder);
		if (err < 0 || (got <= 0 && got != -EBADMSG))
			return err ?: got ?: true;
	}
}
