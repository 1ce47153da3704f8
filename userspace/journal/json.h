/* JSON lines. Text goes through the escaper, so any bytes will do. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "journal/catalog.h"
#include "journal/fields.h"

/* Appends one object, with no newline. It builds no tree, since events come by the million. */
void event_append_json(struct buffer *out, const struct event *event);

/* The pieces of such an object. */
static inline void json_put(struct buffer *out, const char *syntax)
{
	buffer_append(out, syntax, strlen(syntax));
}

/* `key` is whatever syntax comes before the value. */
void json_put_number(struct buffer *out, const char *key, uint64_t number);
void json_put_string(struct buffer *out, struct text text);
void json_put_value(struct buffer *out, const struct fields *fields, enum event_field field);
void json_put_object(struct buffer *out, const struct fields *fields);
/* Ends an array or an object in which every member, the last too, may be followed by a comma. */
void json_close(struct buffer *out, char bracket);

/* For other listings. These return new references. */
json_t *text_to_json(struct text text);
json_t *run_id_to_json(uint32_t id);
/* The label of a `label` event, with the seq, the op and the target of the action that set it. */
json_t *label_to_json(const struct event *label);
json_t *run_labels_to_json(const RunInfo *run);
/* Prints one line, and drops the reference. */
void print_json_line(json_t *value, FILE *out);
