/* Each record makes its own event, however much it is like an earlier one. */
#include "support/journal_kit.h"

#include "daemon/tool_calls.h"
#include "support/recorder_kit.h"

enum {
	PROCESSES = 3,
};

static struct cursor *cursor;
static void *state_dir;

static int start(void **state)
{
	(void)state;
	return make_state(&state_dir) ?: start_recorder(state_dir) ?: cursor_open(state_dir, 0, &cursor);
}

static int stop(void **state)
{
	(void)state;
	cursor_close(cursor);
	return remove_state(&state_dir);
}

static struct record head_of(u32 pid, enum op op)
{
	return (struct record){ .actor = { .start = 1, .program = 1, .run = RUN, .pid = pid },
				.rule = NO_RULE,
				.op = op,
				.flags = RECORD_JUDGED };
}

static void act(struct record head, const char *path)
{
	add_field(FIELD_PATH, text_of(path));
	produce(&head);
}

static const struct event *next_event(void)
{
	const struct event *event;

	assert_ok(recorder_flush());
	assert_int_equal(cursor_next(cursor, &event), 1);
	return event;
}

#define assert_text(text, string) assert_true(text_equal(text, text_of(string)))

struct deed {
	struct record head;
	char path[32], to[32];
	u16 port;
};

/* From few values, so that most are like an earlier one in all but one of them. */
static struct deed deed_from(uint64_t *seed)
{
	static const enum op ops[] = { OP_READ, OP_READ, OP_WRITE, OP_RENAME, OP_CONNECT };
	struct deed deed = { .head = head_of(1 + draw(seed) % PROCESSES,
					     ops[draw(seed) % ARRAY_SIZE(ops)]) };

	if (draw(seed) % 500 == 0)
		deed.head.op = OP_EXEC;
	else if (draw(seed) % 20 == 0)
		deed.head.verdict = VERDICT_DENY;
	deed.head.actor.uid = draw(seed) % 2;
	if (deed.head.op == OP_CONNECT)
		deed.port = (u16)(1 + draw(seed) % 300);
	else
		(void)snprintf(deed.path, sizeof(deed.path), "/%d/%d", (int)(draw(seed) % 3),
			       (int)(draw(seed) % 50));
	if (deed.head.op == OP_RENAME)
		(void)snprintf(deed.to, sizeof(deed.to), "/%d", (int)(draw(seed) % 2));
	return deed;
}

static void produce_deed(const struct deed *deed, bool path_comes_last)
{
	if (*deed->path && !path_comes_last)
		add_field(FIELD_PATH, text_of(deed->path));
	if (*deed->to)
		add_field(FIELD_TO, text_of(deed->to));
	if (deed->port)
		add_field(FIELD_ENDPOINT, text_of_value(&(struct endpoint){ .port = deed->port }));
	if (*deed->path && path_comes_last)
		add_field(FIELD_PATH, text_of(deed->path));
	produce(&deed->head);
}

static void random_records_keep_every_field_and_count(void **state)
{
	const unsigned count = 20000; /* three blocks, in one reading of the ring */
	const RunInfo *run = run_find(RUN)->info;
	char programs[1 + PROCESSES][32] = { 0 };
	uint64_t seed = 1, denials = 0, time = 0;

	(void)state;
	for (unsigned i = 0; i < count; i++) {
		struct deed deed = deed_from(&seed);

		deed.head.time = i;
		deed.head.actor.parent_pid = PROCESSES + 1;
		produce_deed(&deed, i % 7 == 0);
	}
	seed = 1;
	for (unsigned i = 0; i < count; i++) {
		const struct deed deed = deed_from(&seed);
		const struct event *event = next_event();
		char *program = programs[deed.head.actor.pid];

		if (deed.head.op == OP_EXEC)
			memcpy(program, deed.path, sizeof(deed.path));
		time = i ? time + 1 : event->time;
		denials += deed.head.verdict == VERDICT_DENY;
		assert_int_equal(event->time, time);
		assert_int_equal(event->op, deed.head.op);
		assert_int_equal(event->verdict, deed.head.verdict + 1);
		assert_int_equal(event->actor.process.pid, deed.head.actor.pid);
		assert_int_equal(event->actor.uid, deed.head.actor.uid);
		assert_int_equal(event->port, deed.port);
		assert_text(event->actor.exe, program);
		assert_text(event->path, deed.path);
		assert_text(event->to, deed.to);
	}
	assert_int_equal(run->events, count);
	assert_int_equal(run->denials, denials);
}

static void like_records_go_to_the_tool_call_of_their_time_and_path(void **state)
{
	struct tool_calls **calls = &run_find(RUN)->tool_calls;
	static const char *const expected[] = { "", "one", "one", "one", "two", "" };
	const struct record head = head_of(9, OP_READ);

	(void)state;
	act(head, "/a");
	assert_ok(recorder_catch_up());
	tool_call_begin(calls, "one", "a");
	act(head, "/a");
	act(head, "/b");
	assert_ok(recorder_catch_up());
	tool_call_begin(calls, "two", "b");
	act(head, "/a");
	act(head, "/b");
	act(head, "/c");
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_text(next_event()->tool_call, expected[i]);
	tool_calls_free(take_ptr(calls));
}

static void each_of_like_records_tells_of_the_label_that_it_set(void **state)
{
	(void)state;
	for (int i = 0; i < 2; i++) {
		add_field(FIELD_GAIN, text_of_value(&(struct gain){ .labels = 1 }));
		produce((struct record[]){ head_of(9, OP_READ) });
	}
	for (int i = 0; i < 2; i++) {
		assert_int_equal(next_event()->op, OP_READ);
		assert_int_equal(next_event()->op, OP(LABEL));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_records_keep_every_field_and_count),
		cmocka_unit_test(like_records_go_to_the_tool_call_of_their_time_and_path),
		cmocka_unit_test(each_of_like_records_tells_of_the_label_that_it_set),
	};

	return cmocka_run_group_tests(tests, start, stop);
}
