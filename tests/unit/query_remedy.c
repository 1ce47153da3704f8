/* The rule that is suggested for each kind of denial. */
#include "support/remedy_kit.h"

#include "policy/network.h"
#include "policy/refusals.h"

static void a_read_opens_one_name_and_nothing_beneath(void **state)
{
	const char *path = in_work("/.env");

	(void)state;
	assert_string_equal(paste(denial(OP(READ), path), 1),
			    "  - allow: read\n    path: ./.env\n    except: ./.env/*\n");
	assert_true(file_passes(RIGHT_READ, path) && folder_passes(RIGHT_READ, path));
	assert_false(file_passes(RIGHT_WRITE, path));
	assert_false(file_passes(RIGHT_READ, in_work("/.env/a/b")));
	assert_false(file_passes(RIGHT_READ, in_work("/a/.env")));

	for (const char *const *top = WORDS("/", run.home, run.workspace); *top; top++) {
		paste(denial(OP(READ), *top), 1);
		assert_true(folder_passes(RIGHT_READ, *top));
		assert_false(file_passes(RIGHT_READ, joined((*top)[1] ? *top : "", "/.key")));
	}
}

static void a_path_starts_at_the_nearest_of_workspace_and_home(void **state)
{
	(void)state;
	assert_contains(paste(denial(OP(WRITE), joined(run.home, "/.bashrc")), 1),
			"path: ~/.bashrc\n");
	assert_contains(paste(denial(OP(WRITE), in_work("shop/a")), 1), "path: /tmp/");
	run.home = "/home/dev";
	run.workspace = "/home/dev/project";
	describe(denial(OP(WRITE), "/home/dev/project/a"), &run);
	assert_contains(rule.bytes, "path: ./a\n");
	run.workspace = "/home";
	describe(denial(OP(WRITE), "/home/dev/a"), &run);
	assert_contains(rule.bytes, "path: ~/a\n");
	describe(denial(OP(WRITE), "/home/dev/a"), NULL);
	assert_contains(rule.bytes, "path: /home/dev/a\n");
}

static void each_change_gets_its_right_and_its_type(void **state)
{
	static const struct {
		Op op;
		enum right right;
		bool file, folder;
	} cases[] = {
		{ OP(WRITE), RIGHT_WRITE, true, false },
		{ OP(CREATE), RIGHT_WRITE, true, false },
		{ OP(TRUNCATE), RIGHT_WRITE, true, false },
		{ OP(SYMLINK), RIGHT_WRITE, true, false },
		{ OP(MKDIR), RIGHT_WRITE, false, true },
		{ OP(SETATTR), RIGHT_WRITE, true, true },
		{ OP(DELETE), RIGHT_DELETE, true, true },
	};
	const char *path = in_work("/a");

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		paste(denial(cases[i].op, path), 1);
		assert_int_equal(file_passes(cases[i].right, path), cases[i].file);
		assert_int_equal(folder_passes(cases[i].right, path), cases[i].folder);
		assert_false(file_passes(RIGHT_READ, path));
		assert_false(file_passes(cases[i].right, in_work("/a/b")));
		assert_false(folder_passes(cases[i].right, in_work("/a/b")));
	}
	assert_false(file_passes(RIGHT_WRITE, path));
}

static void a_second_name_gains_no_right(void **state)
{
	const char *from = in_work("/.env"), *to = in_work("/copy");

	(void)state;
	for (int is_link = 0; is_link < 2; is_link++) {
		struct event event = denial(is_link ? OP(LINK) : OP(RENAME), from);

		event.to = text_of(to);
		paste(event, 2);
		assert_true(file_passes(RIGHT_DELETE, from) && file_passes(RIGHT_WRITE, from) &&
			    file_passes(RIGHT_READ, from));
		assert_true(file_passes(RIGHT_WRITE, to) && file_passes(RIGHT_DELETE, to));
		assert_int_equal(folder_passes(RIGHT_WRITE, to), !is_link);
		assert_false(file_passes(RIGHT_READ, to));
		assert_false(file_passes(RIGHT_WRITE, in_work("/copy/a")));
		assert_false(file_passes(RIGHT_READ, in_work("/.env/a")));
	}
}

static void a_symlink_of_root_s_does_not_bring_its_target_in(void **state)
{
	_cleanup_(freep) char *folder = realpath("/bin", NULL), *target = realpath("/bin/sh", NULL);
	const char *link = joined(folder, "/sh");
	struct event planted = denial(OP(SYMLINK), "/opt/link");

	(void)state;
	assert_string_not_equal(link, target);
	assert_contains(paste(denial(OP(DELETE), link), 1), "/s[h]\n");
	assert_true(file_passes(RIGHT_DELETE, link));
	assert_false(file_passes(RIGHT_DELETE, target));
	planted.actor.uid = 0;
	assert_contains(paste(planted, 1), "path: /opt/lin[k]\n");
	planted.path = TEXT("/-");
	assert_no_rule(planted, "symlink");
}

