/* Where a request may hold placeholders, and how a real value is written in the place of each. */
#pragma once

#include "gateway/values.h"
#include "policy/http_request.h"

struct substitution {
	const char *env;
	struct value *value; /* NULL leaves the placeholder as it is */
	size_t count;	     /* grows with each that is found */
};

/* Of two that fit at one place, the longer `env` counts, and then the earlier one. */
struct substitutions {
	struct substitution *list;
	size_t count;
};

/* With no `out`, these only count. */
void substitute_in_target(struct substitutions substitutions, struct text target,
			  struct buffer *out);
void substitute_in_header(struct substitutions substitutions, const struct http_header *header,
			  struct buffer *out);
