/* From an HTTP request as a person words it to what the gateway would face. */
#pragma once

#include "policy/credential.h"
#include "policy/http_request.h"
#include "policy/inquiry.h"

/* It outlives the inquiries. */
struct worded_request {
	const char *method, *url;
	struct strings headers; /* each "Name: value" */
	struct buffer body;
	struct buffer made_url; /* holds `url`, if that was not typed */
};

/* Also fits _cleanup_. */
void worded_request_free(struct worded_request *worded);

/* A credential that is bound to the request's destination. */
struct bound_credential {
	const Credential *credential;
	bool is_withheld; /* since it would go in plain HTTP */
};

struct request_inquiry {
	struct http_request request;
	struct bound_credential *credentials;
	size_t credential_count;
	bool is_for_aws;
	struct buffer actions;	  /* as its event would name them */
	const char *action_fault; /* why they cannot be told */

	/* Private. */
	struct http_header *headers;
	char *target, *length;
};

/* One for each address, as for `connect`. `out` needs inquiries_free() after a failure too. */
int inquiries_make_request(const struct compiled_policy *policy,
			   const struct worded_request *worded, struct inquiries *out);
/* Takes NULL too. */
void request_inquiry_free(struct request_inquiry *inquiry);