static void a_command_needs_all_its_arguments(void **state)
{
	(void)state;
	assert_string_equal(paste(command("/opt/git", TEXT("git\0push\0-f\0-f\0")), 1),
			    "  - allow: exec\n    program: /opt/git\n    args: [push, -f]\n");
	assert_true(command_passes("/opt/git", WORDS("push", "-f")));
	assert_false(command_passes("/opt/git", WORDS("push", "--mirror")));
	assert_false(command_passes("/tmp/git", WORDS("push", "-f")));

	paste(command("/opt/git", TEXT("git\0null\0~\0")), 1);
	assert_true(command_passes("/opt/git", WORDS("null", "~")));
	assert_false(command_passes("/opt/git", WORDS("null")));
	assert_string_equal(paste(command("/opt/git", TEXT("git\0")), 1),
			    "  - allow: exec\n    program: /opt/git\n");
}

static void a_script_s_interpreter_runs_only_that_script(void **state)
{
	struct event event = command(in_work("/go.sh"), TEXT("./go.sh\0now\0"));

	(void)state;
	kit_program("go.sh", "#!/bin/sh -e\n");
	kit_program("other.sh", "#!/bin/sh -e\n");
	event.called_as = TEXT("./go.sh");
	event.interpreter = TEXT("/bin/sh");
	paste(event, 2);
	assert_true(is_allowed("exec ./go.sh now"));
	assert_false(is_allowed("exec ./go.sh later"));
	assert_false(is_allowed("exec ./other.sh now"));
	assert_false(is_allowed("exec /bin/sh -c now"));

	event.interpreter = TEXT("/usr/bin");
	paste(event, 2);
	assert_false(command_passes("/usr/bin/curl", WORDS("./go.sh", "now")));
	event.interpreter = TEXT("sh");
	assert_no_rule(event, "where the file is");
}

static void a_command_that_is_not_wholly_known_gets_no_rule(void **state)
{
	_cleanup_(buffer_free) struct buffer argv = { 0 };
	struct event event = command("/opt/curl", TEXT("curl\0--password=***\0"));

	(void)state;
	event.masked = true;
	assert_no_rule(event, "masked");
	event.masked = false;
	event.truncated = true;
	assert_no_rule(event, "only a part");
	event.truncated = false;
	event.anonymous = true;
	assert_no_rule(event, "no name in any folder");
	assert_no_rule(command("/opt/rm", TEXT("rm\0\xff\0")), "not UTF-8");
	assert_no_rule(command("/opt/rm", TEXT("rm\0\0")), "empty argument");

	for (int i = 0; i <= MAX_RULE_WORDS; i++)
		buffer_printf(&argv, "%d%c", i, 0);
	paste(command("/opt/rm", buffer_text(&argv)), 1);
	buffer_printf(&argv, "more%c", 0);
	assert_no_rule(command("/opt/rm", buffer_text(&argv)), "more arguments");
	argv.size = 0;
	buffer_printf(&argv, "rm%c%9000s%c", 0, "", 0);
	assert_no_rule(command("/opt/rm", buffer_text(&argv)), "longer");
}

static struct event endpoint(Op op, const char *host, const char *address, uint16_t port)
{
	struct event event = denial(op, NULL);
	struct address parsed;

	assert_true(address_parse(address, &parsed));
	memcpy(event.address, &parsed, sizeof(event.address));
	event.protocol = port ? PROTOCOL(TCP) : PROTOCOL(ICMP);
	event.host = text_of(host);
	event.port = port;
	return event;
}

