/*
 * The input is records of the kernel's ring, each after a byte with its size. The fields of one
 * that is accepted lie inside it, and its events come back the same from a block of the journal.
 * One that passes for a repeat would have been accepted, with that path.
 */
#include "daemon/repeats.h"
#include "daemon/translate.h"
#include "journal/mask.h"
#include "support/fuzz.h"
#include "support/round_trip.h"

struct daemon reinsd = { .kernel.programs = -1 };

static bool is_inside(struct text part, struct text whole)
{
	return part.bytes >= whole.bytes && part.bytes + part.size <= whole.bytes + whole.size;
}

static void add_events(struct round_trip *trip, const struct ring_record *record)
{
	_cleanup_(buffer_free) struct buffer masked = { 0 };
	struct event event;

	if (!translate(record, &(struct epoch){ .boot = 1 }, &event))
		return;
	mask_event(&event, &masked);
	round_trip_add(trip, &event);
	for (u64 gained = record_gained(record); gained; gained &= gained - 1) {
		struct event label =
			translate_gain(record, &event, (unsigned)__builtin_ctzll(gained));

		round_trip_add(trip, &label);
	}
}

static void read_record(struct round_trip *trip, struct text bytes)
{
	static struct run run;
	struct ring_record record;
	struct sighting seen = { 0 };
	bool is_repeat = bytes.size >= sizeof(struct record) && repeat_find(bytes, &seen);
	bool is_whole = record_decode(bytes, &record) > 0;

	require(!is_repeat || (is_whole && text_equal(seen.path, record.fields[FIELD_PATH])));
	if (!is_whole)
		return;
	for (size_t i = 0; i < FIELD_COUNT; i++)
		require(!record.fields[i].size || is_inside(record.fields[i], bytes));
	add_events(trip, &record);
	if (!is_repeat)
		repeat_expect(&seen, &record, &run, (struct event_form){ 0 });
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct round_trip trip;
	char **copies = NULL;
	size_t count = 0;

	for (struct text rest = { (const char *)bytes, size }; rest.size;) {
		struct text record = text_take(&rest, (uint8_t)*text_take(&rest, 1).bytes);

		if (!record.size)
			continue;
		/* Aligned, and with no byte to spare, so that the sanitizer sees a read beyond it.
		 */
		array_push(copies, count, xcalloc(record.size, 1));
		record.bytes = memcpy(copies[count - 1], record.bytes, record.size);
		read_record(&trip, record);
	}
	require(round_trip_ends_well(&trip));
	repeats_forget();
	while (count)
		free(copies[--count]);
	free((void *)copies);
	return 0;
}
