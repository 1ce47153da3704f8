#include "gateway/postgres/scram.h"

#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <stringprep.h>

#include "base/error.h"
#include "gateway/base64.h"
#include "gateway/postgres/packet.h"
#include "gateway/values.h"

#define MECHANISM "SCRAM-SHA-256"
#define BOUND_MECHANISM MECHANISM "-PLUS"
/* The server takes the user from the startup packet. */
#define BEFORE_NONCE "n=,r="

enum {
	KEY_SIZE = SHA256_DIGEST_LENGTH,
	NONCE_SIZE = 18,      /* its base64 has no padding */
	MAX_NFKC_GROWTH = 11, /* in UTF-8 */
	MAX_PROFILE_STEPS = 32,
};

static bool is_offered(struct text mechanisms, const char *wanted)
{
	const char *name;

	while (packet_take_string(&mechanisms, &name) && *name)
		if (!strcmp(name, wanted))
			return true;
	return false;
}

/* tls-server-end-point, of RFC 5929. Returns 0 for a signature that names no digest. */
static unsigned digest_certificate(X509 *certificate, u8 out[EVP_MAX_MD_SIZE])
{
	const EVP_MD *type;
	unsigned size;
	int id;

	if (!certificate || !X509_get_signature_info(certificate, &id, NULL, NULL, NULL))
		return 0;
	type = EVP_get_digestbynid(id == NID_md5 || id == NID_sha1 ? NID_sha256 : id);
	return type && X509_digest(certificate, type, out, &size) ? size : 0;
}

int scram_begin(struct scram *scram, struct text mechanisms, X509 *certificate, struct buffer *out)
{
	u8 digest[EVP_MAX_MD_SIZE], nonce[NONCE_SIZE];
	unsigned digest_size = digest_certificate(certificate, digest);
	bool is_bound = digest_size && is_offered(mechanisms, BOUND_MECHANISM);
	/* With "y", a server learns if its offer of a binding was removed on the way. */
	const char *header = is_bound ? "p=tls-server-end-point,," : digest_size ? "y,," : "n,,";

	if (!is_bound && !is_offered(mechanisms, MECHANISM))
		return fail(-ENOTSUP, "the server offers no SASL mechanism that the gateway has; "
				      "allow scram-sha-256 in pg_hba.conf");
	if (RAND_bytes(nonce, sizeof(nonce)) != 1)
		return fail(-EIO, "OpenSSL has no random bytes; connect again");
	buffer_add(&scram->binding, text_of(header));
	buffer_append(&scram->binding, digest, is_bound ? digest_size : 0);
	buffer_add(&scram->transcript, text_of(BEFORE_NONCE));
	base64_encode(text_of_value(&nonce), &scram->transcript);

	packet_add_string(is_bound ? BOUND_MECHANISM : MECHANISM, out);
	packet_add_u32((u32)(strlen(header) + scram->transcript.size), out);
	buffer_printf(out, "%s%s", header, scram->transcript.bytes);
	return 0;
}

static bool take_attribute(struct text *message, const char *prefix, struct text *value)
{
	if (!text_next_part(message, ',', value) || !text_starts_with(*value, prefix))
		return false;
	text_take(value, strlen(prefix));
	return true;
}

/* Returns 0 if it is no number, and stops counting past the limit. */
static int read_iterations(struct text digits)
{
	int count = 0;

	for (size_t i = 0; i < digits.size && count <= MAX_SCRAM_ITERATIONS; i++) {
		if (digits.bytes[i] < '0' || digits.bytes[i] > '9')
			return 0;
		count = count * 10 + digits.bytes[i] - '0';
	}
	return count;
}

/* Unlike RFC 4013, the server normalizes only after it has checked the characters. */
static const Stringprep_profile *servers_saslprep(void)
{
	static Stringprep_profile steps[MAX_PROFILE_STEPS];
	size_t count = 0;

	for (const Stringprep_profile *step = stringprep_saslprep;
	     step->operation && count < MAX_PROFILE_STEPS - 2; step++)
		if (step->operation != STRINGPREP_NFKC)
			steps[count++] = *step;
	steps[count].operation = STRINGPREP_NFKC;
	return steps;
}

