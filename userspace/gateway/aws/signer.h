/* The arithmetic of Signature Version 4: a key for one day, region and service, and what it signs.
 */
#pragma once

#include <openssl/sha.h>
#include <time.h>

#include "base/buffer.h"
#include "journal/hex.h"
#include "types.h"

#define AWS_TIME_FORMAT "%Y%m%dT%H%M%SZ"

enum {
	SIGNATURE_SIZE = 2 * SHA256_DIGEST_LENGTH,
};

struct signer {
	char time[sizeof("20130524T000000Z")];
	struct buffer scope;  /* as in "20130524/us-east-1/s3/aws4_request" */
	struct hex signature; /* the latest; each is chained to the one before */

	/* Private. */
	u8 key[SHA256_DIGEST_LENGTH];
};

/* The signer is zeroed, or has been begun before. */
void signer_begin(struct signer *signer, struct text secret, time_t time, struct text region,
		  struct text service);
/* These set `signature`. */
void signer_sign_request(struct signer *signer, struct text canonical_request);
void signer_sign_chunk(struct signer *signer, struct text data);
void signer_sign_trailers(struct signer *signer, struct text canonical_trailers);
/* Leaves it zeroed. Also fits _cleanup_. */
void signer_wipe(struct signer *signer);

struct hex sha256_of(struct text text);
