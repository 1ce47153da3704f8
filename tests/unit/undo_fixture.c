/*
 * tests/fixtures/undone-v1 is the state folder of a daemon of version 1. A run with two folders and
 * a tool call changed eight paths, a person edited one of them, and the run was undone and redone.
 * Every later release must open it, so never make it again.
 */
#include "support/journal_story.h"
#include "support/store_kit.h"

#define FIXTURE "tests/fixtures/undone-v1"

enum {
	RUN = 0x58cd2c9e,
};

static int copy_fixture(void **state)
{
	assert_ok(make_site(state));
	assert_ok(fchdir(site.origin));
	shell("cp -r " FIXTURE "/* '%1$s' && cp " FIXTURE "/undo/0/* '%1$s/store'", site.top);
	reopen_store(0);
	return 0;
}

static void the_journal_and_the_store_give_the_same_patch(void **state)
{
	_cleanup_(buffer_free) struct buffer want = content_of(FIXTURE ".patch");
	struct outcome got = reins(site.top, "diff", "job");

	(void)state;
	assert_string_equal(got.err, "");
	assert_string_equal(got.out, want.bytes);
	assert_contains(reins(site.top, "verify", "--json").out, "\"proven\":true");
	assert_contains(reins(site.top, "report", "job", "--json").out,
			"\"lost\":0,\"complete\":true");
}

static int read_content(void *count, const char *path, const struct entry *before,
			const struct entry *after)
{
	BUFFER(content);

	(void)path, (void)before;
	++*(size_t *)count;
	return store_read(site.store, &after->content, &content);
}

static void every_snapshot_opens_whole(void **state)
{
	_cleanup_(message_freep) Timeline *timeline = NULL;
	unsigned causes = 0;

	(void)state;
	assert_ok(timeline_load(site.store, RUN, &timeline));
	assert_int_equal(timeline->n_folders, 2);
	for (size_t i = 0; i < timeline->n_snapshots; i++) {
		size_t count = 0;

		causes |= 1U << timeline->snapshots[i]->cause;
		for (size_t folder = 0; folder < timeline->n_folders; folder++) {
			struct entry root = { 0 };

			assert_ok(snapshot_root(timeline->snapshots[i], folder, &root));
			assert_ok(tree_compare(site.store, "", &(struct entry){ 0 }, &root,
					       read_content, &count));
		}
		assert_int_equal(count, 10);
	}
	/* Nothing had changed when the tool call began. */
	assert_int_equal(causes | 1U << CAUSE(TOOL_CALL), (2U << CAUSE(AFTER_UNDO)) - 1);
}

static void an_undo_and_a_redo_keep_their_plans(void **state)
{
	_cleanup_(message_freep) Timeline *timeline = NULL;
	BUFFER(plans);

	(void)state;
	assert_ok(timeline_load(site.store, RUN, &timeline));
	for (size_t i = 0; i < timeline->n_snapshots; i++) {
		const Reins__Internal__Reversal *plan = timeline->snapshots[i]->reversal;
		size_t merges = 0, moves = 0;

		for (size_t j = 0; plan && j < plan->n_intents; j++) {
			merges += plan->intents[j]->is_merged;
			moves += plan->intents[j]->moved_from.len != 0;
		}
		if (plan)
			buffer_printf(&plans, "%s of %zu, %zu merged, %zu moved; ",
				      plan->is_redo ? "redo" : "undo", plan->n_intents, merges,
				      moves);
	}
	assert_string_equal(plans.bytes,
			    "undo of 8, 1 merged, 1 moved; redo of 8, 0 merged, 1 moved; ");
}

int main(void)
{
#define TEST(test) cmocka_unit_test_setup_teardown(test, copy_fixture, remove_site)
	const struct CMUnitTest tests[] = {
		TEST(the_journal_and_the_store_give_the_same_patch),
		TEST(every_snapshot_opens_whole),
		TEST(an_undo_and_a_redo_keep_their_plans),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