/* As the server does, it takes a password as it is if SASLprep refuses it or leaves nothing. */
static void prepare(struct text password, struct buffer *out)
{
	size_t room = MAX_NFKC_GROWTH * password.size + 1;
	char *bytes = buffer_reserve(out, room);

	buffer_add(out, password);
	if (text_is_ascii(password))
		return;
	if (stringprep(bytes, room, STRINGPREP_NO_UNASSIGNED, servers_saslprep()) ==
		    STRINGPREP_OK &&
	    *bytes) {
		out->size = strlen(bytes);
	} else {
		out->size = 0;
		buffer_add(out, password);
	}
}

static void sign(const u8 key[KEY_SIZE], struct text text, u8 out[KEY_SIZE])
{
	xchecked(HMAC(EVP_sha256(), key, KEY_SIZE, (const u8 *)text.bytes, text.size, out, NULL));
}

static void add_proof(struct scram *scram, const u8 salted[KEY_SIZE], struct buffer *out)
{
	struct {
		u8 client[KEY_SIZE], stored[KEY_SIZE], server[KEY_SIZE];
	} keys;
	u8 proof[KEY_SIZE];

	sign(salted, text_of("Client Key"), keys.client);
	sign(salted, text_of("Server Key"), keys.server);
	xchecked(SHA256(keys.client, KEY_SIZE, keys.stored));
	sign(keys.stored, buffer_text(&scram->transcript), proof);
	sign(keys.server, buffer_text(&scram->transcript), scram->servers_signature);
	for (size_t i = 0; i < KEY_SIZE; i++)
		proof[i] ^= keys.client[i];
	explicit_bzero(&keys, sizeof(keys));
	buffer_add(out, text_of(",p="));
	base64_encode(text_of_value(&proof), out);
}

int scram_prove(struct scram *scram, struct text challenge, struct text password,
		struct buffer *out)
{
	_cleanup_(buffer_wipe) struct buffer prepared = { 0 };
	_cleanup_(buffer_free) struct buffer salt = { 0 }, answer = { 0 };
	struct text rest = challenge, nonce, salt_digits, digits;
	u8 salted[KEY_SIZE];
	int iterations;

	if (!take_attribute(&rest, "r=", &nonce) || !take_attribute(&rest, "s=", &salt_digits) ||
	    !take_attribute(&rest, "i=", &digits) || !base64_decode(salt_digits, &salt) ||
	    !text_starts_with(nonce, strrchr(scram->transcript.bytes, '=') + 1))
		return fail(-EBADMSG, "the server's SCRAM challenge is malformed, or not for this "
				      "login; check what listens there");
	iterations = read_iterations(digits);
	if (iterations < 1 || iterations > MAX_SCRAM_ITERATIONS)
		return fail(-ERANGE,
			    "the server's SCRAM iteration count is not within 1 to %d; set the "
			    "password again with a lower scram_iterations",
			    MAX_SCRAM_ITERATIONS);
	prepare(password, &prepared);
	if (!PKCS5_PBKDF2_HMAC(prepared.bytes, (int)prepared.size, (const u8 *)salt.bytes,
			       (int)salt.size, iterations, EVP_sha256(), KEY_SIZE, salted))
		return fail(-EIO, "OpenSSL cannot derive a SCRAM key; check the server's salt");

	buffer_add(&answer, text_of("c="));
	base64_encode(buffer_text(&scram->binding), &answer);
	buffer_printf(&answer, ",r=%.*s", (int)nonce.size, nonce.bytes);
	buffer_printf(&scram->transcript, ",%.*s,%s", (int)challenge.size, challenge.bytes,
		      answer.bytes);
	buffer_add(out, buffer_text(&answer));
	add_proof(scram, salted, out);
	explicit_bzero(salted, sizeof(salted));
	return 0;
}

int scram_verify(const struct scram *scram, struct text outcome)
{
	_cleanup_(buffer_free) struct buffer signature = { 0 };
	struct text digits;

	if (!take_attribute(&outcome, "v=", &digits) || !base64_decode(digits, &signature) ||
	    signature.size != KEY_SIZE ||
	    CRYPTO_memcmp(signature.bytes, scram->servers_signature, KEY_SIZE) != 0)
		return fail(-EKEYREJECTED, "the server's SCRAM signature is wrong, so it does not "
					   "know the password; check what listens there");
	return 0;
}

void scram_free(struct scram *scram)
{
	buffer_free(&scram->binding);
	buffer_free(&scram->transcript);
	explicit_bzero(scram, sizeof(*scram));
}
