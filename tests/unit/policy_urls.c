/* Seeded paths, each put to models of servers that are written apart from the product's steps. */
#include "support/policy_kit.h"

#include <ctype.h>

#include "policy/url_path.h"
#include "support/policy_sample.h"

enum {
	ROUNDS = 4000,
	MAX_PIECES = 7,
	PATH_SIZE = 128,
};

enum quirk {
	DECODES_FIRST = 1 << 0, /* before it divides the path */
	DECODES_TWICE = 1 << 1,
	TAKES_BACKSLASHES = 1 << 2,
	DROPS_PARAMETERS = 1 << 3,
	KEEPS_EMPTY_NAMES = 1 << 4, /* for ".." to remove */
	KEEPS_DOTS = 1 << 5,
	QUIRK_SETS = 1 << 6,
};

static void make_path(struct sample *sample, char *path)
{
	static const char *const pieces[] = { "/",   "/",      "/",	 "/pub", "/pub/", "/adm",
					      "pub", "adm",    "%61dm",	 "x",	 "/..",	  "/.",
					      "..",  "%2e%2e", "%252e.", "%2f",	 "%252F", "\\",
					      "%5c", ";",      ";p",	 "/Adm" };

	path = stpcpy(path, sample_number(sample, 2) ? "/pub/" : "/");
	for (u32 left = sample_number(sample, MAX_PIECES + 1); left; left--)
		path = stpcpy(path, pieces[sample_number(sample, ARRAY_SIZE(pieces))]);
}

static void decode(char *text)
{
	char *out = text;

	for (; *text; text++) {
		if (*text == '%' && isxdigit((u8)text[1]) && isxdigit((u8)text[2])) {
			*out++ = (char)strtol((char[]){ text[1], text[2], 0 }, NULL, 16);
			text += 2;
		} else {
			*out++ = *text;
		}
	}
	*out = 0;
}

/* The names that such a server routes by. Returns how many, up to two, it has put in `names`. */
static size_t route(const char *sent, unsigned quirks, char *room, char *names[2])
{
	char *rest = room + 1, *stack[PATH_SIZE];
	size_t depth = 0, count = 0;

	(void)snprintf(room, PATH_SIZE, "%s", sent);
	if (quirks & DECODES_TWICE)
		decode(room);
	if (quirks & DECODES_FIRST)
		decode(room);
	while (rest) {
		char *name = strsep(&rest, quirks & TAKES_BACKSLASHES ? "/\\" : "/");

		name[strcspn(name, quirks & DROPS_PARAMETERS ? ";" : "")] = 0;
		if (!(quirks & DECODES_FIRST))
			decode(name);
		if (strcmp(name, "..") == 0 && !(quirks & KEEPS_DOTS))
			depth -= depth != 0;
		else if (strcmp(name, ".") != 0 && (*name || quirks & KEEPS_EMPTY_NAMES))
			stack[depth++] = name;
	}
	for (size_t i = 0; i < depth && count < 2; i++)
		if (*stack[i])
			names[count++] = stack[i];
	return count;
}

static bool is_allowed(const char *path)
{
	_cleanup_(freep) char *question = xasprintf("request GET https://a.test%s", path);

	return starts_with(kit_ask(question), "allow");
}

static void check_seeds(bool (*is_forbidden)(char **names, size_t count))
{
	unsigned allowed = 0;

	for (u64 seed = 1; seed <= ROUNDS; seed++) {
		struct sample sample = { .random = seed };
		char path[PATH_SIZE], room[PATH_SIZE], *names[2];

		make_path(&sample, path);
		if (!is_allowed(path))
			continue;
		allowed++;
		for (unsigned quirks = 0; quirks < QUIRK_SETS; quirks++)
			if (is_forbidden(names, route(path, quirks, room, names)))
				fail_test("seed %llu: %s is allowed, despite the quirks %#x",
					  (unsigned long long)seed, path, quirks);
	}
	assert_in_range(allowed, ROUNDS / 5, ROUNDS - ROUNDS / 20);
}

static bool is_administration(char **names, size_t count)
{
	return count && strcasecmp(names[0], "adm") == 0;
}

static bool is_private(char **names, size_t count)
{
	return !count || strcmp(names[0], "pub") != 0;
}

static void no_server_reaches_what_is_denied(void **state)
{
	(void)state;
	kit_guarded_rules("{deny: request, host: a.test, url: '/adm{,/**}'}");
	check_seeds(is_administration);
}

static void no_server_leaves_what_is_allowed(void **state)
{
	(void)state;
	kit_guarded_rules("{allow: request, url: '/pub{,/**}'}", "{deny: request, host: a.test}");
	check_seeds(is_private);
}

static void a_plain_path_has_one_reading_and_the_first_is_as_sent(void **state)
{
	unsigned plain = 0;

	(void)state;
	for (u64 seed = 1; seed <= ROUNDS; seed++) {
		_cleanup_(buffer_free) struct buffer as_sent = { 0 };
		_cleanup_(paths_free) struct paths paths = { 0 };
		struct sample sample = { .random = seed };
		char path[PATH_SIZE];

		make_path(&sample, path);
		if (paths_add_readings(&paths, text_of(path)) < 0)
			continue;
		path_present(text_of(path), &as_sent);
		assert_string_equal(paths.list[0].bytes, as_sent.bytes);
		for (size_t i = 0; i < paths.count; i++)
			if (*paths.list[i].bytes != '/' || strstr(paths.list[i].bytes, "//") ||
			    strstr(paths.list[i].bytes, "/./"))
				fail_test("%s is read as %s", path, paths.list[i].bytes);
		if (path_is_plain(text_of(path))) {
			assert_int_equal(paths.count, 1);
			plain++;
		}
	}
	assert_true(plain > ROUNDS / 20);
}

static void escaping_a_letter_changes_no_verdict(void **state)
{
	(void)state;
	kit_guarded_rules("{deny: request, url: /pub/adm}",
			  "{allow: request, url: [/pub/*, /x/**]}",
			  "{deny: request, host: a.test}");
	for (u64 seed = 1; seed <= ROUNDS; seed++) {
		_cleanup_(buffer_free) struct buffer escaped = { 0 };
		struct sample sample = { .random = seed };
		char path[PATH_SIZE];

		make_path(&sample, path);
		for (const char *at = path; *at; at++)
			buffer_printf(&escaped,
				      strchr("pumx", *at) && sample_number(&sample, 2) ? "%%%02x"
										       : "%c",
				      *at);
		if (is_allowed(path) != is_allowed(escaped.bytes))
			fail_test("%s and %s differ", path, escaped.bytes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(no_server_reaches_what_is_denied),
		POLICY_TEST(no_server_leaves_what_is_allowed),
		POLICY_TEST(a_plain_path_has_one_reading_and_the_first_is_as_sent),
		POLICY_TEST(escaping_a_letter_changes_no_verdict),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
