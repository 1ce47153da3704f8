#include "journal/encoder.h"

#include <zlib.h>

#include "base/error.h"
#include "base/message.h"
#include "journal/details.h"
#include "journal/dictionary.h"
#include "reins/internal/journal.pb-c.h"

typedef Reins__Internal__Actor Actor;
typedef Reins__Internal__Kind Kind;

enum {
	FULL_EVENTS = 8192,
	FULL_TEXT = 256 << 10,
	MAX_PLAIN_SIZE = 1 << 30,
	MAX_VARINT_SIZE = 10,
	DETAILS_FIELD = 5, /* of a Block */
	MEMORY_LEVEL = 8,  /* zlib's default, for which compressBound() holds */
};

/*
 * The fields of a Block that have a value for each event, by their numbers less 1. They are kept in
 * their wire form, which costs a tenth of what protobuf-c takes to measure and pack them.
 */
enum column_name {
	COLUMN_KINDS,
	COLUMN_DIRECTORIES,
	COLUMN_NAMES,
	COLUMN_TIMES,
	COLUMN_COUNT,
};

struct varints {
	uint8_t *start, *end;
};

/* What the event before had, and the next is likely to have. */
struct latest {
	uint32_t agent, exe, rule, because, directory; /* numbers of texts */
	uint32_t details[ARRAY_SIZE(details)];	       /* likewise, of those that last */
	uint32_t actor_number, kind_number;
	Actor actor;
	Kind kind;
	uint64_t time;
};

struct encoder {
	uint32_t count, capacity;
	struct varints columns[COLUMN_COUNT];
	struct buffer details; /* in their wire form too */
	uint64_t earliest_time, latest_time;

	/* The first two hold the bytes of messages, which are packed from where they lie. */
	struct dictionary kinds, actors, directories, names, texts;
	struct latest latest;

	z_stream deflater;
	struct buffer pointers, plain, frame;
};

struct encoder *encoder_new(void)
{
	struct encoder *encoder = xcalloc(1, sizeof(*encoder));

	if (deflateInit2(&encoder->deflater, Z_BEST_SPEED, Z_DEFLATED, RAW_DEFLATE, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK) {
		say("out of memory");
		abort();
	}
	encoder_clear(encoder);
	return encoder;
}

static void each_dictionary(struct encoder *encoder, void (*action)(struct dictionary *))
{
	action(&encoder->kinds);
	action(&encoder->actors);
	action(&encoder->directories);
	action(&encoder->names);
	action(&encoder->texts);
}

void encoder_free(struct encoder *encoder)
{
	each_dictionary(encoder, dictionary_free);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		free(encoder->columns[i].start);
	buffer_free(&encoder->details);
	buffer_free(&encoder->pointers);
	buffer_free(&encoder->plain);
	buffer_free(&encoder->frame);
	deflateEnd(&encoder->deflater);
	free(encoder);
}

void encoder_clear(struct encoder *encoder)
{
	each_dictionary(encoder, dictionary_clear);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		encoder->columns[i].end = encoder->columns[i].start;
	encoder->count = 0;
	encoder->details.size = 0;
	encoder->earliest_time = UINT64_MAX;
	encoder->latest_time = 0;
	/* The messages are told apart as bytes, so their padding must be equal too. */
	memset(&encoder->latest, 0, sizeof(encoder->latest));
	encoder->latest.actor.base.descriptor = &reins__internal__actor__descriptor;
	encoder->latest.kind.base.descriptor = &reins__internal__kind__descriptor;
}

uint32_t encoder_count(const struct encoder *encoder)
{
	return encoder->count;
}

bool encoder_is_full(const struct encoder *encoder)
{
	size_t text = encoder->directories.bytes.size + encoder->names.bytes.size +
		      encoder->texts.bytes.size;

	return encoder->count >= FULL_EVENTS || text >= FULL_TEXT;
}

/* A block outgrows its size only while it cannot be written. */
static __attribute__((noinline)) void grow_columns(struct encoder *encoder)
{
	encoder->capacity = encoder->capacity ? 2 * encoder->capacity : FULL_EVENTS;
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		struct varints *column = &encoder->columns[i];
		size_t size = (size_t)(column->end - column->start);

		column->start = xreallocarray(column->start, encoder->capacity, MAX_VARINT_SIZE);
		column->end = column->start + size;
	}
}

