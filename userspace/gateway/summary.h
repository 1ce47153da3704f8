/* What a person is shown of a request's body, to decide on it. */
#pragma once

#include "base/buffer.h"
#include "policy/http_request.h"

enum {
	MAX_SUMMARY = 2048,
};

/* Returns whether nothing was left out. The text is the agent's, and is not escaped. */
bool body_summarize(const struct http_request *request, struct buffer *out);
