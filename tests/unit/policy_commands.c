/* `reins check` and `reins why`. */
#include "support/policy_commands.h"

static void check_is_quiet_about_a_sound_policy(void **state)
{
	(void)state;
	kit_write("p.yaml", RULES "- {allow: read, path: ./a/b}\n- {deny: read, path: ./a}\n"
				  "- {deny: write, path: ./a}\n- {deny: listen, port: 1}\n"
				  "- {allow: listen, port: 1-2}\nmode: audit");
	assert_exit(0, "check", "p.yaml", "default");
	assert_contains(out, "p.yaml: ok, 5 rules in audit mode\ndefault: ok, ");
	assert_string_equal(err, "");
}

static void check_reports_each_faulty_policy(void **state)
{
	(void)state;
	kit_write("p.yaml", RULES "- deny: \"\\e[2J\"");
	assert_exit(2, "check", "p.yaml", "absent.yaml", ".", "secrets");
	assert_contains(err, "reins: p.yaml:3:9: unknown operation '\\x1b[2J'");
	assert_contains(err, "cannot read absent.yaml");
	assert_contains(err, "Is a directory");
	assert_contains(out, "secrets: ok");
	assert_exit(2, "check");
	assert_contains(err, "see `reins check --help`");
}

static void check_warns_of_rules_that_can_never_match(void **state)
{
	static const char hidden[] = "p.yaml:4: this rule can never match: earlier rules, such as "
				     "p.yaml:3,";

	(void)state;
	assert_warning("- {deny: read, path: ./a}\n- {allow: read, path: './a/b/*.c'}", hidden);
	assert_warning("- {deny: read, path: '*.key'}\n- {kill: read, path: ~/a.key}", hidden);
	assert_warning("- {deny: write}\n- {kill: delete, path: a}", hidden);
	assert_warning("- {deny: connect, host: 10.0.0.0/8}\n- {allow: connect, host: 10.1.2.3}",
		       hidden);
	assert_warning("- {deny: connect, port: 1-9}\n- {allow: connect, port: [2, 3]}", hidden);
	assert_warning("- {deny: exec, args: push}\n- {allow: exec, args: [-n, push]}", hidden);
	assert_warning("- {deny: read, path: ./a.c, except: '*.c'}",
		       "its own keys leave no target");
}

static void check_knows_which_names_lists_and_sockets_can_match(void **state)
{
	static const char hidden[] = "p.yaml:4: this rule can never match: earlier rules, such as "
				     "p.yaml:3,";

	(void)state;
	kit_write("wide", "*.a.test\n10.0.0.0/8\n");
	kit_write("narrow", "b.a.test\n10.1.0.0/16\n");
	kit_write("empty", "# nothing yet\n");
	assert_warning("- {deny: connect}\n- {allow: connect, host: a.test}", hidden);
	assert_warning("- {deny: connect, list: wide}\n- {allow: connect, host: '*.b.a.test'}",
		       hidden);
	assert_warning("- {deny: connect, list: wide}\n- {allow: connect, list: narrow}", hidden);
	assert_warning("- {deny: listen, socket: ./a}\n- {allow: listen, socket: ./a/b}", hidden);
	assert_warning("- {deny: listen, socket: '@a*'}\n- {allow: listen, socket: '@ab'}", hidden);
	assert_warning("- {deny: connect, host: a.test, except: '*.test'}", "leave no target");
	assert_warning("- {deny: connect, list: empty}", "empty has no entries");
	assert_warning("- {allow: connect, socket: a.sock}", "allows 'a.sock' at any depth");
	kit_write("p.yaml", RULES "- {deny: connect, list: narrow}\n- {deny: connect, list: wide}\n"
				  "- {allow: connect, host: [0.0.0.0/0, '::/0']}\n"
				  "- {allow: connect, host: a.test}\n- {deny: connect}\n"
				  "- {allow: connect, socket: '@a'}\n- {deny: connect, socket: /}");
	assert_exit(0, "check", "p.yaml");
	assert_contains(out, "ok, 7 rules, 4 listed hosts");
	assert_null(strstr(err, "p.yaml"));
}

