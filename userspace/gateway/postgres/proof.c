#include "gateway/postgres/proof.h"

#include <openssl/md5.h>

#include "base/error.h"
#include "gateway/postgres/packet.h"
#include "gateway/values.h"

enum {
	MD5_SALT_SIZE = 4,
};

int proof_expect(const struct proof *proof, u32 demand)
{
	bool is_in_turn;

	switch (demand) {
	case DEMAND_NOTHING:
		is_in_turn = proof->latest != DEMAND_SASL && proof->latest != DEMAND_SASL_CONTINUE;
		break;
	case DEMAND_CLEARTEXT:
	case DEMAND_MD5:
	case DEMAND_SASL:
		is_in_turn = proof->latest == DEMAND_NOTHING;
		break;
	case DEMAND_SASL_CONTINUE:
	case DEMAND_SASL_FINAL:
		is_in_turn = proof->latest == demand - 1;
		break;
	default:
		return fail(
			-ENOTSUP,
			"the server asks for a way to log in (number %u) that the gateway lacks, "
			"such as GSSAPI; allow scram-sha-256 in pg_hba.conf",
			demand);
	}
	return is_in_turn ? 0
			  : fail(-EPROTO, "the server left the order of its login, as an impostor "
					  "would; check what listens there");
}

static bool add_md5(struct text first, struct text second, struct buffer *out)
{
	_cleanup_(buffer_wipe) struct buffer both = { 0 };
	u8 digest[MD5_DIGEST_LENGTH];

	buffer_reserve(&both, first.size + second.size); /* growing would leave copies behind */
	buffer_add(&both, first);
	buffer_add(&both, second);
	if (!EVP_Digest(both.bytes, both.size, digest, NULL, EVP_md5(), NULL))
		return false;
	buffer_reserve(out, 2 * sizeof(digest));
	for (size_t i = 0; i < sizeof(digest); i++)
		buffer_printf(out, "%02x", digest[i]);
	explicit_bzero(digest, sizeof(digest));
	return true;
}

static int answer_md5(struct text salt, const struct prover *prover, struct buffer *out)
{
	_cleanup_(buffer_wipe) struct buffer stored = { 0 };

	if (salt.size != MD5_SALT_SIZE)
		return fail(-EBADMSG,
			    "the server's md5 salt is malformed; check what listens there");
	buffer_add(out, text_of("md5"));
	if (!add_md5(prover->password, text_of(prover->user), &stored) ||
	    !add_md5(buffer_text(&stored), salt, out))
		return fail(-ENOTSUP,
			    "this OpenSSL has no MD5; allow scram-sha-256 in pg_hba.conf");
	buffer_append(out, "", 1);
	return 0;
}

static int add_answer(struct proof *proof, struct text body, const struct prover *prover,
		      struct buffer *out)
{
	switch (proof->latest) {
	case DEMAND_MD5:
		return answer_md5(body, prover, out);
	case DEMAND_SASL:
		return scram_begin(&proof->scram, body, prover->certificate, out);
	case DEMAND_SASL_CONTINUE:
		return scram_prove(&proof->scram, body, prover->password, out);
	default:
		buffer_reserve(out, prover->password.size + 1);
		buffer_add(out, prover->password);
		buffer_append(out, "", 1);
		return 0;
	}
}

int proof_answer(struct proof *proof, enum demand demand, struct text body,
		 const struct prover *prover, struct buffer *out)
{
	size_t start;
	int err;

	proof->latest = demand;
	if (demand == DEMAND_SASL_FINAL)
		return scram_verify(&proof->scram, body);
	start = packet_begin('p', out);
	err = add_answer(proof, body, prover, out);
	packet_end(start, out);
	return err;
}

void proof_free(struct proof *proof)
{
	scram_free(&proof->scram);
	proof->latest = DEMAND_NOTHING;
}
