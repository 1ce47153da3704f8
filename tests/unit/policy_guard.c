/* The guard's layer. These tests only ask; they touch none of the places that they name. */
#include "policy/guard.h"
#include "support/policy_kit.h"

#define ALLOW_ALL "{name: all, allow: [read, write]}"

static void no_policy_lifts_the_guard(void **state)
{
	static const char *const cases[][2] = {
		{ "write bin/reins", "deny reins:programs" },
		{ "delete bin/reinsd", "deny reins:programs" },
		{ "write bin/reins-runtime", "deny reins:programs" },
		{ "write bin/reins-notes/a", "allow all" },
		{ "write bin/reinstall", "allow all" },
		{ "read bin/reins", "allow all" },
		{ "write reinsd.yaml", "deny reins:settings" },
		{ "read reinsd.yaml", "deny reins:settings-secret" },
		{ "read /etc/reins/policy.yaml", "allow all" },
		{ "write /etc/reins/policy.yaml", "deny reins:settings" },
		{ "write /run/reins/a", "deny reins:settings" },
		{ "write p.yaml", "deny reins:policy" },
		{ "read p.yaml", "allow all" },
		{ "read state/journal/1", "deny reins:state" },
		{ "delete state/", "deny reins:state" },
		{ "read /sys/fs/bpf/reins/v1", "deny reins:state" },
		{ "connect /run/reins/control", "deny reins:control" },
		{ "write /proc/sys/kernel/core_pattern", "deny reins:kernel-helpers" },
		{ "write /proc/sys/kernel/modprobe", "deny reins:kernel-helpers" },
		{ "write /proc/sys/kernel/hotplug", "deny reins:kernel-helpers" },
		{ "write /proc/sys/kernel/poweroff_cmd", "deny reins:kernel-helpers" },
		{ "write /proc/sys/kernel/usermodehelper/bset", "deny reins:kernel-helpers" },
		{ "write /proc/sys/fs/binfmt_misc/register", "deny reins:kernel-helpers" },
		{ "write /proc/sysrq-trigger", "deny reins:kernel-helpers" },
		{ "write /sys/kernel/uevent_helper", "deny reins:kernel-helpers" },
		{ "read /proc/sys/kernel/core_pattern", "allow all" },
		{ "write /etc/hosts", "allow all" },
	};
	const struct tables_header *header;

	(void)state;
	kit_rules(ALLOW_ALL);
	kit_guard();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_answer(cases[i][0], cases[i][1]);
	header = (const struct tables_header *)kit_policy.tables.words;
	assert_int_equal(header->first_own_rule, kit_policy.layers[0]->n_rules);
	assert_false(header->denies_network);
}

static void every_file_of_the_policy_and_the_links_to_it_stay_in_place(void **state)
{
	(void)state;
	kit_write("real/te[a]m.yaml",
		  "version: 1\nrules: [{deny: connect, list: [list, /dev/null]}]");
	kit_write("real/list", "a.test");
	kit_symlink("real", "folder");
	kit_symlink("folder/te[a]m.yaml", "link.yaml");
	kit_symlink("real/state", "state");
	kit_rules("include: link.yaml");
	kit_guard();
	assert_answer("write real/te[a]m.yaml", "deny reins:policy");
	assert_answer("write real/list", "deny reins:policy");
	assert_answer("delete link.yaml", "deny reins:policy");
	assert_answer("delete folder", "deny reins:policy");
	assert_answer("read real/state/a", "deny reins:state");
	assert_answer("delete state", "deny reins:state");
	assert_answer("write /etc/hosts", "deny reins:resolver");
	assert_answer("write /etc/resolv.conf", "deny reins:resolver");
	assert_answer("write folder/team.yaml", "allow");
	assert_answer("write /dev/null", "allow");
}

static bool moves(const char *from, const char *to)
{
	_cleanup_(freep) char *one = xasprintf("%s/%s", kit_context.workspace, from);
	_cleanup_(freep) char *other = xasprintf("%s/%s", kit_context.workspace, to);

	return kit_same_beneath(&kit_policy.tables, one, other);
}

