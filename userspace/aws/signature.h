/* What a request says of its Signature Version 4. Nothing here checks the signature. */
#pragma once

#include "policy/http_request.h"

#define AWS_ALGORITHM "AWS4-HMAC-SHA256"
#define AWS_ALGORITHM_4A "AWS4-ECDSA-P256-SHA256"

/* Its texts point into the request, or into `decoded`. Zeroed is empty. */
struct aws_signature {
	bool is_presigned; /* it is in the query */
	bool is_4a;	   /* for several regions; it then has no `region` */
	/* The scope. Its parts are not empty, and hold only letters, digits and "-_.+=@". */
	struct text key_id, date, region, service;
	struct text signed_headers; /* with ';' between */
	struct text signature;
	struct text time; /* X-Amz-Date, if it is presigned */

	/* Private. */
	struct buffer decoded;
};

/*
 * These return 1 and fill a zeroed `out`, or 0 if there is no such signature. One that is malformed
 * or is given twice fails with -EBADMSG, and a cause that quotes nothing of it.
 */
int aws_signature_of_header(struct text authorization, struct aws_signature *out);
int aws_signature_of_query(struct text target, struct aws_signature *out);
/* Of either. */
int aws_signature_of(const struct http_request *request, struct aws_signature *out);
/* As in "id/20260101/us-east-1/s3/aws4_request". It fills the scope, as `is_4a` has it. */
bool aws_scope_read(struct text credential, struct aws_signature *out);
/* Also fits _cleanup_. It is due whatever the above returned. */
void aws_signature_free(struct aws_signature *signature);
