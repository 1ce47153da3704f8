/* Where a credential's value goes, and where it does not. */
#include "support/credential_kit.h"

/* Gives "TARGET VALUE" as they are sent. Each credential's value is "<ENV> &/+secret". */
static const char *sent(const char *host, const char *target, const char *name, const char *value)
{
	static struct buffer out;
	USE(use) = NULL;

	assert_int_equal(try_begin(host, target, name, value, &use), 0);
	for (prepare(use); fetch_count;) {
		_cleanup_(freep) char *secret =
			xasprintf("<%s> &/+secret", numbered(fetches[0].credential)->env);

		answer(secret);
	}
	out.size = 0;
	credential_use_write_target(use, text_of(target), &out);
	buffer_printf(&out, " ");
	credential_use_write_value(use, &(struct http_header){ text_of(name), text_of(value) },
				   &out);
	return out.bytes;
}

#define REAL "<KEY> &/+secret"
#define REAL_IN_QUERY "%3CKEY%3E%20%26%2F%2Bsecret"

static void a_value_goes_into_headers_and_the_query_alone(void **state)
{
	static const char *const structural[] = { "host", "Content-Length", "Transfer-Encoding",
						  "Content-Type", "X-HTTP-Method-Override" };

	(void)state;
	assert_string_equal(
		sent("api.test", "/" KEY "?k=" KEY "&r", "Authorization", "Bearer " KEY),
		"/" KEY "?k=" REAL_IN_QUERY "&r Bearer " REAL);
	assert_string_equal(
		sent("api.test", "/?%72eins%2dplaceholder%2DKE%59", "Cookie", KEY ";" KEY),
		"/?" REAL_IN_QUERY " " REAL ";" REAL);
	assert_string_equal(sent("api.test", "/?%" KEY "&%4" KEY, "A", "reins%2Dplaceholder-KEY"),
			    "/?%" KEY "&%4" KEY " reins%2Dplaceholder-KEY");
	for (size_t i = 0; i < ARRAY_SIZE(structural); i++)
		assert_string_equal(sent("api.test", "/?" KEY, structural[i], KEY),
				    "/?" REAL_IN_QUERY " " KEY);
}

static void assert_basic(const char *given, const char *expected)
{
	BUFFER(header);
	BUFFER(real);
	BUFFER(echo);

	buffer_printf(&header, "bAsic  ");
	base64_encode(text_of(given), &header);
	buffer_printf(&real, "/ bAsic  ");
	base64_encode(text_of(expected), &real);
	assert_string_equal(sent("api.test", "/", "Authorization", header.bytes), real.bytes);
	scrub_text(text_of(real.bytes + strlen("/ ")), &echo);
	assert_string_equal(echo.bytes, header.bytes);
}

static void basic_authentication_is_opened_and_its_echo_restored(void **state)
{
	(void)state;
	assert_string_equal(sent("api.test", "/", "Authorization", "Basic " KEY), "/ Basic " REAL);
	assert_string_equal(
		sent("api.test", "/", "Authorization", "Basic dTpyZWlucy1wbGFjZWhvbGRlci1LRVk"),
		"/ Basic dTo8S0VZPiAmLytzZWNyZXQ=");
	assert_basic("git:" KEY, "git:" REAL);
	assert_basic(KEY ":", REAL ":");
	assert_basic(KEY ":" KEY, REAL ":" REAL);
	assert_basic("user:password", "user:password");
}

static void a_placeholder_is_worth_nothing_elsewhere(void **state)
{
	(void)state;
	load("", "KEY@api.test KEY_2@api.test KEY_FAR@far.test");
	assert_null(begin("other.test", KEY));
	assert_string_equal(sent("far.test", "/?" KEY, "A", KEY "_2"), "/?" KEY " " KEY "_2");
	assert_string_equal(sent("api.test", "/", "A", KEY "_FAR " KEY "_2 " KEY "_"),
			    "/ " KEY "_FAR <KEY_2> &/+secret " REAL "_");
	go_to("192.0.2.1", 8443);
	assert_false(credentials_cover(&origin, "api.test"));
	assert_null(begin("api.test", KEY));
}

