/* The gateway's own answers, in the form in which an AWS client expects an error. */
#pragma once

#include "policy/http_request.h"

/*
 * Returns whether the request is for AWS, and only then appends the body, and the lines of the
 * headers that describe it.
 */
bool aws_refusal_write(const struct http_request *request, u16 status, const char *reason,
		       struct buffer *headers, struct buffer *body);
