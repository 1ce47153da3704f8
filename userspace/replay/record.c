#include "replay/record.h"

#include <jansson.h>
#include <time.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/message.h"
#include "journal/hex.h"
#include "policy/network.h"

typedef Reins__V1__Event Message;

enum {
	MAX_ENUM = 64,
	NANOSECOND_DIGITS = 9,
};

/* A record's numbers. Its texts are in the reader. */
struct numbers {
	uint64_t of[EVENT_FIELD_COUNT];
};

void record_reader_free(struct record_reader *reader)
{
	for (size_t i = 0; i < EVENT_FIELD_COUNT; i++)
		buffer_free(&reader->texts[i]);
}

static void begin_record(struct record_reader *reader)
{
	reader->is_parsed = false;
	for (size_t i = 0; i < EVENT_FIELD_COUNT; i++)
		reader->texts[i].size = 0;
}

static int refuse_field(enum event_field field)
{
	return fail(-EBADMSG, "its '%s' is malformed", field_kinds[field].name);
}

/* Undoes base/escape.h. */
static bool add_unescaped(struct buffer *out, struct text text)
{
	for (const char *mark; text.size && (mark = memchr(text.bytes, '\\', text.size));) {
		uint8_t byte = '\\';

		buffer_add(out, text_take(&text, (size_t)(mark - text.bytes)));
		if (text_starts_with(text, "\\x")) {
			text_take(&text, 2);
			if (!hex_decode(&byte, 1, text_take(&text, 2)))
				return false;
		} else if (!text_equal(text_take(&text, 2), text_of("\\\\"))) {
			return false;
		}
		buffer_append(out, &byte, 1);
	}
	buffer_add(out, text);
	return true;
}

static bool add_address(struct buffer *out, const char *spelled)
{
	struct address address;

	if (!address_parse(spelled, &address))
		return false;
	buffer_add(out, text_of_value(&address.bytes));
	return true;
}

/* Most records follow one of the same process, and parsing an id is slow. */
static bool read_process(const struct buffer *text, struct process_id *out)
{
	static _Thread_local struct {
		struct formatted spelled;
		struct process_id id;
	} known[2];
	static _Thread_local unsigned turn;

	for (size_t i = 0; text->size && i < ARRAY_SIZE(known); i++) {
		if (strcmp(known[i].spelled.text, text->bytes) == 0) {
			*out = known[i].id;
			return true;
		}
	}
	if (!text->size || !process_id_parse(text->bytes, out))
		return !text->size;
	turn = (turn + 1) % ARRAY_SIZE(known);
	known[turn].id = *out;
	known[turn].spelled = process_id_format(*out);
	return true;
}

static int read_ids(const struct buffer *texts, struct event *event)
{
	uint8_t run[sizeof(uint32_t)] = { 0 };
	struct address address = { 0 };

	if (texts[FIELD_run].size && !hex_decode(run, sizeof(run), buffer_text(&texts[FIELD_run])))
		return refuse_field(FIELD_run);
	if (!read_process(&texts[FIELD_process], &event->actor.process))
		return refuse_field(FIELD_process);
	if (!read_process(&texts[FIELD_parent], &event->actor.parent))
		return refuse_field(FIELD_parent);
	if (texts[FIELD_addr].size && !address_parse(texts[FIELD_addr].bytes, &address))
		return refuse_field(FIELD_addr);
	for (size_t i = 0; i < sizeof(run); i++)
		event->actor.run = event->actor.run << 8 | run[i];
	memcpy(event->address, address.bytes, sizeof(event->address));
	return 0;
}

#define TEXT_FIELD(name) .name = buffer_text(&reader->texts[FIELD_##name])
#define NUMBER_FIELD(name) .name = (__typeof__(reader->event.name))numbers->of[FIELD_##name]

