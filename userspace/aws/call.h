/* Which AWS action an HTTP request calls. */
#pragma once

#include "policy/http_request.h"

enum aws_protocol {
	AWS_NONE, /* nothing says that the request is for AWS */
	AWS_QUERY,
	AWS_EC2, /* as the query protocol, with errors in another form */
	AWS_JSON,
	AWS_S3,
	AWS_REST, /* any other */
};

/* From the head alone. */
enum aws_protocol aws_protocol_of(const struct http_request *request);
/* Appends the action for an event, as in "ec2:RunInstances", if the request as read so far tells.
 */
void aws_action_tell(const struct http_request *request, struct buffer *out);
