/* The fields of a request: those of its query, and of a body that is JSON or a form. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/string_list.h"
#include "policy/http_request.h"

#define OBJECT_VALUE "{}"

enum field_kind {
	KIND_FORM,   /* of a query or a form, decoded. Its key may have parts, as in "a[b][]" */
	KIND_FILE,   /* likewise, of a multipart form's part that has a file name */
	KIND_GUESS,  /* likewise, but only some servers see it, as where ';' divides fields */
	KIND_SCALAR, /* of JSON: a string's content, a number in its shortest form, or a word */
	KIND_OBJECT, /* of JSON. Its value is OBJECT_VALUE, and its members follow it */
};

/* Each element of an array is a field with the array's key. Both texts may hold any byte. */
struct request_field {
	struct text key; /* NULL for an element of an array that is the whole body */
	struct text value;
	enum field_kind kind;
	u32 parent; /* the index of its object plus one, or 0 */
	u32 end;    /* the index after its last member, or after itself */
};

/* In the order in which they were sent. They may point into the request. Zeroed is empty. */
struct fields {
	struct request_field *list;
	size_t count;

	/* Private. */
	json_t *json;
	struct strings storage;
};

void fields_add_query(struct fields *fields, struct text target);
/* As application/x-www-form-urlencoded, whatever the text is. */
void fields_add_form(struct fields *fields, struct text form);
/*
 * At most once, and not with BODY_UNREAD. It adds nothing if it fails, with the cause and its
 * cure, which quote no value: -E2BIG for a body that is cut, and else -EBADMSG.
 */
int fields_add_body(struct fields *fields, const struct http_request *request);
/* Appends the keys that lead to a field, with dots between. Stops soon after `most` bytes. */
void field_append_name(const struct fields *fields, size_t index, size_t most, struct buffer *out);
/* Also fits _cleanup_. */
void fields_free(struct fields *fields);

/* If the text is a JSON number, fills the empty `out` as such a field's value. Returns whether it
 * is. */
bool number_respell(const char *text, struct buffer *out);

/* For the readers of each format. */
void fields_push(struct fields *fields, struct text key, struct text value, enum field_kind kind);
/* Takes the buffer's bytes, which then last as long as the fields. */
struct text fields_keep(struct fields *fields, struct buffer *bytes);
int fields_add_json(struct fields *fields, struct text json);
int fields_add_multipart(struct fields *fields, struct text content_type, struct text body);