static void check_warns_of_patterns_that_mislead(void **state)
{
	(void)state;
	kit_program("bin/multi", "");
	kit_program("bin/script", "#!/bin/sh\n");
	kit_symlink("multi", "bin/danger");
	kit_symlink("multi", "bin/harmless");
	kit_write("a.yaml", "version: 1\nmode: audit");
	assert_warning("- {allow: write, path: build}", "allows 'build' at any depth");
	assert_warning(
		"- {deny: exec, program: ./bin/danger}",
		"symlink to .../work/bin/multi, which other commands share, such as harmless");
	assert_warning("- {allow: exec, program: ./bin/danger}", "name .../work/bin/multi too");
	assert_warning("- {deny: exec, program: ./bin/script}", "deny 'read' on it too");
	assert_warning("- {deny: exec, args: push -f}", "matches one argument with a space");
	assert_warning("- deny: read\n  path: .env, .envrc", "'.env, .envrc' is one pattern");
	assert_warning("- deny: read\n  path:\n    ./a\n    ./b", "/a ./b' is one pattern");
	assert_warning("- deny: read\n  path: “.env”", "matches its curly quotes too");
	assert_warning("- deny: read\n  path: .env\xc2\xa0", "a space that is easy to miss");
	assert_warning("- include: a.yaml", "a.yaml:2: 'mode' has no effect");
}

static void why_tells_verdict_rule_place_and_reason(void **state)
{
	(void)state;
	kit_write("p.yaml", RULES "- {name: r, kill: read, path: ./a, because: Ask first.}\n"
				  "- {allow: connect, port: 80}");
	assert_exit(1, "why", "-p", "p.yaml", "read", "a", "b\x1b");
	assert_string_equal(out, "kill   read .../work/a\n"
				 "       rule r (p.yaml:3)\n"
				 "       Ask first.\n"
				 "allow  read .../work/b\\x1b\n"
				 "       no rule matches\n");
	assert_exit(0, "why", "-p", "p.yaml", "connect", "[::1]:80");
	assert_string_equal(out, "allow  connect [::1]:80\n       rule p.yaml:4\n");
	assert_string_equal(err, "");
}

static void why_speaks_json_with_the_keys_of_events(void **state)
{
	(void)state;
	kit_write("p.yaml", RULES "- {name: r, deny: exec, args: -p, because: No.}");
	kit_write("trial.yaml", RULES "- {name: t, deny: listen}\nmode: audit");
	kit_program("script", "#!./shell\n");
	assert_exit(1, "why", "--json", "-p", "p.yaml", "exec", "./script", "-p", "--help");
	assert_string_equal(out,
			    "{\"op\":\"exec\",\"path\":\".../work/script\",\"called_as\":"
			    "\"./script\",\"interpreter\":\".../work/shell\",\"verdict\":\"deny\","
			    "\"rule\":\"r\",\"source\":\"p.yaml:3\",\"because\":\"No.\"}\n");
	assert_exit(0, "why", "-p", "p.yaml", "-p", "trial.yaml", "--json", "listen", "0.0.0.0:80");
	assert_string_equal(out, "{\"op\":\"listen\",\"addr\":\"0.0.0.0\",\"port\":80,\"verdict\":"
				 "\"allow\",\"would\":\"deny\",\"rule\":\"t\",\"source\":"
				 "\"trial.yaml:3\"}\n");
}

