/* The client's side of SCRAM-SHA-256 (RFC 5802 and 7677), as PostgreSQL has it. */
#pragma once

#include <openssl/sha.h>
#include <openssl/x509.h>

#include "base/buffer.h"
#include "types.h"

enum {
	/* The gateway's one thread computes them. The server's default is 4096. */
	MAX_SCRAM_ITERATIONS = 100000,
};

/* It starts zeroed. */
struct scram {
	struct buffer binding;	  /* the GS2 header, and the certificate's digest */
	struct buffer transcript; /* AuthMessage, so far */
	u8 servers_signature[SHA256_DIGEST_LENGTH];
};

/*
 * Chooses among the mechanisms of an AuthenticationSASL, and appends the body of the
 * SASLInitialResponse. `certificate` is the server's, or NULL without TLS.
 */
int scram_begin(struct scram *scram, struct text mechanisms, X509 *certificate, struct buffer *out);
/* Appends the answer to the server's first message. */
int scram_prove(struct scram *scram, struct text challenge, struct text password,
		struct buffer *out);
/* Does the server's final message prove that it knows the password? */
int scram_verify(const struct scram *scram, struct text outcome);
/* Leaves it zeroed. */
void scram_free(struct scram *scram);
