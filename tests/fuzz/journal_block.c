/*
 * The input is a byte with a count of events, and then a block's body before compression. What is
 * read from it can be counted into a catalog, and comes back the same from a block of its own.
 */
#include "base/message.h"
#include "journal/catalog.h"
#include "journal/checkpoint.h"
#include "support/fuzz.h"
#include "support/round_trip.h"

DEFINE_CLEANUP(struct decoder *, decoder_free)

/* With a deflate stream that only stores, so that no mutation is lost on its codes. */
static struct frame *frame_of(uint32_t count, struct text plain)
{
	const uint8_t is_final = 1;
	const uint16_t sizes[] = { (uint16_t)plain.size, (uint16_t)~plain.size };
	const struct frame header = { .size = (uint32_t)(1 + sizeof(sizes) + plain.size),
				      .plain_size = (uint32_t)plain.size,
				      .count = count };
	struct buffer frame = { 0 };

	buffer_add(&frame, text_of_value(&header));
	buffer_add(&frame, text_of_value(&is_final));
	buffer_add(&frame, text_of_value(&sizes));
	buffer_add(&frame, plain);
	return (struct frame *)frame.bytes;
}

static void read_block(const struct frame *frame)
{
	static struct round_trip trip;
	_cleanup_(decoder_freep) struct decoder *decoder = decoder_new();
	_cleanup_(message_freep) RunInfo *run =
		message_copy(&(RunInfo)REINS__INTERNAL__RUN_INFO__INIT);
	const struct event *event;
	int got = decoder_load(decoder, frame);

	while (got >= 0 && (got = decoder_next(decoder, &event)) > 0) {
		struct checkpoint checkpoint;

		/* No seed has a genuine one. */
		require(!checkpoint_parse(event, &checkpoint) ||
			!checkpoint_is_genuine(&checkpoint));
		run_info_count(run, event);
		round_trip_add(&trip, event);
	}
	require(got < 0 || run->events == frame->count);
	require(round_trip_ends_well(&trip));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(freep) struct frame *frame =
		size ? frame_of(*bytes, (struct text){ (const char *)bytes + 1, size - 1 }) : NULL;

	if (frame)
		read_block(frame);
	return 0;
}
