/* Labels, questions and tool calls, as the catalog keeps them and `log` and `report` show them. */
#include "support/journal_story.h"

#include "limits.h"
#include "support/scene.h"
/* The commands are no part of the library that tests link with. */
#include "cli/summary.c" /* NOLINT(bugprone-suspicious-include) */

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, make_scene, remove_state)
#define play(state, ...) play_lines(state, WORDS("use 7f3a9c21", __VA_ARGS__))

static void play_lines(const char *state, const char *const *lines)
{
	_cleanup_(scene_closep) struct scene *scene = NULL;

	assert_ok(scene_open(state, &scene));
	for (; *lines; lines++)
		assert_ok(scene_play(scene, "%s", *lines));
	assert_ok(scene_play(scene, "flush"));
}

static int make_scene(void **state)
{
	if (make_state(state) < 0)
		return -1;
	play_lines(*state,
		   WORDS("pace 1000000", "start 7f3a9c21 pi /home/dev/project",
			 "800 exec node pi.js", "tool call\\x1b[2J",
			 "800 read ./customers.csv ! label customers private", "tool",
			 "800 connect shop.test 443 ! label reins:carry tainted",
			 "800 delete ./old.js ! ask deletions",
			 "800 delete ./old.js ! joins deletions", "answer allow user:dev",
			 "800 delete ./old.js ! answered deletions",
			 "800 exec git push ! ask pushes", "answer deny approver \"Not\\x0anow.\"",
			 "800 exec git push ! answered pushes", "release private user:root",
			 "800 create ./held ! ask creations"));
	return 0;
}

static RunInfo *run_of(const char *state)
{
	RunInfo *run = NULL;

	assert_ok(catalog_get(state, STORY_PI, &run));
	return run;
}

static void the_log_marks_labels_and_questions(void **state)
{
	assert_string_equal(
		reins(*state, "log", "pi", "--from", "3").out,
		"-- 2026-01-05 --\n"
		"10:01:05     800 node         read     ./customers.csv\n"
		"10:01:06     800 node       # label    private, set by read ./customers.csv\n"
		"10:01:07     800 node         connect  shop.test:443 tcp\n"
		"10:01:08     800 node       # label    tainted, carried by connect shop.test:443 tcp\n"
		"10:01:09     800 node       ? delete   ./old.js  asked: deletions (question 7)\n"
		"10:01:10     800 node       ? delete   ./old.js  asked: deletions (question 7)\n"
		"10:01:11       - -          ? answer   question 7 approved by user:dev\n"
		"10:01:12     800 node       ? delete   ./old.js  approved: deletions (question 7)\n"
		"10:01:13     800 node       ? exec     git push  asked: pushes (question 11)\n"
		"10:01:14       - -          ? answer   question 11 rejected by approver: Not\\x0anow.\n"
		"10:01:15     800 node       ! exec     git push  denied: pushes (question 11)\n"
		"10:01:16       - -          # release  private by user:root\n"
		"10:01:17     800 node       ? create   ./held  asked: creations (question 15)\n");
}

static const char *seqs_in(struct outcome outcome)
{
	static char seqs[256];
	_cleanup_(fclosep) FILE *out = fmemopen(seqs, sizeof(seqs), "w");

	assert_int_equal(outcome.status, 0);
	seqs[1] = 0;
	for (const char *line = outcome.out; *line; line = strchr(line, '\n') + 1)
		fprintf(out, " %lu", strtoul(line + strlen("{\"seq\":"), NULL, 10));
	return seqs + 1;
}

#define assert_seqs(expected, ...) \
	assert_string_equal(seqs_in(reins(*state, "log", "--json", __VA_ARGS__)), expected)

static void filters_choose_by_label_and_tool_call(void **state)
{
	assert_seqs("4 6 9 12 14", "--op", "label,release,answer");
	assert_seqs("7 8 11 15", "--verdict", "ask");
	assert_seqs("4 5 7 8 10 11 13 14", "--label", "private");
	assert_seqs("6 7 8 10 11 13 15", "--label", "tainted");
	assert_seqs("", "--label", "priv");
	assert_seqs("3 4", "--tool-call", "call\x1b[2J");
	assert_seqs("", "--tool-call", "call");
	assert_contains(reins(*state, "log", "--json").out, "\"tool_call\":\"call\\\\x1b[2J\"");
	assert_int_equal(reins(*state, "log", "--label", "").status, 2);
	assert_int_equal(reins(*state, "log", "--tool-call", "").status, 2);
}

