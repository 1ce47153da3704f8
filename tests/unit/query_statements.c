/* SQL statements and AWS actions, as `log`, `report` and `pending` show them. */
#include "support/journal_story.h"

#include "query/question_text.h"
#include "support/scene.h"

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, make_scene, remove_state)

enum {
	QUESTION = 14,
	FLOOD = 20000,
};

static int make_scene(void **state)
{
	static const char *const lines[] = {
		"pace 1000000",
		"start 7f3a9c21 pi /srv",
		"800 exec psql",
		"800 query db.test 5432 shop select people \"select * FROM people\" PG ! label pii private",
		"800 query db.test 5432 shop select people,sales.orders \"SELECT a\\x0a\\x09FROM b\" PG",
		"800 query db.test 5432 shop delete orders \"WITH d AS (DELETE FROM orders) TABLE d\" PG",
		"800 query db.test 6432 \"a SELECT\" other - BEGIN",
		"800 query db.test 5432 shop drop people \"DROP TABLE people\" ! deny keep \"They stay.\"",
		"800 query db.test 5432 shop - - \"SELECT \\x1b[2J\" ! deny keep \"They stay.\"",
		"800 query db.test 5432 ! deny reins:gateway \"Too long.\"",
		"800 request ec2.test 443 POST / 200 AWS - ec2:DescribeInstances ! label cloud seen",
		"800 request ec2.test 443 POST / 403 - - \"ec2:Run] GET\" ! deny gpus",
		("800 query db.test 5432 shop unbounded \"a b,c\" \"UPDATE c\\x0d\\x0a  SET n = $1 -- "
		 "\\x1b[2J\\x0arule      none\" ! ask all-rows"),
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

static void the_log_has_one_line_for_each(void **state)
{
	const char *out = reins(*state, "log", "pi").out;

	assert_contains(out, "   query    db.test/shop select * FROM people\n");
	assert_contains(out, " private, set by query db.test/shop select * FROM people\n");
	assert_contains(out, " db.test/shop SELECT a FROM b\n");
	assert_contains(out, " db.test/shop [delete] WITH d AS (DELETE FROM orders) TABLE d\n");
	assert_contains(out, " db.test:6432/'a SELECT' BEGIN\n");
	assert_contains(out, " ! query    db.test/shop DROP TABLE people  denied: keep\n");
	assert_contains(out, " db.test/shop [unknown] SELECT \\x1b[2J  denied: keep\n");
	assert_contains(out, " a connection to db.test: Too long.  denied: reins:gateway\n");
	assert_contains(out, " [ec2:DescribeInstances] POST ec2.test/ with AWS -> 200\n");
	assert_contains(out, " seen, set by request [ec2:DescribeInstances] POST ec2.test/\n");
	assert_contains(out, " ['ec2:Run] GET'] POST ec2.test/ -> 403  denied: gpus\n");
}

static void json_has_the_fields(void **state)
{
	const char *out = reins(*state, "log", "--json").out;

	assert_contains(out, "\"port\":5432,\"database\":\"shop\",\"statement\":\"select\","
			     "\"tables\":[\"people\",\"sales.orders\"],"
			     "\"sql\":\"SELECT a\\\\x0a\\\\x09FROM b\",\"credential\":\"PG\",");
	assert_contains(out, "\"database\":\"shop\",\"sql\":\"SELECT \\\\x1b[2J\",");
	assert_contains(out, "\"url\":\"/\",\"aws\":\"ec2:DescribeInstances\",\"status\":200,");
}

static size_t count_chosen(void **state, const char *option, const char *value)
{
	const char *out =
		reins(*state, "log", "--json", "--op", "query,request", option, value).out;
	size_t lines = 0;

	for (; *out; out++)
		lines += *out == '\n';
	return lines;
}

static void filters_choose_by_kind_table_and_action(void **state)
{
	assert_int_equal(count_chosen(state, "--statement", "select"), 2);
	assert_int_equal(count_chosen(state, "--statement", "drop,unbounded"), 2);
	assert_int_equal(count_chosen(state, "--statement", "unknown"), 1);
	assert_int_equal(count_chosen(state, "--table", "orders"), 2);
	assert_int_equal(count_chosen(state, "--table", "sales.*"), 1);
	assert_int_equal(count_chosen(state, "--table", "sales"), 0);
	assert_int_equal(count_chosen(state, "--table", "*"), 5);
	assert_int_equal(count_chosen(state, "--aws", "EC2:describe*"), 1);
	assert_int_equal(count_chosen(state, "--aws", "*"), 2);
	assert_contains(reins(*state, "log", "--statement", "dorp").err,
			"'dorp' is not a kind of statement; choose among select, insert,");
	assert_contains(reins(*state, "log", "--table", "").err, "name a table");
}

static void the_report_counts_what_went_ahead(void **state)
{
	const char *out = reins(*state, "report", "pi", "--all").out;

	assert_contains(out, "AWS actions called\n"
			     "  ec2.test  ec2:DescribeInstances  1 time\n"
			     "\n"
			     "4 SQL statements run\n"
			     "  db.test/shop             select  2 times\n"
			     "  db.test/shop             delete   1 time\n"
			     "  db.test:6432/'a SELECT'  other    1 time\n"
			     "\n"
			     "Tables named\n"
			     "  db.test/shop  people        2 times\n"
			     "  db.test/shop  sales.orders   1 time\n"
			     "  db.test/shop  orders         1 time\n"
			     "\n"
			     "Credentials used\n"
			     "  PG   db.test   3 times\n"
			     "  AWS  ec2.test   1 time\n");
	assert_contains(out, "query db.test/shop select * FROM people\n");
	assert_contains(out, "  keep: They stay.\n    query     db.test/shop DROP TABLE people\n");
	out = reins(*state, "report", "pi", "--json").out;
	assert_contains(out, "\"aws_actions\":[{\"host\":\"ec2.test\",\"aws\":"
			     "\"ec2:DescribeInstances\",\"count\":1,\"failed\":0}]");
	assert_contains(out,
			"[{\"database\":\"db.test/shop\",\"statement\":\"select\",\"count\":2},");
	assert_contains(out, "[{\"database\":\"db.test/shop\",\"table\":\"people\",\"count\":2},");
	assert_contains(out, "\"tables\":[\"people\"],\"sql\":\"select * FROM people\",\"label\":");
	assert_contains(out, "\"aws\":\"ec2:DescribeInstances\",\"label\":\"seen\"");
}

static void a_person_sees_each_line_as_text(void **state)
{
	_cleanup_(freep) struct event *held = NULL;
	Question details = REINS__INTERNAL__QUESTION__INIT;
	char text[2048];
	FILE *out = fmemopen(text, sizeof(text), "w");

	assert_ok(question_read(*state, QUESTION, &held));
	print_question(&details, held, out);
	print_question_notice(held, "", out);
	assert_ok(fclose(out));
	assert_contains(text, "  action    query db.test/shop\n"
			      "  statement unbounded\n"
			      "  tables    'a b', c\n"
			      "  sql     | UPDATE c\n"
			      "          |   SET n = $1 -- \\x1b[2J\n"
			      "          | rule      none\n"
			      "  rule      all-rows\n");
	assert_contains(text, "approval: query db.test/shop\r\nreins:   | UPDATE c\r\n");
	assert_lacks(text, "\x1b");
}

static void a_standing_approval_names_the_statement_or_the_action(void **state)
{
	struct event event = { .op = OP(QUERY),
			       .actor.run = STORY_PI,
			       .rule = TEXT("r"),
			       .protocol = PROTOCOL(TCP),
			       .host = TEXT("a.test"),
			       .port = 443,
			       .database = TEXT("shop"),
			       .statement = TEXT("delete"),
			       .sql = TEXT("DELETE FROM t\nWHERE id = $1") };
	_cleanup_(freep) char *statement = question_scope(&event), *action = NULL;

	(void)state;
	assert_string_equal(statement, "rule r, run 7f3a9c21, a.test:443/shop "
				       "DELETE FROM t WHERE id = $1 with any constants");
	event.op = OP(REQUEST);
	event.sql = text_of("");
	event.method = text_of("POST");
	event.url = text_of("/");
	event.aws = text_of("ec2:StopInstances");
	action = question_scope(&event);
	assert_string_equal(
		action,
		"rule r, run 7f3a9c21, [ec2:StopInstances] POST a.test/ with any parameters");
}

static void a_repeated_statement_takes_a_few_bytes(void **state)
{
	_cleanup_(scene_closep) struct scene *scene = NULL;
	_cleanup_(buffer_free) struct buffer file = { 0 };

	assert_ok(scene_open(*state, &scene));
	for (int i = 0; i < FLOOD; i++)
		assert_ok(scene_play(scene, "800 query db.test 5432 shop select accounts "
					    "\"SELECT balance FROM accounts WHERE id = $1\" PG"));
	assert_ok(scene_play(scene, "flush"));
	file = content_of(segment_file(*state, 1));
	assert_in_range(file.size, FLOOD, 6 * FLOOD);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(the_log_has_one_line_for_each),
		SCENE_TEST(json_has_the_fields),
		SCENE_TEST(filters_choose_by_kind_table_and_action),
		SCENE_TEST(the_report_counts_what_went_ahead),
		SCENE_TEST(a_person_sees_each_line_as_text),
		SCENE_TEST(a_standing_approval_names_the_statement_or_the_action),
		SCENE_TEST(a_repeated_statement_takes_a_few_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
