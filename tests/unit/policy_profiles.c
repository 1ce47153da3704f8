/* Credentials of the types `aws` and `postgres`, AWS profiles, and what the guard does for them. */
#include "support/policy_kit.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/message.h"
#include "policy/aws_profile.h"

#define CREDENTIALS "version: 1\ncredentials:\n"
#define OF_DEV CREDENTIALS "- {type: aws, from: {profile: dev}}\n"
#define KEYS_FILE "../home/.aws/credentials"
#define CONFIG_FILE "../home/.aws/config"
#define KEY(id) "aws_access_key_id = " id "\naws_secret_access_key = s3cret\n"
#define EXPORT "aws|configure|export-credentials|--format|process|--profile|dev"

static Profile *profile;

static int set_up(void **state)
{
	return unsetenv("AWS_CONFIG_FILE") ?: unsetenv("AWS_SHARED_CREDENTIALS_FILE") ?: kit_setup(state);
}

static int tear_down(void **state)
{
	message_free(take_ptr(&profile));
	return kit_teardown(state);
}

static Credential *load(const char *text)
{
	kit_forget_layers();
	kit_layer(text);
	return kit_policy.layers[0]->credentials[0];
}

/* The key as ID:SECRET:TOKEN, the command's words, or the cause. */
static const char *read_dev(void)
{
	static char answer[1024];
	size_t size = 0;

	message_free(take_ptr(&profile));
	if (aws_profile_read(load(OF_DEV), getuid(), &profile) < 0)
		return failure();
	(void)snprintf(answer, sizeof(answer), "%s:%s:%s", profile->key_id, profile->secret,
		       profile->token);
	for (size_t i = 0; i < profile->n_command; i++)
		size += (size_t)snprintf(answer + size, sizeof(answer) - size, i ? "|%s" : "%s",
					 i ? profile->command[i] : basename(profile->command[0]));
	return answer;
}

static const char *resolve(const char *keys, const char *config)
{
	kit_write(KEYS_FILE, keys);
	kit_write(CONFIG_FILE, config);
	return read_dev();
}

static void each_type_has_its_defaults_and_its_faults(void **state)
{
	static const char *const cases[][2] = {
		{ "- {type: postgres, from: {env: A}}", "a credential needs 'host'" },
		{ "- {type: postgres, from: {profile: a}, host: a}", "only for 'type: aws'" },
		{ "- {type: aws, from: {profile: a}, sslmode: require}",
		  "only for 'type: postgres'" },
		{ "- {type: aws, from: {profile: a}, env: A}", "leave 'env' out" },
		{ "- {type: aws, from: {profile: $AWS_PROFILE}}", "variables are not expanded" },
		{ "- {type: aws, from: {profile: --debug}}", "expected a profile's name" },
		{ "- {type: aws, from: {env: KEY}}", "ends in ACCESS_KEY_ID" },
		{ "- {type: aws, from: {profile: a}}\n- {type: aws, from: {profile: b}}",
		  "a request cannot choose" },
	};
	const Credential *credential =
		load(CREDENTIALS "- {type: postgres, from: {env: A}, host: db}");

	(void)state;
	assert_string_equal(credential->env, "PGPASSWORD");
	assert_int_equal(credential->ports[0], 5432 << 16 | 5432);
	credential = load(CREDENTIALS "- {type: aws, from: {env: DEV_SECRET_ACCESS_KEY}}");
	assert_string_equal(credential->from_env, "DEV_ACCESS_KEY_ID");
	assert_string_equal(credential->hosts[0], "*.amazonaws.com");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_(freep) char *text = xasprintf(CREDENTIALS "%s", cases[i][0]);

		kit_forget_layers();
		assert_true(kit_try_layer(text) < 0);
		assert_contains(failure(), cases[i][1]);
	}
}

