/*
 * The input is an exported file. Whatever is read from it can be replayed, and comes back the same
 * from its JSON.
 */
#include "replay/exported.h"
#include "base/file.h"
#include "journal/json.h"
#include "replay/replay.h"
#include "support/fuzz.h"

static Layer *layer;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const char rules[] =
		"{version: 1, rules: [{label: seen, after: read, path: ./data},"
		"{allow: write, limit: 1/hour}, {ask: write}, {allow: read, by: ssh},"
		"{deny: read, path: '*.pem', type: file}, {deny: exec, args: ['-f*']},"
		"{deny: connect, when: seen}, {deny: listen, socket: '@*'},"
		"{deny: request, host: a.test, url: '/a*b', params: {to: eve}},"
		"{deny: request, aws: 'ec2:*'}, {deny: query, host: db.test, table: t}]}";
	const struct policy_context context = { .home = "/h", .workspace = "/w" };
	char name[] = "/tmp/reins-fuzz-XXXXXX";
	_cleanup_(closep) int fd = mkstemp(name);

	(void)argc;
	(void)argv;
	require(write_all(fd, rules, strlen(rules)) == 0);
	require(layer_load(name, &context, &layer, NULL) == 0);
	return unlink(name);
}

static void require_round_trip(const struct event *event)
{
	_cleanup_(buffer_free) struct buffer first = { 0 }, second = { 0 };
	_cleanup_(fclosep) FILE *file = NULL;
	_cleanup_(exported_closep) struct exported *exported = NULL;

	event_append_json(&first, event);
	file = fmemopen(first.bytes, first.size, "r");
	exported = exported_open(file, "json");
	/* Protobuf has room for values that JSON cannot have. */
	if (exported_next(exported, &event) <= 0)
		return;
	event_append_json(&second, event);
	require(text_equal(buffer_text(&first), buffer_text(&second)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(fclosep) FILE *file = size ? fmemopen((void *)bytes, size, "r") : NULL;
	_cleanup_(exported_closep) struct exported *exported = exported_open(file, "input");
	_cleanup_(replay_closep) struct replay *replay = NULL;
	const struct event *event;

	while (file && exported_next(exported, &event) > 0) {
		require(replay || replay_open(&layer, 1, &replay) == 0);
		require_round_trip(event);
		replay_event(replay, event);
	}
	if (replay)
		replay_finish(replay);
	return 0;
}
