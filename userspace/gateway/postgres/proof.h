/* Answers to a server's requests for a password. */
#pragma once

#include "gateway/postgres/scram.h"

/* What an authentication message begins with. */
enum demand {
	DEMAND_NOTHING = 0, /* AuthenticationOk */
	DEMAND_CLEARTEXT = 3,
	DEMAND_MD5 = 5,
	DEMAND_SASL = 10,
	DEMAND_SASL_CONTINUE = 11,
	DEMAND_SASL_FINAL = 12,
};

/* Of one attempt to log in. It starts zeroed. */
struct proof {
	enum demand latest; /* that was answered */
	struct scram scram;
};

struct prover {
	const char *user;
	struct text password;
	X509 *certificate; /* the server's, or NULL without TLS */
};

/* Fails for a method that the gateway lacks, and for a demand that is out of turn. */
int proof_expect(const struct proof *proof, u32 demand);
/* Appends the message that answers an expected demand, if it takes one. */
int proof_answer(struct proof *proof, enum demand demand, struct text body,
		 const struct prover *prover, struct buffer *out);
/* Leaves it zeroed. */
void proof_free(struct proof *proof);
