#include <event2/event.h>

#include "base/message.h"
#include "gateway/base64.h"
#include "gateway/credentials.h"
#include "gateway/gate.h"
#include "gateway/link.h"
#include "gateway/scrub.h"
#include "gateway/values.h"
#include "policy/credential.h"
#include "policy/network.h"
#include "support/policy_kit.h"

#define KEY PLACEHOLDER_PREFIX "KEY"
#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }
#define USE(name) _cleanup_(credential_use_endp) struct credential_use *name

DEFINE_CLEANUP(struct credential_use *, credential_use_end)

enum {
	FRESH_SECONDS = 600,
};

/* The daemon and the clock, as the tests play them. */
static struct fetch {
	u32 credential;
	bool was_rejected;
	void (*done)(void *data, const Supply *supply);
	void *data;
} fetches[4];
static size_t fetch_count;
static time_t seconds;

static struct origin origin;
static size_t completions;
static char error[512];

void link_fetch(u32 credential, bool was_rejected, void (*done)(void *data, const Supply *supply),
		void *data)
{
	assert_true(fetch_count < ARRAY_SIZE(fetches));
	fetches[fetch_count++] = (struct fetch){ credential, was_rejected, done, data };
}

bool gate_is_listed_name(const struct origin *unused, const char *name)
{
	(void)unused;
	return strcmp(name, "listed.test") == 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *out)
{
	(void)clock;
	*out = (struct timespec){ .tv_sec = 1000 + seconds };
	return 0;
}

static void pass_time(time_t count)
{
	seconds += count;
	event_base_loop(gateway.loop, EVLOOP_NONBLOCK);
}

static Layer *layer_of(const char *text, bool is_hosts)
{
	Layer *layer = xcalloc(1, sizeof(*layer));
	_cleanup_(freep) char *copy = xstrdup(text);
	static u32 ports[] = { 80 << 16 | 80, 443 << 16 | 443 };

	reins__internal__layer__init(layer);
	layer->kind = is_hosts ? LAYER_HOST : LAYER_OWN;
	for (char *rest = copy, *word; *text && (word = strsep(&rest, " "));) {
		Credential credential = REINS__INTERNAL__CREDENTIAL__INIT;
		char *host;

		credential.env = credential.from_env = strsep(&word, "@");
		host = strsep(&word, "+");
		credential.source = "p.yaml:3";
		if (starts_with(credential.env, "PG"))
			credential.type = CREDENTIAL_POSTGRES;
		if (starts_with(credential.env, "AWS"))
			credential.type = CREDENTIAL_AWS;
		credential.hosts = &host;
		credential.n_hosts = 1;
		credential.ports = ports;
		credential.n_ports = ARRAY_SIZE(ports);
		credential.ca = (ProtobufCBinaryData){ text_of(word).size, (u8 *)word };
		array_push(layer->credentials, layer->n_credentials, message_copy(&credential));
	}
	return layer;
}

/* Each is a list such as "ENV@HOST ENV@HOST+CA". An ENV's start gives the type: PG, AWS. */
static void load(const char *hosts, const char *own)
{
	Layer *layers[] = { layer_of(hosts, true), layer_of(own, false) };
	Reins__Internal__LivePolicy policy = REINS__INTERNAL__LIVE_POLICY__INIT;
	Brief brief = REINS__INTERNAL__BRIEF__INIT;

	policy.layers = layers;
	policy.n_layers = ARRAY_SIZE(layers);
	brief.policy = &policy;
	if (gateway.brief)
		message_free(gateway.brief);
	gateway.brief = message_copy(&brief);
	message_free(layers[0]);
	message_free(layers[1]);
	credentials_renew();
}

static Credential *numbered(u32 number)
{
	Layer **layers = gateway.brief->policy->layers;

	if (number < layers[0]->n_credentials)
		return layers[0]->credentials[number];
	number -= layers[0]->n_credentials;
	return number < layers[1]->n_credentials ? layers[1]->credentials[number] : NULL;
}

/* Answers the oldest fetch. */
static void answer_as(struct text value, const char *cause)
{
	Supply supply = REINS__INTERNAL__SUPPLY__INIT;
	struct fetch fetch = fetches[0];

	assert_true(fetch_count > 0);
	memmove(fetches, fetches + 1, --fetch_count * sizeof(fetches[0]));
	supply.value = (ProtobufCBinaryData){ value.size, (u8 *)value.bytes };
	supply.key_id = "AKIAEXAMPLE";
	supply.error = (char *)cause;
	supply.fresh_for = FRESH_SECONDS * 1000;
	fetch.done(fetch.data, &supply);
	pass_time(0);
}

static void answer(const char *value)
{
	answer_as(text_of(value), "");
}

static void answer_failure(void)
{
	answer_as(text_of(""), "gh ended with 1");
}

static void go_to(const char *address, u16 port)
{
	assert_true(address_parse(address, &origin.destination.address));
	origin.destination.port = port;
}

