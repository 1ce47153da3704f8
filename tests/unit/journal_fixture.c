/*
 * What users have stored must open in every later release. tests/fixtures/state-v1 holds the
 * story's events and then those of event_for(), as version 1 wrote them; events-v1 has the ops and
 * fields that it lacks. Never make one again: a new version of a format, a new op or a new field
 * gets a fixture of its own. These run from the top of the repository.
 */
#include "support/journal_story.h"

#include <glob.h>

#include "journal/fields.h"

#define FIXTURE "tests/fixtures/state-v1"
#define EVENTS "tests/fixtures/events-v1"

static void assert_prints(struct outcome got, const char *file)
{
	_cleanup_(buffer_free) struct buffer want = content_of(file);

	assert_string_equal(got.err, "");
	assert_string_equal(got.out, want.bytes);
	assert_int_equal(got.status, 0);
}

static void version_1_gives_the_same_json(void **state)
{
	(void)state;
	assert_prints(reins(FIXTURE, "log", "--json"), FIXTURE ".jsonl");
	assert_prints(reins(EVENTS, "log", "--json"), EVENTS ".jsonl");
	assert_contains(reins(EVENTS, "verify", "--json").out, "\"proven\":true");
}

static void assert_has_word(const char *json, const char *key, const char *word)
{
	_cleanup_(freep) char *pair = xasprintf("\"%s\":%s%s", key, *word ? "\"" : "", word);

	if (!strstr(json ?: "", pair))
		assert_string_equal(pair, "in some fixture");
}

static void each_op_and_field_is_in_some_fixture(void **state)
{
	_cleanup_(buffer_free) struct buffer all = { 0 };
	_cleanup_(globfree) glob_t found = { 0 };

	(void)state;
	assert_int_equal(glob("tests/fixtures/*.jsonl", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++)
		assert_ok(file_read(found.gl_pathv[i], 1 << 20, &all));
	for (size_t i = 0; i < EVENT_FIELD_COUNT; i++)
		assert_has_word(all.bytes, field_kinds[i].name, "");
	for (unsigned i = 1; i < reins__v1__op__descriptor.n_values; i++)
		assert_has_word(all.bytes, "op", event_op_name((Op)i));
	for (unsigned i = 1; i < reins__v1__verdict__descriptor.n_values; i++)
		assert_has_word(all.bytes, "verdict", event_verdict_name((Verdict)i));
	for (unsigned i = 1; i < reins__v1__protocol__descriptor.n_values; i++)
		assert_has_word(all.bytes, "proto", event_protocol_name((Protocol)i));
}

#define assert_bytes(field, literal) \
	assert_true(text_equal((struct text){ (char *)(field).data, (field).len }, TEXT(literal)))

static void version_1_keeps_a_run_s_labels_and_questions(void **state)
{
	_cleanup_(run_info_freep) RunInfo *run = NULL;

	(void)state;
	assert_ok(catalog_get(EVENTS, 0x1a2b3c4d, &run));
	assert_true(run_mode(run) == RUN_MIXED && run->has_host_layer && run->attached);
	assert_true(run->n_questions == 1 && run->questions[0] == 23);
	assert_int_equal(run->n_labels, 2);
	assert_string_equal(run->labels[0]->label, "mail");
	assert_true(run->labels[0]->seq == 14 && run->labels[0]->port == 443);
	assert_bytes(run->labels[0]->host, "mail.test");
	assert_bytes(run->labels[0]->url, "/inbox?key=***");
	assert_string_equal(run->labels[1]->op, "query");
	assert_bytes(run->labels[1]->database, "shop");
	assert_bytes(run->labels[1]->tables, "orders\0app.customers\0");
}

static void version_1_keeps_every_field(void **state)
{
	_cleanup_(run_info_freep) RunInfo *run = NULL;

	(void)state;
	assert_string_equal(read_from(FIXTURE, STORY_EVENTS + 1), "33-92");
	assert_ok(catalog_get(FIXTURE, STORY_PI, &run));
	assert_string_equal(run->agent, "pi");
	assert_string_equal(run->home, "/home/dev");
	assert_string_equal(run->workspace, "/home/dev/project");
	assert_int_equal(run->n_policies, 1);
	assert_string_equal(run->policies[0], "default");
	assert_true(run->owner == 1000 && run->pid == 800 && !run->audit);
	assert_int_equal(run->started, FIRST_TIME + NS_PER_SECOND);
	assert_int_equal(run->ended, FIRST_TIME + 30 * NS_PER_SECOND);
	assert_true(run->first_seq == 1 && run->last_seq == 30);
	assert_true(run->events == 28 && run->denials == 4 && !run->lost);
	run_info_free(take_ptr(&run));
	assert_ok(catalog_get(FIXTURE, STORY_CLAUDE, &run));
	assert_true(run->audit && run->lost == 1200 && !run->ended);
}

static void a_writer_goes_on_from_version_1(void **state)
{
	_cleanup_(freep) char *folder = folder_of(*state);
	_cleanup_(seqs_free) struct seqs segments = { 0 };

	assert_ok(directory_ensure(folder, PRIVATE_FOLDER));
	assert_ok(folder_list(FIXTURE "/journal", SEGMENT_SUFFIX, &segments));
	for (size_t i = 0; i < segments.count; i++) {
		_cleanup_(buffer_free) struct buffer content =
			content_of(segment_file(FIXTURE, segments.list[i]));

		put_content(segment_file(*state, segments.list[i]), buffer_text(&content));
	}
	fill_journal(*state, 1, 8);
	assert_string_equal(read_from(*state, STORY_EVENTS + 1), "33-100");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(version_1_gives_the_same_json),
		cmocka_unit_test(version_1_keeps_every_field),
		cmocka_unit_test(version_1_keeps_a_run_s_labels_and_questions),
		cmocka_unit_test(each_op_and_field_is_in_some_fixture),
		STATE_TEST(a_writer_goes_on_from_version_1),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
