/* One OCSF record while it is written. Only ocsf*.c include this. */
#pragma once

#include "journal/json.h"

/* Each member is written with a comma after it, and json_close() takes back the last. */
#define KEY(name) "\"" name "\":"
#define OPEN(name) KEY(name) "{"
/* A number, and its caption. */
#define PAIR(name, id, caption) KEY(name "_id") #id "," KEY(name) "\"" caption "\","

struct ocsf_record {
	struct buffer *out;
	const struct event *event;
	const struct fields *fields;
	uint64_t mapped; /* the fields that can be read back exactly from what has been written */
};

static inline bool has(const struct ocsf_record *record, enum event_field field)
{
	return record->fields->present & field_bit(field);
}

static inline void close_object(struct ocsf_record *record)
{
	json_close(record->out, '}');
	json_put(record->out, ",");
}

static inline void put_text(struct ocsf_record *record, const char *key, struct text text)
{
	json_put(record->out, key);
	json_put_string(record->out, text);
	json_put(record->out, ",");
}

static inline void put_number(struct ocsf_record *record, const char *key, uint64_t number)
{
	json_put_number(record->out, key, number);
	json_put(record->out, ",");
}

/* Writes the field, if the event has it. */
static inline void map(struct ocsf_record *record, const char *key, enum event_field field)
{
	if (!has(record, field))
		return;
	record->mapped |= field_bit(field);
	json_put(record->out, key);
	json_put_value(record->out, record->fields, field);
	json_put(record->out, ",");
}