static int set_up(void **state)
{
	(void)state;
	gateway.loop = event_base_new();
	completions = 0;
	go_to("192.0.2.1", 443);
	load("", "KEY@api.test");
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	load("", "");
	values_forget();
	event_base_free(gateway.loop);
	assert_int_equal(fetch_count, 0);
	return 0;
}

static int try_begin(const char *host, const char *target, const char *name, const char *value,
		     struct credential_use **out)
{
	struct http_header header = { text_of(name), text_of(value) };
	struct http_request request = {
		.host = host, .target = text_of(target), .headers = &header, .header_count = 1
	};

	return credential_use_begin(&origin, &request, origin.destination.port == 443, out);
}

static struct credential_use *begin(const char *host, const char *value)
{
	struct credential_use *use = NULL;

	assert_int_equal(try_begin(host, "/", "X-Key", value, &use), 0);
	return use;
}

static void note_completion(void *data, const char *cause)
{
	(void)data;
	completions++;
	snprintf(error, sizeof(error), "%s", cause ?: "");
}

static int prepare(struct credential_use *use)
{
	return credential_use_prepare(use, note_completion, NULL);
}

/* A use of KEY that is ready. The value is for the fetch that it must cause, or NULL for none. */
static struct credential_use *ready(const char *value)
{
	struct credential_use *use = begin("api.test", KEY);

	assert_int_equal(prepare(use), !value);
	if (value)
		answer(value);
	return use;
}

static void assert_sends(const struct credential_use *use, const char *given, const char *expected)
{
	BUFFER(out);

	credential_use_write_value(use, &(struct http_header){ text_of("X-Key"), text_of(given) },
				   &out);
	assert_string_equal(out.bytes, expected);
}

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

static void one_fetch_serves_all_until_the_value_is_stale(void **state)
{
	USE(first) = begin("api.test", KEY);
	USE(second) = begin("api.test", KEY);
	struct credential_use *gone = begin("api.test", KEY);

	(void)state;
	assert_int_equal(fetch_count, 0);
	assert_int_equal(prepare(first) + prepare(gone) + prepare(second), 0);
	credential_use_end(gone);
	assert_int_equal(fetch_count, 1);
	answer("value-no-1");
	assert_int_equal(completions, 2);
	assert_string_equal(error, "");
	pass_time(FRESH_SECONDS - 1);
	credential_use_end(ready(NULL));
	pass_time(1);
	USE(late) = ready("value-no-2");

	assert_sends(second, KEY, "value-no-1");
	assert_sends(late, KEY, "value-no-2");
}

static void the_scrubber_learns_a_value_that_no_request_has_sent(void **state)
{
	USE(use) = begin("api.test", "nothing");
	BUFFER(echo);

	(void)state;
	assert_string_equal(credential_use_names(use), "");
	assert_int_equal(prepare(use), 0);
	answer_failure();
	assert_contains(error, "gh ended with 1");
	pass_time(1);
	assert_int_equal(prepare(use), 0);
	answer("stored-value");
	scrub_text(text_of("stored-value"), &echo);
	assert_string_equal(echo.bytes, KEY);
	assert_false(credential_use_reject(use));
	pass_time(FRESH_SECONDS);
	assert_int_equal(prepare(use), 0);
	answer_failure();
	assert_string_equal(error, "");
}

static void a_failed_source_rests_and_no_stale_value_goes_out(void **state)
{
	USE(use) = ready("value-no-1");
	size_t runs = 0;

	(void)state;
	pass_time(FRESH_SECONDS);
	for (int i = 0; i < 120; i++) {
		completions = 0;
		assert_int_equal(prepare(use), 0);
		assert_int_equal(completions, 0);
		for (; fetch_count; runs++)
			answer_failure();
		pass_time(1);
		assert_int_equal(completions, 1);
		assert_string_equal(error, "cannot get KEY: gh ended with 1");
		assert_sends(use, KEY, KEY);
	}
	assert_int_equal(runs, 8); /* at 0, 1, 3, 7, 15, 31, 61 and 91 */
	pass_time(1);
	credential_use_end(ready("value-no-2"));
}

static void a_value_that_could_break_a_head_is_refused(void **state)
{
	static const struct text values[] = { { "value\r\nX: y", 11 },
					      { "value-no-1\n", 11 },
					      { "value\0no-1", 10 },
					      { "short   ", 8 } };
	USE(use) = begin("api.test", KEY);

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		assert_int_equal(prepare(use), 0);
		answer_as(values[i], "");
		assert_contains(error, i < 3 ? "control byte" : "8 to 16384 bytes");
		assert_sends(use, KEY, KEY);
		pass_time(60);
	}
}

