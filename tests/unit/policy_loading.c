/* Policy files: their forms, their includes and their faults. */
#include "support/policy_kit.h"

#define RULE(text) "version: 1\nrules:\n  - " text "\n"

static void assert_refused(const char *text, const char *start)
{
	kit_forget_layers();
	if (kit_try_layer(text) == 0)
		fail_test("this loads:\n%s", text);
	if (!starts_with(failure(), start))
		fail_test("expected \"%s\", got \"%s\", from:\n%s", start, failure(), text);
}

static void assert_each_refused(const char *const cases[][2], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		_cleanup_(freep) char *start = xasprintf("p.yaml:%s", cases[i][1]);

		assert_refused(cases[i][0], start);
	}
}

static void each_fault_has_its_place_and_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "", "1:1: a policy needs 'version: 1'" },
		{ "rules: []", "1:1: a policy needs 'version: 1'" },
		{ "version: 2", "1:10: unknown version '2'" },
		{ "- deny: read", "1:1: expected 'key: value' pairs" },
		{ "version: 1\nrule: []", "2:1: unknown key 'rule'; did you mean 'rules'?" },
		{ "version: 1\nmode: adit", "2:7: unknown mode 'adit'; did you mean 'audit'?" },
		{ "version: 1\nrules: {deny: read}", "2:8: 'rules' is a list" },
		{ "version: 1\nrules: []\nrules: []", "3:1: repeated key 'rules'" },
		{ "version: 1\n---\nversion: 1", "3:1: a second YAML document" },
		{ "version: 1\nrules:\n\t- deny: read", "3:1: found character that cannot start" },
		{ "version: 1\n# caf\xe9 au lait",
		  "2:7: invalid trailing UTF-8 octet; save the file" },
		{ "```yaml\nversion: 1\n```",
		  "1:1: found character that cannot start any token; remove" },
		{ "version:\xc2\xa0"
		  "1\nrules:",
		  "2:6: mapping values are not allowed in this context; replace" },
		{ RULE("{deny: read, path: \"\\ud83d\"}"),
		  "3:27: found invalid Unicode character" },
		{ RULE("deny"), "3:5: expected 'key: value' pairs" },
		{ RULE("path: a"), "3:5: a rule needs one of 'allow', 'deny', 'ask', 'kill'" },
		{ RULE("{deny: reed}"), "3:12: unknown operation 'reed'; did you mean 'read'?" },
		{ RULE("{deny: everything}"),
		  "3:12: unknown operation 'everything'; expected one" },
		{ RULE("{dney: read}"), "3:6: unknown key 'dney'; did you mean 'deny'?" },
		{ RULE("{deny: read, Paths: a}"),
		  "3:18: unknown key 'Paths'; did you mean 'path'?" },
		{ RULE("{deny: read, allow: read}"), "3:18: a rule cannot have both" },
		{ RULE("{deny: read, path: a, path: b}"), "3:27: repeated key 'path'" },
		{ RULE("{deny: []}"), "3:12: the list is empty" },
		{ RULE("{deny: read, path: []}"), "3:24: the list is empty" },
		{ RULE("{deny: read, path: ''}"), "3:24: the value is empty" },
		{ RULE("{deny: read, path: null}"), "3:24: the value is empty" },
		{ RULE("{deny: read, path: \"a\\0\"}"), "3:24: the value holds a NUL" },
		{ RULE("{deny: read, path: {a,b}}"),
		  "3:24: expected a single value, not a mapping" },
		{ RULE("{deny: read, path: *.pem}"), "3:25: did not find expected" },
		{ RULE("{deny: read, path: !x a}"), "3:24: unknown tag '!x'" },
		{ RULE("{deny: read, path: a/../b}"), "3:24: '..' is not allowed" },
		{ RULE("{allow: read, path: './\\.\\./b'}"), "3:25: '..' is not allowed" },
		{ RULE("{allow: read, path: './..\\/b'}"), "3:25: '..' is not allowed" },
		{ RULE("{deny: read, path: '*/\\./b'}"), "3:24: no file is named '.'" },
		{ RULE("{deny: read, path: $HOME/a}"), "3:24: variables are not expanded" },
		{ RULE("{deny: read, path: ~bob/a}"), "3:24: '~' stands only for" },
		{ RULE("{deny: read, path: 'a[b'}"), "3:24: '[' is not closed" },
		{ RULE("{deny: read, path: '[z-a]'}"), "3:24: the range 'z-a' runs backwards" },
		{ RULE("{deny: read, path: '[[:digit:]]'}"), "3:24: named classes" },
		{ RULE("{deny: read, path: 'a{b,c'}"), "3:24: '{' is not closed" },
		{ RULE("{deny: read, path: '{,a}'}"), "3:24: one choice among the braces" },
		{ RULE("{deny: read, path: 'a\\'}"), "3:24: the pattern ends in a backslash" },
		{ RULE("{deny: read, type: directory}"),
		  "3:24: unknown type 'directory'; did you" },
		{ RULE("{deny: read, port: 1}"), "3:18: 'port' does not fit the operation 'read'" },
		{ RULE("{deny: [read, exec], path: a}"),
		  "3:26: 'path' does not fit the operation" },
		{ RULE("{deny: [read, exec], except: a}"), "3:26: 'except' needs operations with" },
		{ RULE("{deny: exec, args: '{-f,}'}"), "3:24: a pattern is empty" },
		{ RULE("{include: secret}"),
		  "3:15: unknown pack 'secret'; did you mean 'secrets'?" },
		{ RULE("{include: ./absent.yaml}"), "3:15: cannot read ./absent.yaml" },
		{ RULE("{include: secrets, path: a}"), "3:24: 'include' takes no other key" },
		{ RULE("{include: ./p.yaml}"), "3:15: the includes form a cycle" },
		{ RULE("&r {<<: *r}"), "3:5: '<<' merges itself" },
	};

	(void)state;
	assert_each_refused(cases, ARRAY_SIZE(cases));
}

