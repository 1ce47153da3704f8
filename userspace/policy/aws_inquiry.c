#include "policy/aws_inquiry.h"

#include <ctype.h>
#include <strings.h>

#include "aws/s3_operations.h"
#include "base/error.h"
#include "policy/aws_rule.h"
#include "policy/spelling.h"

#define REGION "us-east-1"

struct wording {
	const struct aws_service *service;
	const char *operation;
	char *const *fields; /* each "NAME=VALUE" */
	size_t field_count;
};

static void add_encoded(const char *text, struct buffer *out)
{
	for (; *text; text++)
		buffer_printf(out,
			      isalnum((unsigned char)*text) || is_one_of(*text, "-._~/=")
				      ? "%c"
				      : "%%%02X",
			      (unsigned char)*text);
}

static void word_query(const struct wording *call, struct worded_request *out)
{
	strings_take(&out->headers, xstrdup("Content-Type: application/x-www-form-urlencoded"));
	buffer_printf(&out->body, "Action=%s&Version=%s", call->operation, call->service->version);
	for (size_t i = 0; i < call->field_count; i++) {
		buffer_add(&out->body, text_of("&"));
		add_encoded(call->fields[i], &out->body);
	}
}

/* Dots lead into objects, and a field that comes again makes an array. */
static int set_field(json_t *object, const char *field)
{
	struct text value = text_of(field), name = text_take_until(&value, "=");
	struct text key = text_take_until(&name, ".");
	json_t *array;

	for (; name.size; key = text_take_until(&name, ".")) {
		if (!json_object_getn(object, key.bytes, key.size))
			json_object_setn_new(object, key.bytes, key.size, json_object());
		object = json_object_getn(object, key.bytes, key.size);
	}
	if (!json_object_getn(object, key.bytes, key.size))
		json_object_setn_new(object, key.bytes, key.size, json_array());
	array = json_object_getn(object, key.bytes, key.size);
	if (json_array_append_new(array, json_stringn(value.bytes, value.size)) < 0)
		return fail(-EINVAL, "a field is not UTF-8, or has both a value and fields in it");
	return 0;
}

static int word_json(const struct wording *call, struct worded_request *out)
{
	json_t *body = xchecked(json_object());
	_cleanup_(freep) char *text = NULL;
	int err = 0;

	strings_take(&out->headers, xstrdup("Content-Type: application/x-amz-json-1.1"));
	strings_take(&out->headers,
		     xasprintf("X-Amz-Target: %s.%s", call->service->prefix, call->operation));
	for (size_t i = 0; !err && i < call->field_count; i++)
		err = set_field(body, call->fields[i]);
	text = xchecked(json_dumps(body, JSON_COMPACT));
	buffer_add(&out->body, text_of(text));
	json_decref(body);
	return err;
}

/* By its own name, or else by IAM's. */
static const struct s3_operation *s3_operation_named(const char *name)
{
	const struct s3_operation *found = NULL;

	for (size_t i = 0; i < s3_operation_count; i++) {
		if (strcasecmp(name, s3_operations[i].name) == 0)
			return &s3_operations[i];
		if (!found && strcasecmp(name, s3_operations[i].permission ?: "") == 0)
			found = &s3_operations[i];
	}
	return found;
}

static const char *value_of(const struct wording *call, const char *start, const char *otherwise)
{
	for (size_t i = 0; i < call->field_count; i++)
		if (starts_with(call->fields[i], start))
			return call->fields[i] + strlen(start);
	return otherwise;
}

static void add_to_query(const char *field, struct buffer *url)
{
	buffer_add(url, text_of(strchr(url->bytes, '?') ? "&" : "?"));
	add_encoded(field, url);
}

static int word_s3(const struct wording *call, struct worded_request *out)
{
	const struct s3_operation *operation = s3_operation_named(call->operation);
	struct buffer *url = &out->made_url;

	if (!operation)
		return fail(-EINVAL, "unknown S3 operation '%s'; name one such as s3:GetObject",
			    call->operation);
	out->method = operation->method;
	if (operation->level >= S3_BUCKET)
		add_encoded(value_of(call, "Bucket=", "bucket"), url);
	if (operation->level == S3_OBJECT) {
		buffer_add(url, text_of("/"));
		add_encoded(value_of(call, "Key=", "key"), url);
	}
	if (*operation->selector)
		add_to_query(strcmp(operation->selector, "uploadId") ? operation->selector
								     : "uploadId=1",
			     url);
	if (operation->variant && operation->level == S3_OBJECT)
		strings_take(&out->headers, xasprintf("%s: bucket/key", operation->variant));
	else if (operation->variant && !value_of(call, "id=", NULL))
		add_to_query("id=1", url);
	for (size_t i = 0; i < call->field_count; i++)
		if (!starts_with(call->fields[i], "Bucket=") &&
		    !starts_with(call->fields[i], "Key="))
			add_to_query(call->fields[i], url);
	return 0;
}

static int wording_read(char *const *words, size_t count, struct wording *out)
{
	struct text operation = text_of(words[0]);
	int err = action_validate(words[0]);

	*out = (struct wording){ aws_service_named(text_take_until(&operation, ":")),
				 operation.bytes, words + 1, count - 1 };
	if (err < 0)
		return err;
	if (!out->service || strpbrk(words[0], "*?"))
		return fail(-EINVAL, "name one action, as in ec2:RunInstances, not a pattern");
	if (out->service->speaks >= SPEAKS_REST)
		return fail(-EINVAL, "reins cannot tell the actions of %s; give a method and a URL",
			    out->service->prefix);
	for (size_t i = 1; i < count; i++)
		if (!isalpha((unsigned char)*words[i]) || !strchr(words[i], '='))
			return fail(
				-EINVAL,
				"expected a field such as MaxCount=2, not '%.64s'; options come "
				"before the operation",
				words[i]);
	return 0;
}

int aws_call_word(char *const *words, size_t count, struct worded_request *out)
{
	struct wording call;
	int err = wording_read(words, count, &call);

	if (err < 0)
		return err;
	out->method = "POST";
	buffer_printf(&out->made_url, "https://%s." REGION ".amazonaws.com/", call.service->prefix);
	if (call.service->speaks & SPEAKS_S3)
		err = word_s3(&call, out);
	else if (call.service->speaks == SPEAKS_QUERY)
		word_query(&call, out);
	else
		err = word_json(&call, out);
	out->url = out->made_url.bytes;
	return err;
}
