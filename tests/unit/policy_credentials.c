/* `credentials`, and what the guard does for them and for the hosts that the gateway takes. */
#include "support/policy_kit.h"

#include "base/places.h"
#include "policy/taken.h"
#include "portable.h"

#define CREDENTIALS "version: 1\ncredentials:\n"
#define SIMPLE(env, rest) "- {env: " env ", from: {env: A}, " rest "}\n"
#define CERTIFICATE \
	"-----BEGIN CERTIFICATE-----\n" \
	"MIIBLDCB36ADAgECAhQbVv1WMHzYpVZZm06HZNJ2rtkAhTAFBgMrZXAwDDEKMAgG\n" \
	"A1UEAwwBdDAeFw0yNjEyMjUxOTIxMjJaFw0yNjEyMjYxOTIxMjJaMAwxCjAIBgNV\n" \
	"BAMMAXQwKjAFBgMrZXADIQDMI2e58Fm1Uo4jtO/rHdpRHTUBubGAhm3Nn4m6oNkG\n" \
	"8qNTMFEwHQYDVR0OBBYEFIWwQm4ODlTTaucKKOaayTNG8msgMB8GA1UdIwQYMBaA\n" \
	"FIWwQm4ODlTTaucKKOaayTNG8msgMA8GA1UdEwEB/wQFMAMBAf8wBQYDK2VwA0EA\n" \
	"yJ+3B/jlpeky50urS9G9NslDPmEzFQoF+5t407E8Kg41fKRK1EKMSuxL/u8CyTIn\n" \
	"Jnsaf8ql5bg1BWx2HeXuBw==\n" \
	"-----END CERTIFICATE-----\n"

static Credential *first(void)
{
	return kit_policy.layers[kit_policy.layer_count - 1]->credentials[0];
}

static Credential *load(const char *text)
{
	kit_forget_layers();
	kit_layer(text);
	return first();
}

static void assert_path(const char *path, const char *folder, const char *rest)
{
	_cleanup_(freep) char *expected = xasprintf("%s%s", folder, rest);

	assert_string_equal(path, expected);
}

static void each_key_is_read_and_names_start_at_their_file(void **state)
{
	Credential **all;

	(void)state;
	kit_write("team/ca.pem", CERTIFICATE);
	kit_write(
		"team/t.yaml", CREDENTIALS
		"- {env: B, from: {file: ./token}, host: b.test, ca: ca.pem, refresh: 1h, port: 1-2}\n"
		"- {env: C, from: {command: [./get, ~/x]}, host: c.test, type: http}\n");
	load(CREDENTIALS SIMPLE(
		"A",
		"host: [A.Test., '::1']") "rules: [include: team/t.yaml, include: team/t.yaml]");
	all = kit_policy.layers[0]->credentials;
	assert_int_equal(kit_policy.layers[0]->n_credentials, 3);
	assert_string_equal(all[0]->from_env, "A");
	assert_string_equal(all[0]->hosts[0], "a.test");
	assert_int_equal(all[0]->refresh, 600);
	assert_string_equal(all[1]->source, "team/t.yaml:3");
	assert_path(all[1]->from_file, kit_context.workspace, "/team/token");
	assert_int_equal(all[1]->ca.len, strlen(CERTIFICATE));
	assert_int_equal(all[1]->refresh, 3600);
	assert_int_equal(all[1]->ports[0], 1 << 16 | 2);
	assert_path(all[2]->folder, kit_context.workspace, "/team");
	assert_path(all[2]->from_command[0], kit_context.workspace, "/team/get");
	assert_path(all[2]->from_command[1], kit_context.home, "/x");
}