static void spacing_comments_and_line_ends_change_nothing(void **state)
{
	static const char *const spellings[] = {
		"[dev]\n" KEY("ONE"),
		BOM "[dev]\r\naws_access_key_id = ONE\r\naws_secret_access_key = s3cret\r\n",
		"[dev]\raws_access_key_id=ONE\raws_secret_access_key=s3cret",
		"; a\n\n[ dev ] # b\n\tAWS_Access_Key_ID :\tONE \n# c\n\taws_secret_access_key = s3cret ; d",
		"[other]\n" KEY("TWO") "aws_session_token = t\n[dev]\n" KEY("ONE") "[Dev]\n" KEY(
			"THREE"),
		"[DEFAULT]\naws_secret_access_key = s3cret\n[dev]\naws_access_key_id = ONE\n",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		assert_string_equal(resolve(spellings[i], ""), "ONE:s3cret:");
	assert_string_equal(resolve("", BOM "[profile  \"dev\"]\r\n" KEY("ONE")), "ONE:s3cret:");
}

static void the_source_is_the_one_that_botocore_would_take(void **state)
{
	static const char *const cases[][3] = {
		{ "[dev]\n" KEY("ONE") "aws_session_token = a/b+c==", "", "ONE:s3cret:a/b+c==" },
		{ "[dev]\n" KEY("ONE"), "[profile dev]\n" KEY("TWO") "aws_session_token = t",
		  "ONE:s3cret:" },
		{ "[dev]\n" KEY("ONE"), "[profile dev]\ncredential_process = true", "ONE:s3cret:" },
		{ "", "[profile dev]\n" KEY("TWO") "credential_process = true", "true" },
		{ "", "[profile dev]\ncredential_process = echo 'a b' \"c\\\"\" d\\ e '' $HOME",
		  "echo|a b|c\"|d e||$HOME" },
		{ "[dev]\n" KEY("ONE"), "[profile dev]\nrole_arn = r\nsource_profile = dev",
		  EXPORT },
		{ "", "[profile dev]\nsso_session = s\nsso_account_id = 1\n[sso-session s]",
		  EXPORT },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(resolve(cases[i][0], cases[i][1]), cases[i][2]);
}

static void each_fault_of_a_profile_has_its_cause_and_shows_no_secret(void **state)
{
	static const char *const cases[][3] = {
		{ "[default]\n" KEY("ONE"), "[dev]\n" KEY("ONE"), "and no [profile dev] in " },
		{ "[dev]\n\ns3cret\n", "", "credentials:3: expected [SECTION]" },
		{ "", "a = s3cret\r\n", "config:1: expected [SECTION]" },
		{ "", "[profile dev]\nregion = a", "it has no key, role" },
		{ "", "[profile dev]\ncredential_process = echo 's3cret", "leaves a quote open" },
		{ "", "[profile dev]\ncredential_process = s3cret", "names no program" },
		{ "", BOM "[profile dev]\nrole_arn = r", "config, as it begins with a BOM" },
		{ "[a]\nsource_profile = dev", "[profile dev]\nrole_arn = r\nsource_profile = a",
		  "leads in a circle" },
	};

	(void)state;
	assert_contains(read_dev(), "there is no [dev] in ");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_contains(resolve(cases[i][0], cases[i][1]), cases[i][2]);
		assert_null(strstr(failure(), "s3cret"));
	}
	assert_string_equal(resolve("", "[profile dev]\ncredential_process = true"), "true");
	assert_int_equal(chmod(CONFIG_FILE, 0666), 0);
	assert_contains(read_dev(), "another user can write");
	assert_int_equal(file_replace(KEYS_FILE, (struct text){ "\xff\xfe[\0d\0", 6 }, 0600), 0);
	assert_contains(read_dev(), "not UTF-16");
}

static void the_agent_learns_only_harmless_settings(void **state)
{
	(void)state;
	resolve("", "[profile dev]\r\nregion = eu-west-1 # near\r\n"
		    "endpoint_url = https://me:s3cret@a.test\r\n"
		    "s3 =\r\n    addressing_style = path\r\nmfa_serial = m\r\n" KEY("ONE"));
	assert_string_equal(profile->region, "eu-west-1");
	assert_string_equal(profile->settings,
			    "region = eu-west-1\ns3 =\n  addressing_style = path\n");
}

static void an_indented_key_does_not_pass_for_part_of_a_setting(void **state)
{
	(void)state;
	resolve("",
		"[profile dev]\n" KEY(
			"ONE") "output = json\n"
			       "region = eu-west-1\n AWS_SESSION_TOKEN = s3cret\n"
			       "s3 =\n  addressing_style = path\n  aws_secret_access_key = s3cret\n"
			       "retry_mode = standard\n\tcredential_process = get --password s3cret\n");
	assert_string_equal(profile->settings, "output = json\n");
}

static void the_run_cannot_read_a_profile_or_change_how_it_resolves(void **state)
{
	static const char *const cases[][2] = {
		{ "read ~/.aws/credentials", "deny reins:credential" },
		{ "read ~/.aws/config", "deny reins:credential" },
		{ "read ~/.aws/sso/cache/a.json", "deny reins:credential" },
		{ "read ~/.aws/cli/cache/a.json", "deny reins:credential" },
		{ "read token", "deny reins:credential" },
		{ "write ~/.aws/cli/alias", "deny reins:aws-profile" },
		{ "read ~/.aws/cli/alias", "allow" },
		{ "write ~/bin/get", "deny reins:policy" },
		{ "write ~/get.conf", "deny reins:policy" },
		{ "write ~/bin/other", "allow" },
	};
	_cleanup_(freep) char *config = xasprintf(
		"[profile dev]\nrole_arn = r\nsource_profile = a\n"
		"[profile a]\ncredential_process = ~/bin/get ~/get.conf\nsource_profile = b\n"
		"[profile b]\nweb_identity_token_file = %s/token\n",
		kit_context.workspace);

	(void)state;
	kit_program("../home/bin/get", "");
	assert_string_equal(resolve("", config), EXPORT);
	kit_guard();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_answer(cases[i][0], cases[i][1]);
}

static void variables_choose_other_files(void **state)
{
	(void)state;
	kit_write("keys", "[dev]\n" KEY("TWO"));
	assert_int_equal(setenv("AWS_SHARED_CREDENTIALS_FILE", "keys", 1), 0);
	assert_int_equal(setenv("AWS_CONFIG_FILE", "/dev/null", 1), 0);
	assert_string_equal(resolve("[dev]\n" KEY("ONE"), "broken"), "TWO:s3cret:");
	kit_guard();
	assert_answer("read keys", "deny reins:credential");
	assert_answer("read ~/.aws/credentials", "deny reins:credential");
	assert_answer("write /dev/null", "allow");
}

#define PROFILE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		PROFILE_TEST(each_type_has_its_defaults_and_its_faults),
		PROFILE_TEST(spacing_comments_and_line_ends_change_nothing),
		PROFILE_TEST(the_source_is_the_one_that_botocore_would_take),
		PROFILE_TEST(each_fault_of_a_profile_has_its_cause_and_shows_no_secret),
		PROFILE_TEST(the_agent_learns_only_harmless_settings),
		PROFILE_TEST(an_indented_key_does_not_pass_for_part_of_a_setting),
		PROFILE_TEST(the_run_cannot_read_a_profile_or_change_how_it_resolves),
		PROFILE_TEST(variables_choose_other_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
