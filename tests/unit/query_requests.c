/* Requests, as the journal keeps them and `log`, `report` and `pending` show them. */
#include "support/journal_story.h"

#include "query/question_text.h"
#include "support/scene.h"
/* The commands are no part of the library that tests link with. */
#include "cli/summary.c" /* NOLINT(bugprone-suspicious-include) */

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, make_scene, remove_state)
#define DENIALS \
	"  keep: Mail is kept.\n" \
	"    request   DELETE mail.test/inbox -> 403\n" \
	"  reins:gateway: Only HTTP/2.\n" \
	"    request   a connection to mail.test\n"

enum {
	QUESTION = 11,
	FLOOD = 20000,
};

static int make_scene(void **state)
{
	static const char *const lines[] = {
		"pace 1000000",
		"start 7f3a9c21 pi /srv",
		"800 exec pi",
		"800 request mail.test 443 GET /inbox?q=1&key=hunter2 200 MAIL ! label mail dirty",
		"800 request mail.test 443 GET /inbox/7 404 MAIL",
		"800 request 2001:db8::1 80 PUT /up - MAIL,STORE",
		"800 request mail.test 443 OPTIONS * 204",
		"800 read /inbox/file",
		"800 request mail.test 443 DELETE /inbox 403 ! deny keep \"Mail is kept.\"",
		"800 request mail.test 443 ! deny reins:gateway \"Only HTTP/2.\"",
		("800 request mail.test 443 POST /send?to=all - - \"To: all\\x0d\\x0a\\x0a\\x1b[2JDear "
		 "customer, all must go, and so this line is longer than a screen is wide."
		 "\\x0apassword: hunter2\\x0a5\\x0a6\\x0a7\" ! ask mass-mail"),
		"flush",
	};
	_cleanup_(scene_closep) struct scene *scene = NULL;

	if (make_state(state) < 0)
		return -1;
	assert_ok(scene_open(*state, &scene));
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		assert_ok(scene_play(scene, "%s", lines[i]));
	return 0;
}

static void the_log_has_a_line_for_each(void **state)
{
	const char *out = reins(*state, "log", "pi", "--op", "request,label").out;

	assert_contains(out, "   request  GET mail.test/inbox?q=1&key=*** with MAIL -> 200\n");
	assert_contains(out, " # label    dirty, set by request GET mail.test/inbox?q=1&key=***\n");
	assert_contains(out, " PUT [2001:db8::1]:80/up with MAIL,STORE -> no response\n");
	assert_contains(out, " OPTIONS mail.test * -> 204\n");
	assert_contains(out, " ! request  DELETE mail.test/inbox -> 403  denied: keep\n");
	assert_contains(out, " a connection to mail.test: Only HTTP/2.  denied: reins:gateway\n");
	assert_contains(out,
			" ? request  POST mail.test/send?to=all  asked: mass-mail (question 11)\n");
}

static void json_has_the_fields_and_no_secret(void **state)
{
	const char *out = reins(*state, "log", "--json").out;

	assert_contains(out,
			"\"op\":\"request\",\"proto\":\"tcp\",\"host\":\"mail.test\","
			"\"addr\":\"192.0.2.1\",\"port\":443,\"method\":\"GET\","
			"\"url\":\"/inbox?q=1&key=***\",\"status\":200,\"credential\":\"MAIL\",");
	assert_contains(out, "\"url\":\"/up\",\"credential\":");
	assert_contains(out, "\"body\":\"To: all\\\\x0d\\\\x0a");
	assert_lacks(out, "hunter2");
}

static void a_path_pattern_covers_requests_only_if_they_are_asked_for(void **state)
{
	const char *out = reins(*state, "log", "--op", "request", "--path", "/inbox").out;

	assert_contains(out, "/inbox?q=1");
	assert_contains(out, "/inbox/7");
	assert_lacks(out, "/up");
	assert_lacks(out, "OPTIONS");
	out = reins(*state, "log", "--path", "/inbox").out;
	assert_contains(out, "/inbox/file");
	assert_lacks(out, "request");
}

