#include "support/journal_story.h"

#include "base/message.h"
#include "export/format.h"
#include "journal/json.h"
#include "replay/exported.h"

#define START(id, more) \
	"{\"seq\":1,\"time\":\"2026-01-05T10:01:03.000000000Z\",\"agent\":\"pi\",\"run\":\"" id \
	"\",\"op\":\"start\"" more "}"
#define FOLDERS ",\"path\":\"/home/ann\",\"cwd\":\"/gone\""
#define EVENT(id, seq, more) \
	"{\"seq\":" #seq \
	",\"time\":\"2026-01-05T10:01:04.000000000Z\",\"agent\":\"pi\",\"run\":\"" id "\"," more \
	"}"
#define READ(id, path) EVENT(id, 2, "\"op\":\"read\",\"path\":\"" path "\",\"verdict\":\"allow\"")
#define END(id) EVENT(id, 9, "\"op\":\"end\"")
#define RUN(id, path) START(id, FOLDERS) "\n" READ(id, path) "\n" END(id) "\n"
#define ID "0000000a"
#define RULES "version: 1\nrules:\n  - {name: closed, deny: read, path: [./a, ~/b], because: No.}\n"

static void append_event(struct buffer *out, const struct event *event, enum format format,
			 enum framing framing)
{
	format_record(out, &(struct dialect){ .format = format, .framing = framing }, event);
}

/* Returns the events that it reads as JSON, and then the cause of a failure. */
static const char *read_back(struct text content)
{
	static struct buffer out;
	_cleanup_(fclosep) FILE *file = fmemopen((char *)content.bytes, content.size, "r");
	_cleanup_(exported_closep) struct exported *exported = exported_open(file, "f");
	const struct event *event;
	int got;

	out.size = 0;
	while ((got = exported_next(exported, &event)) > 0)
		append_event(&out, event, FORMAT_JSON, FRAMING_VARINT);
	buffer_printf(&out, "%s", got < 0 ? failure() : "");
	return out.bytes;
}

static void every_field_comes_back_from_each_format(void **state)
{
	_cleanup_(buffer_free) struct buffer json = { 0 }, varint = { 0 }, be32 = { 0 };
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	struct event odd = story_sequel(OP(EXEC), "/a\\x\xff\n\"\xc3\xa9");
	const struct event *event;

	odd.argv = TEXT("a\0\0\x1b\0");
	odd.labels = TEXT("one\0two\0");
	add_names_to_story(*state);
	append_to_story(*state, &odd, 1);
	for (cursor = open_cursor(*state, 1); cursor_next(cursor, &event) > 0;) {
		append_event(&json, event, FORMAT_JSON, FRAMING_VARINT);
		append_event(&varint, event, FORMAT_PROTOBUF, FRAMING_VARINT);
		append_event(&be32, event, FORMAT_PROTOBUF, FRAMING_BE32);
	}
	assert_contains(json.bytes, "\"addrs\"");
	assert_string_equal(read_back(buffer_text(&json)), json.bytes);
	assert_string_equal(read_back(buffer_text(&varint)), json.bytes);
	assert_string_equal(read_back(buffer_text(&be32)), json.bytes);

	assert_contains(read_back((struct text){ json.bytes, json.size - 9 }), "is cut off");
	assert_contains(read_back((struct text){ varint.bytes, varint.size - 1 }), "is cut off");
	assert_contains(read_back((struct text){ be32.bytes, be32.size - 1 }), "is cut off");
}

static void spacing_and_later_fields_change_nothing(void **state)
{
	(void)state;
	assert_string_equal(read_back(TEXT(BOM START(ID, ",\"new\":[1]") "\r\n\r\n  " END(ID))),
			    START(ID, "") "\n" END(ID) "\n");
}

static void a_foreign_file_is_refused_with_its_cause(void **state)
{
	(void)state;
	assert_contains(read_back(TEXT("version: 1\n")), "f: line 1 is no event of reins");
	assert_contains(read_back(TEXT("{\n \"seq\": 1\n}\n")), "not one JSON object");
	assert_contains(read_back(TEXT("{\"class_uid\":1001}")), "it is OCSF; write it with");
	assert_contains(read_back(TEXT("{\"name\":1}")), "it lacks 'seq'");
	assert_contains(read_back(TEXT("\xff\xfe{\0")), "UTF-16");
	assert_contains(read_back(TEXT("\x1f\x8b\x08\0")), "zcat");
	assert_contains(read_back(TEXT("\x02\x08\x80")), "message 1 is no event");
	assert_contains(read_back(TEXT(START(ID, "") "\n" START("xyz", ""))),
			"line 2 is no event of reins: its 'run' is malformed");
	assert_contains(read_back(TEXT(START(ID, ",\"path\":\"\\\\q\""))),
			"its 'path' is malformed");
	assert_contains(read_back(TEXT(START(ID, ",\"port\":70000"))), "its 'port' is malformed");
}

static struct outcome replay_file(const char *state, const char *content, const char *const *more)
{
	const char *words[12] = { "replay", "--from", "events", "-p", "p.yaml" };

	assert_int_equal(chdir(state), 0);
	put_content("events", text_of(content));
	put_content("p.yaml", TEXT(RULES));
	for (size_t i = 0; more[i]; i++)
		words[5 + i] = more[i];
	return run_reins(NULL, words);
}

