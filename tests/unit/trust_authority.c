#include "support/journal_kit.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "policy/network.h"
#include "trust/authority.h"

#define HOSTS(...) \
	(&(struct strings){ (char *[]){ __VA_ARGS__ }, ARRAY_SIZE(((char *[]){ __VA_ARGS__ })) })

enum {
	RUN = 0x1234abcd,
	DAY = 24 * 60 * 60,
};

struct made {
	struct buffer key, certificate;
	struct authority *authority;
};

static void made_free(struct made *made)
{
	buffer_free(&made->key);
	buffer_free(&made->certificate);
	authority_free(made->authority);
}

/* With a new key, unless it has one. */
static void make(struct made *made, const struct strings *hosts)
{
	if (!made->key.size)
		assert_int_equal(authority_make_key(&made->key), 0);
	assert_int_equal(authority_certify(buffer_text(&made->key), RUN, hosts, &made->certificate),
			 0);
	assert_int_equal(authority_load(buffer_text(&made->certificate), buffer_text(&made->key),
					&made->authority),
			 0);
}

/* What a strict client that trusts `root` makes of the issuer's leaf, if its clock is off. */
static int verify(const struct made *issuer, const struct made *root, const char *host, long skew)
{
	BIO *pem = BIO_new_mem_buf(root->certificate.bytes, -1);
	X509 *trusted = PEM_read_bio_X509(pem, NULL, NULL, NULL), *leaf;
	X509_STORE *store = X509_STORE_new();
	X509_VERIFY_PARAM *wishes = X509_STORE_get0_param(store);
	X509_STORE_CTX *context = X509_STORE_CTX_new();
	struct address address = { 0 };
	bool is_address = address_parse(host, &address);
	EVP_PKEY *key;
	int result;

	assert_int_equal(
		authority_issue(issuer->authority, is_address ? "" : host, &address, &leaf, &key),
		0);
	assert_true(X509_check_private_key(leaf, key));
	assert_true(X509_STORE_add_cert(store, trusted));
	X509_VERIFY_PARAM_set_flags(wishes,
				    X509_V_FLAG_X509_STRICT | X509_V_FLAG_CHECK_SS_SIGNATURE);
	X509_VERIFY_PARAM_set_purpose(wishes, X509_PURPOSE_SSL_SERVER);
	X509_VERIFY_PARAM_set_time(wishes, time(NULL) + skew);
	assert_true(is_address ? X509_VERIFY_PARAM_set1_ip_asc(wishes, host)
			       : X509_VERIFY_PARAM_set1_host(wishes, host, 0));
	assert_true(X509_STORE_CTX_init(context, store, leaf, NULL));
	result = X509_verify_cert(context) == 1 ? X509_V_OK : X509_STORE_CTX_get_error(context);
	X509_STORE_CTX_free(context);
	X509_STORE_free(store);
	X509_free(trusted);
	X509_free(leaf);
	EVP_PKEY_free(key);
	BIO_free(pem);
	return result;
}

static bool vouches(const struct made *made, const char *host)
{
	int result = verify(made, made, host, 0);

	if (result != X509_V_ERR_PERMITTED_VIOLATION && result != X509_V_ERR_EXCLUDED_VIOLATION)
		assert_int_equal(result, X509_V_OK);
	return result == X509_V_OK;
}

static void it_vouches_for_the_taken_names_alone(void **state)
{
	_cleanup_(made_free) struct made made = { 0 };

	(void)state;
	make(&made, HOSTS("api.example.com", "*.example.org", "localhost"));
	assert_true(vouches(&made, "api.example.com"));
	assert_true(vouches(&made, "localhost"));
	assert_true(vouches(&made, "a.example.org"));
	assert_true(vouches(&made, "a-name-that-is-longer-than-the-64-bytes.that-a-common-name-can."
				   "hold.example.org"));
	assert_false(vouches(&made, "example.com"));
	assert_false(vouches(&made, "xapi.example.com"));
	assert_false(vouches(&made, "x.api.example.com"));
	assert_false(vouches(&made, "example.org"));
	assert_false(vouches(&made, "bank.example"));
	assert_false(vouches(&made, "127.0.0.1"));
	assert_false(vouches(&made, "::1"));
}

