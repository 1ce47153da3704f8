/* Writes the messages of journal.proto, whose field numbers these are. */
#include "journal/encoder.h"

#include "base/error.h"
#include "journal/deflater.h"
#include "journal/details.h"
#include "journal/dictionary.h"
#include "journal/wire.h"

enum {
	FULL_EVENTS = 8192,
	FULL_TEXT = 256 << 10,
	MAX_PLAIN_SIZE = 1 << 30,
	ROW_PREFIX_SIZE = 2,
	MAX_ROW_SIZE = ROW_PREFIX_SIZE + 10 * MAX_FIELD_SIZE, /* an Actor has the most fields */
};
_Static_assert(MAX_ROW_SIZE < 0x80, "a row's size takes one byte");

enum block_field {
	BLOCK_EVENT_KINDS = 1,
	BLOCK_EVENT_DIRECTORIES,
	BLOCK_EVENT_NAMES,
	BLOCK_EVENT_TIMES,
	BLOCK_DETAILS,
	BLOCK_KINDS,
	BLOCK_ACTORS,
	BLOCK_DIRECTORIES,
	BLOCK_NAMES,
	BLOCK_TEXTS,
};

/* The fields of a Block that have a value for each event. */
enum column_name {
	COLUMN_KINDS,
	COLUMN_DIRECTORIES,
	COLUMN_NAMES,
	COLUMN_TIMES,
	COLUMN_COUNT,
};

struct varints {
	char *start, *end;
};

/* What the event before had, and the next is likely to have. */
struct latest {
	uint32_t agent, exe, rule, because, directory; /* numbers of texts */
	uint32_t details[ARRAY_SIZE(details)];	       /* likewise */
	struct numbered_actor {
		uint32_t run, uid, agent, exe;
		struct process_id process, parent;
	} actor;
	uint32_t actor_number;
	struct event_form form;
	uint64_t time;
};

struct encoder {
	uint32_t count, capacity;
	struct varints columns[COLUMN_COUNT];
	struct buffer details;
	uint64_t earliest_time, latest_time;

	/* The first two hold rows: messages with their prefixes, as a Block has them. */
	struct dictionary kinds, actors, directories, names, texts;
	struct latest latest;

	struct deflater *deflater;
	struct buffer sizes, table, times, plain, frame;
};

struct encoder *encoder_new(void)
{
	struct encoder *encoder = xcalloc(1, sizeof(*encoder));

