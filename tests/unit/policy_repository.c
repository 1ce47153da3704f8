/* <git-dir> and <git-hooks>, from files laid out as git does, and as an agent might. */
#include <sys/stat.h>

#include "base/file.h"
#include "support/policy_kit.h"

static void make_git_folder(const char *path)
{
	_cleanup_(freep) char *head = xasprintf("%s/HEAD", path);
	_cleanup_(freep) char *object = xasprintf("%s/objects/a", path);

	kit_write(head, "ref: refs/heads/main\n");
	kit_write(object, "");
}

static void load(void)
{
	kit_rules("{name: hooks, deny: write, path: <git-hooks>}",
		  "{name: git, allow: write, path: <git-dir>}");
}

static void with_no_repository_the_names_match_nothing(void **state)
{
	(void)state;
	load();
	assert_answer("write a", "allow");
	assert_answer("write .git/hooks/pre-commit", "allow");
}

static void the_repository_may_be_above_the_workspace(void **state)
{
	(void)state;
	make_git_folder("../.git");
	load();
	assert_answer("write ../.git/hooks/pre-commit", "deny hooks");
	assert_answer("write ../.git/index", "allow git");
	assert_answer("write ../a", "allow");
}

static void a_nearer_repository_does_not_hide_the_hooks_above(void **state)
{
	(void)state;
	make_git_folder("../.git");
	make_git_folder(".git");
	load();
	assert_answer("write .git/hooks/a", "deny hooks");
	assert_answer("write ../.git/hooks/a", "deny hooks");
	assert_answer("write .git/index", "allow git");
	assert_answer("write ../.git/index", "allow");
}

static void a_linked_worktree_leads_to_the_main_repository(void **state)
{
	(void)state;
	make_git_folder("../m[a]in/.git");
	kit_write(".git", "gitdir: ../m[a]in/.git/worktrees/work\n");
	kit_write("../m[a]in/.git/worktrees/work/commondir", "../..\n");
	kit_write("../m[a]in/.git/worktrees/work/gitdir", "../../../../work/.git\n");
	load();
	assert_answer("write ../m[a]in/.git/hooks/a", "deny hooks");
	assert_answer("write ../m[a]in/.git/index", "allow git");
	assert_answer("write ../m[a]in/a", "allow");
	assert_answer("write ../main/.git/index", "allow");
}

static void a_submodule_leads_to_its_own_git_folder(void **state)
{
	(void)state;
	make_git_folder("../.git");
	make_git_folder("../.git/modules/work");
	kit_write(".git", "gitdir: ../.git/modules/work\n");
	kit_write("../.git/modules/work/config", "[core]\n\tworktree = ../../../work\n");
	load();
	assert_answer("write ../.git/modules/work/hooks/a", "deny hooks");
	assert_answer("write ../.git/modules/work/index", "allow git");
	assert_answer("write ../.git/index", "allow");
}

static void assert_not_opened(void)
{
	load();
	assert_answer("write ../other/.git/index", "allow");
	assert_answer("write ../other/.git/hooks/a", "deny hooks");
}

static void a_planted_pointer_opens_no_other_repository(void **state)
{
	(void)state;
	make_git_folder("../other/.git");
	kit_write("../other/.git/worktrees/a/commondir", "../..\n");
	kit_write("../other/.git/worktrees/a/gitdir", "../../../../home\n");
	kit_write(".git", "gitdir: ../other/.git\n");
	assert_not_opened();
	kit_write(".git", "gitdir: ../other/.git/worktrees/a\n");
	assert_not_opened();
	kit_write(".git", "gitdir: fake\n");
	kit_write("fake/commondir", "../../other/.git\n");
	kit_write("fake/gitdir", "../.git\n");
	assert_not_opened();
	assert_int_equal(unlink(".git"), 0);
	kit_symlink("../other/.git", ".git");
	assert_not_opened();
}

static void hooks_paths_are_found_in_every_config_file(void **state)
{
	(void)state;
	make_git_folder(".git");
	kit_write(".git/config", "[user]\n\thooksPath = wrong\n"
				 "[Core] bare\r\n\t# hooksPath = old\n\thookspathx = longer\n"
				 "\tHOOKSPATH = \"my #hooks\"/a ; comment\r\n"
				 "[includeIf \"onbranch:a\"]\n\tpath = ../shared.config\n");
	kit_write("shared.config", "[include]path=shared.config\n[core]hooksPath=../team\\\nhooks");
	kit_write("../home/.gitconfig", "[core]\n\thooksPath = ~/hooks\n");
	load();
	assert_answer("write .git/hooks/a", "deny hooks");
	assert_answer("write ../teamhooks/a", "deny hooks");
	assert_answer("write ~/hooks/a", "deny hooks");
	assert_contains(kit_policy.layers[0]->rules[0]->targets[2], "/work/my #hooks/a");
	assert_answer("write wrong/a", "allow");
	assert_answer("write old/a", "allow");
	assert_answer("write longer/a", "allow");
}

