#include "support/policy_kit.h"

#include "base/clock.h"
#include "policy/network.h"
#include "policy/refusals.h"
#include "query/describe.h"
#include "replay/replay.h"

#define OP(name) REINS__V1__OP__OP_##name
#define TEXT(literal) ((struct text){ literal, sizeof(literal) - 1 })
#define AS(name, its_rule) .verdict = REINS__V1__VERDICT__VERDICT_##name, .rule = TEXT(its_rule)
#define TCP(name, number) \
	.protocol = REINS__V1__PROTOCOL__PROTOCOL_TCP, .host = TEXT(name), .port = (number)
#define UNIX .protocol = REINS__V1__PROTOCOL__PROTOCOL_UNIX
#define PID(number) .actor.process.pid = (number)

#define ON(name, file, ...) { .op = OP(name), .path = TEXT(file), __VA_ARGS__ }
#define MOVE(name, from, new_name, ...) ON(name, from, .to = TEXT(new_name), __VA_ARGS__)
#define EXEC(file, words, ...) ON(EXEC, file, .argv = TEXT(words "\0"), __VA_ARGS__)
#define CONNECT(name, number, ...) { .op = OP(CONNECT), TCP(name, number), __VA_ARGS__ }
#define FORK(child, its_parent) { .op = OP(FORK), PID(child), .actor.parent.pid = (its_parent) }
#define LABEL(name, ...) { .op = OP(LABEL), .label = TEXT(name), __VA_ARGS__ }
#define REQUEST(name, verb, target, ...) \
	{ .op = OP(REQUEST), \
	  TCP(name, 443), \
	  .method = TEXT(verb), \
	  .url = TEXT(target), \
	  __VA_ARGS__ }
#define QUERY(kind, names, text, ...) \
	{ .op = OP(QUERY), \
	  TCP("db.test", 5432), \
	  .statement = TEXT(kind), \
	  .tables = TEXT(names), \
	  .sql = TEXT(text), \
	  __VA_ARGS__ }

/* Unless it says otherwise, an event is an allowed action of the process 1, of the user 1000. */
static struct event complete(struct event event, uint64_t seq)
{
	event.seq = seq;
	event.time = event.time * NS_PER_MS + NS_PER_SECOND;
	event.actor.process.pid = event.actor.process.pid ?: 1;
	event.actor.uid = event.actor.exe.size ? 0 : 1000;
	if (!event.verdict && event.op != OP(FORK) && event.op != OP(LABEL))
		event.verdict = REINS__V1__VERDICT__VERDICT_ALLOW;
	if (!event.called_as.size && event.op == OP(EXEC))
		event.called_as = event.path;
	assert_true(address_parse("192.0.2.1", (struct address *)event.address));
	return event;
}

/* "SEQ VERDICT [RULE] [xCOUNT]" for each finding, with "?" for an undecidable one's verdict. */
static const char *findings_of(const struct event *events, size_t count)
{
	static char text[1024];
	_cleanup_(replay_closep) struct replay *replay = NULL;
	_cleanup_(buffer_free) struct buffer out = { 0 };
	const struct findings *findings;

	assert_int_equal(replay_open(kit_policy.layers, kit_policy.layer_count, &replay), 0);
	for (size_t i = 0; i < count; i++) {
		struct event event = complete(events[i], i + 1);

		replay_event(replay, &event);
	}
	findings = &replay_finish(replay)->findings;
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->list[i];
		const struct judgment *after = &finding->after;

		buffer_printf(&out, "%s%u %s%s", i ? ", " : "", (unsigned)finding->event->seq,
			      after->would && !finding->doubt ? "would-" : "",
			      finding->doubt
				      ? "?"
				      : event_verdict_name((after->would ?: after->verdict) + 1));
		if (finding_has_new_rule(finding))
			buffer_printf(&out, " %s", finding_rule(finding).bytes);
		if (finding->count > 1)
			buffer_printf(&out, " x%u", (unsigned)finding->count);
	}
	(void)snprintf(text, sizeof(text), "%s", out.bytes ?: "");
	return text;
}

#define assert_replay(expected, ...) \
	do { \
		const struct event given[] = { __VA_ARGS__ }; \
		assert_string_equal(findings_of(given, ARRAY_SIZE(given)), expected); \
	} while (0)

