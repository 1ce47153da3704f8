/* In these, a tab ends an argument, and the part between ^ and ^ must be masked. */
#include "support/journal_kit.h"

#include "journal/mask.h"

#define DUMMY "Dummy0dummy0dummy0dummy0"
#define PLACEHOLDER "reins-placeholder-API_TOKEN"

typedef bool masker(struct text text, struct buffer *out);

static void check_with(masker *mask, const char *line)
{
	_cleanup_(buffer_free) struct buffer argv = { 0 };
	_cleanup_(buffer_free) struct buffer want = { 0 };
	_cleanup_(buffer_free) struct buffer got = { 0 };
	bool secret = false;

	for (const char *at = line; *at; at++) {
		if (*at == '^') {
			secret = !secret;
			buffer_printf(&want, "%s", secret ? MASK : "");
			continue;
		}
		buffer_append(&argv, *at == '\t' ? "" : at, 1);
		buffer_append(&want, at, !secret);
	}
	buffer_append(&argv, "", mask == mask_arguments);
	buffer_append(&want, "\t", mask == mask_arguments);
	secret = mask(buffer_text(&argv), &got);
	for (size_t i = 0; i < got.size; i++)
		if (!got.bytes[i])
			got.bytes[i] = '\t';
	assert_string_equal(got.bytes, want.bytes);
	assert_int_equal(secret, strchr(line, '^') != NULL);
}

static void check(const char *line)
{
	check_with(mask_arguments, line);
}

static void options_and_variables_that_name_a_secret(void **state)
{
	(void)state;
	check("db\t--password=^two words^\t--user=me");
	check("db\t--password\t^hunter2^\tplain");
	check("tool\t--api-key\t^k^\t--clientSecret=^s^");
	check("env\tGITHUB_TOKEN=^abc^\tAWS_SECRET_ACCESS_KEY=^d/e+f^\tmake");
	check("env\tPGPASSWORD=^x^\tMYSQL_PWD=^y^\tDB_PASS=^z^");
	check("npm\tconfig\tset\t//registry.example.org/:_authToken=^abc^");
}

static void the_short_options_of_known_programs(void **state)
{
	(void)state;
	check("mysql\t-u\troot\t-p^hunter2^\tdb");
	check("/usr/bin/curl\t-u\tme:^hunter2^\thttps://example.org");
	check("curl\t--user=me:^hunter2^");
	check("sshpass\t-p\t^hunter2^\tssh\t-p\t22\thost");
	check("docker\tlogin\t-p\t^hunter2^");
	check("redis-cli\t-a\t^hunter2^\tping");
}

static void urls_headers_and_json(void **state)
{
	(void)state;
	check("git\tclone\thttps://me:^p@ss^@example.org/a.git");
	check("git\tclone\thttps://^" DUMMY "^@example.org/a.git");
	check("curl\thttps://example.org/?q=1&access_token=^abc^&sig=^d%2F^#top");
	check("curl\t-H\tAuthorization: Bearer ^abc.def^\t-H\tAccept: */*");
	check("curl\t-H\tX-Api-Key: ^abc^\t-H\tCookie: ^a=1; b=2^");
	check("curl\t-d\t{\"user\": \"me\", \"password\": \"^a \\\" b^\"}");
}

static void tokens_and_keys_by_their_shape(void **state)
{
	(void)state;
	check("echo\tghp_^" DUMMY "^\tsk-^ant-" DUMMY "^\tAKIA^DUMMY0DUMMY0DUMM^");
	check("echo\teyJ^" DUMMY "." DUMMY ".sig^");
	check("echo\t-----BEGIN RSA PRIVATE KEY-----^\nZHVtbXk=\n^-----END RSA PRIVATE KEY-----");
}

static void inside_a_shell_script(void **state)
{
	(void)state;
	check("sh\t-c\texport API_TOKEN=^abc^; make && db --password '^a b^' -v");
	check("bash\t-lc\tTOKEN=\"^a b^\" make");
	check("bash\t-c\tcurl -H \"Authorization: Bearer ^abc^\" -s example.org");
	check("sh\t-c\tmysql -p^abc^ && mkdir -p out");
	check("sh\t-c\tmysql db\nmkdir -p out");
	check("sh\t-c\tmysql \\\n -p^abc^");
	check("sh\t-c\tTOKEN=$(cat file) db --password \"$PASSWORD\"");
}

static void ordinary_commands_stay_whole(void **state)
{
	(void)state;
	check("git\tcommit\t-m\ttoken: handle expiry of the password");
	check("db\t--password-file=/run/pw\t--password-stdin\t--no-password\tname");
	check("db\t--password\t--verbose");
	check("model\t--max-tokens=100\t--key=name\tPWD=/home/dev");
	check("mkdir\t-p\ta/b");
	check("mkdir\tsrc/login\t-p\tsrc/home");
	check("docker\trun\tmysql\t--rm");
	check("git\tclone\tssh://git@example.org:22/a.git");
	check("git\tshow\t0123456789abcdef0123456789abcdef01234567");
	check("grep\t-rn\tpassword\tsrc");
	check("node\t-e\tif (token===other) run()");
	check("env\tnpm_config_cache_directory=/tmp\ttask-runner-for-the-weekend");
	check("echo\t-----BEGIN PUBLIC KEY-----\nZHVtbXk=\n-----END PUBLIC KEY-----");
}