static void why_takes_names_questions_and_sockets(void **state)
{
	(void)state;
	kit_write("p.yaml", RULES "- {name: r, allow: connect, host: a.test, port: 443}\n"
				  "- {name: s, deny: connect, socket: [./s, '@s']}");
	assert_exit(1, "why", "-p", "p.yaml", "connect", "A.test.:443", "a.test", "./s", "@s");
	assert_string_equal(out,
			    "allow  connect a.test:443\n       rule r (p.yaml:3)\n"
			    "allow  connect a.test (its DNS question)\n       rule r (p.yaml:3)\n"
			    "deny   connect .../work/s\n       rule s (p.yaml:4)\n"
			    "deny   connect @s\n       rule s (p.yaml:4)\n");
	assert_exit(0, "why", "-p", "p.yaml", "--json", "connect", "b.test", "b.test:1", "@t");
	assert_string_equal(
		out, "{\"op\":\"dns\",\"host\":\"b.test\",\"verdict\":\"allow\"}\n"
		     "{\"op\":\"connect\",\"host\":\"b.test\",\"port\":1,\"verdict\":\"allow\"}\n"
		     "{\"op\":\"connect\",\"path\":\"@t\",\"verdict\":\"allow\"}\n");
}

static void why_includes_the_guard(void **state)
{
	_cleanup_(freep) char *daemon = built("reinsd");

	(void)state;
	kit_write("p.yaml", RULES "- allow: write");
	assert_exit(1, "why", "-p", "p.yaml", "write", "p.yaml", daemon);
	assert_contains(out, "rule reins:policy (guard)");
	assert_contains(out, "rule reins:programs (guard)");
}

static void why_names_a_refusal_that_no_rule_made(void **state)
{
	_cleanup_(freep) char *too_long = xasprintf("%0*d", MAX_NAME + 1, 0);

	(void)state;
	assert_exit(1, "why", "--json", "read", too_long);
	assert_contains(out, "\"verdict\":\"deny\",\"rule\":\"reins:unjudgeable\"");
	assert_contains(out, "\"truncated\":true");
}

static void why_takes_the_default_pack_only_when_no_policy_is_named(void **state)
{
	(void)state;
	kit_write("p.yaml", RULES);
	assert_exit(1, "why", "read", "../home/.ssh/id_rsa");
	assert_contains(out, "rule ssh-keys (secrets:");
	assert_exit(0, "why", "-p", "p.yaml", "read", "../home/.ssh/id_rsa");
}

static void why_gives_no_answer_to_a_faulty_question(void **state)
{
	(void)state;
	assert_exit(2, "why", "raed", "a");
	assert_contains(err, "did you mean 'read'?");
	assert_exit(2, "why", "read");
	assert_exit(2, "why", "read", "a", "");
	assert_string_equal(out, "");
	assert_exit(2, "why", "read", "a", "-p", "secrets");
	assert_contains(err, "options come before the operation");
	assert_exit(2, "why", "-p", "absent.yaml", "read", "a");
	assert_string_equal(out, "");
}

static void assert_no_warning(const char *rules)
{
	_cleanup_(freep) char *text = xasprintf(RULES "%s", rules);

	kit_write("p.yaml", text);
	assert_exit(0, "check", "p.yaml");
	if (strstr(err, ".yaml:"))
		fail_test("%s", err);
}

static void check_knows_that_conditions_and_labels_hide_nothing(void **state)
{
	(void)state;
	assert_no_warning("- {deny: read, when: a}\n- {deny: read, by: cat}\n"
			  "- {allow: read, limit: 1/day}\n- {ask: read}\n"
			  "- {label: a, after: read, path: b}\n- {label: c, after: read}");
	assert_no_warning("- {label: a, after: connect}\n- {deny: connect, unless: a}\n"
			  "- {allow: connect, host: a.test}");
	assert_warning("- {ask: read}\n- {deny: read, by: cat}", "p.yaml:4: this rule can never");
}

static void check_warns_of_labels_that_no_rule_sets(void **state)
{
	(void)state;
	assert_warning("- {deny: read, when: a}\n- {deny: write, unless: a}",
		       "p.yaml:3: no rule of this policy sets the label 'a', so a run gets it only "
		       "from another layer, or by 'carry'");
	assert_warning("- {deny: read, unless: privat}\n- {label: private, after: exec}",
		       "did you mean 'private'?");
}