static void the_report_counts_what_was_sent(void **state)
{
	const char *out = reins(*state, "report", "pi").out;

	assert_contains(out, "4 requests sent\n"
			     "  mail.test         GET      2 times  1 failed\n"
			     "  [2001:db8::1]:80  PUT       1 time  1 failed\n"
			     "  mail.test         OPTIONS   1 time\n"
			     "\n"
			     "Credentials used\n"
			     "  MAIL   mail.test         2 times  1 failed\n"
			     "  MAIL   [2001:db8::1]:80   1 time  1 failed\n"
			     "  STORE  [2001:db8::1]:80   1 time  1 failed\n");
	assert_contains(out, "request GET mail.test/inbox?q=1&key=***\n");
	assert_contains(out, "  11  waiting  request POST mail.test/send?to=all\n");
	assert_contains(out, "2 actions denied\n" DENIALS);
	out = reins(*state, "report", "pi", "--json").out;
	assert_contains(
		out,
		"\"requests\":[{\"host\":\"mail.test\",\"method\":\"GET\",\"count\":2,\"failed\":1},");
	assert_contains(
		out,
		"\"credentials\":[{\"credential\":\"MAIL\",\"host\":\"mail.test\",\"count\":2,");
	assert_contains(out,
			"\"method\":\"GET\",\"url\":\"/inbox?q=1&key=***\",\"label\":\"dirty\"");
}

static void the_catalog_and_the_summary_count_denials_and_questions(void **state)
{
	_cleanup_(run_info_freep) RunInfo *run = NULL;
	char text[512];
	FILE *out = fmemopen(text, sizeof(text), "w");

	assert_ok(catalog_get(*state, STORY_PI, &run));
	assert_int_equal(run->denials, 2);
	assert_true(run_waits_for(run, QUESTION));
	assert_ok(print_denial_summary(*state, run, out));
	assert_ok(fclose(out));
	assert_string_equal(text, "reins: 2 actions denied; see `reins report 7f3a9c21`\n" DENIALS);
}

static void a_person_sees_the_body_as_text(void **state)
{
	_cleanup_(freep) struct event *held = NULL;
	Question details = REINS__INTERNAL__QUESTION__INIT;
	char text[2048];
	FILE *out = fmemopen(text, sizeof(text), "w");

	assert_ok(question_read(*state, QUESTION, &held));
	print_question(&details, held, out);
	print_question_notice(held, "", out);
	assert_ok(fclose(out));
	assert_contains(
		text,
		"  beware    " MASKED_WARNING "\n"
		"  action    request POST mail.test/send?to=all\n"
		"  body    | To: all\n"
		"          | \n"
		"          | \\x1b[2JDear customer, all must go, and so this line is longer than a\n"
		"            screen is wide.\n"
		"          | password: ***\n");
	assert_contains(text,
			"approval: request POST mail.test/send?to=all\r\nreins:   | To: all\r\n");
	assert_contains(text, "reins:   | 6\r\nreins:   and more\r\n");
	assert_lacks(text, "\x1b");
}

/* The daemon has this of the event before the journal has masked it. */
static void a_standing_approval_names_no_query_and_no_secret(void **state)
{
	_cleanup_(freep) char *scope =
		question_scope(&(struct event){ .op = OP(REQUEST),
						.actor.run = STORY_PI,
						.rule = TEXT("posts"),
						.protocol = PROTOCOL(TCP),
						.host = TEXT("bot.test"),
						.port = 8443,
						.method = TEXT("POST"),
						.url = TEXT("/bot12:hunter2/send?chat=1"),
						.body = TEXT("Hello") });

	(void)state;
	assert_string_equal(
		scope,
		"rule posts, run 7f3a9c21, POST bot.test:8443/bot12:***/send with any query and body");
}

static void a_request_takes_a_few_bytes(void **state)
{
	_cleanup_(scene_closep) struct scene *scene = NULL;
	_cleanup_(buffer_free) struct buffer file = { 0 };

	assert_ok(scene_open(*state, &scene));
	for (int i = 0; i < FLOOD; i++)
		assert_ok(scene_play(
			scene, "800 request mail.test 443 GET /v1/messages/%d?full=1 200 MAIL", i));
	assert_ok(scene_play(scene, "flush"));
	file = content_of(segment_file(*state, 1));
	assert_in_range(file.size, FLOOD, 16 * FLOOD);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(the_log_has_a_line_for_each),
		SCENE_TEST(json_has_the_fields_and_no_secret),
		SCENE_TEST(a_path_pattern_covers_requests_only_if_they_are_asked_for),
		SCENE_TEST(the_report_counts_what_was_sent),
		SCENE_TEST(the_catalog_and_the_summary_count_denials_and_questions),
		SCENE_TEST(a_person_sees_the_body_as_text),
		cmocka_unit_test(a_standing_approval_names_no_query_and_no_secret),
		SCENE_TEST(a_request_takes_a_few_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
