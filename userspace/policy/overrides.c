#include "policy/overrides.h"

#include "base/error.h"
#include "policy/media.h"
#include "policy/spelling.h"

bool header_overrides_target(const struct http_header *header)
{
	return header_is(header, "x-original-url") || header_is(header, "x-rewrite-url");
}

bool header_overrides_method(const struct http_header *header)
{
	return header_is(header, "x-http-method-override") || header_is(header, "x-http-method") ||
	       header_is(header, "x-method-override");
}

/* PHP turns a dot in a key into '_'. */
static bool field_overrides_method(const struct request_field *field)
{
	struct text key = text_trim(field->key), name = text_take_until(&key, "[");

	return name.size && is_one_of(*name.bytes, "_.$") &&
	       (text_is_word(text_after(name, 1), "method") ||
		text_is_word(text_after(name, 1), "httpmethod"));
}

static int add_methods(struct strings *methods, struct text list)
{
	while (list.size) {
		_cleanup_(freep) char *method =
			method_in_upper_case(text_trim(text_take_until(&list, ",")));

		if (!*method || strings_contain(methods->list, methods->count, method))
			continue;
		if (methods->count == MAX_METHOD_READINGS)
			return fail(-EBADMSG,
				    "it names more than %d methods; send it with its own alone",
				    MAX_METHOD_READINGS);
		strings_take(methods, take_ptr(&method));
	}
	return 0;
}

static int add_of_fields(struct strings *methods, const struct fields *fields)
{
	int err = 0;

	for (size_t i = 0; !err && i < fields->count; i++)
		if (fields->list[i].kind < KIND_SCALAR && field_overrides_method(&fields->list[i]))
			err = add_methods(methods, fields->list[i].value);
	return err;
}

int methods_add_of_head(struct strings *methods, const struct http_request *request,
			const struct fields *query)
{
	int err = add_of_fields(methods, query);

	for (size_t i = 0; !err && i < request->header_count; i++)
		if (header_overrides_method(&request->headers[i]))
			err = add_methods(methods, request->headers[i].value);
	return err;
}

/* Rack takes a body with no type for a form. One with no length either is a stream. */
bool body_may_override(const struct http_request *request)
{
	struct text type, length;
	size_t size = 0;
	enum media media;
	bool has_length;

	if (!text_is_word(request->method, "post"))
		return false;
	media = header_find(request, "content-type", &type) > 1 ? MEDIA_MULTIPART : media_of(type);
	has_length = header_find(request, "content-length", &length);
	for (size_t i = 0; i < length.size && size <= MAX_JUDGED_BODY; i++)
		size = size * 10 + (u8)(length.bytes[i] - '0');
	return size <= MAX_JUDGED_BODY && (media == MEDIA_FORM || media == MEDIA_MULTIPART ||
					   (media == MEDIA_UNSAID && has_length));
}

/* Servers mend a part's name in different ways, so its quotes, escapes and case do not count. */
static bool may_name_method(struct text multipart)
{
	static const char *const signs[] = {
		"name=_method",	    "name=.method",	  "name=_httpmethod",
		"name=$httpmethod", "content-id:_method", ";name*",
	};
	_cleanup_(buffer_free) struct buffer bare = { 0 };
	size_t size = 0;

	escapes_decode(multipart, &bare);
	for (size_t i = 0; i < bare.size; i++)
		if (!is_one_of(bare.bytes[i], "\\\"' \t\r\n"))
			bare.bytes[size++] = ascii_lower(bare.bytes[i]);
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (memmem(bare.bytes, size, signs[i], strlen(signs[i])))
			return true;
	return false;
}

/* Uploads of any kind go by these types, so one that cannot be read fails only if it has the field.
 */
int methods_add_of_body(struct strings *methods, const struct http_request *request)
{
	_cleanup_(fields_free) struct fields fields = { 0 };
	struct text type;
	int err = 0;

	if (header_find(request, "content-type", &type) > 1 || media_of(type) == MEDIA_MULTIPART)
		err = fields_add_body(&fields, request);
	if (err < 0 && may_name_method(request->body))
		return fail(err, "its body has a '_method' field, but %s", failure());
	if (!fields.count)
		fields_add_form(&fields, request->body);
	return add_of_fields(methods, &fields);
}
