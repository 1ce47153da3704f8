/* A request that is signed with the placeholder key: whether and how it is signed again. */
#pragma once

#include "aws/signature.h"
#include "gateway/aws/chunks.h"
#include "gateway/values.h"

enum {
	MAX_HASHED_BODY = 32 << 20,
};

struct signing {
	bool is_s3;
	size_t body_limit;    /* a body up to this size is read first, and its own hash is signed */
	struct chunks chunks; /* if it has a signer, the body must pass through it */

	/* Private. */
	struct aws_signature given;
	const struct payload_kind *kind;
	struct hex payload; /* the client's word, until it is settled */
	bool states_payload;
	struct signer signer;
	struct value *echo;
};

/*
 * These two return 0, or the status that refuses the request, with the cause in failure(). The
 * first leaves NULL for a request that the placeholder has not signed.
 */
u16 signing_begin(const struct http_request *request, struct signing **out);
/* `body` is NULL if it was not read to its end, as it is over the limit. */
u16 signing_settle_payload(struct signing *signing, const struct text *body);
/* For each attempt to send it. `head` is as compose_request() writes it. */
void signing_write_head(struct signing *signing, struct text head, struct key_parts key,
			struct buffer *out);
/* Takes NULL too. */
void signing_end(struct signing *signing);
