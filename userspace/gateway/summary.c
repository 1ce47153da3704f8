#include "gateway/summary.h"

#include <sys/param.h>

#include "base/escape.h"
#include "base/format.h"
#include "gateway/base64.h"
#include "gateway/digest.h"
#include "gateway/mime.h"
#include "policy/fields.h"
#include "policy/media.h"
#include "policy/spelling.h"

#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_"

enum {
	MAX_DEPTH = 8,	  /* of messages and parts within each other */
	MAX_NESTING = 64, /* of objects, in all of those together */
	MAX_TYPE = 80,
	MAX_UNSHOWN_HEADER = 200,
	SNIFFED_SIZE = 1024,
};

/* Where in the body a value lies. */
struct place {
	struct digest *digest;
	struct label label;
	unsigned depth, nesting;
	bool is_cut; /* the body goes on */
};

/* A body, with what its headers say of it. */
struct entity {
	struct text type, encoding, disposition;
	struct text body;
};

static void show_message(struct place place, struct text message);

static struct place within(struct place place, struct text name)
{
	place.label = label_within(&place.label, name);
	return place;
}

static void show(struct place place, struct text value)
{
	if (!*place.label.text)
		place = within(place, text_of("text"));
	digest_add(place.digest, &place.label, value);
}

static void show_outline(struct place place, struct text name, struct text type, size_t size)
{
	_cleanup_(buffer_free) struct buffer outline = { 0 };

	type = mime_type(type);
	buffer_printf(&outline, "[%.*s%s%.*s%s%s%s]", (int)name.size, name.bytes,
		      name.size ? ", " : "", (int)MIN(type.size, MAX_TYPE), type.bytes,
		      type.size ? ", " : "", place.is_cut ? "at least " : "",
		      format_size(size).text);
	show(*place.label.text ? place : within(place, text_of("body")), buffer_text(&outline));
}

static bool is_mail(struct text text)
{
	for (struct http_header header; mime_take_header(&text, &header);)
		if (header_is(&header, "to") || header_is(&header, "cc") ||
		    header_is(&header, "bcc") || header_is(&header, "subject"))
			return true;
	return false;
}

/* Mail APIs take a whole message, in base64 or not, as a body or as one field. */
static bool show_if_mail(struct place place, struct text text)
{
	_cleanup_(buffer_free) struct buffer decoded = { 0 };

	if (place.depth == MAX_DEPTH || place.label.rank == RANK_RECIPIENT)
		return false;
	if (base64_decode(text_trim(text), &decoded))
		text = buffer_text(&decoded);
	if (!is_mail(text))
		return false;
	show_message(place, text);
	return true;
}

static void show_members(struct place outer, const struct fields *fields, size_t start, size_t end)
{
	const char *key = NULL; /* the elements of an array share it, however long it is */
	struct place place;

	if (outer.nesting++ == MAX_NESTING) {
		show(outer, text_of("[nested too deeply]"));
		outer.digest->is_partial = true;
		return;
	}
	for (size_t i = start; i < end; i = fields->list[i].end) {
		const struct request_field *field = &fields->list[i];

		if (field->kind == KIND_GUESS)
			continue;
		if (!key || field->key.bytes != key)
			place = within(outer, field->key);
		key = field->key.bytes;
		if (field->end > i + 1)
			show_members(place, fields, i + 1, field->end);
		else if (!show_if_mail(place, field->value))
			show(place, field->value);
	}
}

/* As for the rules, this is JSON whatever its type says. */
static bool show_if_json(struct place place, struct text body)
{
	_cleanup_(fields_free) struct fields fields = { 0 };

	body = text_trim(text_after(body, bom_size(body)));
	if (!body.size || !is_one_of(body.bytes[0], "{[") || fields_add_json(&fields, body) < 0)
		return false;
	show_members(place, &fields, 0, fields.count);
	return fields.count;
}

/* `curl -d` calls any text a form. */
static bool show_if_form(struct place place, const struct entity *entity)
{
	_cleanup_(fields_free) struct fields fields = { 0 };

	if (media_of(entity->type) != MEDIA_FORM || !text_holds(entity->body, '='))
		return false;
	fields_add_form(&fields, entity->body);
	show_members(place, &fields, 0, fields.count);
	return fields.count;
}

/* An attachment makes Gmail's `raw` too long to be read as JSON. */
static bool show_start_of_raw(struct place place, struct text json)
{
	const char *key = memmem(json.bytes, json.size, "\"raw\"", strlen("\"raw\""));
	size_t size = 0;

	if (!key || !text_starts_with(text_trim(json), "{"))
		return false;
	json = text_after(json, (size_t)(key - json.bytes) + strlen("\"raw\""));
	text_take_until(&json, "\"");
	while (size < json.size && is_one_of(json.bytes[size], BASE64_DIGITS))
		size++;
	return show_if_mail(within(place, text_of("raw")), text_take(&json, size - size % 4));
}

static bool has_family(struct text type, const char *family)
{
	return text_is_word(text_trim(text_take_until(&type, "/")), family);
}

