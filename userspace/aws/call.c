/*
 * The client writes the scope, the headers and the body, so none is believed against another. Only
 * a name in AWS's domains, which the server has to prove, comes before them.
 */
#include "aws/call.h"

#include <ctype.h>

#include "aws/rpc.h"
#include "aws/s3.h"
#include "aws/signature.h"
#include "policy/media.h"
#include "policy/overrides.h"

/* What the head says of whom the request is for. */
struct addressee {
	bool is_at_aws, is_signed, is_presigned;
	struct aws_host host;
	const struct aws_service *service; /* NULL if nothing names it, or with a fault */
	const struct aws_service *meant;   /* the likeliest, for the form of an error */
	const char *fault;
};

static bool text_has_prefix(struct text text, const char *lower)
{
	return text_is_word(text_take(&text, strlen(lower)), lower);
}

static bool query_has(struct text target, const char *lower)
{
	(void)text_take_until(&target, "?");
	while (target.size)
		if (text_has_prefix(text_take_until(&target, "&"), lower))
			return true;
	return false;
}

/* The SDKs number their attempts, in calls that they do not sign too. */
static bool has_aws_header(const struct http_request *request)
{
	for (size_t i = 0; i < request->header_count; i++) {
		const struct http_header *header = &request->headers[i];
		struct text value = text_trim(header->value);

		if (header_is(header, "x-amz-target") || header_is(header, "amz-sdk-request") ||
		    (header_is(header, "authorization") &&
		     (text_has_prefix(value, "aws4-") || text_has_prefix(value, "aws "))))
			return true;
	}
	return false;
}

/* Of Signature Version 2, whose form for S3 no other service has. */
static bool has_old_s3_signature(const struct http_request *request)
{
	struct text authorization;

	(void)header_find(request, "authorization", &authorization);
	return text_starts_with(authorization, "AWS ") ||
	       (query_has(request->target, "awsaccesskeyid=") &&
		!query_has(request->target, "signatureversion="));
}

static void name_service(const struct http_request *request, struct addressee *to)
{
	_cleanup_(aws_signature_free) struct aws_signature signature = { 0 };
	int found = aws_signature_of(request, &signature);
	const struct aws_service *service = NULL;

	to->is_signed = found || has_old_s3_signature(request);
	if (to->is_signed && found >= 0)
		service = aws_service_named(found ? signature.service : text_of("s3"));
	to->meant = to->host.service ?: service;
	if (found < 0)
		to->fault = "its signature is malformed, or is not its only one";
	else if (to->is_at_aws ? !to->host.service : to->is_signed && !service)
		to->fault = UNKNOWN_PROTOCOL;
	else if (to->is_at_aws && to->is_signed && service != to->host.service)
		to->fault = service ? "its host and its signature name different services"
				    : UNKNOWN_PROTOCOL;
	else
		to->service = to->is_at_aws ? to->host.service : service;
}

static enum aws_protocol protocol_for(const struct http_request *request,
				      const struct addressee *to)
{
	const struct aws_service *service = to->meant;
	unsigned speaks = to->is_signed || to->is_at_aws ? SPEAKS_REST : SPEAKS_QUERY;
	struct text value;

	speaks = service ? service->speaks : speaks;
	if (speaks & SPEAKS_S3)
		return AWS_S3;
	if (header_find(request, "smithy-protocol", &value))
		return AWS_CBOR;
	if (header_find(request, "x-amz-target", &value))
		return AWS_JSON;
	if (!(speaks & SPEAKS_QUERY) || !rpc_path_fits(request, service))
		return speaks & SPEAKS_REST_XML ? AWS_REST_XML : AWS_REST;
	return service && strcmp(service->prefix, "ec2") == 0 ? AWS_EC2 : AWS_QUERY;
}

static enum aws_protocol address(const struct http_request *request, struct addressee *to)
{
	to->is_at_aws = aws_host_read(request->host ?: "", &to->host);
	to->is_presigned = query_has(request->target, "x-amz-credential=") ||
			   query_has(request->target, "awsaccesskeyid=");
	if (!to->is_at_aws && !to->is_presigned && !has_aws_header(request)) {
		to->fault = UNKNOWN_SERVICE;
		return AWS_NONE;
	}
	name_service(request, to);
	return protocol_for(request, to);
}