static void the_report_counts_no_held_call_as_done_or_denied(void **state)
{
	assert_contains(reins(*state, "report", "pi").out,
			"1 command run\n"
			"  node pi.js\n"
			"\n"
			"1 file changed\n"
			"  deleted  ./old.js\n"
			"\n"
			"1 host reached\n"
			"  shop.test:443 tcp  1 time\n"
			"\n"
			"1 label\n"
			"  LABEL    SET       SEQ  PROGRAM  ACTION\n"
			"  tainted  10:01:08    5  node     connect shop.test:443 tcp\n"
			"\n"
			"1 label released\n"
			"  private  10:01:16  by user:root; it came with read ./customers.csv\n"
			"\n"
			"3 questions: 1 approved, 1 rejected\n"
			"   7  approved by user:dev               delete ./old.js  (2 times)\n"
			"  11  rejected by approver: Not\\x0anow.  exec git push\n"
			"  15  waiting                            create ./held\n"
			"\n"
			"1 action denied\n"
			"  pushes\n"
			"    exec      git push\n");
	play(*state, "end");
	assert_contains(reins(*state, "report", "pi").out, "  15  unanswered ");
}

static void the_reports_json_has_labels_releases_and_questions(void **state)
{
	const char *out = reins(*state, "report", "pi", "--json").out;

	assert_contains(out, "\"labels\":[{\"seq\":5,\"time\":\"2026-01-05T10:01:08.000000000Z\","
			     "\"pid\":800,\"exe\":\"/usr/bin/node\",\"op\":\"connect\","
			     "\"proto\":\"tcp\",\"host\":\"shop.test\",\"addr\":\"192.0.2.1\","
			     "\"port\":443,\"label\":\"tainted\",\"rule\":\"reins:carry\"}]");
	assert_contains(out, "\"releases\":[{\"label\":\"private\",\"seq\":14,");
	assert_contains(out, "\"by\":\"user:root\",\"set\":{\"seq\":3,");
	assert_contains(out, "{\"id\":11,\"op\":\"exec\",\"target\":\"git push\",\"count\":1,"
			     "\"rule\":\"pushes\",\"verdict\":\"deny\",\"by\":\"approver\","
			     "\"because\":\"Not\\\\x0anow.\"}");
	assert_contains(out, "\"count\":1,\"rule\":\"creations\"}]");
}

static void the_summary_tells_only_of_the_rejected_call(void **state)
{
	_cleanup_(run_info_freep) RunInfo *run = run_of(*state);
	char text[256] = "";
	FILE *out = fmemopen(text, sizeof(text), "w");

	assert_int_equal(run->denials, 1);
	assert_ok(print_denial_summary(*state, run, out));
	fclose(out);
	assert_string_equal(text, "reins: 1 action denied; see `reins report 7f3a9c21`\n"
				  "  pushes\n"
				  "    exec      git push\n");
}

static void a_label_keeps_its_first_cause_until_it_is_released(void **state)
{
	_cleanup_(run_info_freep) RunInfo *run = NULL;

	play(*state, "800 read ./again ! label r tainted", "800 read ./anew ! label r private",
	     "release unknown user:root", "end");
	run = run_of(*state);
	assert_int_equal(run->n_labels, 2);
	assert_int_equal(run->labels[0]->seq, 5);
	assert_string_equal(run->labels[1]->label, "private");
	assert_int_equal(run->labels[1]->seq, 18);
	assert_int_equal(run->n_questions, 0);
}

static void the_catalog_keeps_a_bounded_part(void **state)
{
	_cleanup_(run_info_freep) RunInfo *run = run_of(*state);
	static const char path[4096] = "/";

	assert_int_equal(run->n_questions, 1);
	assert_true(run_waits_for(run, 15));
	for (uint64_t seq = 100; seq < 100 + MAX_HOLDS; seq++) {
		struct formatted name = format_count(seq);

		run_info_count(run, &(struct event){ .op = OP(LABEL),
						     .label = text_of(name.text),
						     .path = { path, sizeof(path) } });
		run_info_count(run, &(struct event){
					    .seq = seq, .op = OP(READ), .verdict = VERDICT(ASK) });
	}
	assert_int_equal(run->n_labels, MAX_LABELS);
	assert_true(run->labels[1]->truncated && !run->labels[0]->truncated);
	assert_int_equal(run->n_questions, MAX_HOLDS);
	assert_false(run_waits_for(run, 15));
	assert_in_range(reins__internal__run_info__get_packed_size(run), 1, 64 << 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(the_log_marks_labels_and_questions),
		SCENE_TEST(filters_choose_by_label_and_tool_call),
		SCENE_TEST(the_report_counts_no_held_call_as_done_or_denied),
		SCENE_TEST(the_reports_json_has_labels_releases_and_questions),
		SCENE_TEST(the_summary_tells_only_of_the_rejected_call),
		SCENE_TEST(a_label_keeps_its_first_cause_until_it_is_released),
		SCENE_TEST(the_catalog_keeps_a_bounded_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
