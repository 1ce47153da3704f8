#include "gateway/aws/signer.h"

#include <openssl/evp.h>

#include "aws/signature.h"
#include "gateway/values.h"

enum {
	DATE_SIZE = sizeof("20130524") - 1,
};

struct hex sha256_of(struct text text)
{
	u8 hash[SHA256_DIGEST_LENGTH];

	xchecked(SHA256((const u8 *)text.bytes, text.size, hash));
	return hex_of(hash);
}

/* `out` may be the key. */
static void hmac(struct text key, struct text text, u8 out[SHA256_DIGEST_LENGTH])
{
	xchecked(EVP_Q_mac(NULL, "HMAC", NULL, "SHA256", NULL, key.bytes, key.size,
			   (const u8 *)text.bytes, text.size, out, SHA256_DIGEST_LENGTH, NULL));
}

void signer_begin(struct signer *signer, struct text secret, time_t time, struct text region,
		  struct text service)
{
	_cleanup_(buffer_wipe) struct buffer root = { 0 };
	struct text key, scope, part;
	struct tm parts;

	signer_wipe(signer);
	(void)strftime(signer->time, sizeof(signer->time), AWS_TIME_FORMAT,
		       gmtime_r(&time, &parts));
	buffer_printf(&signer->scope, "%.*s/%.*s/%.*s/aws4_request", DATE_SIZE, signer->time,
		      (int)region.size, region.bytes, (int)service.size, service.bytes);
	buffer_add(&root, text_of("AWS4"));
	buffer_add(&root, secret);
	key = buffer_text(&root);
	for (scope = buffer_text(&signer->scope); text_next_part(&scope, '/', &part);) {
		hmac(key, part, signer->key);
		key = text_of_value(&signer->key);
	}
}

/* `link` is the lines between the scope and the text's hash. */
static void sign(struct signer *signer, const char *algorithm, const char *link, struct text text)
{
	_cleanup_(freep) char *lines = xasprintf("%s\n%s\n%s\n%s%s", algorithm, signer->time,
						 signer->scope.bytes, link, sha256_of(text).text);
	u8 signature[SHA256_DIGEST_LENGTH];

	hmac(text_of_value(&signer->key), text_of(lines), signature);
	signer->signature = hex_of(signature);
}

void signer_sign_request(struct signer *signer, struct text canonical_request)
{
	sign(signer, AWS_ALGORITHM, "", canonical_request);
}

void signer_sign_chunk(struct signer *signer, struct text data)
{
	_cleanup_(freep) char *link =
		xasprintf("%s\n%s\n", signer->signature.text, sha256_of(text_of("")).text);

	sign(signer, AWS_ALGORITHM "-PAYLOAD", link, data);
}

void signer_sign_trailers(struct signer *signer, struct text canonical_trailers)
{
	_cleanup_(freep) char *link = xasprintf("%s\n", signer->signature.text);

	sign(signer, AWS_ALGORITHM "-TRAILER", link, canonical_trailers);
}

void signer_wipe(struct signer *signer)
{
	buffer_free(&signer->scope);
	explicit_bzero(signer, sizeof(*signer));
}
