/* The daemon's settings file. */
#include "settings/settings.h"

#include "support/policy_kit.h"

static struct settings loaded(const char *text)
{
	struct settings settings;

	kit_write("s.yaml", text);
	assert_string_equal(settings_load("s.yaml", true, &settings) < 0 ? failure() : "", "");
	return settings;
}

static void what_is_left_out_has_its_default(void **state)
{
	struct settings settings;

	(void)state;
	assert_int_equal(settings_load("absent.yaml", true, &settings), -ENOENT);
	assert_int_equal(settings_load("absent.yaml", false, &settings), 0);
	assert_int_equal(settings.retention_size, 2ULL << 30);
	assert_int_equal(settings.retention_age, 30 * 86400);
	assert_false(settings.wait_on_overflow);
	assert_int_equal(settings.undo.size, 10ULL << 30);
	assert_int_equal(loaded("undo: {size: 1G}").undo.largest_file, 256 << 20);
	assert_int_equal(loaded("# nothing yet\n").retention_size, 2ULL << 30);
	assert_int_equal(loaded("retention:\n  # size: 1G\n").retention_size, 2ULL << 30);
	assert_int_equal(loaded("retention: {age: 1h}").retention_size, 2ULL << 30);
}

static void quantities_take_their_usual_units(void **state)
{
	(void)state;
	assert_int_equal(loaded("retention: {size: 4096}").retention_size, 4096);
	assert_int_equal(loaded("retention: {size: 500M}").retention_size, 500 << 20);
	assert_int_equal(loaded("retention: {size: '3 GiB'}").retention_size, 3ULL << 30);
	assert_int_equal(loaded("retention: {user_runs: 7}").user_runs, 7);
	assert_int_equal(loaded("retention: {age: 15m}").retention_age, 900);
	assert_int_equal(loaded("{\"retention\": {\"age\": \"2w\"}}").retention_age, 14 * 86400);
	assert_int_equal(loaded("undo: {size: 1G, largest_file: 2M}").undo.size, 1 << 30);
	assert_int_equal(loaded("undo: {size: 1G, largest_file: 2M}").undo.largest_file, 2 << 20);
	assert_true(loaded("\xef\xbb\xbfversion: 1\r\non_overflow: wait\r\n").wait_on_overflow);
}

