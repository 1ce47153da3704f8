/* The agent chooses the name that a suggested rule is about. */
#include "support/remedy_kit.h"

#include <ctype.h>

#include "support/policy_sample.h"

enum {
	ROUNDS = 300,
};

static const char *const pieces[] = {
	"a",
	"b",
	"*",
	"**",
	"?",
	"[a-z]",
	"[",
	"]",
	"[!",
	"{a,b}",
	"{",
	"}",
	",",
	"\\",
	"$HOME",
	"${",
	"~",
	"'",
	"\"",
	"\n",
	"\n  - allow: read\n",
	"\r",
	"\t",
	" ",
	" #",
	": ",
	"- ",
	"&a",
	"!",
	"%",
	"@",
	"|",
	">",
	"`",
	"null",
	"...",
	"---",
	"<git-dir>",
	"\x1b[2J",
	"\x7f",
	"é",
	"日",
	"🙂",
	"\xc2\x85",
	"\xc2\xa0",
	"\xe2\x80\xa8",
	"\xe2\x80\x8f",
	"\xef\xbb\xbf",
	"\xef\xbf\xbf",
	"\xff",
	"\xed\xa0\x80",
};

/* A neighbour has another piece, or none, in one place. That is what a wildcard would match. */
static void draw_names(struct sample *sample, const char **name, const char **neighbour)
{
	u32 count = 1 + sample_number(sample, 4), odd = sample_number(sample, count);
	const char *other = WORDS("a", "b", "ab", "")[sample_number(sample, 4)];

	*name = *neighbour = "";
	for (u32 i = 0; i < count; i++) {
		const char *piece = pieces[sample_number(sample, ARRAY_SIZE(pieces))];

		*name = joined(*name, piece);
		*neighbour = joined(*neighbour, i == odd ? other : piece);
	}
	if (!**neighbour || strcmp(*name, *neighbour) == 0)
		*neighbour = joined(*name, "z");
}

static void check_hostile_name(const char *folder, const char *name, const char *neighbour)
{
	_cleanup_(buffer_free) struct buffer argv = { 0 };
	const char *path = joined(folder, name), *beside = joined(folder, neighbour);
	struct event by_root = denial(OP(DELETE), path);

	paste(denial(OP(READ), path), 1);
	assert_true(file_passes(RIGHT_READ, path));
	assert_false(file_passes(RIGHT_READ, beside));
	assert_false(file_passes(RIGHT_READ, joined(path, "/a")));
	by_root.actor.uid = 0;
	paste(by_root, 1);
	assert_true(file_passes(RIGHT_DELETE, path));
	assert_false(file_passes(RIGHT_DELETE, beside));

	buffer_printf(&argv, "x%c%s%c", 0, name, 0);
	paste(command(path, buffer_text(&argv)), 1);
	assert_true(command_passes(path, WORDS(name)));
	assert_false(command_passes(path, WORDS(neighbour)));
	assert_false(command_passes(beside, WORDS(name)));

	paste(unix_socket(OP(CONNECT), joined("@", name)), 1);
	assert_true(abstract_passes(RIGHT_CONNECT, name));
	assert_false(abstract_passes(RIGHT_CONNECT, neighbour));
	for (const char *at = name; isprint((unsigned char)*at) && *at != '\\'; at++)
		if (!at[1])
			assert_null(strchr(rule.bytes, '\\'));
}

static void no_name_widens_its_rule(void **state)
{
	const char *folders[] = { "/opt/", in_work("/"), joined(run.home, "/a/") };
	struct sample sample = { .random = 1 };

	(void)state;
	for (size_t round = 0; round < ROUNDS; round++) {
		const char *folder = folders[round % ARRAY_SIZE(folders)], *name, *neighbour;

		draw_names(&sample, &name, &neighbour);
		if (round < ARRAY_SIZE(pieces)) {
			name = pieces[round];
			neighbour = "z";
		}
		if (strstr(name, "\xff") || strstr(name, "\xed"))
			assert_no_rule(denial(OP(READ), joined(folder, name)), "not UTF-8");
		else
			check_hostile_name(folder, name, neighbour);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		REMEDY_TEST(no_name_widens_its_rule),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
