/* Puts events into a block of the journal, and compares the JSON of what comes out. */
#pragma once

#include "journal/decoder.h"
#include "journal/encoder.h"
#include "journal/json.h"

/* A zeroed one is empty. It keeps its memory, as the daemon's encoder does. */
struct round_trip {
	struct encoder *encoder;
	struct buffer expected;
};

static inline void round_trip_add(struct round_trip *trip, const struct event *event)
{
	struct event numbered = *event;

	trip->encoder = trip->encoder ?: encoder_new();
	numbered.seq = encoder_count(trip->encoder);
	event_append_json(&trip->expected, &numbered);
	encoder_add(trip->encoder, event);
}

/* Leaves it empty. */
static inline bool round_trip_ends_well(struct round_trip *trip)
{
	_cleanup_(buffer_free) struct buffer got = { 0 };
	const struct event *event;
	struct decoder *decoder;
	struct frame *frame;
	bool is_same;
	int result;

	if (!trip->expected.size)
		return true;
	decoder = decoder_new();
	result = encoder_pack(trip->encoder, &frame) ?: decoder_load(decoder, frame);
	while (result >= 0 && (result = decoder_next(decoder, &event)) > 0)
		event_append_json(&got, event);
	is_same = !result && text_equal(buffer_text(&got), buffer_text(&trip->expected));
	decoder_free(decoder);
	encoder_clear(trip->encoder);
	trip->expected.size = 0;
	return is_same;
}
