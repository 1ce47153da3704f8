/* Telling S3's actions, from the head alone. */
#pragma once

#include "aws/call.h"

/* `host` is NULL outside AWS's domains. */
void s3_read(const struct http_request *request, const struct aws_host *host,
	     struct aws_call *call);