static void check_warns_of_grants_that_others_can_use_or_nobody_gets(void **state)
{
#define FIXED "\n- deny: write"
	(void)state;
	kit_program("bin/signer", "");
	kit_program("bin/shuffle", "");
	kit_program("lang/python3.11", "");
	kit_symlink("signer", "bin/link");
	kit_symlink("../lang/python3.11", "bin/harmless");
	assert_no_warning("- {allow: read, by: [./bin/s*, git], under: ./bin/signer}" FIXED);
	assert_no_warning("- {deny: read, by: bash}\n- {ask: read, under: ./lang}");
	assert_warning("- {allow: read, by: bash}" FIXED, "a shell or interpreter");
	assert_warning("- {allow: read, under: /opt/absent/node}" FIXED,
		       "'under' grants this to /opt/absent/node, a shell or interpreter");
	assert_warning("- {allow: read, by: 'ruby9*'}" FIXED, "a shell or interpreter");
	assert_warning("- {allow: read, by: ./lang}" FIXED, "to .../work/lang/python3.11, a shell");
	assert_warning("- {allow: read, by: './*/*.11'}" FIXED, "to .../work/lang/python3.11, a");
	assert_warning("- {allow: read, by: /usr}" FIXED, "a shell or interpreter");
	assert_warning("- {allow: read, by: ./bin/link}" FIXED, "name .../work/bin/signer in 'by'");
	assert_warning("- {allow: read, by: ./bin/signer}", "could write .../work/bin/signer");
	assert_warning("- {allow: read, by: ./absent}\n- {ask: write}", "could write .../work/ab");
	assert_warning("- deny: read\n  by: git, ssh", "'git, ssh' is one pattern");
}

static void why_takes_labels_and_tells_those_that_are_set(void **state)
{
	(void)state;
	kit_write("p.yaml", RULES "- {name: r, ask: [read, connect], when: [a, b]}\n"
				  "- {name: l, label: private, after: read, carry: true}");
	assert_exit(0, "why", "-p", "p.yaml", "--label", "a", "--label", "private", "read", "f");
	assert_string_equal(out, "allow  read .../work/f\n       no rule matches\n");
	assert_exit(1, "why", "-p", "p.yaml", "--label", "a", "--label=b", "read", "f");
	assert_string_equal(out, "ask    read .../work/f\n       rule r (p.yaml:3)\n"
				 "       if approved, sets the label private, with carry: "
				 "rule l (p.yaml:4)\n");
	assert_string_equal(err, "");
	assert_exit(0, "why", "-p", "p.yaml", "--label=a", "--label=b", "connect", "a.test");
	assert_contains(out, "lets the question pass, and asks at connect");
	assert_exit(0, "why", "-p", "p.yaml", "--json", "--label", "privat", "read", "f");
	assert_contains(out, "\"verdict\":\"allow\",\"labels\":[\"privat\"],\"sets\":[{\"label\":"
			     "\"private\",\"rule\":\"l\",\"source\":\"p.yaml:4\"}]}");
	assert_contains(err, "no rule names the label 'privat'; did you mean 'private'?");
	assert_exit(2, "why", "-p", "p.yaml", "--label", "a,b", "read", "f");
	assert_contains(err, "'a,b' is no label's name");
}

static void why_tells_a_limit_and_what_decides_past_it(void **state)
{
	(void)state;
	kit_write("p.yaml", RULES "- {allow: delete, limit: 100/min}\n- {name: r, ask: delete}");
	kit_write("all.yaml", RULES "- allow: delete");
	assert_exit(0, "why", "-p", "all.yaml", "-p", "p.yaml", "delete", "f");
	assert_string_equal(out, "allow  delete .../work/f\n       rule all.yaml:3\n"
				 "       limit 100/minute: rule p.yaml:3\n"
				 "       past the limit, ask: rule r (p.yaml:4)\n");
	assert_exit(0, "why", "-p", "p.yaml", "--json", "delete", "f");
	assert_contains(out, "\"limits\":[{\"limit\":\"100/minute\",\"rule\":\"p.yaml:3\","
			     "\"source\":\"p.yaml:3\"}],\"past_limits\":{\"verdict\":\"ask\","
			     "\"rule\":\"r\",\"source\":\"p.yaml:4\"}}");
}