static int end_record(struct record_reader *reader, const struct numbers *numbers)
{
	if (!numbers->of[FIELD_seq] || !numbers->of[FIELD_time] || !numbers->of[FIELD_op])
		return fail(-EBADMSG, "it lacks 'seq', 'time' or 'op'");
	if (numbers->of[FIELD_port] > UINT16_MAX)
		return refuse_field(FIELD_port);
	if (numbers->of[FIELD_verdict] > REINS__V1__VERDICT__VERDICT_KILL ||
	    numbers->of[FIELD_would] > REINS__V1__VERDICT__VERDICT_KILL)
		return fail(-EBADMSG, "this version does not know its verdict");
	reader->event = (struct event){
		.actor = { .uid = (uint32_t)numbers->of[FIELD_uid],
			   .process.pid = (uint32_t)numbers->of[FIELD_pid],
			   .parent.pid = (uint32_t)numbers->of[FIELD_ppid],
			   TEXT_FIELD(agent),
			   TEXT_FIELD(exe) },
		.protocol = (Protocol)numbers->of[FIELD_proto],
		NUMBER_FIELD(seq),
		NUMBER_FIELD(time),
		NUMBER_FIELD(op),
		NUMBER_FIELD(verdict),
		NUMBER_FIELD(would),
		NUMBER_FIELD(truncated),
		NUMBER_FIELD(masked),
		NUMBER_FIELD(anonymous),
		NUMBER_FIELD(exit_code),
		NUMBER_FIELD(signal),
		NUMBER_FIELD(port),
		NUMBER_FIELD(sent),
		NUMBER_FIELD(received),
		NUMBER_FIELD(lost),
		NUMBER_FIELD(oldest),
		NUMBER_FIELD(cause),
		NUMBER_FIELD(ask),
		NUMBER_FIELD(status),
		TEXT_FIELD(rule),
		TEXT_FIELD(because),
		TEXT_FIELD(path),
		TEXT_FIELD(to),
		TEXT_FIELD(argv),
		TEXT_FIELD(cwd),
		TEXT_FIELD(called_as),
		TEXT_FIELD(interpreter),
		TEXT_FIELD(host),
		TEXT_FIELD(addrs),
		TEXT_FIELD(what),
		TEXT_FIELD(cgroup),
		TEXT_FIELD(digest),
		TEXT_FIELD(signer),
		TEXT_FIELD(chain),
		TEXT_FIELD(key),
		TEXT_FIELD(signature),
		TEXT_FIELD(label),
		TEXT_FIELD(labels),
		TEXT_FIELD(by),
		TEXT_FIELD(tool_call),
		TEXT_FIELD(method),
		TEXT_FIELD(url),
		TEXT_FIELD(credential),
		TEXT_FIELD(body),
		TEXT_FIELD(aws),
		TEXT_FIELD(statement),
		TEXT_FIELD(tables),
		TEXT_FIELD(sql),
		TEXT_FIELD(database),
	};
	return read_ids(reader->texts, &reader->event);
}

/* Only as format_rfc3339() writes it. */
static bool read_time(const char *text, uint64_t *out)
{
	struct tm time = { 0 };
	const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S.", &time);

	if (!rest || strspn(rest, "0123456789") != NANOSECOND_DIGITS ||
	    strcmp(rest + NANOSECOND_DIGITS, "Z") != 0)
		return false;
	*out = (uint64_t)timegm(&time) * NS_PER_SECOND + strtoull(rest, NULL, 10);
	return true;
}

static uint64_t enum_named(enum event_field field, const char *word)
{
	unsigned value = 1;

	for (; value < MAX_ENUM; value++) {
		const char *name = field == FIELD_op	  ? event_op_name((Op)value)
				   : field == FIELD_proto ? event_protocol_name((Protocol)value)
							  : event_verdict_name((Verdict)value);

		if (strcmp(word, name) == 0)
			break;
	}
	return value;
}

static struct text text_of_json(const json_t *string)
{
	return (struct text){ json_string_value(string), json_string_length(string) };
}

static bool read_json_list(const json_t *list, enum value_type type, struct buffer *out)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		struct text text = text_of_json(json_array_get(list, i));

		if (!text.bytes || !(type == VALUE_ADDRESSES ? add_address(out, text.bytes)
							     : add_unescaped(out, text)))
			return false;
		if (type == VALUE_ARGUMENTS)
			buffer_append(out, "", 1);
	}
	return json_is_array(list);
}

static bool read_json_value(const json_t *value, enum event_field field, uint64_t *number,
			    struct buffer *text)
{
	enum value_type type = field_kinds[field].type;