static bool is_text(const struct entity *entity)
{
	struct text start = { entity->body.bytes, MIN(entity->body.size, SNIFFED_SIZE) };

	if (text_holds(start, 0))
		return false;
	while (start.size && start.size < entity->body.size &&
	       (start.bytes[start.size] & 0xc0) == 0x80)
		start.size--;
	return has_family(entity->type, "text") || text_is_utf8(start);
}

static void show_parts(struct place place, struct text body, struct text boundary)
{
	struct text preamble = text_trim(mime_take_part(&body, boundary));

	if (preamble.size)
		show(within(place, text_of("preamble")), preamble);
	while (body.size)
		show_message(place, mime_take_part(&body, boundary));
}

/* Returns false for one that has no structure that we know. */
static bool show_structure(struct place place, const struct entity *entity)
{
	struct text boundary = mime_parameter(entity->type, "boundary"), body = entity->body;

	if (show_if_json(place, body)) {
		if (text_holds(body, '&')) /* a server that believes the type finds other fields */
			show_if_form(place, entity);
		return true;
	}
	if (show_if_form(place, entity) || (place.is_cut && show_start_of_raw(place, body)))
		return true;
	if (has_family(entity->type, "multipart") && boundary.size) {
		show_parts(place, body, boundary);
	} else if (text_is_word(mime_type(entity->type), "message/rfc822")) {
		show_message(place, body);
	} else if (text_is_word(mime_type(entity->type), "application/http")) { /* of a batch */
		show(within(place, text_of("request")), text_take_until(&body, "\n"));
		show_message(place, body);
	} else { /* a mail's own text may quote another */
		return (!place.depth || entity->disposition.size) && show_if_mail(place, body);
	}
	return true;
}

static void show_entity(struct place place, struct entity entity)
{
	_cleanup_(buffer_free) struct buffer decoded = { 0 };
	struct text name = mime_parameter(entity.disposition, "name");
	struct text file = mime_parameter(entity.disposition, "filename");

	if (mime_decode_body(entity.encoding, entity.body, &decoded))
		entity.body = buffer_text(&decoded);
	place = within(place, name.size || !file.size ? name : text_of("attachment"));
	if (file.size)
		show_outline(place, file, entity.type, entity.body.size);
	if (!entity.body.size || (place.depth < MAX_DEPTH && show_structure(place, &entity)))
		return;
	if (is_text(&entity)) {
		show(place.depth && !name.size && !file.size ? within(place, text_of("text"))
							     : place,
		     entity.body);
		return;
	}
	if (!file.size)
		show_outline(place, file, entity.type, entity.body.size);
	place.digest->is_partial = true;
}

static void show_header(struct place place, const struct http_header *header)
{
	_cleanup_(buffer_free) struct buffer value = { 0 };

	mime_decode_words(header->value, &value);
	show(within(place, header->name.size ? header->name : text_of("text")),
	     buffer_text(&value));
}

static bool note_header(struct entity *entity, const struct http_header *header)
{
	if (header_is(header, "content-type") && !entity->type.size)
		entity->type = header->value;
	else if (header_is(header, "content-transfer-encoding") && !entity->encoding.size)
		entity->encoding = header->value;
	else if (header_is(header, "content-disposition") && !entity->disposition.size)
		entity->disposition = header->value;
	else
		return header_is(header, "mime-version") &&
		       text_equal(header->value, text_of("1.0"));
	return true;
}

/* A mail, or a part of a multipart. */
static void show_message(struct place place, struct text message)
{
	struct entity entity = { text_of(""), text_of(""), text_of(""), message };

	for (struct http_header header; mime_take_header(&entity.body, &header);) {
		/* One that says how to read the body is shown only if it could hide something. */
		if (!note_header(&entity, &header) || header.value.size > MAX_UNSHOWN_HEADER ||
		    text_holds(header.value, '@'))
			show_header(place, &header);
	}
	place.depth++;
	show_entity(place, entity);
}

static void show_body(struct digest *digest, const struct http_request *request)
{
	struct place place = { .digest = digest, .is_cut = request->body_state != BODY_WHOLE };
	struct entity entity = { text_of(""), text_of(""), text_of(""), request->body };
	struct text coding;

	header_find(request, "content-type", &entity.type);
	if (header_find(request, "content-encoding", &coding) &&
	    !text_is_word(coding, "identity")) {
		show_outline(place, coding, entity.type, request->body.size);
		digest->is_partial = true;
	} else {
		show_entity(place, entity);
	}
}

bool body_summarize(const struct http_request *request, struct buffer *out)
{
	_cleanup_(digest_free) struct digest digest = { 0 };
	size_t start = out->size;

	show_body(&digest, request);
	if (request->body_state != BODY_WHOLE)
		buffer_printf(out, "[only the first %s was read; the rest may name others]\n",
			      format_size(request->body.size).text);
	digest_write(&digest, MAX_SUMMARY - (out->size - start), out);
	return !digest.is_partial && request->body_state == BODY_WHOLE;
}
