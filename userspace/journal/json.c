#include "journal/json.h"

#include "base/error.h"
#include "base/escape.h"
#include "journal/standing.h"

/* Of what the escaper leaves, JSON minds only quotes and backslashes. */
static void put_escaped(struct buffer *out, struct text text)
{
	size_t most = ESCAPE_GROWTH * text.size;
	char *start = buffer_reserve(out, 2 * most + 2), *end = start;
	/* The escaped text waits in the upper half, which the writing does not catch up with. */
	char *escaped = start + most + 2;

	escape_into(escaped, text);
	*end++ = '"';
	for (;;) {
		size_t plain = strcspn(escaped, "\"\\");

		memmove(end, escaped, plain);
		end += plain;
		escaped += plain;
		if (!*escaped)
			break;
		*end++ = '\\';
		*end++ = *escaped++;
	}
	*end++ = '"';
	buffer_commit(out, (size_t)(end - start));
}

static void put_word(struct buffer *out, struct text word)
{
	char *room = buffer_reserve(out, word.size + 2);

	room[0] = room[word.size + 1] = '"';
	if (word.size)
		memcpy(room + 1, word.bytes, word.size);
	buffer_commit(out, word.size + 2);
}

/* With no branch and no early end, so that the compiler tests many bytes at once. */
static bool is_plain(struct text text)
{
	const uint8_t *bytes = (const uint8_t *)text.bytes;
	uint8_t odd = 0;

	for (size_t i = 0; i < text.size; i++)
		odd |= (bytes[i] < ' ') | (bytes[i] > '~') | (bytes[i] == '"') | (bytes[i] == '\\');
	return !odd;
}

void json_put_string(struct buffer *out, struct text text)
{
	if (is_plain(text))
		put_word(out, text);
	else
		put_escaped(out, text);
}

void json_put_number(struct buffer *out, const char *key, uint64_t number)
{
	char digits[sizeof("18446744073709551615")], *end = digits + sizeof(digits), *start = end;

	do
		*--start = (char)('0' + number % 10);
	while (number /= 10);
	json_put(out, key);
	buffer_append(out, start, (size_t)(end - start));
}

static void put_list(struct buffer *out, enum value_type type, struct text list)
{
	json_put(out, "[");
	if (type == VALUE_ARGUMENTS) {
		for (struct text argument; argv_next(&list, &argument); json_put(out, ","))
			json_put_string(out, argument);
	} else {
		for (struct formatted address; addrs_next(&list, &address); json_put(out, ","))
			put_word(out, text_of(address.text));
	}
	json_close(out, ']');
}

void json_put_value(struct buffer *out, const struct fields *fields, enum event_field field)
{
	const struct value *value = &fields->values[field];

	switch (field_kinds[field].type) {
	case VALUE_FLAG:
		json_put(out, "true");
		break;
	case VALUE_UINT32:
	case VALUE_UINT64:
		json_put_number(out, "", value->number);
		break;
	case VALUE_TIME:
		put_word(out, text_of(format_rfc3339(value->number).text));
		break;
	case VALUE_ENUM:
	case VALUE_WORD:
		put_word(out, value->text);
		break;
	case VALUE_STRING:
	case VALUE_BYTES:
		json_put_string(out, value->text);
		break;
	case VALUE_ARGUMENTS:
	case VALUE_ADDRESSES:
		put_list(out, field_kinds[field].type, value->text);
		break;
	}
}

void json_close(struct buffer *out, char bracket)
{
	out->size -= out->bytes[out->size - 1] == ',';
	buffer_append(out, &bracket, 1);
}

#define AS_KEY(name, type) { "\"" #name "\":", sizeof(#name) + 2 },

void json_put_object(struct buffer *out, const struct fields *fields)
{
	static const struct text keys[EVENT_FIELD_COUNT] = { EVENT_FIELDS(AS_KEY) };
	enum event_field field;

	json_put(out, "{");
	for (uint64_t left = fields->present; field_next(&left, &field); json_put(out, ",")) {
		buffer_add(out, keys[field]);
		json_put_value(out, fields, field);
	}
	json_close(out, '}');
}

void event_append_json(struct buffer *out, const struct event *event)
{
	struct fields fields;

	fields_of_event(&fields, event);
	json_put_object(out, &fields);
}

json_t *text_to_json(struct text text)
{
	_cleanup_(freep) char *escaped = escape(text);

	return json_string_nocheck(escaped);
}

json_t *run_id_to_json(uint32_t id)
{
	return json_string_nocheck(run_id_format(id).text);
}

json_t *label_to_json(const struct event *label)
{
	static const enum event_field kept[] = {
		FIELD_seq,   FIELD_time,     FIELD_pid,	      FIELD_exe,    FIELD_op,
		FIELD_path,  FIELD_proto,    FIELD_host,      FIELD_addr,   FIELD_port,
		FIELD_label, FIELD_rule,     FIELD_truncated, FIELD_method, FIELD_url,
		FIELD_aws,   FIELD_database, FIELD_statement, FIELD_tables, FIELD_sql,
	};
	_cleanup_(buffer_free) struct buffer text = { 0 };
	struct fields fields;
	uint64_t mask = 0;
	json_t *object;

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		mask |= field_bit(kept[i]);
	fields_of_event(&fields, label);
	fields.present &= mask;
	json_put_object(&text, &fields);
	object = xchecked(json_loadb(text.bytes, text.size, 0, NULL));
	json_object_set_new(object, "seq", json_integer((json_int_t)(label->cause ?: label->seq)));
	json_object_set_new(object, "op", text_to_json(label->what));
	return object;
}

json_t *run_labels_to_json(const RunInfo *run)
{
	json_t *list = json_array();

	for (size_t i = 0; i < run->n_labels; i++) {
		struct event label = label_event(run->labels[i]);

		json_array_append_new(list, label_to_json(&label));
	}
	return list;
}

void print_json_line(json_t *value, FILE *out)
{
	/* Not json_dumpf(), which calls stdio for every token. */
	_cleanup_(freep) char *line = json_dumps(value, JSON_COMPACT);

	json_decref(value);
	if (!line) {
		say("out of memory");
		abort();
	}
	(void)fputs(line, out);
	(void)fputc('\n', out);
}
