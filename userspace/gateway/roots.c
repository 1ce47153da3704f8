/* OpenSSL 3.0 is slow to parse certificates, so each set is parsed when it is first needed. */
#include "gateway/roots.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "gateway/credentials.h"

static X509_STORE *system_roots, *own_roots, *extra_roots;
static struct buffer extra_text; /* what extra_roots was parsed from */
static u64 generation;

void roots_renew(void)
{
	X509_STORE_free(take_ptr(&system_roots));
	X509_STORE_free(take_ptr(&own_roots));
	generation++;
}

u64 roots_generation(void)
{
	return generation;
}

/* One certificate that cannot be parsed does not hide those after it. */
static X509_STORE *parse(const void *pem, size_t size)
{
	X509_STORE *store = xchecked(X509_STORE_new());
	BIO *in = xchecked(BIO_new_mem_buf(pem, (int)size));
	int left = (int)size, before;

	ERR_set_mark();
	do {
		X509 *certificate = PEM_read_bio_X509_AUX(in, NULL, NULL, "");

		if (certificate)
			X509_STORE_add_cert(store, certificate);
		X509_free(certificate);
		before = left;
		left = BIO_pending(in);
	} while (left && left < before);
	ERR_pop_to_mark();
	BIO_free(in);
	return store;
}

static int verify_by(X509_STORE_CTX *chain, X509_STORE *store, unsigned long flags)
{
	X509_STORE_CTX *attempt = xchecked(X509_STORE_CTX_new());
	int result = X509_V_ERR_UNSPECIFIED;

	if (X509_STORE_CTX_init(attempt, store, X509_STORE_CTX_get0_cert(chain),
				X509_STORE_CTX_get0_untrusted(chain)) &&
	    X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(attempt),
				   X509_STORE_CTX_get0_param(chain))) {
		X509_STORE_CTX_set_flags(attempt, flags);
		if (X509_verify_cert(attempt) > 0)
			result = X509_V_OK;
		else
			result = X509_STORE_CTX_get_error(attempt) ?: result;
	}
	X509_STORE_CTX_free(attempt);
	return result;
}

static bool is_unknown_issuer(int result)
{
	return result == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY ||
	       result == X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN ||
	       result == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT;
}

/* Of two failures, it keeps the one that says more. */
static int try_next(int result, X509_STORE_CTX *chain, X509_STORE **store, ProtobufCBinaryData pem)
{
	int next;

	if (result == X509_V_OK || result == X509_V_ERR_HOSTNAME_MISMATCH ||
	    result == X509_V_ERR_IP_ADDRESS_MISMATCH || !pem.len)
		return result;
	if (!*store)
		*store = parse(pem.data, pem.len);
	next = verify_by(chain, *store, 0);
	return next == X509_V_OK || is_unknown_issuer(result) ? next : result;
}

int roots_verify(X509_STORE_CTX *chain, const struct origin *origin, const char *name,
		 bool by_ca_alone)
{
	int result = X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY;
	struct server_trust trust = { 0 };

	credentials_trust(origin, name, &trust);
	if (trust.extra.size) {
		if (!text_equal(buffer_text(&trust.extra), buffer_text(&extra_text))) {
			X509_STORE_free(extra_roots);
			extra_roots = parse(trust.extra.bytes, trust.extra.size);
			extra_text.size = 0;
			buffer_add(&extra_text, buffer_text(&trust.extra));
		}
		/* A `ca` is trusted as it is, though it may not be a root. */
		result = verify_by(chain, extra_roots, X509_V_FLAG_PARTIAL_CHAIN);
	}
	buffer_free(&trust.extra);
	if (by_ca_alone)
		return result;
	if (trust.has_own_roots)
		result = try_next(result, chain, &own_roots, gateway.brief->own_roots);
	return try_next(result, chain, &system_roots, gateway.brief->system_roots);
}