static void each_fault_has_its_place_and_cause_and_shows_no_secret(void **state)
{
	static const char *const cases[][2] = {
		{ "- {from: {env: A}, host: a}", "3:3: a credential needs 'env'" },
		{ "- {env: A, host: a}", "3:3: a credential needs 'from'" },
		{ "- {env: A, from: {env: A}}", "3:3: a credential needs 'host'" },
		{ "- {env: A=s3cret, from: {env: A}, host: a}", "3:9: expected a variable's name" },
		{ "- {env: A, from: {env: $A}, host: a}", "3:24: expected a variable's name" },
		{ "- {env: A, from: s3cret, host: a}", "3:18: 'from' names one source" },
		{ "- {env: A, from: {env: A, file: b}, host: a}", "3:18: 'from' names one source" },
		{ "- {env: A, from: {value:s3cret}, host: a}", "3:19: unknown source" },
		{ "- {env: A, from: {file: /dev/stdin}, host: a}", "is not a regular file" },
		{ "- {env: A, from: {file: .}, host: a}", "is not a regular file" },
		{ "- {env: A, from: {file: $HOME/a}, host: a}", "variables are not expanded" },
		{ "- {env: A, from: {command: []}, host: a}", "a credential needs a 'command'" },
		{ "- {env: A, from: {profile: dev}, host: a}",
		  "3:28: a profile is only for 'type: aws'" },
		{ SIMPLE("A", "host: a, type: postgresql"), "did you mean 'postgres'?" },
		{ SIMPLE("A", "hosts: a"), "did you mean 'host'?" },
		{ SIMPLE("A", "host: []"), "the list is empty" },
		{ SIMPLE("A", "host: 'https://a.test'"), "is a URL" },
		{ SIMPLE("A", "host: a, port: 70000"), "expected a port" },
		{ SIMPLE("A", "host: a, refresh: 10"), "expected a time" },
		{ SIMPLE("A", "host: a, refresh: 8d"), "7d at most" },
		{ SIMPLE("A", "host: a, ca: none.pem"), "none.pem" },
		{ SIMPLE("A", "host: a, ca: text.pem"), "holds no certificate" },
		{ SIMPLE("A", "host: a, ca: cut.pem"), "is damaged" },
		{ SIMPLE("A", "host: a, ca: key.pem"), "holds a private key" },
		{ SIMPLE("A", "host: a") SIMPLE("A", "host: b"),
		  "4:3: A already holds the credential of p.yaml:3" },
	};

	(void)state;
	kit_write("text.pem", "s3cret");
	kit_write("cut.pem", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
	kit_write("key.pem", CERTIFICATE "-----BEGIN EC PRIVATE KEY-----\n");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_(freep) char *text = xasprintf(CREDENTIALS "%s", cases[i][0]);

		assert_true(kit_try_layer(text) < 0);
		assert_contains(failure(), cases[i][1]);
		assert_null(strstr(failure(), "s3cret"));
	}
}

static void a_run_has_each_variable_once_and_at_most_64(void **state)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };

	(void)state;
	load(CREDENTIALS SIMPLE("A", "host: a"));
	assert_true(kit_try_layer(CREDENTIALS SIMPLE("A", "host: b")) < 0);
	assert_contains(failure(), "A already holds");
	buffer_printf(&text, CREDENTIALS);
	for (unsigned i = 0; i < MAX_CREDENTIALS; i++)
		buffer_printf(&text, SIMPLE("A%u", "host: a"), i);
	load(text.bytes);
	assert_int_equal(kit_try_layer(CREDENTIALS SIMPLE("B", "host: b")), -E2BIG);
}

static Credential *sound(void)
{
	return load(CREDENTIALS "- {env: A, from: {command: /bin/true}, host: a.test}");
}

static void assert_not_compiled(const char *cause)
{
	assert_true(kit_compile() < 0);
	assert_contains(failure(), cause);
}

static void the_compiler_trusts_no_credential(void **state)
{
	(void)state;
	sound()->env[0] = '=';
	assert_not_compiled("p.yaml:3: expected a variable's name");
	sound()->from_file = xstrdup("/a");
	assert_not_compiled("one source");
	sound()->from_command[0][0] = 'x';
	assert_not_compiled("one source");
	sound()->hosts[0][0] = 'A';
	assert_not_compiled("plain form");
	sound()->hosts[0][1] = ' ';
	assert_not_compiled("not a host name");
	sound()->n_ports = 0;
	assert_not_compiled("a host and a port");
	sound()->ports[0] = 2 << 16 | 1;
	assert_not_compiled("runs backwards");
	sound()->refresh = 0;
	assert_not_compiled("'refresh'");
	sound()->ca = (ProtobufCBinaryData){ 1, (u8 *)xstrdup("x") };
	assert_not_compiled("no certificate");
}

