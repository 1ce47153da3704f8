/* Which AWS action an HTTP request calls. */
#pragma once

#include "aws/service.h"
#include "policy/fields.h"

enum aws_protocol {
	AWS_NONE, /* nothing says that the request is for AWS */
	AWS_QUERY,
	AWS_EC2, /* as the query protocol, with errors in another form */
	AWS_JSON,
	AWS_S3,
	AWS_REST,     /* any other */
	AWS_REST_XML, /* likewise, with errors in XML */
	AWS_CBOR,     /* Smithy's RPC v2 */
};

enum {
	MAX_AWS_OPERATION = 128,
	MAX_AWS_ALIASES = 2,
	MAX_AWS_ACTIONS = 32,
};

/* A pattern matches it by any one of its names. */
struct aws_action {
	const char *service;		       /* IAM's prefix */
	char operation[MAX_AWS_OPERATION + 1]; /* letters and digits */
	const char *aliases[MAX_AWS_ALIASES];  /* IAM's names for it, or NULL */
};

struct aws_call {
	enum aws_protocol protocol;
	bool is_at_aws; /* its host is in one of AWS's domains */
	bool is_link;	/* a presigned download, such as any site may redirect to */
	/* Each thing that it does, or that some server would take it to do. */
	struct aws_action *actions;
	size_t action_count;
	bool needs_body;   /* which is unread, and may add actions or a fault */
	const char *fault; /* why the action cannot be told; then there is none */
};

/* From the head alone. */
enum aws_protocol aws_protocol_of(const struct http_request *request);
/* With AWS_NONE, it has a fault. */
void aws_call_read(const struct http_request *request, struct aws_call *out);
/* Also fits _cleanup_. */
void aws_call_free(struct aws_call *call);
/*
 * Appends the action for an event, as in "ec2:RunInstances", if the request as read so far tells.
 * Several have commas between them.
 */
void aws_action_tell(const struct http_request *request, struct buffer *out);

/*
 * Fills the zeroed `out` with the call's fields, as far as the request is read; S3's are never in
 * its body. It fails as fields_add_body() does, and `out` then has those of the query.
 */
int aws_fields_list(const struct http_request *request, enum aws_protocol protocol,
		    struct fields *out);

/* For the readers of each protocol. These keep the first fault, and add no action twice. */
void aws_call_fail(struct aws_call *call, const char *fault);
void aws_call_add(struct aws_call *call, const struct aws_service *service, struct text operation,
		  const char *alias, const char *other_alias);
