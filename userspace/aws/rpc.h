/* The protocols in which a request names its action: query, EC2's, JSON and CBOR. */
#pragma once

#include "aws/call.h"

#define UNKNOWN_PROTOCOL "only those of the query, JSON and S3 protocols can"
#define UNKNOWN_SERVICE "neither its host nor a signature names a service"

/* Is the path one at which the service, which may be NULL, takes calls of the query protocol? */
bool rpc_path_fits(const struct http_request *request, const struct aws_service *service);
/* `call` has its protocol. `service` is NULL if neither host nor signature names it. */
void rpc_read(const struct http_request *request, const struct aws_service *service,
	      struct aws_call *call);