static enum binding binding(const char *name, const char *written, u16 port)
{
	struct address address;

	assert_true(address_parse(written, &address));
	return credential_binding(first(), name, &address, port);
}

static void a_credential_is_bound_to_its_hosts_and_ports_alone(void **state)
{
	(void)state;
	load(CREDENTIALS SIMPLE("A", "host: [10.8.0.0/13, a.test, '*.b.test', '::/1']"));
	assert_int_equal(binding("a.test", "1.1.1.1", 443), BOUND_BY_NAME);
	assert_int_equal(binding("x.y.b.test", "10.8.0.1", 80), BOUND_BY_NAME);
	assert_int_equal(binding("c.test", "10.15.255.255", 80), BOUND_BY_ADDRESS);
	assert_int_equal(binding("", "2001:db8::1", 443), BOUND_BY_ADDRESS);
	assert_int_equal(binding("a.test", "10.8.0.1", 8443), BOUND_NOT);
	assert_int_equal(binding("", "10.16.0.0", 443), BOUND_NOT);
	assert_int_equal(binding("", "fd00::1", 443), BOUND_NOT);
	assert_int_equal(binding("b.test", "1.1.1.1", 443), BOUND_NOT);
	assert_int_equal(binding("xb.test", "1.1.1.1", 443), BOUND_NOT);
	assert_int_equal(binding("x.a.test", "1.1.1.1", 443), BOUND_NOT);
	assert_int_equal(binding("a.test.evil", "1.1.1.1", 443), BOUND_NOT);
}

static bool is_taken(const char *name, u16 port)
{
	struct address address;
	bool is_address = address_parse(name, &address);

	return host_is_taken(&kit_policy.tables, is_address ? "" : name,
			     is_address ? &address : NULL, port);
}

static void the_guard_gives_the_gateway_what_any_layer_names(void **state)
{
	const struct tables_header *header;

	(void)state;
	load(CREDENTIALS SIMPLE("A", "host: a.test")
		     SIMPLE("B", "host: 10.0.0.0/8, port: 81") "mode: audit");
	kit_add_rules("audit", "{ask: request, host: '*.b.test', except: x.b.test}",
		      "{label: l, after: request, host: c.test, port: 82}");
	kit_guard();
	assert_true(is_taken("a.test", 80) && is_taken("a.test", 443) && !is_taken("a.test", 81));
	assert_true(is_taken("10.0.0.1", 81) && !is_taken("10.0.0.1", 80) &&
		    !is_taken("11.0.0.1", 81));
	assert_true(is_taken("y.b.test", 443) && !is_taken("x.b.test", 443) &&
		    !is_taken("b.test", 443));
	assert_true(is_taken("c.test", 82) && !is_taken("c.test", 443));
	header = table_header(&kit_policy.tables);
	assert_true(header->denied >> RIGHT_BYPASS & 1 && header->has_names &&
		    header->denies_network);
	assert_false(header->denied >> RIGHT_LISTEN & 1);
	assert_answer("connect a.test:443", "allow");
	assert_answer("connect a.test", "allow");
	assert_answer("listen 0.0.0.0:443", "allow");
	assert_answer("write /etc/hosts", "deny reins:resolver");

	kit_guarded_rules("{ask: request, host: 10.0.0.1}");
	header = table_header(&kit_policy.tables);
	assert_false(header->has_names || header->asked);
	kit_guarded_rules("{deny: connect, host: a.test}");
	assert_false(table_header(&kit_policy.tables)->denied >> RIGHT_BYPASS & 1);
}