enum aws_protocol aws_protocol_of(const struct http_request *request)
{
	return address(request, &(struct addressee){ 0 });
}

/* The gateway drops the headers that Connection names, so the server would not see those. */
static bool hides_header(const struct http_header *header)
{
	for (struct text rest = header->value; header_is(header, "connection") && rest.size;) {
		struct text name = text_trim(text_take_until(&rest, ","));

		if (text_has_prefix(name, "x") || text_has_prefix(name, "content") ||
		    text_has_prefix(name, "smithy") || text_is_word(name, "authorization"))
			return true;
	}
	return false;
}

static bool is_disguised(const struct http_request *request)
{
	for (size_t i = 0; i < request->header_count; i++) {
		const struct http_header *header = &request->headers[i];

		if (header_overrides_method(header) || header_overrides_target(header) ||
		    hides_header(header))
			return true;
	}
	return false;
}

void aws_call_read(const struct http_request *request, struct aws_call *out)
{
	struct addressee to = { 0 };

	*out = (struct aws_call){ .protocol = address(request, &to) };
	out->is_at_aws = to.is_at_aws;
	out->is_link =
		to.is_presigned && out->protocol == AWS_S3 &&
		(text_is_word(request->method, "get") || text_is_word(request->method, "head"));
	if (to.fault)
		aws_call_fail(out, to.fault);
	else if (is_disguised(request))
		aws_call_fail(out, "a header overrides its method or its path, or hides another");
	else if (out->protocol == AWS_REST || out->protocol == AWS_REST_XML)
		aws_call_fail(out, to.service ? UNKNOWN_PROTOCOL : UNKNOWN_SERVICE);
	else if (out->protocol == AWS_S3)
		s3_read(request, to.is_at_aws ? &to.host : NULL, out);
	else
		rpc_read(request, to.service, out);
}

void aws_call_free(struct aws_call *call)
{
	free(call->actions);
	*call = (struct aws_call){ 0 };
}

void aws_call_fail(struct aws_call *call, const char *fault)
{
	call->fault = call->fault ?: fault;
	call->action_count = 0;
	call->needs_body = false;
}

static bool is_operation(struct text name)
{
	for (size_t i = 0; i < name.size; i++)
		if (!isalnum((unsigned char)name.bytes[i]))
			return false;
	return name.size && name.size <= MAX_AWS_OPERATION;
}

static bool are_named_alike(const struct aws_action *one, const struct aws_action *other)
{
	return one->service == other->service && strcmp(one->operation, other->operation) == 0;
}

void aws_call_add(struct aws_call *call, const struct aws_service *service, struct text operation,
		  const char *alias, const char *other_alias)
{
	struct aws_action action = { service->prefix, "", { alias, other_alias } };

	if (!is_operation(operation))
		aws_call_fail(call, "the name of its action is not one plain word");
	if (call->action_count == MAX_AWS_ACTIONS)
		aws_call_fail(call, "it names too many actions");
	if (call->fault)
		return;
	memcpy(action.operation, operation.bytes, operation.size);
	for (const struct aws_action *old = call->actions;
	     old && old < call->actions + call->action_count; old++)
		if (are_named_alike(old, &action) && old->aliases[0] == alias &&
		    old->aliases[1] == other_alias)
			return;
	array_push(call->actions, call->action_count, action);
}

void aws_action_tell(const struct http_request *request, struct buffer *out)
{
	_cleanup_(aws_call_free) struct aws_call call;

	aws_call_read(request, &call);
	for (size_t i = 0; i < call.action_count; i++) {
		const struct aws_action *action = &call.actions[i], *first = call.actions;

		while (!are_named_alike(first, action))
			first++;
		if (first == action)
			buffer_printf(out, "%s%s:%s", i ? "," : "", action->service,
				      action->operation);
	}
}