/* What `git config core.hooksPath` prints for each. */
static void a_hooks_path_is_read_as_git_reads_it(void **state)
{
	static const char *const cases[][2] = {
		{ "[core]\nhooksPath = \\\n    a\n", "a" },
		{ "[core]\r\nhooksPath = a\\\r\nb\r\n", "ab" },
		{ "[core]\nhooksPath = \"\" a \\\n\n", "a " },
		{ "[core]\nhooksPath = a\\tb\\nc\\b\n", "a\tb\nc\b" },
		{ "[core]\nhooksPath = a\f\n", "a\f" },
		{ "[a]\r\nb = c\\\r\n[d]\\\r\n\r\n[core]\r\nb = \\\r\n[d]\r\nhooksPath = a\r\n",
		  "a" },
		{ "[includeIf \"gitdir:**/[a-z][a-z]*/\"]\npath = more\n", "more" },
		{ "[a \"\\\"]#\"] [core] hooksPath = a\n", "a" },
	};

	(void)state;
	make_git_folder(".git");
	kit_write(".git/more", "[core]\nhooksPath = more\n");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_(freep) char *expected =
			xasprintf("%s/%s", kit_context.workspace, cases[i][1]);
		const Rule *rule;

		kit_write(".git/config", cases[i][0]);
		load();
		rule = kit_policy.layers[0]->rules[0];
		assert_string_equal(rule->targets[rule->n_targets - 1], expected);
	}
}

static void a_tilde_is_the_home_folder_whatever_slashes_follow(void **state)
{
	(void)state;
	make_git_folder(".git");
	kit_write(".git/config", "[core]\nhooksPath = ~//a\n");
	load();
	assert_answer("write ~/a/pre-commit", "deny hooks");
	kit_write(".git/config", "[core]\nhooksPath = ~\n");
	load();
	assert_answer("write ~/pre-commit", "deny hooks");
}

static void a_nul_in_a_config_hides_nothing(void **state)
{
	static const char config[] = "# \0\n[core]\nhooksPath = a\0b\n";

	(void)state;
	make_git_folder(".git");
	assert_int_equal(
		file_replace(".git/config", (struct text){ config, sizeof(config) - 1 }, 0644), 0);
	load();
	assert_answer("write a/pre-commit", "deny hooks");
}

static void a_pointer_s_path_may_hold_a_line_end(void **state)
{
	(void)state;
	make_git_folder("a\nb");
	kit_write(".git", "gitdir: a\nb\r\n");
	load();
	assert_answer("write a\nb/hooks/pre-commit", "deny hooks");
}

static void a_hooks_path_opens_nothing_and_stops_no_work(void **state)
{
	(void)state;
	make_git_folder(".git");
	kit_write(".git/config", "[core]\nhooksPath = /dev/null\nhooksPath = .\nhooksPath = ~/\n");
	load();
	assert_answer("write /dev/null", "allow");
	assert_answer("write a", "allow");
	kit_rules("{name: open, allow: write, path: <git-hooks>/pre-*}");
	assert_answer("write .git/hooks/pre-push", "allow open");
	assert_answer("write ~/pre-push", "allow");
}

static void hooks_behind_a_symlink_are_covered_with_the_link(void **state)
{
	(void)state;
	make_git_folder(".git");
	kit_write("scripts/pre-commit", "");
	kit_symlink("../scripts", ".git/hooks");
	load();
	assert_answer("write scripts/pre-commit", "deny hooks");
	assert_answer("delete .git/hooks", "deny hooks");
}

static void a_fifo_in_place_of_a_file_is_not_opened(void **state)
{
	(void)state;
	make_git_folder(".git");
	assert_int_equal(mkfifo(".git/config", 0600), 0);
	kit_symlink("/dev/zero", ".git/commondir");
	load();
	assert_answer("write .git/hooks/a", "deny hooks");
}

static void a_container_s_repository_is_read_in_its_own_root(void **state)
{
	_cleanup_(layer_freep) Layer *layer = NULL;
	const struct policy_context context = { .home = "/root",
						.workspace = "/app",
						.root = kit_context.workspace };

	(void)state;
	make_git_folder("store");
	kit_write("app/.git", "gitdir: /store\n");
	kit_write("p.yaml", "version: 1\nrules: [{deny: write, path: <git-hooks>}]");
	assert_int_equal(layer_load("p.yaml", &context, &layer, NULL), 0);
	assert_string_equal(layer->rules[0]->targets[0], "/store/hooks");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(with_no_repository_the_names_match_nothing),
		POLICY_TEST(the_repository_may_be_above_the_workspace),
		POLICY_TEST(a_nearer_repository_does_not_hide_the_hooks_above),
		POLICY_TEST(a_linked_worktree_leads_to_the_main_repository),
		POLICY_TEST(a_submodule_leads_to_its_own_git_folder),
		POLICY_TEST(a_planted_pointer_opens_no_other_repository),
		POLICY_TEST(hooks_paths_are_found_in_every_config_file),
		POLICY_TEST(a_hooks_path_is_read_as_git_reads_it),
		POLICY_TEST(a_tilde_is_the_home_folder_whatever_slashes_follow),
		POLICY_TEST(a_nul_in_a_config_hides_nothing),
		POLICY_TEST(a_pointer_s_path_may_hold_a_line_end),
		POLICY_TEST(a_hooks_path_opens_nothing_and_stops_no_work),
		POLICY_TEST(hooks_behind_a_symlink_are_covered_with_the_link),
		POLICY_TEST(a_fifo_in_place_of_a_file_is_not_opened),
		POLICY_TEST(a_container_s_repository_is_read_in_its_own_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