static void changes_go_both_ways_and_are_grouped_by_rule(void **state)
{
	(void)state;
	kit_rules("{name: a, deny: read, path: /w/a}", "{name: b, kill: delete, path: /w/b}");
	assert_replay("1 deny a x2, 4 deny a, 2 kill b, 6 allow", ON(READ, "/w/a/1"),
		      ON(DELETE, "/w/b"), ON(READ, "/w/a/1"), ON(READ, "/w/a/2"), ON(READ, "/w/b"),
		      ON(READ, "/w/c", AS(DENY, "old")), ON(READ, "/w/a/3", AS(DENY, "renamed")));
}

static void what_the_guard_the_host_and_reins_decided_stands(void **state)
{
	(void)state;
	kit_rules("{name: a, deny: read, path: /w/a}");
	assert_replay("5 deny a", ON(READ, "/w/x", AS(DENY, "reins:unjudgeable")),
		      ON(GUARD, "/w/x", AS(DENY, "reins:state")),
		      ON(READ, "/w/x", AS(DENY, "its"), .by = TEXT(HOST_DECIDER)),
		      ON(READ, "/w/x", AS(DENY, "/etc/reins/policy.yaml:3")),
		      ON(READ, "/w/a", AS(ASK, "its"), .by = TEXT(HOST_DECIDER)));
}

static void to_enforce_an_audit_is_no_change_but_to_stop_enforcing_is(void **state)
{
	const Verdict deny = REINS__V1__VERDICT__VERDICT_DENY;

	(void)state;
	kit_rules("{name: a, deny: read, path: /w/a}");
	kit_add_rules("audit", "{name: b, deny: read, path: /w/b}");
	assert_replay("3 would-deny b, 4 would-deny b, 5 allow", ON(READ, "/w/a", .would = deny),
		      ON(READ, "/w/b", .would = deny), ON(READ, "/w/b"),
		      ON(READ, "/w/b", AS(DENY, "b")), ON(READ, "/w/c", .would = deny));
}

static void one_call_is_counted_and_told_once(void **state)
{
	(void)state;
	kit_rules("{allow: write, path: /w, limit: 2/hour}", "{name: excess, deny: write}");
	assert_replay("5 deny excess, 7 deny excess", ON(CREATE, "/w/a"), ON(WRITE, "/w/a"),
		      ON(WRITE, "/w/b"), ON(TRUNCATE, "/w/b"), ON(CREATE, "/w/c"),
		      ON(WRITE, "/w/c"), ON(WRITE, "/w/d"), ON(TRUNCATE, "/w/d"));
}

static void a_window_slides_by_the_events_times_and_counts_no_denial(void **state)
{
	(void)state;
	kit_rules("{allow: read, limit: 1/second}", "{name: excess, deny: read}");
	kit_add_rules("enforce", "{name: closed, deny: read, path: /closed}");
	assert_replay("1 deny closed, 3 deny excess", ON(READ, "/closed"),
		      ON(READ, "/a", .time = 5), ON(READ, "/b", .time = 1005),
		      ON(READ, "/c", .time = 1006));
}

static void labels_are_the_new_policys_until_a_release(void **state)
{
	(void)state;
	kit_rules("{label: private, after: read, path: /data}",
		  "{name: closed, deny: read, path: /data/closed}",
		  "{name: sealed, deny: connect, when: private}");
	assert_replay("1 deny closed, 6 deny sealed", ON(READ, "/data/closed"), ON(READ, "/else"),
		      LABEL("private", .cause = 2, .rule = TEXT("old")),
		      CONNECT("a.test", 1, .labels = TEXT("private\0")), ON(READ, "/data/list"),
		      CONNECT("a.test", 2), { .op = OP(RELEASE), .label = TEXT("private") },
		      CONNECT("a.test", 3));
	assert_replay("2 deny sealed", LABEL("private", .rule = TEXT(CARRY_RULE)),
		      CONNECT("a.test", 1, .labels = TEXT("private\0")));
	assert_replay("4 deny sealed", MOVE(RENAME, "/data/a", "/data/b"), CONNECT("a.test", 1),
		      MOVE(LINK, "/data/b", "/out"), CONNECT("a.test", 2));
	/* The first of these was judged before the label was set. */
	assert_replay("", ON(READ, "/data/list"), LABEL("private", .cause = 1),
		      CONNECT("a.test", 1),
		      CONNECT("a.test", 2, AS(DENY, "sealed"), .labels = TEXT("private\0")));
}

