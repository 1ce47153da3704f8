#include "policy/fields.h"

#include <sys/param.h>

#include "base/error.h"
#include "policy/media.h"
#include "policy/numbers.h"
#include "policy/spelling.h"

#define TYPES_ADVICE "send JSON or a form, with its Content-Type"

void fields_push(struct fields *fields, struct text key, struct text value, enum field_kind kind)
{
	const struct request_field field = { key, value, kind, 0, (u32)fields->count + 1 };

	array_push(fields->list, fields->count, field);
}

struct text fields_keep(struct fields *fields, struct buffer *bytes)
{
	struct text kept = buffer_text(bytes);

	strings_take(&fields->storage, bytes->bytes);
	*bytes = (struct buffer){ 0 };
	return kept;
}

static struct text form_decode(struct fields *fields, struct text text)
{
	_cleanup_(buffer_free) struct buffer spaced = { 0 };
	struct buffer decoded = { 0 };

	if (!text_holds(text, '%') && !text_holds(text, '+'))
		return text;
	buffer_add(&spaced, text);
	for (size_t i = 0; i < spaced.size; i++)
		if (spaced.bytes[i] == '+')
			spaced.bytes[i] = ' ';
	escapes_decode(buffer_text(&spaced), &decoded);
	return fields_keep(fields, &decoded);
}

static void add_pairs(struct fields *fields, struct text form, const char *dividers,
		      enum field_kind kind)
{
	while (form.size) {
		struct text value = text_take_until(&form, dividers), key;

		if (!value.size)
			continue;
		key = form_decode(fields, text_take_until(&value, "="));
		fields_push(fields, key, form_decode(fields, value), kind);
	}
}

static void add_form(struct fields *fields, struct text form, enum field_kind kind)
{
	add_pairs(fields, form, "&", kind);
	if (text_holds(form, ';'))
		add_pairs(fields, form, "&;", KIND_GUESS);
}

void fields_add_form(struct fields *fields, struct text form)
{
	add_form(fields, form, KIND_FORM);
}

void fields_add_query(struct fields *fields, struct text target)
{
	struct text rest = target, query = text_take_until(&rest, "#");
	bool has_fragment = query.size < target.size;

	(void)text_take_until(&query, "?");
	add_form(fields, query, KIND_FORM);
	if (has_fragment) {
		(void)text_take_until(&target, "?");
		add_form(fields, target, KIND_GUESS);
	}
}

/* A server that ignores the type may find other fields in what only passes for a form. */
static bool is_form(struct text body, enum media media)
{
	if (text_holds(body, 0) || (media != MEDIA_FORM && !text_holds(body, '=')))
		return false;
	for (body = text_trim(body); body.size;) {
		struct text value = text_take_until(&body, "&"), key = text_take_until(&value, "=");

		if (text_holds(key, '{') || text_holds(key, '<') || text_holds(key, '\n') ||
		    (media != MEDIA_FORM && text_holds(value, '\n')))
			return false;
	}
	return true;
}

/* Many servers read JSON under any type, and `curl -d` calls everything a form. */
static int add_content(struct fields *fields, struct text content_type, struct text body)
{
	struct text content = text_after(body, bom_size(body));
	struct text start = text_trim(content);
	enum media media = media_of(content_type);
	int err;

	if (media == MEDIA_MULTIPART)
		return fields_add_multipart(fields, content_type, body);
	if (media == MEDIA_JSON || text_starts_with(start, "{") || text_starts_with(start, "[")) {
		err = fields_add_json(fields, content);
		if (media == MEDIA_FORM || media == MEDIA_UNSAID)
			add_form(fields, content, KIND_GUESS);
		return err;
	}
	if (media == MEDIA_OTHER || !is_form(content, media))
		return fail(-EBADMSG, "it is neither JSON nor a form; " TYPES_ADVICE);
	fields_add_form(fields, content);
	return 0;
}

static bool is_encoded(const struct http_request *request)
{
	struct text encoding;
	size_t count = header_find(request, "content-encoding", &encoding);

	return count > 1 || (encoding.size && !text_is_word(encoding, "identity"));
}

int fields_add_body(struct fields *fields, const struct http_request *request)
{
	size_t before = fields->count;
	struct text content_type;
	int err;

	if (request->body_state != BODY_WHOLE)
		return fail(-E2BIG, "it is larger than %d MiB; send less at once",
			    MAX_JUDGED_BODY >> 20);
	if (!request->body.size)
		return 0;
	if (is_encoded(request))
		return fail(-EBADMSG, "it is compressed; send it with no Content-Encoding");
	if (header_find(request, "content-type", &content_type) > 1)
		return fail(-EBADMSG, "it has several types; send one Content-Type");
	err = charset_check(content_type);
	if (!err)
		err = add_content(fields, content_type, request->body);
	if (err < 0)
		fields->count = before;
	return err;
}

void field_append_name(const struct fields *fields, size_t index, size_t most, struct buffer *out)
{
	_cleanup_(numbers_free) struct numbers way = { 0 };
	size_t start = out->size;

	for (u32 at = (u32)index + 1; at; at = fields->list[at - 1].parent)
		if (fields->list[at - 1].key.bytes)
			numbers_push(&way, at - 1);
	buffer_append(out, "", 0);
	while (way.count && out->size - start < most) {
		struct text key = fields->list[way.at[--way.count]].key;

		buffer_append(out, key.bytes, MIN(key.size, most));
		buffer_append(out, ".", way.count != 0);
	}
}

void fields_free(struct fields *fields)
{
	free(fields->list);
	json_decref(fields->json);
	strings_free(&fields->storage);
	*fields = (struct fields){ 0 };
}