	encoder->deflater = deflater_new();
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
	buffer_free(&encoder->sizes);
	buffer_free(&encoder->table);
	buffer_free(&encoder->times);
	buffer_free(&encoder->plain);
	buffer_free(&encoder->frame);
	free(encoder->deflater);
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
	encoder->latest = (struct latest){ 0 };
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

static inline void add_value(struct encoder *encoder, enum column_name name, uint64_t value)
{
	encoder->columns[name].end = put_varint(encoder->columns[name].end, value);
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

/* Returns the bits of the details that were added. */
static uint64_t add_details(struct encoder *encoder, const struct event *event)
{
	char *room = buffer_reserve(&encoder->details, ARRAY_SIZE(details) * MAX_VARINT_SIZE);
	char *end = room;
	uint64_t bits = 0;

#pragma GCC unroll 64
	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		const char *field = (const char *)event + details[i].offset;
		uint64_t value = detail_number(event, &details[i]);
		uint32_t *latest = &encoder->latest.details[i];

		if (!value)
			continue;
		if (details[i].type == DETAIL_TEXT)
			value = dictionary_add_again(&encoder->texts, *(const struct text *)field,
						     latest);
		else if (details[i].type == DETAIL_ARRAY)
			value = dictionary_add_again(
				&encoder->texts, (struct text){ field, details[i].size }, latest);
		end = put_varint(end, value);
		bits |= 1ULL << i;
	}
	buffer_commit(&encoder->details, (size_t)(end - room));
	return bits;
}

/* The message begins at ROW_PREFIX_SIZE. Returns its number. */
static uint32_t add_row(struct dictionary *rows, enum block_field field, char *row, const char *end)
{
	uint8_t size = (uint8_t)(end - row);

	put_prefix(row, field, size - ROW_PREFIX_SIZE);
	return dictionary_add(rows, (struct text){ row, size });
}

static uint32_t actor_number(struct encoder *encoder, const struct actor *from)
{
	struct latest *latest = &encoder->latest;
	const struct numbered_actor actor = {
		.run = from->run,
		.uid = from->uid,
		.agent = dictionary_add_again(&encoder->texts, from->agent, &latest->agent),
		.exe = dictionary_add_again(&encoder->texts, from->exe, &latest->exe),
		.process = from->process,
		.parent = from->parent,
	};
	char row[MAX_ROW_SIZE], *end = row + ROW_PREFIX_SIZE;

	if (latest->actor_number && memcmp(&actor, &latest->actor, sizeof(actor)) == 0)
		return latest->actor_number;
	end = put_fixed32(end, 1, actor.run);
	end = put_number(end, 2, actor.uid);
	end = put_number(end, 3, actor.agent);
	end = put_number(end, 5, actor.process.boot);
	end = put_number(end, 8, actor.parent.boot);
	end = put_number(end, 9, actor.parent.pid);
	end = put_number(end, 10, actor.parent.start);
	/* What differs from the row before stands together, which compresses well. */
	end = put_number(end, 4, actor.exe);
	end = put_number(end, 6, actor.process.pid);
	end = put_number(end, 7, actor.process.start);
	latest->actor = actor;
	return latest->actor_number = add_row(&encoder->actors, BLOCK_ACTORS, row, end);
}

static uint32_t kind_number(struct encoder *encoder, const struct event *event)
{
	struct dictionary *texts = &encoder->texts;
	struct latest *latest = &encoder->latest;
	char row[MAX_ROW_SIZE], *end = row + ROW_PREFIX_SIZE;

	end = put_number(end, 1, actor_number(encoder, &event->actor));
	end = put_number(end, 2, (uint32_t)event->op);
	end = put_number(end, 3, (uint32_t)event->verdict);
	end = put_number(end, 4, (uint32_t)event->would);
	end = put_number(end, 5, dictionary_add_again(texts, event->rule, &latest->rule));
	end = put_number(end, 6, dictionary_add_again(texts, event->because, &latest->because));
	end = put_number(end, 7, add_details(encoder, event));
	return add_row(&encoder->kinds, BLOCK_KINDS, row, end);
}

/* New entries all look alike, which compresses well. */
static uint32_t reference(uint32_t number, uint32_t count_before)
{
	if (number > count_before)
		return REFERENCE_NEW;
	return number ? number + 1 : REFERENCE_NONE;
}

static _always_inline_ void add_path(struct encoder *encoder, struct text path)
{
	uint32_t directories = encoder->directories.count, names = encoder->names.count;
	const char *slash = path.size ? memrchr(path.bytes, '/', path.size) : NULL;
	struct text directory = { path.bytes, slash ? (size_t)(slash + 1 - path.bytes) : 0 };
	struct text name = { slash ? slash + 1 : path.bytes, path.size - directory.size };

	add_value(encoder, COLUMN_DIRECTORIES,
		  reference(dictionary_add_again(&encoder->directories, directory,
						 &encoder->latest.directory),
			    directories));
	add_value(encoder, COLUMN_NAMES,
		  name.size ? reference(dictionary_add(&encoder->names, name), names)
			    : REFERENCE_NONE);
}

static void add_time(struct encoder *encoder, uint64_t time)
{
	uint64_t step = time - encoder->latest.time;

	/* In the zigzag form of an sint64. */
	add_value(encoder, COLUMN_TIMES, step << 1 ^ -(step >> 63));
	encoder->latest.time = time;
	if (time < encoder->earliest_time)
		encoder->earliest_time = time;
	if (time > encoder->latest_time)
		encoder->latest_time = time;
}

static _always_inline_ void add_columns(struct encoder *encoder, uint32_t kind, uint64_t time,
					struct text path)
{
	if (encoder->count++ == encoder->capacity)
		grow_columns(encoder);
	add_value(encoder, COLUMN_KINDS, kind);
	add_time(encoder, time);
	add_path(encoder, path);
}

void encoder_add(struct encoder *encoder, const struct event *event)
{
	struct event_form *form = &encoder->latest.form;
	uint32_t kinds = encoder->kinds.count;

	form->details_offset = encoder->details.size;
	form->kind = kind_number(encoder, event);
	form->details_size = (uint32_t)(encoder->details.size - form->details_offset);
	add_columns(encoder, reference(form->kind, kinds), event->time, event->path);
}

struct event_form encoder_last_form(const struct encoder *encoder)
{
	return encoder->latest.form;
}

void encoder_add_alike(struct encoder *encoder, const struct event_form *form, uint64_t time,
		       struct text path)
{
	struct buffer *values = &encoder->details;

