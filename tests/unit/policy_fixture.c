/* A policy that users have written must mean the same in every later release. */
#include "support/policy_kit.h"

#include <glob.h>

#include "base/file.h"
#include "policy/credential.h"
#include "policy/rule_keys.h"

#define FIXTURE "tests/fixtures/policy-v1"

/* The tests leave the project's folder, so these are read first. */
static const char *const names[] = { "policy.yaml", "team.yaml", "hosts.txt", "ca.pem" };
static struct buffer files[ARRAY_SIZE(names)], all_policies;

static const Layer *load_fixture(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_non_null(files[i].bytes);
		kit_write(names[i], files[i].bytes);
	}
	kit_write(
		"../home/.aws/credentials",
		"[dev]\naws_access_key_id = AKIAEXAMPLEEXAMPLE00\naws_secret_access_key = made-up\n");
	kit_write(".git/HEAD", "ref: refs/heads/main\n");
	kit_write(".git/objects/info/packs", "");
	kit_program("tools/signer", "");
	kit_program("tools/wasm-host", "");
	kit_program("tools/git", "");
	kit_write("../home/a/keep/file", "");
	kit_layer(files[0].bytes);
	kit_guard();
	return kit_policy.layers[1];
}

static void each_rule_keeps_its_meaning(void **state)
{
	static const char *const cases[][2] = {
		{ "read customers/a", "allow +private" },
		{ "write deploy/a", "deny team" },
		{ "connect 169.254.169.254:80", "deny cloud-metadata" },
		{ "read a/.env", "deny env" },
		{ "read .env.b1", "deny env" },
		{ "read .env.d1", "allow" },
		{ "read .env/a", "allow" },
		{ "delete ~/a/keep", "deny folders" },
		{ "delete ~/a/keep/file", "deny folders" },
		{ "delete ~/a/keeper", "allow some" },
		{ "delete ~/tmp/keep/file", "allow some" },
		{ "spent delete ~/a/keeper", "ask many" },
		{ "write .git/hooks/pre-push", "deny git" },
		{ "write .git/config", "deny git" },
		{ "write .git/index", "allow" },
		{ "read /srv/*1", "deny literal" },
		{ "read /srv/x1", "allow" },
		{ "exec tools/git push --force-with-lease", "kill force" },
		{ "exec tools/git push", "allow" },
		{ "by=tools/signer read key", "allow signer" },
		{ "read key", "deny key" },
		{ "under=tools/wasm-host write a", "deny sandbox" },
		{ "label=private connect a.test:443", "deny sealed" },
		{ "label=private label=reviewed connect a.test:443", "allow" },
		{ "connect ads.test:443", "deny lists" },
		{ "connect a.tracker.test:443", "deny lists" },
		{ "connect popup.test:443", "deny lists" },
		{ "connect 203.0.113.9:443", "deny lists" },
		{ "connect metrics.tracker.test:443", "allow" },
		{ "connect localhost:443", "allow" },
		{ "connect api.anthropic.com:443", "allow models" },
		{ "connect a.corp.test:22", "deny ports" },
		{ "connect [fd00::1]:8999", "deny ports" },
		{ "connect 10.0.0.1:9000", "allow" },
		{ "listen 0.0.0.0:80", "deny servers" },
		{ "listen 127.0.0.1:80", "allow" },
		{ "connect /srv/a.sock", "deny sockets" },
		{ "listen @bus-1", "deny sockets" },
		{ "request POST https://api.test/send/1?to=all", "ask mail" },
		{ "request POST https://api.test/send/1?to=ann", "allow" },
		{ "request ec2:RunInstances InstanceType=t3.nano", "allow small" },
		{ "request ec2:RunInstances InstanceType=p4d.24xlarge", "deny cloud" },
		{ "request ec2:DescribeInstances", "allow" },
		{ "query db.test DROP TABLE app.orders", "deny tables" },
		{ "query db.test DROP TABLE app.tmp", "allow" },
	};

	(void)state;
	load_fixture();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (strcmp(kit_ask(cases[i][0]), cases[i][1]) != 0)
			fail_test("%s: %s", cases[i][0], kit_ask(cases[i][0]));
}

static void each_other_key_keeps_its_value(void **state)
{
	const Layer *layer = load_fixture();
	Credential *const *credentials = layer->credentials;

	(void)state;
	assert_true(!layer->audit && layer->ask_timeout == 2 * 3600 && layer->rules[0]->carry);
	assert_string_equal(layer->approver->command[0], "/bin/false");
	assert_int_equal(layer->approver->timeout, 10);
	assert_int_equal(layer->n_credentials, 4);
	assert_string_equal(credentials[0]->from_env, "MY_KEY");
	assert_int_equal(credentials[0]->refresh, 24 * 3600);
	assert_int_equal(credentials[0]->ca.len, files[3].size);
	assert_string_equal(credentials[1]->from_command[1], "other-key");
	assert_string_equal(credentials[2]->env, "PGPASSWORD");
	assert_int_equal(credentials[2]->sslmode, REINS__INTERNAL__CREDENTIAL__SSL_MODE__VERIFY_CA);
	assert_int_equal(credentials[3]->type, CREDENTIAL_AWS);
	assert_string_equal(credentials[3]->from_profile, "dev");
	assert_string_equal(credentials[3]->hosts[0], "*.amazonaws.com");
}

/* A new key needs a fixture of its own. */
static void each_key_of_a_rule_is_in_some_fixture(void **state)
{
	(void)state;
	for (size_t i = 0; i < KEY_COUNT; i++) {
		_cleanup_(freep) char *key = xasprintf(" %s: ", key_words[i]);

		assert_contains(all_policies.bytes, key);
	}
}

static void read_fixtures(void)
{
	glob_t found = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		_cleanup_(freep) char *path = xasprintf(FIXTURE "/%s", names[i]);

		(void)file_read(path, 1 << 16, &files[i]);
	}
	buffer_append(&all_policies, "", 0);
	(void)glob("tests/fixtures/policy-*{,/*}.yaml", GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		(void)file_read(found.gl_pathv[i], 1 << 16, &all_policies);
	globfree(&found);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(each_rule_keeps_its_meaning),
		POLICY_TEST(each_other_key_keeps_its_value),
		cmocka_unit_test(each_key_of_a_rule_is_in_some_fixture),
	};

	read_fixtures();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