static void each_fault_in_a_network_rule_has_its_place_and_cause(void **state)
{
	static const char *const cases[][2] = {
		{ RULE("{deny: connect, port: 65536}"), "3:27: expected a port up to 65535" },
		{ RULE("{deny: connect, port: 9-8}"), "3:27: expected a port up to 65535" },
		{ RULE("{deny: connect, host: 10.0.0.256}"),
		  "3:27: '10.0.0.256' is not a name, an address" },
		{ RULE("{deny: connect, host: 10.0.0.0/33}"), "3:27: expected a prefix length" },
		{ RULE("{deny: connect, host: 10.0.0.1/8}"), "3:27: '10.0.0.1/8' has bits set" },
		{ RULE("{deny: connect, host: '10.0.0.1:80'}"),
		  "3:27: '10.0.0.1:80' is not a host" },
		{ RULE("{deny: connect, host: 'https://a.test/'}"),
		  "3:27: 'https://a.test/' is a URL" },
		{ RULE("{deny: connect, host: 'a.test:80'}"),
		  "3:27: 'a.test:80' is not a host; a port" },
		{ RULE("{deny: connect, host: 10.0.*}"),
		  "3:27: '10.0.*' is not a name, an address" },
		{ RULE("{deny: connect, host: '*'}"), "3:27: '*' is not a host name: a wildcard" },
		{ RULE("{deny: connect, host: a.*.test}"),
		  "3:27: 'a.*.test' is not a host name: a wild" },
		{ RULE("{deny: connect, host: .a.test}"),
		  "3:27: '.a.test' is not a host name: for the" },
		{ RULE("{deny: connect, host: a..test}"),
		  "3:27: 'a..test' is not a host name: each" },
		{ RULE("{deny: connect, host: 0x7f.1}"),
		  "3:27: '0x7f.1' is not a host name: it ends" },
		{ RULE("{deny: connect, host: é.test}"),
		  "3:27: 'é.test' is not a host name: it is not ASCII; write an international name in its xn--" },
		{ RULE("{deny: [connect, listen], host: a.test}"),
		  "3:37: for 'listen', a host is" },
		{ RULE("{deny: listen, except: a.test}"), "3:28: for 'listen', a host is" },
		{ RULE("{deny: listen, list: a}"), "3:20: 'list' does not fit the operation" },
		{ RULE("{deny: connect, list: absent}"), "3:27: cannot read absent" },
		{ RULE("{deny: connect, host: a, list: b}"),
		  "3:36: a rule takes 'host' or 'list'" },
		{ RULE("{deny: connect, socket: a, port: 1}"),
		  "3:29: a rule with 'host', 'port' or" },
		{ RULE("{deny: connect, socket: a, host: b}"),
		  "3:29: a rule with 'host', 'port' or" },
		{ RULE("{deny: connect, socket: '@'}"), "3:29: '@' needs a name" },
		{ RULE("{deny: connect, except: /a.sock}"),
		  "3:29: '/a.sock' is not a host; a Unix" },
		{ RULE("{deny: connect, quiet: true}"), "3:21: unknown key 'quiet'" },
	};

	(void)state;
	assert_each_refused(cases, ARRAY_SIZE(cases));
}

