#include "aws/rpc.h"

#include <ctype.h>
#include <errno.h>

#include "policy/media.h"

static struct text path_of(const struct http_request *request)
{
	struct text target = request->target;

	return text_take_until(&target, "?");
}

static bool is_made_of(struct text text, const char *beside_letters_and_digits)
{
	for (size_t i = 0; i < text.size; i++)
		if (!isalnum((unsigned char)text.bytes[i]) &&
		    !is_one_of(text.bytes[i], beside_letters_and_digits))
			return false;
	return true;
}

/* Some clients send SQS's calls to the queue's own path. */
bool rpc_path_fits(const struct http_request *request, const struct aws_service *service)
{
	struct text path = path_of(request);

	return text_is_word(path, "/") ||
	       (service && strcmp(service->prefix, "sqs") == 0 && is_made_of(path, "/-_."));
}

static bool is_key(const struct request_field *field, const char *lower)
{
	return !field->parent && text_is_word(text_trim(field->key), lower);
}

static bool names_action(const struct request_field *field)
{
	return is_key(field, "action") || is_key(field, "operation");
}

/* "Service_20120810.Action". Servers differ in which of several dots they cut at. */
static void add_target(struct aws_call *call, const struct aws_service *service, struct text target)
{
	struct text prefix = target, operation = label_take_last(&prefix);

	if (!is_made_of(prefix, text_starts_with(prefix, "com.amazonaws.") ? "_-." : "_-"))
		aws_call_fail(call, "its X-Amz-Target is malformed");
	aws_call_add(call, service, operation, NULL, NULL);
}

/* Whatever names an action counts, in whichever protocol's manner. */
static void add_named(const struct http_request *request, const struct fields *fields,
		      const struct aws_service *service, struct aws_call *call)
{
	for (size_t i = 0; i < request->header_count; i++)
		if (header_is(&request->headers[i], "x-amz-target"))
			add_target(call, service, text_trim(request->headers[i].value));
	for (size_t i = 0; i < fields->count; i++) {
		if (names_action(&fields->list[i]))
			aws_call_add(call, service, fields->list[i].value, NULL, NULL);
		else if (is_key(&fields->list[i], "x-amz-target"))
			add_target(call, service, fields->list[i].value);
	}
}

/* A server that plays many services may choose among them by Version. */
static void add_by_version(const struct http_request *request, const struct fields *fields,
			   const struct aws_service *named, struct aws_call *call)
{
	struct text version = { 0 };

	for (size_t i = 0; i < fields->count; i++) {
		if (!is_key(&fields->list[i], "version"))
			continue;
		if (version.bytes && !text_equal(version, fields->list[i].value))
			aws_call_fail(call, "it names several versions");
		version = fields->list[i].value;
	}
	if (named && text_is_word(version, named->version))
		return;
	for (size_t i = 0; i < aws_service_count; i++)
		if (aws_services[i].version && text_is_word(version, aws_services[i].version))
			add_named(request, fields, &aws_services[i], call);
}

/* Chunks with signatures can cut a field in two, whether or not Content-Encoding admits to them. */
static bool is_streamed(const struct http_request *request)
{
	struct text hash;

	return header_find(request, "x-amz-content-sha256", &hash) > 1 ||
	       text_starts_with(hash, "STREAMING");
}

static void read_query(const struct http_request *request, const struct aws_service *service,
		       struct fields *fields, struct aws_call *call)
{
	int err = request->body_state == BODY_UNREAD ? 0 : fields_add_body(fields, request);

	if (err < 0 || fields->json || is_streamed(request))
		aws_call_fail(call, err == -E2BIG ? "its body is larger than 1 MiB"
						  : "its body is compressed, or is no plain form");
	if (service)
		add_named(request, fields, service, call);
	if (!call->is_at_aws)
		add_by_version(request, fields, service, call);
	call->needs_body = !call->fault && request->body_state == BODY_UNREAD;
	if (!call->needs_body && !call->action_count)
		aws_call_fail(call, service ? "it names none" : UNKNOWN_SERVICE);
}

