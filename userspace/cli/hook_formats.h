/* The JSON that agents give to their hooks, and take from them. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

struct hook_input {
	const char *event; /* the agent's name for it */
	bool is_after;
	char *id;
	char *subject; /* what tells this call from others that run beside it */
	char *failure; /* of a tool whose agent would drop a hook's context then; otherwise NULL */
};

/* It may change the bytes. */
int hook_input_parse(struct buffer *bytes, struct hook_input *out);
/* Also fits _cleanup_. */
void hook_input_free(struct hook_input *input);
/* What has the agent add the text, which is UTF-8, to the tool's result. */
json_t *hook_output(const struct hook_input *input, const char *text);
