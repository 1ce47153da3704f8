/* The ways in which a request asks a server to take another method or path for its own. */
#pragma once

#include "policy/fields.h"
#include "policy/url_path.h"

enum {
	MAX_METHOD_READINGS = 8,
};

/* Does its value stand for the request's target, or its method? */
bool header_overrides_target(const struct http_header *header);
bool header_overrides_method(const struct http_header *header);
/* These add the methods that are new, in upper case. `query` has the fields of the query. */
int methods_add_of_head(struct strings *methods, const struct http_request *request,
			const struct fields *query);
/* Should the body be read, for what methods_add_of_body() finds? */
bool body_may_override(const struct http_request *request);
int methods_add_of_body(struct strings *methods, const struct http_request *request);