static void after_a_401_all_wait_for_one_reread(void **state)
{
	USE(first) = ready("value-no-1");
	USE(slow) = ready(NULL);
	USE(fresh) = begin("api.test", KEY);

	(void)state;
	assert_true(credential_use_reject(first));
	assert_int_equal(prepare(first) + prepare(fresh), 0);
	assert_true(fetches[0].was_rejected);
	answer("value-no-2");
	assert_true(credential_use_has_changed(first));
	assert_sends(fresh, KEY, "value-no-2");

	assert_true(credential_use_reject(slow));
	assert_int_equal(prepare(slow), 1);
	assert_true(credential_use_has_changed(slow));

	assert_true(credential_use_reject(slow));
	assert_int_equal(prepare(slow), 0);
	answer("value-no-2");
	assert_false(credential_use_has_changed(slow));
}

static void a_401_during_an_ordinary_fetch_still_gets_its_reread(void **state)
{
	USE(slow) = ready("value-no-1");
	USE(late) = begin("api.test", KEY);

	(void)state;
	pass_time(FRESH_SECONDS);
	assert_int_equal(prepare(late), 0);
	assert_true(credential_use_reject(slow));
	assert_int_equal(prepare(slow), 0);
	answer("value-no-1");
	assert_true(fetches[0].was_rejected);
	answer("value-no-2");
	assert_true(credential_use_has_changed(slow));
}

static void a_failed_reread_leaves_a_fresh_value_in_use(void **state)
{
	USE(use) = ready("value-no-1");

	(void)state;
	assert_true(credential_use_reject(use));
	assert_int_equal(prepare(use), 0);
	answer_failure();
	assert_false(credential_use_has_changed(use));
	assert_false(credential_use_reject(use));
	assert_int_equal(prepare(use), 1);
	assert_sends(use, KEY, "value-no-1");
}

/* Returns how often the source is read in 300 seconds. */
static size_t reads_with_401s(size_t each_second, bool rotates)
{
	USE(use) = ready("value-no-0");
	size_t reads = 0;

	for (size_t i = 1; i <= 300 * each_second; i++) {
		_cleanup_(freep) char *value = xasprintf("value-no-%zu", rotates ? i : 0);

		credential_use_reject(use);
		if (!prepare(use)) {
			answer(value);
			reads++;
		}
		pass_time(i % each_second == 0);
	}
	pass_time(FRESH_SECONDS);
	return reads;
}

static void rereads_are_bounded_and_keep_up_with_short_tokens(void **state)
{
	(void)state;
	assert_int_equal(reads_with_401s(1, true), 300);
	assert_in_range(reads_with_401s(10, true), 300, 330);
	assert_in_range(reads_with_401s(10, false), 60, 66);
}

static void a_reload_keeps_uses_and_reads_the_source_again(void **state)
{
	USE(before) = ready("value-no-1");
	USE(held) = begin("api.test", KEY);

	(void)state;
	load("NEW@new.test", "KEY@api.test");
	assert_sends(before, KEY, "value-no-1");
	assert_int_equal(prepare(held), 0);
	assert_int_equal(fetches[0].credential, 1);
	answer("value-no-2");
	assert_sends(held, KEY, "value-no-2");
}

static void a_fetch_that_a_reload_crosses_is_made_again(void **state)
{
	USE(use) = begin("api.test", KEY);

	(void)state;
	assert_int_equal(prepare(use), 0);
	load("", "NEW@new.test KEY@api.test");
	answer_as(text_of(""), "the policy was reloaded meanwhile");
	assert_int_equal(completions, 0);
	assert_int_equal(fetches[0].credential, 1);
	answer("value-of-key");
	assert_int_equal(completions, 1);
	assert_sends(use, KEY, "value-of-key");
}

static void a_credential_that_a_reload_removes_is_not_sent_afterwards(void **state)
{
	USE(waiting) = begin("api.test", KEY);
	USE(held) = begin("api.test", KEY);

	(void)state;
	assert_int_equal(prepare(waiting), 0);
	load("", "KEY@moved.test");
	pass_time(0);
	assert_contains(error, "a reload has changed or removed the credential KEY");
	answer("value-no-1");
	pass_time(1);
	assert_int_equal(prepare(held), 0);
	pass_time(0);
	assert_int_equal(completions, 2);
	assert_contains(error, "send the request again");
	assert_sends(held, KEY, KEY);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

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
		TEST(one_fetch_serves_all_until_the_value_is_stale),
		TEST(the_scrubber_learns_a_value_that_no_request_has_sent),
		TEST(a_failed_source_rests_and_no_stale_value_goes_out),
		TEST(a_value_that_could_break_a_head_is_refused),
		TEST(after_a_401_all_wait_for_one_reread),
		TEST(a_401_during_an_ordinary_fetch_still_gets_its_reread),
		TEST(a_failed_reread_leaves_a_fresh_value_in_use),
		TEST(rereads_are_bounded_and_keep_up_with_short_tokens),
		TEST(a_reload_keeps_uses_and_reads_the_source_again),
		TEST(a_fetch_that_a_reload_crosses_is_made_again),
		TEST(a_credential_that_a_reload_removes_is_not_sent_afterwards),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