static void a_question_is_one_action_whatever_its_answer(void **state)
{
	const struct event events[] = {
		ON(DELETE, "/w/a", AS(ASK, "q")),
		{ .op = OP(ANSWER), AS(DENY, ""), .ask = 1 },
		ON(DELETE, "/w/a", AS(DENY, "q"), .ask = 1),
		ON(CREATE, "/w/b", AS(ASK, "q")),
		{ .op = OP(ANSWER), .ask = 4 },
		ON(CREATE, "/w/b", AS(ALLOW, "q")),
		ON(WRITE, "/w/b", AS(ALLOW, "q")),
		ON(CREATE, "/w/b", AS(ALLOW, "q"), PID(2)), /* by a standing approval */
		ON(DELETE, "/w/c", AS(DENY, "q"), .because = text_of(remarks[REMARK_NO_DAEMON])),
	};

	(void)state;
	kit_rules("{name: q, ask: write}");
	assert_string_equal(findings_of(events, ARRAY_SIZE(events)), "");
	assert_replay("1 ask q", ON(CREATE, "/w/b", AS(ALLOW, "q")), ON(WRITE, "/w/b"));
	kit_rules("{deny: listen}");
	assert_string_equal(findings_of(events, ARRAY_SIZE(events)), "1 allow, 4 allow, 9 allow");
}

static void a_write_is_undecidable_only_where_reading_would_matter(void **state)
{
	(void)state;
	kit_rules("{name: unread, deny: read, path: [/a, /b]}",
		  "{name: frozen, deny: write, path: /b}");
	assert_replay("2 deny frozen, 1 ? unread", ON(WRITE, "/a"), ON(WRITE, "/b"),
		      ON(WRITE, "/c"), ON(WRITE, "/a", AS(DENY, "unread")));
	assert_replay("1 ?", ON(READ, "/x", .truncated = true));
}

static void the_record_tells_folders_from_files_even_afterwards(void **state)
{
	(void)state;
	kit_rules("{name: env, deny: read, path: .env, type: file}",
		  "{name: deep, deny: read, path: /w/tree/secret}");
	assert_replay("1 deny env", ON(READ, "/w/a/.env"), ON(READ, "/w/b/.env"),
		      ON(READ, "/w/b/.env/bin"), ON(MKDIR, "/w/c/.env"), ON(READ, "/w/c/.env"));
	assert_replay("1 deny reins:directory-move", MOVE(RENAME, "/w/tree", "/w/moved"),
		      ON(READ, "/w/moved/leaf"), ON(MKDIR, "/w/x"), MOVE(RENAME, "/w/x", "/w/y"));
	assert_replay("", MOVE(RENAME, "/w/tree", "/w/moved"));
}

static void a_new_name_gives_no_more_rights(void **state)
{
	(void)state;
	kit_rules("{name: hidden, deny: read, path: /hidden}",
		  "{name: kept, deny: delete, path: /kept}",
		  "{name: later, deny: read, path: /later, when: online}",
		  "{name: asked, ask: read, path: /asked}");
	assert_replay("1 deny hidden, 3 deny kept, 5 deny later, 6 ask asked",
		      MOVE(LINK, "/hidden/a", "/open"), MOVE(RENAME, "/hidden/a", "/hidden/b"),
		      MOVE(RENAME, "/kept/a", "/b"), MOVE(LINK, "/kept/c", "/c"),
		      MOVE(RENAME, "/later/a", "/d"), MOVE(RENAME, "/asked/a", "/e"),
		      ON(SYMLINK, "/hidden/link"), MOVE(RENAME, "/hidden/link", "/link"));
	assert_replay("3 deny kept, 1 ? kept", MOVE(RENAME, "/a", "/kept/a"), ON(CREATE, "/kept/b"),
		      MOVE(RENAME, "/b", "/kept/b"));
}

static void a_script_is_judged_with_its_interpreter(void **state)
{
	(void)state;
	kit_rules("{name: perl, deny: exec, program: perl, args: ['*.pl']}",
		  "{name: alias, deny: exec, program: sh}", "{allow: exec, program: [/bin, /w]}",
		  "{name: rest, deny: exec}");
	assert_replay("1 deny perl, 3 deny alias, 4 deny rest, 5 ? alias",
		      EXEC("/w/a.pl", "a.pl", .interpreter = TEXT("/bin/perl")),
		      EXEC("/w/a", "a", .interpreter = TEXT("/bin/perl")),
		      EXEC("/bin/dash", "sh", .called_as = TEXT("/bin/sh")),
		      EXEC("/bin/gone", "x", .anonymous = true),
		      EXEC("/w/b", "b", .interpreter = TEXT("/bin/dash"), AS(DENY, "alias")));
}