static void each_fault_in_a_condition_has_its_place_cause_and_cure(void **state)
{
	static const char *const cases[][2] = {
		{ RULE("{label: a, path: b}"), "3:6: 'label' needs 'after', with the operations" },
		{ RULE("{after: read}"), "3:6: 'after' needs 'label'" },
		{ RULE("{allow: read, label: a}"), "3:19: a rule with 'allow' sets no label" },
		{ RULE("{deny: read, label: a, after: read}"), "3:28: a rule cannot have both" },
		{ RULE("{label: a b, after: read}"), "3:13: 'a b' is no label's name" },
		{ RULE("{label: [a, b], after: read}"), "3:13: expected a single value" },
		{ RULE("{label: a, after: read, host: a.b}"), "3:29: 'host' does not fit" },
		{ RULE("{deny: read, carry: false}"),
		  "3:18: 'carry' belongs in the rule that sets" },
		{ RULE("{label: a, after: read, carry: 2}"), "3:36: 'carry' is true or false" },
		{ RULE("{ask: read, when: [a, b], unless: [c, b]}"), "3:43: 'b' is in both" },
		{ RULE("{ask: read, when: '!a'}"), "3:23: a label cannot be negated" },
		{ RULE("{ask: read, when: not a}"), "3:23: a label cannot be negated" },
		{ RULE("{ask: read, unless: 'a, b'}"), "3:25: 'a, b' is one name; for several" },
		{ RULE("{ask: read, when: []}"), "3:23: the list is empty" },
		{ RULE("{ask: read, when: a*}"), "3:23: 'a*' is no label's name" },
		{ RULE("{deny: read, by: ''}"), "3:22: the value is empty" },
		{ RULE("{deny: read, under: $SHELL}"), "3:25: variables are not expanded" },
		{ RULE("{deny: read, limit: 5/hour}"), "3:18: only 'allow' takes a 'limit'" },
		{ RULE("{label: a, after: read, limit: 5/hour}"), "3:29: only 'allow' takes" },
		{ RULE("{allow: read, limit: 5}"), "3:26: expected a whole number and a period" },
		{ RULE("{allow: read, limit: 5/}"), "3:26: expected a whole number" },
		{ RULE("{allow: read, limit: -5/hour}"), "3:26: expected a whole number" },
		{ RULE("{allow: read, limit: 1.5/hour}"), "3:26: expected a whole number" },
		{ RULE("{allow: read, limit: 0/hour}"), "3:26: a limit of 0 never matches" },
		{ RULE("{allow: read, limit: 100001/day}"), "3:26: a limit is at most 100000" },
		{ RULE("{allow: read, limit: 18446744073709551617/day}"), "3:26: a limit is at" },
		{ RULE("{allow: read, limit: 5/10m}"), "3:26: a limit's period is one second" },
		{ RULE("{allow: read, limit: 5/M}"), "3:26: unknown period 'M'" },
		{ RULE("{allow: read, limit: 5/week}"), "3:26: unknown period 'week'; expected" },
		{ RULE("{allow: read, limit: 5/huor}"), "3:26: unknown period 'huor'; did you" },
		{ RULE("{deny: listen, host: <model-apis>}"),
		  "3:26: <model-apis> stands for names" },
	};

	(void)state;
	assert_each_refused(cases, ARRAY_SIZE(cases));
}

