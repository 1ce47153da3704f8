/* A gateway with credentials. It defines what it plays, so one file of a program includes it. */
#pragma once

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

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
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

static inline void pass_time(time_t count)
{
	seconds += count;
	event_base_loop(gateway.loop, EVLOOP_NONBLOCK);
}

static inline Layer *layer_of(const char *text, bool is_hosts)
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
static inline void load(const char *hosts, const char *own)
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

static inline Credential *numbered(u32 number)
{
	Layer **layers = gateway.brief->policy->layers;

	if (number < layers[0]->n_credentials)
		return layers[0]->credentials[number];
	number -= layers[0]->n_credentials;
	return number < layers[1]->n_credentials ? layers[1]->credentials[number] : NULL;
}

/* Answers the oldest fetch. */
static inline void answer_as(struct text value, const char *cause)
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

static inline void answer(const char *value)
{
	answer_as(text_of(value), "");
}

static inline void answer_failure(void)
{
	answer_as(text_of(""), "gh ended with 1");
}

static inline void go_to(const char *address, u16 port)
{
	assert_true(address_parse(address, &origin.destination.address));
	origin.destination.port = port;
}

static inline int set_up(void **state)
{
	(void)state;
	gateway.loop = event_base_new();
	completions = 0;
	go_to("192.0.2.1", 443);
	load("", "KEY@api.test");
	return 0;
}

static inline int tear_down(void **state)
{
	(void)state;
	load("", "");
	values_forget();
	event_base_free(gateway.loop);
	assert_int_equal(fetch_count, 0);
	return 0;
}

static inline int try_begin(const char *host, const char *target, const char *name,
			    const char *value, struct credential_use **out)
{
	struct http_header header = { text_of(name), text_of(value) };
	struct http_request request = {
		.host = host, .target = text_of(target), .headers = &header, .header_count = 1
	};

	return credential_use_begin(&origin, &request, origin.destination.port == 443, out);
}

static inline struct credential_use *begin(const char *host, const char *value)
{
	struct credential_use *use = NULL;

	assert_int_equal(try_begin(host, "/", "X-Key", value, &use), 0);
	return use;
}

static inline void note_completion(void *data, const char *cause)
{
	(void)data;
	completions++;
	snprintf(error, sizeof(error), "%s", cause ?: "");
}

static inline int prepare(struct credential_use *use)
{
	return credential_use_prepare(use, note_completion, NULL);
}

/* A use of KEY that is ready. The value is for the fetch that it must cause, or NULL for none. */
static inline struct credential_use *ready(const char *value)
{
	struct credential_use *use = begin("api.test", KEY);

	assert_int_equal(prepare(use), !value);
	if (value)
		answer(value);
	return use;
}

static inline void assert_sends(const struct credential_use *use, const char *given,
				const char *expected)
{
	BUFFER(out);

	credential_use_write_value(use, &(struct http_header){ text_of("X-Key"), text_of(given) },
				   &out);
	assert_string_equal(out.bytes, expected);
}
