/* A head that is ready to leave, with the gateway's signature in the place of the client's. */
#pragma once

#include "gateway/aws/signer.h"
#include "gateway/values.h"

struct signing_terms {
	struct key_parts key;
	const char *payload; /* its hash, or a word such as UNSIGNED-PAYLOAD */
	bool is_s3;
	bool states_payload; /* in x-amz-content-sha256 */
};

/* `head` is as compose_request() writes it. The signer has begun. */
void signed_head_write(struct text head, const struct signing_terms *terms, struct signer *signer,
		       struct buffer *out);