static void a_limit_needs_a_later_rule_to_catch_its_excess(void **state)
{
#define LIMIT(keys, next) RULE("{limit: 5/hour, allow: " keys "}\n  - " next)
	static const char *const faulty[][2] = {
		{ RULE("{limit: 5/hour, allow: delete}"), "3:6: past this limit, 'delete' would" },
		{ RULE("deny: read\n  - {limit: 5/hour, allow: read}"), "4:6: past this limit" },
		{ LIMIT("read", "allow: read"), "3:6: past this limit" },
		{ LIMIT("read", "{label: a, after: read}"), "3:6: past this limit" },
		{ LIMIT("[read, exec]", "deny: read"), "3:6: past this limit, 'exec'" },
		{ LIMIT("read, path: ./a", "{deny: read, path: ./ab}"), "3:6: past this limit" },
		{ LIMIT("connect, socket: ./a", "deny: connect"), "3:6: past this limit" },
	};
	static const char *const sound[] = {
		LIMIT("delete", "ask: write"),
		LIMIT("[read, exec]", "deny: read\n  - kill: exec"),
		LIMIT("read", "{limit: 9/day, allow: read}\n  - {deny: read, when: a}"),
		LIMIT("read, path: ./a", "{deny: read, path: [./b, ./a/b]}"),
		LIMIT("read, path: ./a/b", "{deny: read, path: .}"),
		LIMIT("read, path: ./a", "{deny: read, path: /}"),
		LIMIT("read, path: ./a", "{deny: read, path: ./*.key}"),
		LIMIT("read, path: <git-dir>", "{deny: read, path: .}"),
		LIMIT("read", "include: secrets"),
	};

	(void)state;
	assert_each_refused(faulty, ARRAY_SIZE(faulty));
	for (size_t i = 0; i < ARRAY_SIZE(sound); i++) {
		kit_forget_layers();
		kit_layer(sound[i]);
	}
}

static void the_way_a_file_was_saved_changes_nothing(void **state)
{
	static const char *const forms[] = {
		"\xef\xbb\xbfversion: 1\r\nrules:\r\n- name: r\r\n  deny: connect\r\n  port: 80\r\n",
		"# note\n---\nversion: '1' # one\nrules: [{name: r, deny: [connect], port: \"80\"}]\n...",
		"{\"version\": 1, \"rules\": [{\"name\": \"r\", \"deny\": \"connect\", \"port\": 80}]}",
		"{\n\t\"rules\":[\n\t\t{\"name\":\"r\",\"deny\":\"connect\",\"port\":[80]}],\"version\":1}",
		"version: 1\nrules:\n- &a {name: r, deny: listen, port: &p 80}\n- {<<: *a, deny: connect}",
		"version: 1\nrules:\n- {deny: listen, port: &p [80]}\n- {name: r, deny: connect, port: *p}",
		"version: 1\nrules:\n- name: |\n    r\n  deny: connect\n  port: !!int 80\n---\n",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		kit_forget_layers();
		kit_layer(forms[i]);
		assert_answer("connect 127.0.0.1:80", "deny r");
		assert_answer("connect 127.0.0.1:81", "allow");
	}
}

static void json_s_surrogate_pairs_are_characters(void **state)
{
	(void)state;
	kit_rules(
		"{\"name\": \"\\\\ud83d\\\\ude00\", \"deny\": \"read\", \"path\": \"\\ud83d\\ude00\"}");
	assert_answer("read \xf0\x9f\x98\x80", "deny \\ud83d\\ude00");
}

