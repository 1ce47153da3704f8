#include "gateway/certificates.h"

#include "base/error.h"
#include "policy/host_pattern.h"
#include "trust/authority.h"

enum {
	KEPT_CERTIFICATES = 128,
	KEPT_SECONDS = 3600,
};

static struct issued {
	struct host_name subject;
	time_t time;
	X509 *certificate;
	EVP_PKEY *key;
} kept[KEPT_CERTIFICATES];

static struct authority *authority;

static void forget(struct issued *issued)
{
	X509_free(issued->certificate);
	EVP_PKEY_free(issued->key);
	*issued = (struct issued){ 0 };
}

int certificates_renew(void)
{
	ProtobufCBinaryData certificate = gateway.brief->authority;
	ProtobufCBinaryData key = gateway.brief->authority_key;
	struct authority *loaded;
	int err;

	err = authority_load((struct text){ (const char *)certificate.data, certificate.len },
			     (struct text){ (const char *)key.data, key.len }, &loaded);
	if (err < 0)
		return err;
	if (authority)
		authority_free(authority);
	authority = loaded;
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		forget(&kept[i]);
	return 0;
}

/* The one for this subject, or else the oldest. */
static struct issued *place_for(const char *subject)
{
	struct issued *oldest = kept;

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		if (!strcmp(kept[i].subject.text, subject))
			return &kept[i];
		if (kept[i].time < oldest->time)
			oldest = &kept[i];
	}
	return oldest;
}

int certificates_use(SSL *tls, const char *name, const struct address *address)
{
	struct address_text spelled = address_format(address);
	const char *subject = *name ? name : spelled.text;
	struct issued *issued = place_for(subject);
	time_t now = time(NULL);

	if (strcmp(issued->subject.text, subject) != 0 || labs(now - issued->time) > KEPT_SECONDS) {
		int err;

		forget(issued);
		err = authority_issue(authority, name, address, &issued->certificate, &issued->key);
		if (err < 0)
			return err;
		(void)snprintf(issued->subject.text, sizeof(issued->subject.text), "%s", subject);
		issued->time = now;
	}
	if (!SSL_use_cert_and_key(tls, issued->certificate, issued->key, NULL, 1))
		return fail(-EINVAL, "OpenSSL does not take it");
	return 0;
}