static void other_types_are_never_substituted(void **state)
{
	(void)state;
	load("", "PG@api.test PG_2@db.test AWS@api.test KEY@api.test");
	assert_null(begin("db.test", PLACEHOLDER_PREFIX "PG_2"));
	USE(use) = begin("api.test", PLACEHOLDER_PREFIX "PG " PLACEHOLDER_PREFIX "AWS " KEY);

	assert_string_equal(credential_use_names(use), "KEY");
	prepare(use);
	assert_int_equal(fetch_count, 2);
	answer("the secret of AWS");
	answer("the secret of KEY");
	assert_sends(use, PLACEHOLDER_PREFIX "PG " PLACEHOLDER_PREFIX "AWS " KEY,
		     PLACEHOLDER_PREFIX "PG " PLACEHOLDER_PREFIX "AWS the secret of KEY");
}

static void the_event_names_those_that_were_sent(void **state)
{
	(void)state;
	load("", "FAR@far.test KEY@api.test B@api.test C@api.test");
	USE(use) = begin("api.test", PLACEHOLDER_PREFIX "C" PLACEHOLDER_PREFIX "FAR" KEY KEY);

	assert_string_equal(credential_use_names(use), "KEY,C");
}

static void a_head_cannot_be_blown_up(void **state)
{
	struct credential_use *use;

	(void)state;
	assert_true(try_begin("api.test", "/?" KEY, "A",
			      KEY KEY KEY KEY KEY KEY KEY KEY KEY KEY KEY KEY KEY KEY KEY KEY,
			      &use) < 0);
	assert_contains(failure(), "17 placeholders; send at most 16");
}

static void plain_http_carries_a_value_only_to_a_known_loopback(void **state)
{
	struct credential_use *use;

	(void)state;
	load("", "KEY@listed.test KEY@api.test KEY@127.0.0.2 KEY@::1");
	go_to("192.0.2.1", 80);
	assert_true(try_begin("listed.test", "/", "A", KEY, &use) < 0);
	assert_contains(failure(), "KEY goes in plain HTTP only to loopback; use https");
	assert_string_equal(sent("listed.test", "/", "A", "none"), "/ none");
	go_to("127.0.0.1", 80);
	assert_true(try_begin("api.test", "/?" KEY, "A", "", &use) < 0);
	assert_contains(failure(), "/etc/hosts gives for api.test");
	assert_string_equal(sent("listed.test", "/", "A", KEY), "/ " REAL);
	go_to("127.0.0.2", 80);
	assert_string_equal(sent("", "/", "A", KEY), "/ " REAL);
	go_to("::1", 80);
	assert_string_equal(sent("", "/", "A", KEY), "/ " REAL);
}

static void a_run_cannot_vouch_for_the_server_of_a_hosts_credential(void **state)
{
	struct server_trust trust;

	(void)state;
	load("A@api.test+company", "B@api.test+mine C@own.test+one D@own.test+two");
	credentials_trust(&origin, "api.test", &trust);
	assert_false(trust.has_own_roots);
	assert_string_equal(trust.extra.bytes, "company\n");
	buffer_free(&trust.extra);
	credentials_trust(&origin, "own.test", &trust);
	assert_true(trust.has_own_roots);
	assert_string_equal(trust.extra.bytes, "one\ntwo\n");
	buffer_free(&trust.extra);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_value_goes_into_headers_and_the_query_alone),
		TEST(basic_authentication_is_opened_and_its_echo_restored),
		TEST(a_placeholder_is_worth_nothing_elsewhere),
		TEST(other_types_are_never_substituted),
		TEST(the_event_names_those_that_were_sent),
		TEST(a_head_cannot_be_blown_up),
		TEST(plain_http_carries_a_value_only_to_a_known_loopback),
		TEST(a_run_cannot_vouch_for_the_server_of_a_hosts_credential),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
