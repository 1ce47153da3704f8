/*
 * The input is a method, a target, a header's name and value and a Content-Type, a line each, then
 * a body. What a plain server would read as a forbidden call is never allowed, and a refusal can be
 * written for anything.
 */
#include "aws/call.h"
#include "gateway/aws/refusal.h"
#include "support/fuzz_request.h"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	kit_setup_for_good();
	kit_rules(
		"{deny: request, host: ['*.amazonaws.com', a.b.test], aws: ['*:Drop', s3:DeleteBucket]}",
		"{deny: request, aws: ec2:Run, params: {Type: 'p*'}}");
	return 0;
}

/* In two steps, as the gateway judges. */
static bool is_allowed(const struct http_request *whole)
{
	int verdict = verdict_of_head(*whole);

	if (verdict == NEEDS_BODY)
		verdict = verdict_of(whole);
	require(verdict != NEEDS_BODY);
	return verdict == VERDICT_ALLOW;
}

static bool form_has(struct text form, const char *pair)
{
	while (form.size)
		if (text_equal(text_take_until(&form, "&"), text_of(pair)))
			return true;
	return false;
}

static bool has_field(const struct http_request *request, const char *pair)
{
	struct text query = request->target;

	(void)text_take_until(&query, "?");
	return form_has(query, pair) ||
	       (text_is_word(request->headers[1].value, "application/x-www-form-urlencoded") &&
		form_has(request->body, pair));
}

static bool is_forbidden(const struct http_request *request)
{
	struct text target = request->target;

	if (starts_with(request->host, "s3."))
		return text_is_word(request->method, "delete") &&
		       text_is_word(text_take_until(&target, "?"), "/b") &&
		       (!target.size || text_starts_with(target, "new"));
	return has_field(request, "Action=Drop") ||
	       (text_is_word(request->headers[0].name, "x-amz-target") &&
		text_is_word(request->headers[0].value, "d.drop")) ||
	       (starts_with(request->host, "ec2.") && has_field(request, "Action=Run") &&
		has_field(request, "Type=p4"));
}

static void check(const struct http_request *request)
{
	_cleanup_(buffer_free) struct buffer headers = { 0 }, body = { 0 };
	_cleanup_(freep) char *reason = text_to_string(request->body);
	_cleanup_(aws_call_free) struct aws_call call;
	bool passes = is_allowed(request);

	aws_call_read(request, &call);
	require(!call.fault == !!call.action_count && !call.needs_body);
	require(!passes || !call.fault);
	require(!passes || !call.is_at_aws || !is_forbidden(request));
	require(aws_refusal_write(request, 403, reason, &headers, &body) ==
		(call.protocol != AWS_NONE));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char *const hosts[] = { "ec2.amazonaws.com", "sqs.amazonaws.com",
					     "s3.amazonaws.com", "a.b.test" };
	struct http_request request;

	if (!request_of_input(bytes, size, &request))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
		request.host = hosts[i];
		check(&request);
	}
	return 0;
}