static void why_takes_programs_and_tells_why_a_grant_is_withheld(void **state)
{
	(void)state;
	kit_write("p.yaml", RULES "- {name: g, allow: read, by: signer, under: [cat, ./bin/*]}\n"
				  "- {deny: read}\n- {deny: write, path: [./bin, /usr, /bin]}");
	kit_symlink("bin/other", "signer");
	assert_exit(0, "why", "-p", "p.yaml", "--by", "bin/signer", "read", "key");
	assert_exit(1, "why", "-p", "p.yaml", "--under", "bin/signer", "read", "key");
	assert_null(strstr(out, "withheld"));
	assert_exit(1, "why", "-p", "p.yaml", "--by", "own/signer", "--under", "cat", "read",
		    "key");
	assert_contains(out, "the grant of rule g (p.yaml:3) is withheld: the run could write "
			     ".../work/own/signer\n");
	assert_exit(1, "why", "-p", "p.yaml", "--json", "--by", "./signer", "read", "key");
	assert_contains(out, "\"withheld\":{\"rule\":\"g\",\"source\":\"p.yaml:3\",\"because\":\"a "
			     "grant goes only to the resolved file, and ./signer is "
			     ".../work/bin/other\"}");
	assert_exit(2, "why", "-p", "p.yaml", "--by", "no-such-program", "read", "key");
	assert_contains(err, "no program named 'no-such-program' is on PATH");
}

static void help_fits_the_screen(void **state)
{
	static char *const names[] = { "check", "why" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_exit(0, names[i], "--help");
		assert_contains(out, "Usage: reins ");
		for (char *rest = out; rest;)
			assert_in_range(strlen(strsep(&rest, "\n")), 0, 80);
	}
}

static void packs_lists_the_packs_and_prints_one(void **state)
{
	(void)state;
	assert_exit(0, "packs");
	assert_contains(out, "\nsecrets            Hides the user's keys");
	assert_exit(0, "packs", "--json");
	assert_contains(out, "\n{\"name\":\"secrets\",\"summary\":\"Hides the user's keys");
	assert_exit(0, "packs", "default", "--json");
	assert_contains(out, "\"text\":\"# What a run gets");
	assert_exit(0, "packs", "workspace");
	kit_write("copy.yaml", out);
	assert_exit(0, "check", "copy.yaml");
	assert_exit(2, "packs", "secret");
	assert_contains(err, "did you mean 'secrets'?");
	assert_exit(2, "packs", "base", "system");
}

#define GATEWAY \
	"version: 1\ncredentials:\n- {env: KEY, from: {env: KEY}, host: a.test}\nrules:\n" \
	"- {name: admin, deny: request, url: /admin/**, because: Not yours.}\n" \
	"- {name: big, ask: request, params: {size: big}}\n- {deny: connect, host: b.test}\n"

static void why_follows_a_request_through_the_gateway(void **state)
{
	(void)state;
	kit_write("p.yaml", GATEWAY);
	assert_exit(0, "why", "-p", "p.yaml", "request", "GET", "https://me@A.test:443?a=b#c");
	assert_string_equal(
		out, "allow  request GET https://a.test/?a=b\n       no rule matches\n"
		     "       credential KEY (p.yaml:3) takes the place of its placeholder\n");
	assert_exit(0, "why", "-p", "p.yaml", "request", "GET", "http://a.test/");
	assert_contains(out, "credential KEY (p.yaml:3) needs https");
	assert_exit(1, "why", "-p", "p.yaml", "request", "GET", "https://a.test/x/../admin/y");
	assert_string_equal(
		out,
		"deny   request GET https://a.test/x/../admin/y\n       rule admin (p.yaml:5)\n       Not yours.\n"
		"       a server may read this as GET /admin/y\n");
	assert_exit(1, "why", "-p", "p.yaml", "request", "GET", "https://b.test/");
	assert_contains(out, "'connect' refuses the connection");
	assert_exit(0, "why", "-p", "p.yaml", "request", "GET", "https://[fd00::1]:8443/admin/x");
	assert_contains(
		out,
		"https://[fd00::1]:8443/admin/x\n       no rule matches\n       the gateway does not take this host on port 8443");
}