static void a_host_is_opened_on_one_port(void **state)
{
	(void)state;
	assert_string_equal(paste(endpoint(OP(CONNECT), "api.example.com", "192.0.2.1", 8443), 1),
			    "  - allow: connect\n    host: api.example.com\n    port: 8443\n");
	assert_true(is_allowed("connect api.example.com:8443"));
	assert_true(is_allowed("connect api.example.com"));
	assert_false(is_allowed("connect api.example.com:443"));
	assert_false(is_allowed("connect a.api.example.com:8443"));
	assert_false(is_allowed("connect 192.0.2.1:8443"));

	paste(endpoint(OP(CONNECT), NULL, "2001:db8::", 22), 1);
	assert_true(is_allowed("connect [2001:db8::]:22"));
	assert_false(is_allowed("connect [2001:db8::1]:22"));
	paste(endpoint(OP(CONNECT), NULL, "192.0.2.1", 0), 1);
	assert_true(is_allowed("connect 192.0.2.1"));
	assert_false(is_allowed("connect 192.0.2.1:80"));

	paste(endpoint(OP(LISTEN), NULL, "0.0.0.0", 8000), 1);
	assert_true(is_allowed("listen 0.0.0.0:8000"));
	assert_false(is_allowed("listen 0.0.0.0:8001"));
	assert_false(is_allowed("listen [::]:8000"));
	assert_false(is_allowed("connect 127.0.0.1:8000"));
	paste(endpoint(OP(LISTEN), NULL, "::", 8000), 1);
	assert_true(is_allowed("listen [::]:8000"));
}

static void a_question_is_opened_only_for_a_plain_name(void **state)
{
	struct event event = denial(OP(DNS), NULL);

	(void)state;
	event.host = TEXT("null");
	paste(event, 1);
	assert_true(is_allowed("connect null"));
	assert_false(is_allowed("connect a.null"));
	assert_false(is_allowed("connect null:22"));
	for (const char *const *name = WORDS("*.example.com", "0.0.0.0/0", "10.0.0.1", "::/0", "",
					     "a, b", "a\nb", "é.example");
	     *name; name++) {
		event.host = text_of(*name);
		assert_no_rule(event, "host's name");
	}
	event.host = TEXT("example.com\0.evil");
	assert_no_rule(event, "host's name");
}

static void a_socket_is_opened_alone(void **state)
{
	(void)state;
	assert_string_equal(paste(unix_socket(OP(CONNECT), "/srv/db.sock"), 1),
			    "  - allow: connect\n    socket: /srv/db.sock\n");
	assert_true(file_passes(RIGHT_CONNECT, "/srv/db.sock"));
	assert_false(file_passes(RIGHT_LISTEN, "/srv/db.sock"));
	paste(unix_socket(OP(LISTEN), in_work("/app")), 1);
	assert_true(file_passes(RIGHT_LISTEN, in_work("/app")));
	assert_false(file_passes(RIGHT_LISTEN, in_work("/app/other")));
	paste(unix_socket(OP(LISTEN), "@*"), 1);
	assert_true(abstract_passes(RIGHT_LISTEN, "*"));
	assert_false(abstract_passes(RIGHT_LISTEN, "x"));
	assert_no_rule(unix_socket(OP(CONNECT), "@"), "empty");
}

static void what_no_rule_refused_gets_none(void **state)
{
	struct event event = denial(OP(GUARD), "/etc/reins");

	(void)state;
	event.rule = TEXT("reins:settings");
	assert_no_rule(event, "The guard");
	event.rule = TEXT("system");
	assert_no_rule(event, "mount");
	event.op = OP(RENAME);
	event.rule = text_of(refusals[REFUSAL_DIRECTORY_MOVE].rule);
	assert_no_rule(event, "mv copies");
	event.rule = text_of(refusals[REFUSAL_UNJUDGEABLE].rule);
	assert_no_rule(event, "could not be checked");
	event = denial(OP(READ), "/a");
	event.verdict = REINS__V1__VERDICT__VERDICT_ALLOW;
	assert_no_rule(event, "Nothing refused");
	event.would = REINS__V1__VERDICT__VERDICT_KILL;
	paste(event, 1);
}

static void the_advice_says_where_the_rule_goes(void **state)
{
	struct event event = denial(OP(READ), in_work("/a"));
	char *pack = "default";

	(void)state;
	describe(event, &run);
	assert_string_equal(
		advice.bytes,
		"Put this first among the rules of /p.yaml, and run `reins reload 7f3a9c21`.");
	run.policies = &pack;
	run.ended = 1;
	describe(event, &run);
	assert_string_equal(advice.bytes,
			    "Put this in a policy file, before `- include: default`.");
	run.has_host_layer = true;
	describe(event, &run);
	assert_contains(advice.bytes, "a rule of the host's policy yields only");
	event.rule = TEXT("/etc/reins/policy.yaml:9");
	describe(event, &run);
	assert_contains(advice.bytes, "No run's policy lifts the host's");
	assert_contains(rule.bytes, in_work("/a\n"));
}

