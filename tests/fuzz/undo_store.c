/*
 * The input is read as a pack, an object, a folder's list and a timeline, and, inside envelopes
 * with the right checksums, as a timeline's messages. What is accepted keeps the format's promises.
 */
#include "base/error.h"
#include "base/message.h"
#include "support/fuzz.h"
#include "undo/envelope.h"
#include "undo/listing.h"
#include "undo/store_private.h"

#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }

enum {
	MAX_CONTENT = 1 << 20,
};

static struct codec codec;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	codec_init(&codec);
	return 0;
}

static int collect(void *content, struct text piece)
{
	buffer_add(content, piece);
	return ((struct buffer *)content)->size > MAX_CONTENT ? -EFBIG : 0;
}

static bool expands(const struct stored_object *object)
{
	struct object_id id;
	BUFFER(content);

	if (object_expand(&codec, object, collect, &content) < 0)
		return false;
	id = object_id_of(&codec, buffer_text(&content));
	require(content.size == object->size && !object_id_compare(&id, &object->id));
	return true;
}

static void read_pack(struct text input)
{
	struct packfile pack = packfile_parse(input);

	for (size_t i = 0; i < pack.count; i++) {
		struct stored_object object = packfile_object(&pack, i);
		ssize_t found = packfile_find(&pack, &object.id);

		require(found < 0 || !object_id_compare(&pack.slots[found].id, &object.id));
		expands(&object);
	}
}

static void read_object(struct text input)
{
	struct stored_object object = { object_id_of(&codec, input), input.size, input };
	BUFFER(frame);

	require(!expands(&object));
	object_compress(&codec, input, true, &frame);
	object.frame = buffer_text(&frame);
	require(expands(&object));
	object.frame.size--;
	require(!expands(&object));
}

static void read_listing(struct text input)
{
	_cleanup_(listing_free) struct listing listing = { 0 };
	BUFFER(again);

	buffer_add(&listing.bytes, input);
	if (listing_start(&listing) < 0)
		return;
	for (; listing.name; listing_next(&listing)) {
		require(*listing.name && !strchr(listing.name, '/') &&
			strcmp(listing.name, "..") != 0);
		listing_append(&again, listing.name, &listing.entry);
	}
	require(text_equal(buffer_text(&again), input));
}

static void read_timeline(struct text input)
{
	_cleanup_(message_freep) Timeline *timeline = NULL;
	struct entry root;
	size_t whole_size;

	if (timeline_parse(input, &timeline, &whole_size) < 0)
		return;
	require(whole_size <= input.size && timeline->n_snapshots);
	for (size_t i = 0; i < timeline->n_folders; i++) {
		require(timeline->folders[i].data[0] == '/');
		for (size_t j = 0; j < timeline->n_snapshots; j++)
			require(snapshot_root(timeline->snapshots[j], i, &root) < 0 ||
				root.kind <= ENTRY_LEFT_OUT);
	}
}

static void read_messages(struct text input)
{
	_cleanup_(message_freep) Timeline *timeline =
		message_parse(&reins__internal__timeline__descriptor, input);
	BUFFER(file);

	if (!timeline)
		return;
	envelope_append(&file, timeline);
	for (size_t i = 0; i < timeline->n_snapshots; i++)
		envelope_append(&file, timeline->snapshots[i]);
	read_timeline(buffer_text(&file));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct text input = { (const char *)bytes, size };

	read_pack(input);
	read_object(input);
	read_listing(input);
	read_timeline(input);
	read_messages(input);
	return 0;
}