static void why_takes_a_request_s_headers_and_body(void **state)
{
	(void)state;
	kit_write("p.yaml", GATEWAY);
	kit_write("body", "{\"size\": \"big\"}");
	assert_exit(1, "why", "-p", "p.yaml", "request", "PUT", "https://a.test/", "-d", "@body",
		    "--json");
	assert_string_equal(
		out,
		"{\"op\":\"request\",\"host\":\"a.test\",\"port\":443,\"method\":\"PUT\",\"url\":\"/\",\"route\":\"gateway\","
		"\"credentials\":[{\"env\":\"KEY\",\"added\":true,\"source\":\"p.yaml:3\"}],"
		"\"verdict\":\"ask\",\"rule\":\"big\",\"source\":\"p.yaml:6\"}\n");
	assert_exit(0, "why", "-p", "p.yaml", "-d", "size=small", "request", "PUT",
		    "https://a.test/");
	assert_exit(1, "why", "-p", "p.yaml", "-H", "Content-Encoding: gzip", "-d", "x", "request",
		    "PUT", "https://a.test/");
	assert_contains(
		out,
		"rule reins:gateway\n       The rule big must read the request's body, but it is compressed");
	assert_exit(2, "why", "request", "https://a.test/");
	assert_contains(err, "one method and one URL");
	assert_exit(2, "why", "request", "GET", "a.test/x");
	assert_contains(err, "expected a URL");
	assert_exit(2, "why", "request", "GET", "https:///x");
	assert_contains(err, "needs a host");
	assert_exit(2, "why", "request", "https://a.test/", "GET");
	assert_contains(err, "expected a method");
	assert_exit(2, "why", "-H", "x", "request", "GET", "https://a.test/");
	assert_contains(err, "'Name: value'");
	assert_exit(2, "why", "-d", "x", "read", "a");
	assert_contains(err, "only for `request`");
}