static void hidden_arguments_are_undecidable_only_if_they_could_match(void **state)
{
	(void)state;
	kit_rules("{name: force, deny: exec, program: git, args: [push, '{-f,--force*}']}");
	assert_replay("1 deny force, 3 ? force, 5 ? force",
		      EXEC("/bin/git", "git\0push\0-f\0***", .masked = true),
		      EXEC("/bin/git", "git\0push\0https://me:***@x", .masked = true),
		      EXEC("/bin/git", "git\0push\0***", .masked = true),
		      EXEC("/bin/curl", "curl\0push\0***", .masked = true),
		      EXEC("/bin/git", "git\0add\0a", .truncated = true),
		      EXEC("/bin/cc", "cc\0a", .truncated = true),
		      EXEC("/bin/git", "git\0push\0***"));
}

static void tools_pass_through_forks_and_execs(void **state)
{
	(void)state;
	kit_rules("{name: by, deny: read, path: /by, by: npm}",
		  "{name: under, deny: read, path: /under, under: npm}");
	assert_replay("5 deny by, 8 deny under", FORK(2, 1),
		      EXEC("/usr/bin/npm", "npm", PID(2), .interpreter = TEXT("/usr/bin/env")),
		      EXEC("/usr/bin/node", "node", PID(2)), FORK(3, 2), ON(READ, "/by", PID(3)),
		      EXEC("/bin/cat", "cat", PID(3)), ON(READ, "/by", PID(3)),
		      ON(READ, "/under", PID(3)), ON(READ, "/under"));
}

static void a_grant_needs_a_file_that_the_run_cannot_write(void **state)
{
#define ROOT .actor.exe = TEXT("/bin/sh")
	(void)state;
	kit_rules("{deny: write, path: /safe}", "{allow: read, by: ssh}",
		  "{name: kept, deny: read}");
	assert_replay("", EXEC("/usr/bin/ssh", "ssh"), ON(READ, "/key"));
	assert_replay("", EXEC("/safe/ssh", "ssh", ROOT), ON(READ, "/key", ROOT));
	assert_replay("2 deny kept", EXEC("/usr/bin/ssh", "ssh", ROOT), ON(READ, "/key", ROOT));
	assert_replay("2 ? kept", EXEC("/w/ssh", "ssh"), ON(READ, "/key"));
	assert_replay("2 deny kept", EXEC("/usr/bin/cat", "ssh", .called_as = TEXT("/w/ssh")),
		      ON(READ, "/key"));
	assert_replay(
		"", EXEC("/usr/bin/ssh", "ssh"),
		ON(READ, "/key", AS(DENY, "kept"), .because = text_of(remarks[REMARK_TRACED])));
}

static void hosts_are_judged_by_name_address_and_port(void **state)
{
	(void)state;
	kit_rules("{name: alias, deny: connect, host: cdn.test}",
		  "{allow: connect, host: '*.a.test', port: 443}",
		  "{name: q, ask: connect, host: q.test}",
		  "{allow: connect, host: 192.0.2.0/24, port: 22}",
		  "{name: rest, deny: [connect, listen]}");
	assert_replay("2 deny rest, 5 deny rest, 9 deny rest, 7 ask q",
		      { .op = OP(DNS), .host = TEXT("x.a.test") },
		      { .op = OP(DNS), .host = TEXT("b.test") },
		      { .op = OP(DNS), .host = TEXT("q.test") }, CONNECT("x.a.test", 443),
		      CONNECT("x.a.test", 80), CONNECT("", 22), CONNECT("q.test", 1),
		      { .op = OP(CONNECT), .protocol = REINS__V1__PROTOCOL__PROTOCOL_UDP },
		      { .op = OP(LISTEN), TCP("", 80) });
	assert_replay(
		"2 ? alias",
		{ .op = OP(DNS), .host = TEXT("x.a.test"), .addrs = TEXT("sixteen bytes...") },
		CONNECT("x.a.test", 443, AS(DENY, "alias")));
}

static void a_run_may_always_reach_its_own_socket(void **state)
{
	(void)state;
	kit_rules("{name: no, deny: connect, socket: [/run, '@*']}",
		  "{name: deaf, deny: listen, socket: /run/deaf}");
	assert_replay("1 deny no, 2 deny no, 7 deny deaf", ON(CONNECT, "/run/a", UNIX),
		      ON(CONNECT, "@b", UNIX), ON(CREATE, "/run/own"), ON(LISTEN, "/run/own", UNIX),
		      ON(CONNECT, "/run/own", UNIX), ON(CREATE, "/run/deaf"),
		      ON(LISTEN, "/run/deaf", UNIX));
}