static void a_file_is_replayed_with_its_own_folders(void **state)
{
	struct outcome outcome = replay_file(*state, RUN(ID, "/gone/a/\\\\x1b"), WORDS(NULL));

	assert_int_equal(outcome.status, 1);
	assert_string_equal(outcome.out, "Run 0000000a of pi: 1 action, 1 verdict would change\n\n"
					 "rule closed (p.yaml:3): No.\n"
					 "  2  allow -> deny  read  ./a/\\x1b\n");
	assert_string_equal(outcome.err, "");
	outcome = replay_file(*state, RUN(ID, "/home/ann/b"), WORDS("--json"));
	assert_contains(
		outcome.out,
		"\"path\":\"/home/ann/b\",\"verdict\":\"deny\",\"rule\":\"closed\",\"source\":"
		"\"p.yaml:3\",\"because\":\"No.\",\"was\":{\"verdict\":\"allow\"},\"count\":1}\n");
	assert_contains(replay_file(*state, RUN(ID, "/gone/a"), WORDS("--audit")).out,
			"allow -> would deny");
	outcome = replay_file(*state, RUN(ID, "/else/a"), WORDS("--strict"));
	assert_int_equal(outcome.status, 0);
	assert_contains(outcome.out, "no verdict would change");
}

static void an_older_file_needs_its_folders_named(void **state)
{
	const char *older = START(ID, "") "\n" READ(ID, "/w/a") "\n" END(ID);
	struct outcome outcome = replay_file(*state, older, WORDS(NULL));

	assert_int_equal(outcome.status, 2);
	assert_contains(outcome.err, "give --workspace and --home");
	assert_int_equal(replay_file(*state, older, WORDS("--workspace=/w/", "--home=/h")).status,
			 1);
	assert_int_equal(replay_file(*state, older, WORDS("--workspace=/x", "--home=/h")).status,
			 0);
	assert_contains(replay_file(*state, older, WORDS("--home=h")).err, "absolute path");
}

static void a_name_means_its_latest_run_and_none_means_all(void **state)
{
	const char *two = RUN(ID, "/gone/a") RUN(ID, "/gone/a") RUN("0000001b", "/else");

	assert_int_equal(replay_file(*state, two, WORDS("pi")).status, 0);
	assert_contains(replay_file(*state, two, WORDS(ID)).out, "1 action, 1 verdict would");
	assert_contains(replay_file(*state, two, WORDS(NULL)).out, "./a\n\nRun 0000001b");
	assert_contains(replay_file(*state, two, WORDS("000000")).err, "give more digits");
	assert_contains(replay_file(*state, two, WORDS("nobody")).err, "has no run 'nobody'");
	assert_contains(replay_file(*state, "\n", WORDS(NULL)).err, "has no event of any run");
}

static void events_out_of_order_are_refused(void **state)
{
	const char *mixed = START(ID, FOLDERS) "\n" END(ID) "\n" READ(ID, "/gone/a") "\n" RUN(
		"0000001b", "/else");
	struct outcome outcome = replay_file(*state, mixed, WORDS(NULL));

	assert_int_equal(outcome.status, 2);
	assert_string_equal(outcome.out, "");
	assert_contains(outcome.err, "event 2 of the run 0000000a comes after event 9");
	assert_int_equal(replay_file(*state, mixed, WORDS("0000001b")).status, 0);
}

static void gaps_are_told_and_fail_a_strict_replay(void **state)
{
	const char *lossy = START(ID, FOLDERS) "\n" EVENT(ID, 2, "\"op\":\"loss\",\"lost\":7");
	struct outcome outcome = replay_file(*state, lossy, WORDS(NULL));

	assert_int_equal(outcome.status, 0);
	assert_contains(outcome.err, "lost 7 events");
	assert_contains(outcome.err, "has no end");
	assert_int_equal(replay_file(*state, lossy, WORDS("--strict")).status, 1);
}

static void a_run_of_the_journal_is_replayed_alone(void **state)
{
	struct outcome outcome = reins(*state, "replay", "pi", "-p", "secrets");

	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.out, "no rule, was rule no-force-push");
	assert_lacks(outcome.out, "id_ed25519");
	assert_lacks(outcome.out, "/srv/site");
	assert_contains(reins(*state, "replay", "pi").err, "name a policy with -p");
	assert_contains(reins(*state, "replay", "-p", "secrets").err, "name a run");
	assert_int_equal(reins(*state, "replay", "pi", "-p", "./absent.yaml").status, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY_TEST(every_field_comes_back_from_each_format),
		STORY_TEST(spacing_and_later_fields_change_nothing),
		STORY_TEST(a_foreign_file_is_refused_with_its_cause),
		STORY_TEST(a_file_is_replayed_with_its_own_folders),
		STORY_TEST(an_older_file_needs_its_folders_named),
		STORY_TEST(a_name_means_its_latest_run_and_none_means_all),
		STORY_TEST(events_out_of_order_are_refused),
		STORY_TEST(gaps_are_told_and_fail_a_strict_replay),
		STORY_TEST(a_run_of_the_journal_is_replayed_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