static void a_name_does_not_shut_out_another_beneath_it(void **state)
{
	_cleanup_(made_free) struct made made = { 0 };

	(void)state;
	make(&made, HOSTS("example.com", "api.example.com", "example.net", "*.example.net",
			  "*.example.org", "a.example.org"));
	assert_true(vouches(&made, "example.com"));
	assert_true(vouches(&made, "api.example.com"));
	assert_true(vouches(&made, "example.net"));
	assert_true(vouches(&made, "a.example.net"));
	assert_true(vouches(&made, "b.a.example.org"));
	assert_false(vouches(&made, "x.api.example.com"));
}

static void it_vouches_for_the_taken_addresses_alone(void **state)
{
	_cleanup_(made_free) struct made both = { 0 }, one = { 0 };

	(void)state;
	make(&both, HOSTS("127.0.0.1", "192.0.2.0/25", "2001:db8::/33"));
	assert_true(vouches(&both, "127.0.0.1"));
	assert_true(vouches(&both, "192.0.2.127"));
	assert_true(vouches(&both, "2001:db8:7fff::1"));
	assert_false(vouches(&both, "127.0.0.2"));
	assert_false(vouches(&both, "192.0.2.128"));
	assert_false(vouches(&both, "2001:db8:8000::1"));
	assert_false(vouches(&both, "example.com"));
	make(&one, HOSTS("127.0.0.1", "example.com"));
	assert_true(vouches(&one, "example.com"));
	assert_true(vouches(&one, "127.0.0.1"));
	assert_false(vouches(&one, "::1"));
}

static void with_no_host_it_vouches_for_none(void **state)
{
	_cleanup_(made_free) struct made made = { 0 };

	(void)state;
	make(&made, &(struct strings){ 0 });
	assert_false(vouches(&made, "example.com"));
	assert_false(vouches(&made, "192.0.2.1"));
}

static void a_client_with_the_earlier_certificate_keeps_the_earlier_hosts(void **state)
{
	_cleanup_(made_free) struct made before = { 0 }, after = { 0 }, other = { 0 };

	(void)state;
	make(&before, HOSTS("a.example"));
	buffer_add(&after.key, buffer_text(&before.key));
	make(&after, HOSTS("a.example", "b.example"));
	make(&other, HOSTS("a.example"));
	assert_int_equal(verify(&after, &before, "a.example", 0), X509_V_OK);
	assert_int_equal(verify(&after, &before, "b.example", 0), X509_V_ERR_PERMITTED_VIOLATION);
	assert_true(vouches(&after, "b.example"));
	assert_int_not_equal(verify(&other, &before, "a.example", 0), X509_V_OK);
}

static void the_clock_may_be_off(void **state)
{
	_cleanup_(made_free) struct made made = { 0 };

	(void)state;
	make(&made, HOSTS("a.example"));
	assert_int_equal(verify(&made, &made, "a.example", -7L * DAY), X509_V_OK);
	assert_int_equal(verify(&made, &made, "a.example", 1000L * DAY), X509_V_OK);
}

static void bad_input_is_refused(void **state)
{
	_cleanup_(made_free) struct made made = { 0 }, other = { 0 };
	struct authority *authority;

	(void)state;
	make(&made, HOSTS("a.example"));
	make(&other, HOSTS("a.example"));
	assert_int_equal(
		authority_load(buffer_text(&made.certificate), buffer_text(&other.key), &authority),
		-EINVAL);
	assert_int_equal(authority_load(text_of(NULL), text_of(NULL), &authority), -EINVAL);
	assert_int_equal(authority_certify(buffer_text(&made.key), RUN, HOSTS("a b"), &other.key),
			 -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_vouches_for_the_taken_names_alone),
		cmocka_unit_test(a_name_does_not_shut_out_another_beneath_it),
		cmocka_unit_test(it_vouches_for_the_taken_addresses_alone),
		cmocka_unit_test(with_no_host_it_vouches_for_none),
		cmocka_unit_test(a_client_with_the_earlier_certificate_keeps_the_earlier_hosts),
		cmocka_unit_test(the_clock_may_be_off),
		cmocka_unit_test(bad_input_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