static void a_request_is_undecidable_only_by_what_a_rule_must_read(void **state)
{
	(void)state;
	kit_rules("{name: admin, deny: request, host: a.test, url: '/admin{,/**}'}",
		  "{name: mail, deny: request, url: /send, params: {to: eve}}",
		  "{name: bot, deny: request, url: /bot1*x/stop}");
	assert_replay("1 deny admin, 10 deny admin, 3 deny mail, 5 ? mail, 6 ? mail, 8 ? bot",
		      REQUEST("a.test", "GET", "/x/%2e%2e/admin"),
		      REQUEST("b.test", "GET", "/admin"), REQUEST("a.test", "POST", "/send?to=eve"),
		      REQUEST("a.test", "GET", "/send?to=ann"), REQUEST("a.test", "POST", "/send"),
		      REQUEST("a.test", "GET", "/send?to=***", .masked = true),
		      REQUEST("a.test", "POST", "/else?key=***", .masked = true),
		      REQUEST("a.test", "GET", "/bot1***/stop", .masked = true),
		      REQUEST("a.test", "GET", "/bot1***/go", .masked = true),
		      REQUEST("a.test", "GET", "/admin/***", .masked = true));
	assert_replay("1 ?", CONNECT("a.test", 443), CONNECT("b.test", 443));
	assert_replay("", CONNECT("a.test", 443), REQUEST("a.test", "GET", "/"));
}

static void an_aws_call_is_judged_by_its_recorded_action(void **state)
{
#define EC2 "ec2.us-east-1.amazonaws.com"
	(void)state;
	kit_rules(
		"{name: run, deny: request, host: '*.amazonaws.com', aws: ['ec2:Run*', 's3:ListBucket']}",
		"{name: gpu, deny: request, aws: 'ec2:Modify*', params: {InstanceType: 'p*'}}");
	assert_replay("1 deny run, 3 deny run, 4 ? run, 5 ? run",
		      REQUEST(EC2, "POST", "/", .aws = TEXT("ec2:RunInstances")),
		      REQUEST(EC2, "POST", "/", .aws = TEXT("ec2:DescribeInstances")),
		      REQUEST("b.s3.amazonaws.com", "GET", "/?list-type=2",
			      .aws = TEXT("s3:ListObjectsV2")),
		      REQUEST(EC2, "POST", "/"),
		      REQUEST(EC2, "POST", "/", .aws = TEXT("ec2:ModifyInstanceAttribute")));
}

static void a_statement_is_judged_by_all_its_effects(void **state)
{
	(void)state;
	kit_rules("{name: peek, deny: query, host: db.test, statement: select, table: secrets}",
		  "{name: wipe, deny: query, statement: unbounded}");
	assert_replay("1 deny peek, 3 deny wipe, 5 ? peek",
		      QUERY("insert", "log\0secrets\0", "INSERT INTO log SELECT ? FROM secrets"),
		      QUERY("insert", "secrets\0", "INSERT INTO secrets VALUES (?, $1)"),
		      QUERY("unbounded", "log\0", "DELETE FROM log"),
		      QUERY("delete", "log\0", "DELETE FROM log WHERE age > interval ?"),
		      QUERY("insert", "log\0secrets\0", "INSERT INTO log ...", .truncated = true));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(changes_go_both_ways_and_are_grouped_by_rule),
		POLICY_TEST(what_the_guard_the_host_and_reins_decided_stands),
		POLICY_TEST(to_enforce_an_audit_is_no_change_but_to_stop_enforcing_is),
		POLICY_TEST(one_call_is_counted_and_told_once),
		POLICY_TEST(a_window_slides_by_the_events_times_and_counts_no_denial),
		POLICY_TEST(labels_are_the_new_policys_until_a_release),
		POLICY_TEST(a_question_is_one_action_whatever_its_answer),
		POLICY_TEST(a_write_is_undecidable_only_where_reading_would_matter),
		POLICY_TEST(the_record_tells_folders_from_files_even_afterwards),
		POLICY_TEST(a_new_name_gives_no_more_rights),
		POLICY_TEST(a_script_is_judged_with_its_interpreter),
		POLICY_TEST(hidden_arguments_are_undecidable_only_if_they_could_match),
		POLICY_TEST(tools_pass_through_forks_and_execs),
		POLICY_TEST(a_grant_needs_a_file_that_the_run_cannot_write),
		POLICY_TEST(hosts_are_judged_by_name_address_and_port),
		POLICY_TEST(a_run_may_always_reach_its_own_socket),
		POLICY_TEST(a_request_is_undecidable_only_by_what_a_rule_must_read),
		POLICY_TEST(an_aws_call_is_judged_by_its_recorded_action),
		POLICY_TEST(a_statement_is_judged_by_all_its_effects),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
