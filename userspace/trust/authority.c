#include "trust/authority.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/error.h"
#include "trust/constraints.h"

enum {
	SERIAL_BITS = 127,
	/* A clock may be set back, and an attached service may run for years. */
	DAYS_BEFORE = 30,
	DAYS_AFTER = 3650,
};

struct authority {
	X509 *certificate;
	EVP_PKEY *key;
	EVP_PKEY *server_key; /* all its leaves share one */
};

struct extension {
	int nid;
	const char *value;
};

/* Python's strict mode wants the key identifiers. They name no serial, which a reload changes. */
static const struct extension authority_extensions[] = {
	{ NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
	{ NID_key_usage, "critical,keyCertSign" },
	{ NID_ext_key_usage, "serverAuth" },
	{ NID_subject_key_identifier, "hash" },
	{ 0 },
};

static const struct extension leaf_extensions[] = {
	{ NID_basic_constraints, "critical,CA:FALSE" },
	{ NID_key_usage, "critical,digitalSignature" },
	{ NID_ext_key_usage, "serverAuth" },
	{ NID_subject_key_identifier, "hash" },
	{ NID_authority_key_identifier, "keyid:always" },
	{ 0 },
};

DEFINE_CLEANUP(BIO *, BIO_free)
DEFINE_CLEANUP(BIGNUM *, BN_free)
DEFINE_CLEANUP(X509 *, X509_free)
DEFINE_CLEANUP(X509_EXTENSION *, X509_EXTENSION_free)
DEFINE_CLEANUP(EVP_PKEY *, EVP_PKEY_free)
DEFINE_CLEANUP(GENERAL_NAMES *, GENERAL_NAMES_free)

static int fail_to(const char *what)
{
	const char *reason = ERR_reason_error_string(ERR_peek_last_error());

	ERR_clear_error();
	return fail(-EINVAL, "cannot %s: %s", what, reason ?: "OpenSSL gives no reason");
}

static BIO *open_text(struct text text)
{
	return xchecked(BIO_new_mem_buf(text.size ? text.bytes : "", (int)text.size));
}

static void append_written(struct buffer *out, BIO *written)
{
	char *bytes;
	long size = BIO_get_mem_data(written, &bytes);

	buffer_append(out, bytes, (size_t)size);
}

static EVP_PKEY *read_key(struct text pem)
{
	_cleanup_(BIO_freep) BIO *in = open_text(pem);

	return PEM_read_bio_PrivateKey(in, NULL, NULL, "");
}

static EVP_PKEY *generate_key(void)
{
	return EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
}

static bool add_to_subject(X509 *certificate, const char *field, const char *value)
{
	return X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), field, MBSTRING_ASC,
					  (const unsigned char *)value, -1, -1, 0);
}

/* For a certificate that has its subject. */
static bool fill_in(X509 *certificate, EVP_PKEY *key, X509 *issuer,
		    const struct extension *extensions)
{
	_cleanup_(BN_freep) BIGNUM *serial = xchecked(BN_new());
	X509V3_CTX context = { 0 };

	if (!X509_set_version(certificate, X509_VERSION_3) || !X509_set_pubkey(certificate, key) ||
	    !X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) ||
	    !BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) ||
	    !BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)))
		return false;
	X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
	for (; extensions->nid; extensions++) {
		_cleanup_(X509_EXTENSION_freep) X509_EXTENSION *extension =
			X509V3_EXT_nconf_nid(NULL, &context, extensions->nid, extensions->value);

		if (!extension || !X509_add_ext(certificate, extension, -1))
			return false;
	}
	return true;
}

int authority_make_key(struct buffer *key)
{
	_cleanup_(EVP_PKEY_freep) EVP_PKEY *made = generate_key();
	_cleanup_(BIO_freep) BIO *pem = xchecked(BIO_new(BIO_s_mem()));

	if (!made || !PEM_write_bio_PrivateKey(pem, made, NULL, NULL, 0, NULL, NULL))
		return fail_to("make a key for the run's CA");
	append_written(key, pem);
	return 0;
}

int authority_certify(struct text key, u32 run, const struct strings *hosts,
		      struct buffer *certificate)
{
	_cleanup_(EVP_PKEY_freep) EVP_PKEY *own_key = read_key(key);
	_cleanup_(X509_freep) X509 *made = xchecked(X509_new());
	_cleanup_(BIO_freep) BIO *pem = xchecked(BIO_new(BIO_s_mem()));
	_cleanup_(freep) char *name = xasprintf("reins run %08x", run);
	int err;

	if (!own_key || !add_to_subject(made, "O", "reins") || !add_to_subject(made, "CN", name) ||
	    !X509_time_adj_ex(X509_getm_notBefore(made), -DAYS_BEFORE, 0, NULL) ||
	    !X509_time_adj_ex(X509_getm_notAfter(made), DAYS_AFTER, 0, NULL) ||
	    !fill_in(made, own_key, made, authority_extensions))
		return fail_to("make the run's CA");
	err = constraints_add(made, hosts);
	if (err < 0)
		return err;
	if (!X509_sign(made, own_key, EVP_sha256()) || !PEM_write_bio_X509(pem, made))
		return fail_to("sign the run's CA");
	append_written(certificate, pem);
	return 0;
}

int authority_load(struct text certificate, struct text key, struct authority **out)
{
	_cleanup_(BIO_freep) BIO *in = open_text(certificate);
	struct authority *authority = xcalloc(1, sizeof(*authority));

	authority->certificate = PEM_read_bio_X509(in, NULL, NULL, "");
	authority->key = read_key(key);
	authority->server_key = generate_key();
	if (!authority->certificate || !authority->key || !authority->server_key ||
	    !X509_check_private_key(authority->certificate, authority->key)) {
		authority_free(authority);
		return fail_to("load the run's CA");
	}
	*out = authority;
	return 0;
}

void authority_free(struct authority *authority)
{
	if (!authority)
		return;
	X509_free(authority->certificate);
	EVP_PKEY_free(authority->key);
	EVP_PKEY_free(authority->server_key);
	free(authority);
}

static bool add_server_name(X509 *leaf, const char *name, const struct address *address)
{
	_cleanup_(GENERAL_NAMES_freep) GENERAL_NAMES *names =
		xchecked(sk_GENERAL_NAME_new_reserve(NULL, 1));

	sk_GENERAL_NAME_push(names,
			     *name ? general_name_of_host(name) : general_name_of_address(address));
	return X509_add1_ext_i2d(leaf, NID_subject_alt_name, names, false, X509V3_ADD_DEFAULT) == 1;
}

/* It has no CN: that holds only 64 bytes, and an address in it would be judged as a name. */
int authority_issue(struct authority *authority, const char *name, const struct address *address,
		    X509 **certificate, EVP_PKEY **key)
{
	_cleanup_(X509_freep) X509 *leaf = xchecked(X509_new());
	X509 *issuer = authority->certificate;

	if (!add_to_subject(leaf, "O", "reins") || !add_to_subject(leaf, "OU", "gateway") ||
	    !X509_set1_notBefore(leaf, X509_get0_notBefore(issuer)) ||
	    !X509_set1_notAfter(leaf, X509_get0_notAfter(issuer)) ||
	    !fill_in(leaf, authority->server_key, issuer, leaf_extensions) ||
	    !add_server_name(leaf, name, address) ||
	    !X509_sign(leaf, authority->key, EVP_sha256()) ||
	    !EVP_PKEY_up_ref(authority->server_key))
		return fail_to("issue a certificate");
	*certificate = take_ptr(&leaf);
	*key = authority->server_key;
	return 0;
}