	switch (type) {
	case VALUE_FLAG:
		*number = json_is_true(value);
		return json_is_boolean(value);
	case VALUE_UINT32:
	case VALUE_UINT64:
		*number = (uint64_t)json_integer_value(value);
		return json_is_integer(value) &&
		       *number <= (type == VALUE_UINT32 ? UINT32_MAX : (uint64_t)INT64_MAX);
	case VALUE_TIME:
		return json_is_string(value) && read_time(json_string_value(value), number);
	case VALUE_ENUM:
		*number = json_is_string(value) ? enum_named(field, json_string_value(value)) : 0;
		return *number;
	case VALUE_ARGUMENTS:
	case VALUE_ADDRESSES:
		return read_json_list(value, type, text);
	default:
		return json_is_string(value) && add_unescaped(text, text_of_json(value));
	}
}

static enum event_field field_named(const char *key, enum event_field first)
{
	for (unsigned i = 0; i < EVENT_FIELD_COUNT; i++) {
		enum event_field field = (enum event_field)((first + i) % EVENT_FIELD_COUNT);

		if (*key == *field_kinds[field].name && strcmp(key, field_kinds[field].name) == 0)
			return field;
	}
	return EVENT_FIELD_COUNT;
}

int record_read_json(struct record_reader *reader, struct text line)
{
	json_error_t error;
	json_auto_t *object = json_loadb(line.bytes, line.size, JSON_REJECT_DUPLICATES, &error);
	enum event_field field = FIELD_seq;
	struct numbers numbers = { 0 };
	const char *key;
	json_t *value;

	begin_record(reader);
	reader->is_parsed = object != NULL;
	if (!json_is_object(object))
		return fail(-EBADMSG, "it is not one JSON object");
	if (json_object_get(object, "class_uid"))
		return fail(-EBADMSG, "it is OCSF");
	json_object_foreach(object, key, value)
	{
		field = field_named(key, field);
		if (field != EVENT_FIELD_COUNT &&
		    !read_json_value(value, field, &numbers.of[field], &reader->texts[field]))
			return refuse_field(field);
	}
	return end_record(reader, &numbers);
}

static struct text text_of_bytes(ProtobufCBinaryData bytes)
{
	return (struct text){ (const char *)bytes.data, bytes.len };
}

static void add_texts(struct buffer *out, const ProtobufCBinaryData *list, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		buffer_add(out, text_of_bytes(list[i]));
		buffer_append(out, "", 1);
	}
}

static void add_text(struct buffer *out, struct text text)
{
	if (text.size)
		buffer_add(out, text);
}

#define TAKE(name, type) TAKE_##type(name);
#define TAKE_UINT64(name) numbers.of[FIELD_##name] = (uint64_t)message->name
#define TAKE_UINT32 TAKE_UINT64
#define TAKE_FLAG TAKE_UINT64
#define TAKE_TIME TAKE_UINT64
#define TAKE_ENUM TAKE_UINT64
#define TAKE_STRING(name) add_text(&reader->texts[FIELD_##name], text_of(message->name))
#define TAKE_WORD TAKE_STRING
#define TAKE_BYTES(name) add_text(&reader->texts[FIELD_##name], text_of_bytes(message->name))
#define TAKE_ARGUMENTS(name) \
	add_texts(&reader->texts[FIELD_##name], message->name, message->n_##name)
#define TAKE_ADDRESSES(name)

int record_read_protobuf(struct record_reader *reader, struct text bytes)
{
	_cleanup_(message_freep) Message *message =
		message_parse(&reins__v1__event__descriptor, bytes);
	struct numbers numbers = { 0 };

	begin_record(reader);
	if (!message)
		return fail(-EBADMSG, "it is not a reins.v1.Event");
	reader->is_parsed = true;
	EVENT_FIELDS(TAKE)
	/* These two share their place. */
	numbers.of[message->ending_case == REINS__V1__EVENT__ENDING_SIGNAL ? FIELD_exit_code
									   : FIELD_signal] = 0;
	for (size_t i = 0; i < message->n_addrs; i++)
		if (!add_address(&reader->texts[FIELD_addrs], message->addrs[i]))
			return refuse_field(FIELD_addrs);
	return end_record(reader, &numbers);
}