static void a_placeholder_is_no_secret(void **state)
{
	(void)state;
	check("env\tAPI_TOKEN=" PLACEHOLDER "\tdb\t--password\t" PLACEHOLDER);
	check("curl\t-H\tAuthorization: Bearer " PLACEHOLDER "\t-u\tme:" PLACEHOLDER);
	check("git\tclone\thttps://me:" PLACEHOLDER "@a.test\thttps://" PLACEHOLDER "@a.test");
	check("git\tclone\thttps://" PLACEHOLDER ":^hunter2^@a.test");
	check("curl\t-H\tCookie: ^" PLACEHOLDER "; session=hunter2^");
	check_with(mask_url, "/a?key=" PLACEHOLDER "&sig=^abc^");
	check_with(mask_body, "{\"token\":\"" PLACEHOLDER "\"}");
}

static void the_query_of_a_request(void **state)
{
	(void)state;
	check_with(mask_url, "/a?key=^a'b(c)^&q=1&access_token=^d^&X-Amz-Signature=^e^&sig=^f%2F^");
	check_with(mask_url, "/?user[password]=^a^&user%5Bpassword%5D=^b^&token=&token");
	check_with(mask_url, "/search?q=my%20ghp_^" DUMMY "^&page=2");
	check_with(mask_url, "/import?from=https://me:^hunter2^@a.test/b.git");
	check_with(mask_url, "/keys?sort=key&monkey=1&max_tokens=9");
}

static void tokens_in_a_path(void **state)
{
	(void)state;
	check_with(mask_url, "/services/T0123/B0456/^" DUMMY "^");
	check_with(mask_url,
		   "/api/v10/webhooks/123456789012345678901/^" DUMMY "-x_y^/slack?wait=1");
	check_with(mask_url, "/webhookb2/a@b/IncomingWebhook/^" DUMMY "^/^" DUMMY "^");
	check_with(mask_url, "/bot123:^abc-def^/sendMessage");
	check_with(mask_url, "/file/bot123%3A^abc^/photo.jpg");
	check_with(mask_url, "/v1/check/ghp_^" DUMMY "^");
	check("curl\thttps://chat.test/hooks/^" DUMMY "^\thttps://a.test/bot1:^abc^/getMe");
	check("curl\thttps://a.test/https://me:^hunter2^@b.test/hooks/^" DUMMY "^");
	check_with(mask_url, "/repos/o/r/commits/0123456789abcdef0123456789abcdef01234567");
	check_with(mask_url, "/services/billing/" DUMMY);
	check_with(mask_url, "/src/hooks/useSomethingRatherLong.ts");
	check_with(mask_url, "/repos/o/r/hooks/12/deliveries");
	check_with(mask_url, "*");
}

static void the_summary_of_a_body(void **state)
{
	(void)state;
	check_with(mask_body, "client_secret=^abc^&to=all&key=^d^");
	check_with(mask_body, "user: me\npassword: ^two words^\nto: all");
	check_with(mask_body,
		   "{\"to\": \"all\", \"apiKey\": \"^abc^\", \"text\": \"sk-^" DUMMY "^\"}");
	check_with(mask_body,
		   "Subject: Your token: a guide\n\nSee https://a.test/reset?token=^abc^ today.");
}

static size_t count_nuls(struct text text)
{
	size_t count = 0;

	for (size_t i = 0; i < text.size; i++)
		count += !text.bytes[i];
	return count;
}

/* Each input is allocated exactly, so that ASan sees a step beyond its end. */
static void any_text_keeps_its_number_of_arguments(void **state)
{
	static const char *const pieces[] = {
		"",	  "",	   " ",	  "=",	  ":",	"\"", "'",	"\\",	      "$",
		"://",	  "@",	   "?",	  "&",	  "-c", "-p", "-u",	"--password", "TOKEN",
		"cookie", "mysql", "\n",  "x",	  "-",	";",  "Bearer", "-----BEGIN", "PRIVATE KEY",
		"curl",	  "\xff",  DUMMY, "ghp_", "/",	"%",  "%5D",	"bot1",	      "hooks",
	};
	static masker *const maskers[] = { mask_arguments, mask_url, mask_body };
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 200000; round++) {
		_cleanup_(buffer_free) struct buffer argv = { 0 };
		_cleanup_(buffer_free) struct buffer out = { 0 };
		_cleanup_(freep) char *exact = NULL;
		bool masked;

		for (uint64_t count = 1 + draw(&seed) % 12; count--;) {
			const char *piece = pieces[draw(&seed) % ARRAY_SIZE(pieces)];

			buffer_append(&argv, piece, *piece ? strlen(piece) : 1);
		}
		exact = memcpy(xcalloc(argv.size, 1), argv.bytes, argv.size);
		masked = maskers[round % 3]((struct text){ exact, argv.size }, &out);
		assert_int_equal(count_nuls(buffer_text(&out)), count_nuls(buffer_text(&argv)));
		assert_int_equal(masked, !text_equal(buffer_text(&out), buffer_text(&argv)));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_and_variables_that_name_a_secret),
		cmocka_unit_test(the_short_options_of_known_programs),
		cmocka_unit_test(urls_headers_and_json),
		cmocka_unit_test(tokens_and_keys_by_their_shape),
		cmocka_unit_test(inside_a_shell_script),
		cmocka_unit_test(ordinary_commands_stay_whole),
		cmocka_unit_test(a_placeholder_is_no_secret),
		cmocka_unit_test(the_query_of_a_request),
		cmocka_unit_test(tokens_in_a_path),
		cmocka_unit_test(the_summary_of_a_body),
		cmocka_unit_test(any_text_keeps_its_number_of_arguments),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