	if (form->details_size) {
		char *room = buffer_reserve(values, form->details_size);

		memcpy(room, values->bytes + form->details_offset, form->details_size);
		buffer_commit(values, form->details_size);
	}
	add_columns(encoder, form->kind + 1, time, path);
}

static void append_field(struct buffer *out, unsigned field, struct text content)
{
	char prefix[MAX_FIELD_SIZE];

	if (!content.size)
		return;
	buffer_append(out, prefix, (size_t)(put_prefix(prefix, field, content.size) - prefix));
	buffer_add(out, content);
}

/* A Texts message, which a reader expects even if it is empty. */
static void append_texts(struct encoder *encoder, enum block_field field,
			 const struct dictionary *texts)
{
	char *sizes = buffer_reserve(&encoder->sizes, (size_t)texts->count * MAX_VARINT_SIZE);
	char prefix[MAX_FIELD_SIZE], *end = sizes;
	struct buffer *table = &encoder->table;

	for (uint32_t i = 0; i < texts->count; i++)
		end = put_varint(end, texts->sizes[i]);
	table->size = 0;
	append_field(table, 1, (struct text){ sizes, (size_t)(end - sizes) });
	append_field(table, 2, buffer_text(&texts->bytes));
	buffer_append(&encoder->plain, prefix,
		      (size_t)(put_prefix(prefix, field, table->size) - prefix));
	buffer_add(&encoder->plain, buffer_text(table));
}

static struct text column_text(const struct encoder *encoder, enum column_name name)
{
	const struct varints *column = &encoder->columns[name];

	return (struct text){ column->start, (size_t)(column->end - column->start) };
}

/* The times are noise, and stay apart from what is worth compressing. */
static void serialize(struct encoder *encoder)
{
	struct buffer *plain = &encoder->plain;

	encoder->times.size = plain->size = 0;
	append_field(&encoder->times, BLOCK_EVENT_TIMES, column_text(encoder, COLUMN_TIMES));
	append_field(plain, BLOCK_DETAILS, buffer_text(&encoder->details));
	buffer_add(plain, buffer_text(&encoder->kinds.bytes));
	buffer_add(plain, buffer_text(&encoder->actors.bytes));
	append_texts(encoder, BLOCK_DIRECTORIES, &encoder->directories);
	append_texts(encoder, BLOCK_NAMES, &encoder->names);
	append_texts(encoder, BLOCK_TEXTS, &encoder->texts);
	append_field(plain, BLOCK_EVENT_KINDS, column_text(encoder, COLUMN_KINDS));
	append_field(plain, BLOCK_EVENT_DIRECTORIES, column_text(encoder, COLUMN_DIRECTORIES));
	append_field(plain, BLOCK_EVENT_NAMES, column_text(encoder, COLUMN_NAMES));
}

int encoder_pack(struct encoder *encoder, struct frame **out)
{
	struct buffer *frame = &encoder->frame;
	const struct frame header = {
		.type = FRAME_EVENTS,
		.count = encoder->count,
		.earliest = encoder->earliest_time,
		.latest = encoder->latest_time,
	};
	size_t plain_size;
	int err;

	serialize(encoder);
	plain_size = encoder->times.size + encoder->plain.size;
	if (plain_size > MAX_PLAIN_SIZE)
		return fail(-EFBIG, "too many events wait to be written to the journal");
	frame->size = 0;
	buffer_add(frame, text_of_value(&header));
	err = deflater_append(encoder->deflater, buffer_text(&encoder->times),
			      buffer_text(&encoder->plain), frame);
	if (err < 0)
		return err;
	*out = (struct frame *)frame->bytes;
	(*out)->size = (uint32_t)(frame->size - sizeof(header));
	(*out)->plain_size = (uint32_t)plain_size;
	return 0;
}
