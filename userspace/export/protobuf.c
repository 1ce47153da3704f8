#include "export/protobuf.h"

#include <arpa/inet.h>

#include "base/escape.h"

typedef Reins__V1__Event Message;

/* What protobuf-c holds a value of each type in. */
typedef protobuf_c_boolean member_FLAG;
typedef uint32_t member_UINT32, member_ENUM;
typedef uint64_t member_UINT64, member_TIME;
typedef char *member_WORD, *member_STRING, **member_ADDRESSES;
typedef ProtobufCBinaryData member_BYTES, *member_ARGUMENTS;

/* It does not compile unless event.proto has the field, with that type. */
#define MEMBER_OFFSET(name, type) \
	_Generic(((Message *)0)->name, member_##type: offsetof(Message, name)),
static const size_t offsets[EVENT_FIELD_COUNT] = { EVENT_FIELDS(MEMBER_OFFSET) };

enum {
	MAX_VARINT_SIZE = 10,
	MAX_TAG_SIZE = 2,
};

/* A message, and what was allocated for it. */
struct draft {
	Message message;
	char *strings, *strings_end;
};

static void draft_free(struct draft *draft)
{
	free(draft->strings);
	free(draft->message.argv);
	free(draft->message.labels);
	free(draft->message.tables);
	free((void *)draft->message.addrs);
}

/*
 * Asking protobuf-c for the size would take as long as packing. No text grows more than by
 * escaping: an empty argument grows from 1 byte to 3, and an address from 16 to 48 at most.
 */
static size_t size_bound(const struct fields *fields)
{
	enum event_field field;
	size_t size = 0;

	for (uint64_t left = fields->present; field_next(&left, &field);)
		size += MAX_TAG_SIZE + MAX_VARINT_SIZE +
			ESCAPE_GROWTH * fields->values[field].text.size;
	return size;
}

/* Decoders refuse the whole message for a string that is not UTF-8. */
static char *string_for(struct draft *draft, struct text text)
{
	char *string = draft->strings_end;

	if (text_is_utf8(text) && !memchr(text.bytes, 0, text.size))
		memcpy(string, text.bytes, text.size);
	else
		text.size = escape_into(string, text);
	string[text.size] = 0;
	draft->strings_end += text.size + 1;
	return string;
}

static ProtobufCBinaryData bytes_for(struct text text)
{
	return (ProtobufCBinaryData){ text.size, (uint8_t *)text.bytes };
}

static void add_texts(ProtobufCBinaryData **array, size_t *count, struct text texts)
{
	for (struct text text; argv_next(&texts, &text);)
		array_push(*array, *count, bytes_for(text));
}

static size_t *count_of(Message *message, enum event_field list)
{
	if (list == FIELD_argv)
		return &message->n_argv;
	return list == FIELD_labels ? &message->n_labels : &message->n_tables;
}

static void set_member(struct draft *draft, enum event_field field, struct value value)
{
	Message *message = &draft->message;
	void *member = (char *)message + offsets[field];

	switch (field_kinds[field].type) {
	case VALUE_FLAG:
		*(member_FLAG *)member = true;
		break;
	case VALUE_UINT32:
	case VALUE_ENUM:
		*(member_UINT32 *)member = (uint32_t)value.number;
		break;
	case VALUE_UINT64:
	case VALUE_TIME:
		*(member_UINT64 *)member = value.number;
		break;
	case VALUE_WORD:
		*(member_WORD *)member = (char *)value.text.bytes;
		break;
	case VALUE_STRING:
		*(member_STRING *)member = string_for(draft, value.text);
		break;
	case VALUE_BYTES:
		*(member_BYTES *)member = bytes_for(value.text);
		break;
	case VALUE_ARGUMENTS:
		add_texts((member_ARGUMENTS *)member, count_of(message, field), value.text);
		break;
	case VALUE_ADDRESSES:
		for (struct formatted address; addrs_next(&value.text, &address);)
			array_push(message->addrs, message->n_addrs,
				   string_for(draft, text_of(address.text)));
		break;
	}
}

static size_t spell_varint(uint8_t *out, uint64_t number)
{
	size_t size = 0;

	for (; number >= 0x80; number >>= 7)
		out[size++] = (uint8_t)(number | 0x80);
	out[size++] = (uint8_t)number;
	return size;
}

void protobuf_append_varint(struct buffer *out, uint64_t number)
{
	buffer_commit(out, spell_varint((uint8_t *)buffer_reserve(out, MAX_VARINT_SIZE), number));
}

static size_t spell_length(uint8_t *out, size_t length, enum framing framing)
{
	if (framing == FRAMING_VARINT)
		return spell_varint(out, length);
	memcpy(out, &(uint32_t){ htonl((uint32_t)length) }, sizeof(uint32_t));
	return sizeof(uint32_t);
}

void protobuf_append(struct buffer *out, const struct fields *fields, enum framing framing)
{
	_cleanup_(draft_free) struct draft draft = { .message = REINS__V1__EVENT__INIT };
	size_t room = MAX_VARINT_SIZE + size_bound(fields), size, prefix;
	uint8_t *start = (uint8_t *)buffer_reserve(out, room);
	enum event_field field;

	draft.strings = draft.strings_end = xchecked(malloc(room));
	for (uint64_t left = fields->present; field_next(&left, &field);)
		set_member(&draft, field, fields->values[field]);
	if (fields->present & field_bit(FIELD_exit_code))
		draft.message.ending_case = REINS__V1__EVENT__ENDING_EXIT_CODE;
	if (fields->present & field_bit(FIELD_signal))
		draft.message.ending_case = REINS__V1__EVENT__ENDING_SIGNAL;

	size = reins__v1__event__pack(&draft.message, start + MAX_VARINT_SIZE);
	prefix = spell_length(start, size, framing);
	memmove(start + prefix, start + MAX_VARINT_SIZE, size);
	buffer_commit(out, prefix + size);
}
