/* From what a source printed to a value, and how values leave the agent's environment. */
#include "support/policy_kit.h"

#include "base/clock.h"
#include "base/message.h"
#include "journal/hex.h"
#include "trust/disguise.h"
#include "trust/reading.h"

#define KEY(rest) \
	"{\"Version\": 1, \"AccessKeyId\": \"AKIAONE\", \"SecretAccessKey\": \"s3cret\"" rest "}"

static Credential credential;
static struct buffer printed;
static Reading reading;

static int forget(void **state)
{
	(void)state;
	if (reading.key_id && *reading.key_id) {
		free(reading.key_id);
		free(reading.value);
		free(reading.token);
	}
	buffer_free(&printed);
	reins__internal__vault__reading__init(&reading);
	reins__internal__credential__init(&credential);
	credential.refresh = DEFAULT_REFRESH_SECONDS;
	return 0;
}

/* The value, or the cause. */
static const char *take(Reins__Internal__Credential__Type type, const char *text)
{
	forget(NULL);
	credential.type = type;
	buffer_printf(&printed, "%s", text);
	return reading_take(&credential, &printed, &reading) < 0 ? failure() : reading.value;
}

static void a_password_may_be_short_and_keeps_its_blanks(void **state)
{
	(void)state;
	assert_string_equal(take(CREDENTIAL_POSTGRES, "x\n"), "x");
	assert_string_equal(take(CREDENTIAL_POSTGRES, BOM " a\tb é \r\n"), " a\tb é ");
	assert_string_equal(take(CREDENTIAL_HTTP, BOM " 12345678 \r\n"), "12345678");
	assert_contains(take(CREDENTIAL_HTTP, "x\n"), "too short");
	assert_contains(take(CREDENTIAL_POSTGRES, "\r\n"), "is empty");
	assert_contains(take(CREDENTIAL_POSTGRES, "a\nb"), "more than one line");
	assert_contains(take(CREDENTIAL_POSTGRES, "postgresql://app:pw@db/shop"), "is a URL");
	assert_contains(take(CREDENTIAL_POSTGRES, PLACEHOLDER_PREFIX "A"), "is a placeholder");
}

static void a_key_is_json_and_its_faults_show_no_secret(void **state)
{
	static const char *const cases[][2] = {
		{ "s3cret", "expected the JSON of a credential_process" },
		{ "", "expected the JSON" },
		{ "[dev]\naws_secret_access_key = s3cret", "use {profile: NAME}" },
		{ "{\"Version\": 1, \"AccessKeyId\": \"AKIAONE\"}", "no secret access key" },
		{ KEY(", \"SessionToken\": \"s3cret\\r\\nX: y\""), "is malformed" },
		{ KEY(", \"Expiration\": \"s3cret\""), "is not a time" },
		{ KEY(", \"Expiration\": \"2020-01-01T00:00:00Z\""), "has expired" },
	};

	(void)state;
	assert_string_equal(take(CREDENTIAL_AWS, BOM KEY(",\r\n\"SessionToken\": \"t\"") "\r\n"),
			    "s3cret");
	assert_string_equal(reading.key_id, "AKIAONE");
	assert_string_equal(reading.token, "t");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_contains(take(CREDENTIAL_AWS, cases[i][0]), cases[i][1]);
		assert_null(strstr(failure(), "s3cret"));
	}
}

/* Of a key that expires in that many seconds. */
static uint64_t seconds_fresh(time_t left)
{
	time_t expiry = time(NULL) + left;
	char text[256];

	assert_true(
		strftime(text, sizeof(text), KEY(", \"Expiration\": \"%FT%TZ\""), gmtime(&expiry)));
	assert_string_equal(take(CREDENTIAL_AWS, text), "s3cret");
	return reading_stale_at(&credential, &reading) / NS_PER_SECOND;
}

static void a_key_goes_stale_before_it_expires(void **state)
{
	(void)state;
	assert_int_equal(seconds_fresh(3600), DEFAULT_REFRESH_SECONDS);
	assert_in_range(seconds_fresh(300), 230, 240);
	assert_in_range(seconds_fresh(60), 25, 30);
	take(CREDENTIAL_AWS, KEY(""));
	assert_int_equal(reading_stale_at(&credential, &reading),
			 DEFAULT_REFRESH_SECONDS * NS_PER_SECOND);
}