static inline void put_varint(struct varints *column, uint64_t value)
{
	uint8_t *end = column->end;

	for (; value >= 0x80; value >>= 7)
		*end++ = (uint8_t)(value | 0x80);
	*end++ = (uint8_t)value;
	column->end = end;
}

/* A number as it is stored, or something other than 0 for a text or an array that is set. */
static inline uint64_t detail_number(const struct event *event, const struct detail *detail)
{
	const char *field = (const char *)event + detail->offset;
	uint64_t words[2] = { 0 };

	_Static_assert(sizeof(event->address) <= sizeof(words), "the widest detail fits");
	if (detail->type == DETAIL_TEXT)
		return ((const struct text *)field)->size;
	memcpy(words, field, detail->size);
	return words[0] | words[1];
}

/* Most events have none, which this finds without a branch. */
static inline bool has_details(const struct event *event, bool lasting)
{
	uint64_t any = 0;

#pragma GCC unroll 64
	for (size_t i = 0; i < ARRAY_SIZE(details); i++)
		if (details[i].is_lasting == lasting)
			any |= detail_number(event, &details[i]);
	return any;
}

/* Returns the bits of the details that were added. */
static inline __attribute__((always_inline)) uint64_t add_details(struct encoder *encoder,
								  const struct event *event,
								  bool only_lasting)
{
	uint8_t *room =
		(uint8_t *)buffer_reserve(&encoder->details, ARRAY_SIZE(details) * MAX_VARINT_SIZE);
	struct varints values = { room, room };
	uint64_t bits = 0;

#pragma GCC unroll 64
	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		const char *field = (const char *)event + details[i].offset;
		uint64_t value = detail_number(event, &details[i]);

		if (!value || (only_lasting && !details[i].is_lasting))
			continue;
		if (details[i].is_lasting)
			value = dictionary_add_again(&encoder->texts, *(const struct text *)field,
						     &encoder->latest.details[i]);
		else if (details[i].type == DETAIL_TEXT)
			value = dictionary_add(&encoder->texts, *(const struct text *)field);
		else if (details[i].type == DETAIL_ARRAY)
			value = dictionary_add(&encoder->texts,
					       (struct text){ field, details[i].size });
		put_varint(&values, value);
		bits |= 1ULL << i;
	}
	buffer_commit(&encoder->details, (size_t)(values.end - room));
	return bits;
}

static uint64_t detail_bits(struct encoder *encoder, const struct event *event)
{
	if (has_details(event, false))
		return add_details(encoder, event, false);
	return has_details(event, true) ? add_details(encoder, event, true) : 0;
}

static uint32_t actor_number(struct encoder *encoder, const struct actor *from)
{
	struct latest *latest = &encoder->latest;
	Actor *actor = &latest->actor;
	uint32_t agent = dictionary_add_again(&encoder->texts, from->agent, &latest->agent);
	uint32_t exe = dictionary_add_again(&encoder->texts, from->exe, &latest->exe);

	if (latest->actor_number && actor->run == from->run && actor->uid == from->uid &&
	    actor->agent == agent && actor->exe == exe &&
	    process_id_equal(from->process,
			     (struct process_id){ actor->boot, actor->pid, actor->start }) &&
	    process_id_equal(from->parent,
			     (struct process_id){ actor->parent_boot, actor->parent_pid,
						  actor->parent_start }))
		return latest->actor_number;
	actor->run = from->run;
	actor->uid = from->uid;
	actor->agent = agent;
	actor->exe = exe;
	actor->boot = from->process.boot;
	actor->pid = from->process.pid;
	actor->start = from->process.start;
	actor->parent_boot = from->parent.boot;
	actor->parent_pid = from->parent.pid;
	actor->parent_start = from->parent.start;
	return latest->actor_number = dictionary_add(
		       &encoder->actors, (struct text){ (char *)actor, sizeof(*actor) });
}