static void each_fault_has_its_place_and_changes_nothing(void **state)
{
	static const char *const cases[][2] = {
		{ "retension: {}", "s.yaml:1:1: unknown setting 'retension'; did you mean" },
		{ "retention: 2G", "s.yaml:1:12: expected 'key: value' pairs" },
		{ "retention: {size: 1.5G}", "s.yaml:1:19: expected a size" },
		{ "retention: {size: -1}", "s.yaml:1:19: expected a size" },
		{ "retention: {size: 0}", "s.yaml:1:19: expected a size" },
		{ "retention: {size: 99999999999T}", "s.yaml:1:19: expected a size" },
		{ "retention: {size: 1G, age: 30}", "s.yaml:1:28: expected a time" },
		{ "undo: {size: 0}", "s.yaml:1:14: expected a size" },
		{ "undo: {largest: 1M}", "s.yaml:1:8: unknown setting 'largest'" },
		{ "on_overflow: waits",
		  "s.yaml:1:14: unknown choice 'waits'; did you mean 'wait'?" },
		{ "on_overflow: wait\non_overflow: count", "s.yaml:2:1: repeated key" },
		{ "metrics: 9464", "s.yaml:1:10: expected an address and a port" },
		{ "metrics: example.com:9464", "s.yaml:1:10: expected an address and a port" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct settings settings = { .retention_size = 7 };

		kit_write("s.yaml", cases[i][0]);
		assert_true(settings_load("s.yaml", false, &settings) < 0);
		assert_contains(failure(), cases[i][1]);
		assert_int_equal(settings.retention_size, 7);
	}
}

static void the_documented_example_is_read(void **state)
{
	_cleanup_(settings_free) struct settings settings =
		loaded("metrics: 127.0.0.1:9464\r\n"
		       "export:\r\n"
		       "  - to: tcp://127.0.0.1:9000\r\n"
		       "    format: protobuf\r\n"
		       "    framing: be32\r\n"
		       "    only: {verdict: [deny, kill]}\r\n"
		       "  - to: https://collector.internal/v1/logs\r\n"
		       "    format: otlp\r\n"
		       "    headers: {Authorization: {file: /etc/reins/token}}\r\n");
	const struct destination *tcp = &settings.destinations[0], *https = tcp + 1;

	(void)state;
	assert_int_equal(ntohs(settings.metrics.v4.sin_port), 9464);
	assert_int_equal(ntohl(settings.metrics.v4.sin_addr.s_addr), INADDR_LOOPBACK);
	assert_int_equal(settings.destination_count, 2);
	assert_int_equal(tcp->framing, FRAMING_BE32);
	assert_true(destination_wants(
		tcp, &(struct event){ .would = REINS__V1__VERDICT__VERDICT_KILL }));
	assert_true(destination_wants(tcp, &(struct event){ .op = REINS__V1__OP__OP_CHECKPOINT }));
	assert_false(destination_wants(
		tcp, &(struct event){ .verdict = REINS__V1__VERDICT__VERDICT_ALLOW }));
	assert_int_equal(https->format, FORMAT_OTLP);
	assert_int_equal(https->headers->source, HEADER_FILE);
	assert_string_equal(https->headers->value, "/etc/reins/token");
	assert_int_equal(loaded("metrics: '[::1]:1'").metrics.any.sa_family, AF_INET6);
	assert_int_equal(loaded("metrics:\nexport: []").metrics.size, 0);
}

static struct settings exporter(const char *pairs)
{
	_cleanup_(freep) char *text = xasprintf("export: [{%s}]", pairs);

	return loaded(text);
}

/* A name finds the position's file, so it must never change. */
static void a_slip_does_not_put_a_secret_in_the_message(void **state)
{
	static const char *const slips[] = {
		"export: [{to: 'http://c', headers: {Authorization: {Bearer s3cret}}}]",
		"export: [{'to:http://u:s3cret@c'}]",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(slips); i++) {
		struct settings settings;

		kit_write("reinsd.yaml", slips[i]);
		assert_int_equal(settings_load("reinsd.yaml", true, &settings), -EINVAL);
		assert_non_null(strstr(failure(), "unknown"));
		assert_null(strstr(failure(), "s3cret"));
	}
}

static void a_name_is_the_address_without_its_secrets(void **state)
{
	static const char *const cases[][2] = {
		{ "to: 'TCP://[::1]:9000/'", "tcp://[::1]:9000" },
		{ "to: 'syslog+tls://logs'", "syslog+tls://logs:6514" },
		{ "to: 'unix:/run/a b'", "unix:///run/a b" },
		{ "to: 'https://me:s3cret@c/v1/logs'", "https://c:443/v1/logs" },
		{ "to: 'http://c/in/s3cret?key=s3cret'", "http://c:80/...0bbb8f05" },
		{ "to: 'http://c/v1/logs?key=s3cret'", "http://c:80/v1/logs" },
		{ "to: 'http://c', name: SIEM", "SIEM" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_(settings_free) struct settings settings = exporter(cases[i][0]);

		assert_string_equal(settings.destinations->name, cases[i][1]);
	}
}

static void any_change_makes_a_destination_unequal(void **state)
{
	static const char *const cases[] = {
		"to: 'https://c'",
		"to: 'https://me@c'",
		"to: 'https://c', name: n",
		"to: 'https://c', format: protobuf",
		"to: 'https://c', format: protobuf, framing: be32",
		"to: 'https://c', only: {op: exec}",
		"to: 'https://c', only: {verdict: deny}",
		"to: 'https://c', only: {agent: a}",
		"to: 'https://c', only: {agent: b}",
		"to: 'https://c', timeout: 1s",
		"to: 'https://c', start: now",
		"to: 'https://c', tls: {ca: /a}",
		"to: 'https://c', tls: {cert: /a, key: /a}",
		"to: 'https://c', tls: {cert: /a, key: /b}",
		"to: 'https://c', headers: {A: b}",
		"to: 'https://c', headers: {A: c}",
		"to: 'https://c', headers: {A: {env: b}}",
		"to: 'tcp://c:1'",
		"to: 'tcp://c:1', resend: 1M",
		"to: 'file:///a'",
		"to: 'file:///a', rotate: {size: 1M}",
		"to: 'file:///a', rotate: {keep: 1}",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (size_t j = 0; j <= i; j++) {
			_cleanup_(settings_free) struct settings one = exporter(cases[i]);
			_cleanup_(settings_free) struct settings other = exporter(cases[j]);

			assert_int_equal(destination_equal(one.destinations, other.destinations),
					 i == j);
		}
	}
}

static void an_exporter_that_makes_no_sense_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "format: json", ":2:3: an exporter needs 'to'" },
		{ "to: 127.0.0.1:9000", ":2:8: expected an address such as" },
		{ "to: htps://me:s3cret@c", ":2:8: unknown transport 'htps'; did you mean 'http" },
		{ "to: tcp://c", ":2:8: expected a host and a port" },
		{ "to: tcp://c:0", ":2:8: expected a host and a port" },
		{ "to: http://me:s3cret@c:99999", ":2:8: this is no address" },
		{ "to: tcp://c:1/a", ":2:8: tcp takes a host and a port, and no user or path" },
		{ "to: file://a", ":2:8: expected the whole path" },
		{ "to: tcp://c:1, fromat: json",
		  ":2:19: unknown setting 'fromat'; did you mean 'format'" },
		{ "to: tcp://c:1, format: otlp", ":2:27: otlp goes over http" },
		{ "to: syslog+tcp://c, format: protobuf", "syslog carries text" },
		{ "to: tcp://c:1, framing: be32", "'framing' needs 'format: protobuf'" },
		{ "to: tcp://c:1, tls: {ca: /a}", ":2:19: 'tls' does not apply to tcp://" },
		{ "to: tcp://c:1, headers: {A: s3cret}", "'headers' does not apply" },
		{ "to: tcp://c:1, rotate: {keep: 1}", "'rotate' does not apply" },
		{ "to: http://c, resend: 1M", "'resend' does not apply" },
		{ "to: tls://c:1, tls: {verify: false}", "unknown setting 'verify'" },
		{ "to: tls://c:1, tls: {cert: /a}", "needs both 'cert' and 'key'" },
		{ "to: tls://c:1, tls: {ca: a.pem}", "expected a path that starts with /" },
		{ "to: tcp://c:1, only: {verdict: denyy}", "did you mean 'deny'" },
		{ "to: tcp://c:1, only: {op: []}", "an empty list" },
		{ "to: http://c, headers: {A: \"s3cret\\r\\nB: c\"}", "cannot hold a line break" },
		{ "to: http://c, headers: {'A: s3cret': b}", "no name of a header" },
		{ "to: http://c, headers: {A: b, a: c}", "repeated header" },
		{ "to: http://c, headers: {Content-Length: 1}", "reins sets Content-Length" },
		{ "to: http://c, headers: {A: {file: /a, env: B}}", "{file: PATH} or {env: NAME}" },
		{ "to: http://c}\n- {to: http://c/", ":3:3: another exporter is named" },
		{ "to: file:///a}\n- {to: file:///a, name: b",
		  "another exporter writes this file" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_(freep) char *text = xasprintf("export:\n- {%s}", cases[i][0]);
		struct settings settings;

		kit_write("s.yaml", text);
		assert_true(settings_load("s.yaml", true, &settings) < 0);
		assert_contains(failure(), cases[i][1]);
		assert_null(strstr(failure(), "s3cret"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(what_is_left_out_has_its_default),
		POLICY_TEST(quantities_take_their_usual_units),
		POLICY_TEST(each_fault_has_its_place_and_changes_nothing),
		POLICY_TEST(the_documented_example_is_read),
		POLICY_TEST(a_name_is_the_address_without_its_secrets),
		POLICY_TEST(a_slip_does_not_put_a_secret_in_the_message),
		POLICY_TEST(any_change_makes_a_destination_unequal),
		POLICY_TEST(an_exporter_that_makes_no_sense_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