/* Under any other type, a server might look for the action in the body. */
static bool has_type(const struct http_request *request, enum aws_protocol protocol)
{
	struct text type;

	if (header_find(request, "content-type", &type) > 1 || charset_check(type) < 0)
		return false;
	type = text_trim(text_take_until(&type, ";"));
	if (protocol == AWS_CBOR)
		return text_is_word(type, "application/cbor") || !type.size;
	return text_is_word(type, "application/x-amz-json-1.0") ||
	       text_is_word(type, "application/x-amz-json-1.1") ||
	       text_is_word(type, "application/x-amz-cbor-1.1");
}

/* "/service/NAME/operation/ACTION" */
static bool add_of_path(struct text path, const struct aws_service *service, struct aws_call *call)
{
	if (!text_equal(text_take(&path, strlen("/service/")), text_of("/service/")) ||
	    !is_made_of(text_take_until(&path, "/"), "_") ||
	    !text_equal(text_take_until(&path, "/"), text_of("operation")))
		return false;
	aws_call_add(call, service, path, NULL, NULL);
	return true;
}

static void read_json(const struct http_request *request, const struct aws_service *service,
		      const struct fields *query, struct aws_call *call)
{
	if (!service)
		aws_call_fail(call, UNKNOWN_SERVICE);
	else if (!(service->speaks & SPEAKS_JSON) || !text_is_word(request->method, "post") ||
		 !(call->protocol == AWS_CBOR ? add_of_path(path_of(request), service, call)
					      : rpc_path_fits(request, service)))
		aws_call_fail(call, "it names its action in a way that its service may not read");
	else if (!has_type(request, call->protocol))
		aws_call_fail(call, "its Content-Type is not that of its protocol");
	else
		add_named(request, query, service, call);
}

void rpc_read(const struct http_request *request, const struct aws_service *service,
	      struct aws_call *call)
{
	_cleanup_(fields_free) struct fields fields = { 0 };

	fields_add_query(&fields, request->target);
	if (call->protocol == AWS_JSON || call->protocol == AWS_CBOR)
		read_json(request, service, &fields, call);
	else if (text_is_word(request->method, "post") || text_is_word(request->method, "get"))
		read_query(request, service, &fields, call);
	else
		aws_call_fail(call, "its method is not that of its protocol");
}

/* The query protocol writes the list Tags as "Tags.member.1", where the others have "Tags.1". */
static void add_without_members(struct fields *fields, size_t index)
{
	const struct request_field field = fields->list[index];
	struct buffer key = { 0 };

	if (field.kind >= KIND_SCALAR || !field.key.size ||
	    !memmem(field.key.bytes, field.key.size, ".member.", strlen(".member.")))
		return;
	for (struct text rest = field.key; rest.size;) {
		struct text part = text_take_until(&rest, ".");

		if (text_is_word(part, "member"))
			continue;
		buffer_add(&key, part);
		buffer_append(&key, ".", rest.size != 0);
	}
	fields_push(fields, fields_keep(fields, &key), field.value, field.kind);
}

int aws_fields_list(const struct http_request *request, enum aws_protocol protocol,
		    struct fields *out)
{
	bool is_query = protocol == AWS_QUERY || protocol == AWS_EC2;
	bool is_post = text_is_word(request->method, "post");
	size_t own;
	int err;

	fields_add_query(out, request->target);
	if (protocol == AWS_S3)
		return 0;
	own = out->count;
	err = request->body_state == BODY_UNREAD ? 0 : fields_add_body(out, request);
	/* What a server may ignore must not make an `allow` match. */
	for (size_t i = 0; i < out->count; i++)
		if (out->list[i].kind < KIND_SCALAR &&
		    (i < own ? !is_query || (is_post && out->count > own) : !is_query || !is_post))
			out->list[i].kind = KIND_GUESS;
	for (size_t i = 0, count = out->count; is_query && i < count; i++)
		add_without_members(out, i);
	return err;
}