static void check_warns_of_request_rules_that_cannot_work(void **state)
{
	static const char *const cases[][2] = {
		{ "- {allow: request, host: a.test}\n- {deny: request, host: a.test, url: /a}",
		  "p.yaml:4: this rule can never match" },
		{ "- {deny: request, method: [GET, PUT]}\n- {allow: request, host: a.test, method: PUT}",
		  "p.yaml:4: this rule can never" },
		{ "- {allow: request, url: /a/**}\n- {deny: request, host: 10.0.0.1, url: /a/b/*}",
		  "p.yaml:4: this rule can never" },
		{ "- {allow: request, url: /a/*}\n- {deny: request, host: a.test, url: /a/b}",
		  "p.yaml:4: this rule can never" },
		{ "- {deny: request, params: {a: [1, 2]}}\n- {ask: request, host: a.test, params: {a: 1, b: 2}}",
		  "p.yaml:4: this rule can never" },
		{ "- {deny: request, port: 8080}\n- {deny: request, host: a.test}",
		  "takes no host on its ports" },
		{ "- {allow: request, host: a.test}\n- {deny: connect}",
		  "p.yaml:3: no request can reach a.test, since the rule at p.yaml:4 refuses 'connect'" },
		{ "- {deny: request, host: a.test, method: DELET}", "did you mean 'DELETE'?" },
		{ "- {deny: request, host: a.test, url: '/repos/{owner}'}",
		  "matches only that very text" },
		{ "- {deny: connect}\ncredentials: {env: A, from: {env: A}, host: '::1'}",
		  "p.yaml:4: no request can reach ::1" },
		{ "- {deny: request}\ncredentials: {env: A, from: {env: A}, host: a.test}",
		  "refuses 'request'" },
		{ "credentials: {env: A, from: {file: none}, host: a.test}",
		  "none is missing or not readable" },
		{ "credentials: {env: A, from: {command: ./none}, host: a.test}",
		  "so no run will start" },
		{ "credentials: {env: A, from: {command: [cat, t]}, host: a.test}",
		  "write {file: PATH}" },
		{ "credentials: {env: A, from: {env: A}, host: '*.com'}",
		  "whoever has a server in *.com can get A" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_(freep) char *text = xasprintf(RULES "%s", cases[i][0]);

		kit_write("p.yaml", text);
		assert_exit(0, "check", "p.yaml");
		assert_contains(err, cases[i][1]);
	}
	kit_write(
		"p.yaml", RULES
		"- {allow: request, url: /a/*, method: GET}\n- {allow: request, url: /a/**, method: GET}\n"
		"- {allow: request, params: {a: 1}}\n- {deny: request, params: {a: 1}}\n"
		"- {deny: request, host: 10.0.0.1, url: /a/b}\n- {deny: request}\n"
		"- {allow: connect, host: 10.0.0.1, port: 443, when: l}\n- {deny: connect}\n- {label: l, after: request}\n"
		"credentials: {env: A, from: {env: A}, host: 10.0.0.1}");
	assert_exit(0, "check", "p.yaml");
	assert_string_equal(err, "");
	assert_string_equal(out, "p.yaml: ok, 9 rules, 1 credential\n");
}

static void why_tells_the_action_of_an_aws_call(void **state)
{
	(void)state;
	assert_exit(1, "why", "-p", "aws-safe", "request", "ec2:RunInstances", "MaxCount=100");
	assert_contains(out, "rule aws-many-instances");
	assert_contains(out, "it calls ec2:RunInstances\n");
	assert_exit(0, "why", "--json", "-p", "aws-safe", "request", "s3:GetObject", "Key=a b");
	assert_contains(out, "\"url\":\"/bucket/a%20b\",\"aws\":\"s3:GetObject\"");
	assert_exit(1, "why", "-p", "aws-safe", "request", "GET", "https://eks.amazonaws.com/");
	assert_contains(out, "its AWS action cannot be told: only those of");
	assert_exit(2, "why", "-d", "a", "request", "ec2:RunInstances");
	assert_contains(err, "takes fields, not --data");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(check_is_quiet_about_a_sound_policy),
		POLICY_TEST(check_reports_each_faulty_policy),
		POLICY_TEST(check_warns_of_rules_that_can_never_match),
		POLICY_TEST(check_knows_which_names_lists_and_sockets_can_match),
		POLICY_TEST(check_warns_of_patterns_that_mislead),
		POLICY_TEST(why_tells_verdict_rule_place_and_reason),
		POLICY_TEST(why_speaks_json_with_the_keys_of_events),
		POLICY_TEST(why_takes_names_questions_and_sockets),
		POLICY_TEST(why_includes_the_guard),
		POLICY_TEST(why_names_a_refusal_that_no_rule_made),
		POLICY_TEST(why_takes_the_default_pack_only_when_no_policy_is_named),
		POLICY_TEST(why_gives_no_answer_to_a_faulty_question),
		POLICY_TEST(check_knows_that_conditions_and_labels_hide_nothing),
		POLICY_TEST(check_warns_of_labels_that_no_rule_sets),
		POLICY_TEST(check_warns_of_grants_that_others_can_use_or_nobody_gets),
		POLICY_TEST(why_takes_labels_and_tells_those_that_are_set),
		POLICY_TEST(why_tells_a_limit_and_what_decides_past_it),
		POLICY_TEST(why_takes_programs_and_tells_why_a_grant_is_withheld),
		POLICY_TEST(help_fits_the_screen),
		POLICY_TEST(packs_lists_the_packs_and_prints_one),
		POLICY_TEST(why_follows_a_request_through_the_gateway),
		POLICY_TEST(why_takes_a_request_s_headers_and_body),
		POLICY_TEST(check_warns_of_request_rules_that_cannot_work),
		POLICY_TEST(why_tells_the_action_of_an_aws_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
