/* What the fuzzers of request rules share. */
#pragma once

#include "policy/http_request.h"
#include "policy/spelling.h"
#include "support/fuzz.h"
#include "support/policy_kit.h"

enum {
	NEEDS_BODY = -1,
	REFUSED = -2,
};

/*
 * Reads a method, a target, a header's name and value and a Content-Type, a line each, then a body.
 * Returns whether the relay would let it through. The headers last until the next call.
 */
static inline bool request_of_input(const uint8_t *bytes, size_t size, struct http_request *out)
{
	static struct http_header headers[2];
	struct text *lines[] = { &out->method, &out->target, &headers[0].name, &headers[0].value,
				 &headers[1].value };

	*out = (struct http_request){
		.port = 443, .headers = headers, .header_count = 2, .body = { (char *)bytes, size }
	};
	headers[1].name = text_of("Content-Type");
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		*lines[i] = text_take_until(&out->body, "\n");
	return out->method.size && text_starts_with(out->target, "/");
}

/* Under the kit's policy. It may also be one of the two above. */
static inline int verdict_of(const struct http_request *request)
{
	static struct matcher matcher;
	int result;

	memset(&matcher, 0, sizeof(matcher));
	matcher_reset(&matcher);
	result = request_judge(&kit_policy, &matcher, request);
	if (result == REQUEST_JUDGED)
		return matcher.decision.verdict;
	return result < 0 ? REFUSED : NEEDS_BODY;
}

static inline int verdict_of_head(struct http_request request)
{
	request.body_state = BODY_UNREAD;
	request.body = (struct text){ 0 };
	return verdict_of(&request);
}