static void a_policy_without_rules_allows_everything(void **state)
{
	(void)state;
	kit_layer("version: 1");
	kit_layer("version: 1\nrules:\n");
	assert_answer("read .env", "allow");
	assert_answer("exec ./x y", "allow");
	assert_answer("connect 127.0.0.1:80", "allow");
}

static void an_include_takes_its_place_and_starts_at_its_own_folder(void **state)
{
	(void)state;
	kit_write("team/all.yaml", RULE("include: [inner.yaml, secrets]"));
	kit_write("team/inner.yaml", RULE("{deny: read, path: ./d}"));
	kit_rules("{name: early, allow: read, path: ./d/early}", "include: ./team/all.yaml",
		  "include: team/inner.yaml", "{allow: read, path: ./d/late}");
	assert_answer("read d/early", "allow early");
	assert_answer("read d/late", "deny ./team/inner.yaml:3");
	assert_answer("read .env", "deny env-files");
	assert_int_equal(kit_policy.layers[0]->n_files, 3);
	assert_true(layer_includes_pack(kit_policy.layers[0], "secrets"));
	assert_false(layer_includes_pack(kit_policy.layers[0], "default"));
}

static void a_fault_in_an_include_names_that_file(void **state)
{
	(void)state;
	kit_write("a.yaml", RULE("include: b.yaml"));
	kit_write("b.yaml", RULE("include: link.yaml"));
	kit_symlink("a.yaml", "link.yaml");
	assert_refused(RULE("include: a.yaml"), "b.yaml:3:14: the includes form a cycle: a.yaml");
	kit_write("b.yaml", RULE("deny: rite"));
	assert_refused(RULE("include: a.yaml"), "b.yaml:3:11: unknown operation");
}

static void an_included_file_cannot_turn_enforcement_off(void **state)
{
	(void)state;
	kit_write("a.yaml", RULE("{name: r, deny: read}") "mode: audit\n");
	kit_rules("include: a.yaml");
	assert_answer("read x", "deny r");
}

static void no_file_poses_as_a_pack(void **state)
{
	(void)state;
	kit_write("secrets", RULE("allow: read"));
	kit_rules("include: secrets");
	assert_answer("read .env", "deny env-files");
}

static void assert_not_compiled(const char *cause)
{
	struct tables tables = { 0 };

	assert_true(tables_compile(kit_policy.layers, 1, NULL, &tables) < 0);
	assert_contains(failure(), cause);
}

/* The daemon compiles layers that any user may have sent. */
static void the_compiler_trusts_no_layer(void **state)
{
	Rule *rule;

	(void)state;
	kit_rules("{deny: read, path: abc}");
	rule = kit_policy.layers[0]->rules[0];
	rule->targets[0][1] = '[';
	assert_not_compiled("p.yaml:3: '[' is not closed");
	rule->rights = 1 << RIGHT_CONNECT;
	assert_not_compiled("'a[c' is not a host name");
	rule->rights = 1 << 20;
	assert_not_compiled("do not fit its operations");
	rule->verdict = VERDICT_KILL + 1;
	assert_not_compiled("cannot enforce the rule");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(each_fault_has_its_place_and_cause),
		POLICY_TEST(each_fault_in_a_network_rule_has_its_place_and_cause),
		POLICY_TEST(each_fault_in_a_condition_has_its_place_cause_and_cure),
		POLICY_TEST(a_limit_needs_a_later_rule_to_catch_its_excess),
		POLICY_TEST(the_way_a_file_was_saved_changes_nothing),
		POLICY_TEST(json_s_surrogate_pairs_are_characters),
		POLICY_TEST(a_policy_without_rules_allows_everything),
		POLICY_TEST(an_include_takes_its_place_and_starts_at_its_own_folder),
		POLICY_TEST(a_fault_in_an_include_names_that_file),
		POLICY_TEST(an_included_file_cannot_turn_enforcement_off),
		POLICY_TEST(no_file_poses_as_a_pack),
		POLICY_TEST(the_compiler_trusts_no_layer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