static uint32_t kind_number(struct encoder *encoder, const struct event *event)
{
	struct latest *latest = &encoder->latest;
	Kind *kind = &latest->kind;
	uint32_t actor = actor_number(encoder, &event->actor);
	uint32_t rule = dictionary_add_again(&encoder->texts, event->rule, &latest->rule);
	uint32_t because = dictionary_add_again(&encoder->texts, event->because, &latest->because);
	uint64_t bits = detail_bits(encoder, event);

	/* A block's first event cannot pass this, since no actor has the number 0. */
	if (kind->actor == actor && kind->op == event->op && kind->verdict == event->verdict &&
	    kind->would == event->would && kind->rule == rule && kind->because == because &&
	    kind->details == bits)
		return latest->kind_number;
	kind->actor = actor;
	kind->op = event->op;
	kind->verdict = event->verdict;
	kind->would = event->would;
	kind->rule = rule;
	kind->because = because;
	kind->details = bits;
	return latest->kind_number = dictionary_add(&encoder->kinds,
						    (struct text){ (char *)kind, sizeof(*kind) });
}

/* New entries all look alike, which compresses well. */
static uint32_t reference(uint32_t number, uint32_t count_before)
{
	if (number > count_before)
		return REFERENCE_NEW;
	return number ? number + 1 : REFERENCE_NONE;
}

static void add_path(struct encoder *encoder, struct text path)
{
	uint32_t directories = encoder->directories.count, names = encoder->names.count;
	const char *slash = path.size ? memrchr(path.bytes, '/', path.size) : NULL;
	struct text directory = { path.bytes, slash ? (size_t)(slash + 1 - path.bytes) : 0 };
	struct text name = { slash ? slash + 1 : path.bytes, path.size - directory.size };

	put_varint(&encoder->columns[COLUMN_DIRECTORIES],
		   reference(dictionary_add_again(&encoder->directories, directory,
						  &encoder->latest.directory),
			     directories));
	put_varint(&encoder->columns[COLUMN_NAMES],
		   reference(dictionary_add(&encoder->names, name), names));
}

static void add_time(struct encoder *encoder, uint64_t time)
{
	uint64_t step = time - encoder->latest.time;

	/* In the zigzag form of an sint64. */
	put_varint(&encoder->columns[COLUMN_TIMES], step << 1 ^ -(step >> 63));
	encoder->latest.time = time;
	if (time < encoder->earliest_time)
		encoder->earliest_time = time;
	if (time > encoder->latest_time)
		encoder->latest_time = time;
}

void encoder_add(struct encoder *encoder, const struct event *event)
{
	uint32_t kinds = encoder->kinds.count;

	if (encoder->count++ == encoder->capacity)
		grow_columns(encoder);
	put_varint(&encoder->columns[COLUMN_KINDS], reference(kind_number(encoder, event), kinds));
	add_path(encoder, event->path);
	add_time(encoder, event->time);
}

static Reins__Internal__Texts texts_of(const struct dictionary *dictionary)
{
	Reins__Internal__Texts texts = REINS__INTERNAL__TEXTS__INIT;

	texts.n_sizes = dictionary->count;
	texts.sizes = dictionary->sizes;
	texts.bytes =
		(ProtobufCBinaryData){ dictionary->bytes.size, (uint8_t *)dictionary->bytes.bytes };
	return texts;
}

static void *point_at_messages(const void **pointers, const struct dictionary *dictionary)
{
	for (uint32_t i = 0; i < dictionary->count; i++)
		pointers[i] = dictionary_text(dictionary, i + 1).bytes;
	return (void *)pointers;
}