static void the_run_cannot_reach_a_source_or_change_what_reads_one(void **state)
{
	static const char *const cases[][2] = {
		{ "read real/token", "deny reins:credential" },
		{ "read link", "deny reins:credential" },
		{ "read other-link", "deny reins:credential" },
		{ "write real/token", "deny reins:credential" },
		{ "delete real/token", "deny reins:credential" },
		{ "delete link", "deny reins:credential" },
		{ "write not-yet", "deny reins:credential" },
		{ "read real/other", "allow" },
		{ "write ca.pem", "deny reins:policy" },
		{ "read ca.pem", "allow" },
		{ "write get", "deny reins:policy" },
		{ "write get.conf", "deny reins:policy" },
		{ "read " VAULT_DIR "/1", "deny reins:state" },
	};
	_cleanup_(freep) char *real = xasprintf("%s/real", kit_context.workspace);
	_cleanup_(freep) char *moved = xasprintf("%s/moved", kit_context.workspace);

	(void)state;
	kit_write("real/token", "12345678");
	kit_symlink("real/token", "link");
	kit_symlink("real/token", "other-link");
	kit_write("ca.pem", CERTIFICATE);
	load(CREDENTIALS
	     "- {env: A, from: {file: link}, host: a, ca: ca.pem}\n- {env: B, from: {file: not-yet}, host: a}\n"
	     "- {env: C, from: {command: [./get, --config=get.conf]}, host: a}\nmode: audit");
	kit_guard();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_answer(cases[i][0], cases[i][1]);
	assert_false(kit_same_beneath(&kit_policy.tables, real, moved));
}

static void the_run_cannot_serve_where_a_secret_goes_in_plain_http(void **state)
{
	static const char *const refused[] = { "127.0.0.1:81", "0.0.0.0:81",   "[::]:81",
					       "[::1]:82",     "127.0.0.2:82", "127.9.9.9:83" };
	static const char *const open[] = { "127.0.0.1:80", "127.0.0.2:81", "127.0.0.1:82",
					    "10.0.0.1:83", "0.0.0.0:84" };

	(void)state;
	kit_write("../home/etc/hosts",
		  "::1 x.a.test\n127.0.0.2 x.a.test\n127.0.0.1 localhost\n10.0.0.1 b.test\n");
	load(CREDENTIALS SIMPLE("A", "host: 127.0.0.1, port: 81")
		     SIMPLE("B", "host: '*.a.test', port: 82")
			     SIMPLE("C", "host: 0.0.0.0/1, port: 83")
				     SIMPLE("D", "host: [b.test, 10.0.0.1], port: 84"));
	kit_read_resolver();
	kit_guard();
	for (size_t i = 0; i < ARRAY_SIZE(refused) + ARRAY_SIZE(open); i++) {
		bool is_refused = i < ARRAY_SIZE(refused);
		_cleanup_(freep) char *question = xasprintf(
			"listen %s", is_refused ? refused[i] : open[i - ARRAY_SIZE(refused)]);

		assert_answer(question, is_refused ? "deny reins:credential-port" : "allow");
	}
}

static void a_run_with_a_gateway_can_always_read_the_trust_files(void **state)
{
	(void)state;
	kit_guarded_rules("{name: all, deny: [read, write]}", "{deny: request, host: a}",
			  "{label: l, after: read}");
	assert_answer("read " TRUST_DIR "/1/ca.pem", "allow reins:trust");
	assert_answer("write " TRUST_DIR "/1/ca.pem", "deny reins:settings");
	assert_answer("read " INSIDE_DIR "/other", "deny all");
	kit_guarded_rules("{name: all, deny: read}");
	assert_answer("read " TRUST_DIR "/1/ca.pem", "deny all");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(each_key_is_read_and_names_start_at_their_file),
		POLICY_TEST(each_fault_has_its_place_and_cause_and_shows_no_secret),
		POLICY_TEST(a_run_has_each_variable_once_and_at_most_64),
		POLICY_TEST(the_compiler_trusts_no_credential),
		POLICY_TEST(a_credential_is_bound_to_its_hosts_and_ports_alone),
		POLICY_TEST(the_guard_gives_the_gateway_what_any_layer_names),
		POLICY_TEST(the_run_cannot_reach_a_source_or_change_what_reads_one),
		POLICY_TEST(the_run_cannot_serve_where_a_secret_goes_in_plain_http),
		POLICY_TEST(a_run_with_a_gateway_can_always_read_the_trust_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