static void what_was_asked_about_or_labelled_gets_a_rule_and_a_caveat(void **state)
{
	struct event event = denial(OP(READ), in_work("/a"));

	(void)state;
	paste(event, 1);
	assert_null(strstr(advice.bytes, "asked"));
	assert_null(strstr(advice.bytes, "label"));
	event.labels = TEXT("private\0");
	event.verdict = REINS__V1__VERDICT__VERDICT_ASK;
	paste(event, 1);
	assert_contains(advice.bytes, "Nobody is asked");
	assert_contains(advice.bytes, "`reins release 7f3a9c21 LABEL`");
	event.verdict = REINS__V1__VERDICT__VERDICT_ALLOW;
	event.ask = 7;
	paste(event, 1);
	assert_true(file_passes(RIGHT_READ, in_work("/a")));
	event.op = OP(ANSWER);
	assert_no_rule(event, "only the answer");
}

static struct event request_denial(const char *method, const char *url)
{
	struct event event = denial(OP(REQUEST), NULL);

	event.host = TEXT("a.test");
	event.port = 443;
	event.method = text_of(method);
	event.url = text_of(url);
	return event;
}

static void paste_request(const char *url)
{
	describe(request_denial("post", url), &run);
	kit_forget_layers();
	kit_layer(joined(joined("version: 1\nrules:\n", rule.bytes), "  - deny: request\n"));
	kit_guard();
	assert_true(is_allowed(joined("request POST https://a.test", url)));
	assert_false(is_allowed(joined("request PUT https://a.test", url)));
}

static void an_aws_call_opens_only_its_actions(void **state)
{
#define CALL "request GET https://ec2.amazonaws.com/?Action="
	struct event event = request_denial("GET", "/");

	(void)state;
	event.host = TEXT("ec2.amazonaws.com");
	describe(event, &run);
	assert_contains(advice.bytes, "every action of the service");
	event.aws = TEXT("ec2:StartInstances,ec2:StopInstances");
	describe(event, &run);
	kit_layer(joined(joined("version: 1\nrules:\n", rule.bytes), "  - deny: request\n"));
	kit_guard();
	assert_true(is_allowed(CALL "StartInstances"));
	assert_true(is_allowed(CALL "StopInstances"));
	assert_false(is_allowed(CALL "RunInstances"));
	event.aws = TEXT("ec2:*");
	assert_no_rule(event, "this AWS action");
	event.aws = TEXT("ec2:StopInstances,");
	assert_no_rule(event, "this AWS action");
}

static void a_request_opens_one_method_on_one_path(void **state)
{
	struct event event = request_denial("GET", "/bot***/send");

	(void)state;
	paste_request("/v1/send?to=x");
	assert_string_equal(
		rule.bytes,
		"  - allow: request\n    host: a.test\n    port: 443\n    method: POST\n    url: /v1/send\n");
	assert_false(is_allowed("request POST https://a.test/v1/send/more"));
	paste_request("/a*/{b,c}/[d]/%C3%A9%ff%20e/100%25");
	assert_false(is_allowed("request POST https://a.test/ax/{b,c}/[d]/%C3%A9%ff%20e/100%25"));
	paste_request("/@scope%2Fname");
	paste_request("/");
	assert_no_rule(request_denial("GET", "/a/../b"), "in different ways");
	assert_no_rule(request_denial("GET", "/a%2f..%2fb"), "in different ways");
	assert_no_rule(request_denial("G*T", "/"), "this method");
	event.masked = true;
	assert_no_rule(event, "was masked");
	event.rule = TEXT(GATEWAY_RULE);
	assert_no_rule(event, "No rule of the policy refused this");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		REMEDY_TEST(a_read_opens_one_name_and_nothing_beneath),
		REMEDY_TEST(a_path_starts_at_the_nearest_of_workspace_and_home),
		REMEDY_TEST(each_change_gets_its_right_and_its_type),
		REMEDY_TEST(a_second_name_gains_no_right),
		REMEDY_TEST(a_symlink_of_root_s_does_not_bring_its_target_in),
		REMEDY_TEST(a_command_needs_all_its_arguments),
		REMEDY_TEST(a_script_s_interpreter_runs_only_that_script),
		REMEDY_TEST(a_command_that_is_not_wholly_known_gets_no_rule),
		REMEDY_TEST(a_host_is_opened_on_one_port),
		REMEDY_TEST(a_question_is_opened_only_for_a_plain_name),
		REMEDY_TEST(a_socket_is_opened_alone),
		REMEDY_TEST(what_no_rule_refused_gets_none),
		REMEDY_TEST(the_advice_says_where_the_rule_goes),
		REMEDY_TEST(what_was_asked_about_or_labelled_gets_a_rule_and_a_caveat),
		REMEDY_TEST(an_aws_call_opens_only_its_actions),
		REMEDY_TEST(a_request_opens_one_method_on_one_path),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