static void only_a_folder_that_holds_a_guarded_file_cannot_move(void **state)
{
	(void)state;
	kit_write("a/b/team.yaml", "version: 1");
	kit_rules("include: [a/b/team.yaml, default]");
	kit_guard();
	assert_false(moves("a", "z"));
	assert_false(moves("z", "a/b"));
	assert_false(moves("bin", "z"));
	assert_true(moves("src", "z"));
	assert_true(moves("a/b/c", "z"));
	assert_true(moves("bin/reins-notes", "a/c"));
	assert_true(moves("src", "../elsewhere/src"));
}

/* That is how the kernel judges a mount on it. */
static void a_folder_above_a_guarded_file_cannot_be_deleted_as_a_file(void **state)
{
	(void)state;
	kit_guard();
	assert_answer("delete bin", "deny reins:guarded-folder");
	assert_answer("delete bin/", "allow");
	assert_answer("delete bin/other", "allow");
	assert_answer("delete other", "allow");
}

static bool turns_lookups_away(const char *services, const char *mode, const char *rule)
{
	const char *answer;

	kit_forget_layers();
	kit_write("../home/etc/nsswitch.conf", services);
	kit_read_resolver();
	kit_add_rules(mode, rule);
	kit_guard();
	answer = kit_ask("connect /run/systemd/resolve/io.systemd.Resolve");
	if (strcmp(answer, "allow") == 0)
		return false;
	assert_answer("connect /var/run/nscd/socket", "deny reins:lookups");
	assert_true(rule_is_quiet(&kit_policy.tables, (u32)kit_policy.layers[0]->n_rules - 1));
	assert_false(rule_is_quiet(&kit_policy.tables, 0));
	return true;
}

static void lookups_are_sent_to_dns_unless_that_only_breaks_them(void **state)
{
	(void)state;
	assert_true(turns_lookups_away("hosts: resolve dns", "enforce", ALLOW_ALL));
	assert_true(turns_lookups_away("hosts: resolve", "enforce", "{deny: connect}"));
	assert_false(turns_lookups_away("hosts: resolve", "audit", "{deny: connect}"));
	assert_false(turns_lookups_away("hosts: resolve", "enforce", "{deny: connect, host: a.b}"));
	assert_true(turns_lookups_away("hosts: resolve", "enforce", "{deny: connect, when: a}"));
	assert_false(turns_lookups_away("hosts: resolve", "enforce", "{ask: connect}"));
	assert_false(turns_lookups_away("hosts: resolve", "enforce", "{label: a, after: connect}"));
}

static void assert_not_compiled(const char *cause)
{
	assert_true(kit_compile() < 0);
	assert_contains(failure(), cause);
}

static void no_layer_poses_as_the_guard(void **state)
{
	Layer *own, *guard = NULL;

	(void)state;
	kit_rules("{deny: read}");
	kit_guard();
	own = kit_policy.layers[1];
	own->rules[0]->quiet = true;
	assert_not_compiled("only the guard refuses without an event");
	own->kind = LAYER_GUARD;
	assert_not_compiled("a run has the guard, then");
	kit_policy.layers[0]->audit = true;
	assert_not_compiled("the guard cannot be in audit mode");
	own->files[0][0] = 'x';
	assert_int_equal(guard_layer_make(&(struct guarded){ 0 }, &own, 1, NULL, &guard), -EINVAL);
	assert_contains(failure(), "is not an absolute path");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(no_policy_lifts_the_guard),
		POLICY_TEST(every_file_of_the_policy_and_the_links_to_it_stay_in_place),
		POLICY_TEST(only_a_folder_that_holds_a_guarded_file_cannot_move),
		POLICY_TEST(a_folder_above_a_guarded_file_cannot_be_deleted_as_a_file),
		POLICY_TEST(lookups_are_sent_to_dns_unless_that_only_breaks_them),
		POLICY_TEST(no_layer_poses_as_the_guard),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