static const Reading *find(const Reins__Internal__Vault *vault, uid_t user)
{
	ProtobufCBinaryData source = reading_source(&credential, user, false);
	const Reading *found = reading_find(vault, source);

	free(source.data);
	return found;
}

static void a_vault_from_before_there_were_types_still_serves(void **state)
{
	/* Never change it. */
	static const char hex[] =
		"080148e80752320a20eae2a34c0178d3ef32f8d68d0e4dd99934dd2ca37bc0eae008eb25b8d3"
		"381b83120c7265616c2d6f662d66696c65180552320a2047b48e4434000811d8a70c4127c1aa"
		"4dde03168d7406da33362277e504edbd19120c7265616c2d6f662d746f6f6c1807";
	_cleanup_(message_freep) Reins__Internal__Vault *vault = NULL;
	uint8_t bytes[sizeof(hex) / 2];

	(void)state;
	assert_true(hex_decode(bytes, sizeof(bytes), text_of(hex)));
	vault = message_parse(&reins__internal__vault__descriptor,
			      (struct text){ (const char *)bytes, sizeof(bytes) });
	assert_non_null(vault);
	credential.from_file = "/etc/token";
	assert_string_equal(find(vault, 1000)->value, "real-of-file");
	assert_string_equal(find(vault, 1000)->token, "");
	assert_int_equal(reading_stale_at(&credential, find(vault, 1000)),
			 5 + DEFAULT_REFRESH_SECONDS * NS_PER_SECOND);
	assert_null(find(vault, 0));
	credential.type = CREDENTIAL_POSTGRES;
	assert_null(find(vault, 1000));
	forget(NULL);
	credential.folder = "/srv";
	credential.from_command = (char *[]){ "/bin/tool", "token" };
	credential.n_from_command = 2;
	assert_string_equal(find(vault, 1000)->value, "real-of-tool");
}

static void a_password_is_replaced_wherever_it_stands_as_one(void **state)
{
	static const char *const cases[][3] = {
		{ "postgres", "URL=postgres://postgres:postgres@postgres/postgres",
		  "postgres://postgres:#@postgres/postgres" },
		{ "postgres", "PATH=/usr/lib/postgresql/bin", "/usr/lib/postgresql/bin" },
		{ "postgres", "PGUSER=postgres", "postgres" },
		{ "postgres", "DB_PASSWORD=postgres", "#" },
		{ "postgres", "A=user=postgres password=postgres", "user=postgres password=#" },
		{ "postgres", "A=password=postgresql", "password=postgresql" },
		{ "5432", "URL=postgres://db:5432", "postgres://db:5432" },
		{ "p@ss/w", "URL=postgresql://app:p%40ss%2Fw@db", "postgresql://app:#@db" },
		{ "a&b", "URL=jdbc:postgresql://db/?password=a%26b&ssl=true",
		  "jdbc:postgresql://db/?password=#&ssl=true" },
		{ "it's x", "A=password='it\\'s x' host=db", "password='#' host=db" },
		{ "Zq8-long-enough", "A=-pZq8-long-enough,Zq8-long-enough", "-p#,#" },
		{ "x", "EMPTY=", "" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_(freep) char *value = disguise_password(cases[i][1], cases[i][0], "#");

		assert_string_equal(value, cases[i][2]);
	}
}

#define READING_TEST(test) cmocka_unit_test_setup_teardown(test, forget, forget)

int main(void)
{
	const struct CMUnitTest tests[] = {
		READING_TEST(a_password_may_be_short_and_keeps_its_blanks),
		READING_TEST(a_key_is_json_and_its_faults_show_no_secret),
		READING_TEST(a_key_goes_stale_before_it_expires),
		READING_TEST(a_vault_from_before_there_were_types_still_serves),
		cmocka_unit_test(a_password_is_replaced_wherever_it_stands_as_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