static void serialize_tables(struct encoder *encoder)
{
	size_t messages = (size_t)encoder->kinds.count + encoder->actors.count;
	const void **pointers =
		(const void **)buffer_reserve(&encoder->pointers, messages * sizeof(*pointers));
	Reins__Internal__Texts directories = texts_of(&encoder->directories),
			       names = texts_of(&encoder->names), texts = texts_of(&encoder->texts);
	Reins__Internal__Block block = REINS__INTERNAL__BLOCK__INIT;

	block.n_kinds = encoder->kinds.count;
	block.kinds = (Kind **)point_at_messages(pointers, &encoder->kinds);
	block.n_actors = encoder->actors.count;
	block.actors = (Actor **)point_at_messages(pointers + block.n_kinds, &encoder->actors);
	block.directories = &directories;
	block.names = &names;
	block.texts = &texts;
	message_append(&encoder->plain, &block);
}

static void serialize_packed(struct encoder *encoder, unsigned field, const void *values,
			     size_t size)
{
	uint8_t bytes[2 * MAX_VARINT_SIZE];
	struct varints prefix = { bytes, bytes };

	put_varint(&prefix, field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
	put_varint(&prefix, size);
	buffer_append(&encoder->plain, bytes, (size_t)(prefix.end - bytes));
	buffer_append(&encoder->plain, values, size);
}

static void serialize_column(struct encoder *encoder, enum column_name name)
{
	const struct varints *column = &encoder->columns[name];

	serialize_packed(encoder, name + 1U, column->start, (size_t)(column->end - column->start));
}

/* Returns the size of the part that is worth compressing. The times are noise, so they go last. */
static size_t serialize(struct encoder *encoder)
{
	size_t compressible;

	encoder->plain.size = 0;
	if (encoder->details.size)
		serialize_packed(encoder, DETAILS_FIELD, encoder->details.bytes,
				 encoder->details.size);
	serialize_tables(encoder);
	serialize_column(encoder, COLUMN_KINDS);
	serialize_column(encoder, COLUMN_DIRECTORIES);
	serialize_column(encoder, COLUMN_NAMES);
	compressible = encoder->plain.size;
	serialize_column(encoder, COLUMN_TIMES);
	return compressible;
}

/* One stream, whose end is only stored. */
static bool deflate_plain(z_stream *stream, struct text plain, size_t compressible)
{
	stream->next_in = (uint8_t *)plain.bytes;
	stream->avail_in = 0;
	if (deflateParams(stream, Z_BEST_SPEED, Z_DEFAULT_STRATEGY) != Z_OK)
		return false;
	stream->avail_in = (uInt)compressible;
	if (deflate(stream, Z_BLOCK) != Z_OK ||
	    deflateParams(stream, Z_NO_COMPRESSION, Z_DEFAULT_STRATEGY) != Z_OK)
		return false;
	stream->avail_in = (uInt)(plain.size - compressible);
	return deflate(stream, Z_FINISH) == Z_STREAM_END;
}

int encoder_pack(struct encoder *encoder, struct frame **out)
{
	size_t compressible = serialize(encoder);
	struct text plain = buffer_text(&encoder->plain);
	z_stream *stream = &encoder->deflater;
	struct frame *frame;

	if (plain.size > MAX_PLAIN_SIZE)
		return fail(-EFBIG, "too many events wait to be written to the journal");
	deflateReset(stream);
	stream->avail_out =
		(uInt)(compressBound(compressible) + compressBound(plain.size - compressible));
	frame = (struct frame *)buffer_reserve(&encoder->frame, sizeof(*frame) + stream->avail_out);
	stream->next_out = (uint8_t *)(frame + 1);
	if (!deflate_plain(stream, plain, compressible))
		return fail(-EIO, "zlib cannot compress a block of the journal");
	*frame = (struct frame){
		.type = FRAME_EVENTS,
		.size = (uint32_t)stream->total_out,
		.plain_size = (uint32_t)plain.size,
		.count = encoder->count,
		.earliest = encoder->earliest_time,
		.latest = encoder->latest_time,
	};
	*out = frame;
	return 0;
}
