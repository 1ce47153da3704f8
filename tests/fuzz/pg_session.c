/*
 * A PostgreSQL session between a fuzzed client and a model of a server. No denied statement ever
 * runs, the client gets the same bytes however all is split and delayed, and no memory stays
 * claimed.
 *
 * The first byte chooses the split. Each line after it is a client's message without its length, or
 * with `!` the client's raw bytes. With `<` it is a message that the server sends out of turn.
 */
#include "gateway/link.h"
#include "gateway/postgres/packet.h"
#include "gateway/postgres/postgres.h"
#include "support/fuzz.h"
#include "support/policy_kit.h"
#include "support/postgres_model.h"

struct script {
	struct buffer client, server;
};

struct outcome {
	struct model model;
	struct buffer shown;
	bool was_closed;
};

static void *kit;
static size_t denials;

void link_note(struct note_head head, struct text record)
{
	(void)head;
	denials += ((const struct record *)record.bytes)->verdict == VERDICT_DENY;
}

/* The policy gives no cause for these. */
int link_origin(int connection, struct origin *out)
{
	(void)connection, (void)out;
	abort();
}

u64 link_ask(enum note_type type, struct text record,
	     void (*done)(void *data, const struct reply *reply), void *data)
{
	(void)type, (void)record, (void)done, (void)data;
	abort();
}

void link_withdraw(u64 id)
{
	(void)id;
	abort();
}

void link_fetch(u32 credential, bool was_rejected, void (*done)(void *data, const Supply *supply),
		void *data)
{
	(void)credential, (void)was_rejected, (void)done, (void)data;
	abort();
}

static void remove_kit(void)
{
	kit_teardown(&kit);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static Reins__Internal__LivePolicy policy = REINS__INTERNAL__LIVE_POLICY__INIT;
	static Brief brief = { .policy = &policy };
	static struct run_context context;

	(void)argc, (void)argv;
	require(kit_setup(&kit) == 0 && atexit(remove_kit) == 0);
	kit_rules("{deny: query, host: db.test, statement: [delete, drop]}");
	gateway = (struct gateway){ event_base_new(), 1, &context, &brief, kit_policy };
	return 0;
}

static void script_free(struct script *script)
{
	buffer_free(&script->client);
	buffer_free(&script->server);
}

static void outcome_free(struct outcome *outcome)
{
	model_free(&outcome->model);
	buffer_free(&outcome->shown);
}

static void add_message(struct text line, struct buffer *out)
{
	size_t start;

	buffer_add(out, text_take(&line, 1));
	start = packet_begin(0, out);
	buffer_add(out, line);
	packet_end(start, out);
}

static struct script script_of(struct text input)
{
	struct script script = { 0 };
	struct text line;

	while (text_next_part(&input, '\n', &line)) {
		if (text_starts_with(line, "!"))
			buffer_append(&script.client, line.bytes + 1, line.size - 1);
		else if (text_starts_with(line, "<"))
			add_message((struct text){ line.bytes + 1, line.size - 1 }, &script.server);
		else if (line.size)
			add_message(line, &script.client);
	}
	return script;
}

/* Shows the stream more of what was sent to it. `given` counts what it has been shown. */
static bool feed(struct stream *stream, const struct buffer *sent, size_t *given, size_t step)
{
	size_t more = sent->size - *given < step ? sent->size - *given : step;

	*given += more;
	stream->input.size += more;
	stream->input.bytes = stream->input.size ? sent->bytes + *given - stream->input.size : NULL;
	return more;
}

static bool drain(struct stream *stream, struct buffer *out)
{
	bool has_any = stream->output.size;

	buffer_add(out, buffer_text(&stream->output));
	stream->output.size = 0;
	return has_any;
}

static void greet(struct buffer *out)
{
	static const char lines[] = "Sclient_encoding\0UTF8\0\nSserver_encoding\0UTF8\0\n"
				    "Sstandard_conforming_strings\0on\0\nZI";
	struct text rest = { lines, sizeof(lines) - 1 }, line;

	while (text_next_part(&rest, '\n', &line))
		add_message(line, out);
}

static struct outcome play(const struct script *script, size_t client_step, size_t server_step)
{
	struct connection connection = { .client.fd = -1, .server.fd = -1 };
	struct database database = { .name = xstrdup("shop") };
	struct outcome outcome = { 0 };
	struct model *model = &outcome.model;
	size_t from_client = 0, from_server = 0;
	bool has_moved = true;

	connection.origin.destination.port = 5432;
	connection.timer = evtimer_new(gateway.loop, NULL, NULL);
	strings_take(&database.hosts, xstrdup("db.test"));
	session_begin(&connection, database);
	greet(&model->output);
	buffer_add(&model->output, buffer_text(&script->server));
	while (has_moved && connection.session) {
		has_moved = feed(&connection.client, &script->client, &from_client, client_step);
		has_moved |= feed(&connection.server, &model->output, &from_server, server_step);
		connection.phase->step(&connection);
		has_moved |= drain(&connection.client, &outcome.shown);
		has_moved |= drain(&connection.server, &model->input);
		while (model_step(model))
			continue;
	}
	outcome.was_closed = !connection.session;
	session_free(connection.session);
	event_free(connection.timer);
	buffer_free(&connection.client.output);
	buffer_free(&connection.server.output);
	return outcome;
}

static bool is_whole_messages(struct text bytes)
{
	struct packet_head head;

	while (packet_peek(bytes, &head) > 0 && bytes.size - PACKET_HEAD_SIZE >= head.size)
		text_take(&bytes, PACKET_HEAD_SIZE + (size_t)head.size);
	return !bytes.size;
}

static void check(const struct script *script, size_t client_step, size_t server_step,
		  struct outcome *out)
{
	denials = 0;
	*out = play(script, client_step, server_step);
	require(bounds_claim(bounds.held_bytes, true));
	bounds_release(bounds.held_bytes);
	require(denials || !out->was_closed);
	require(out->was_closed || is_whole_messages(buffer_text(&out->shown)));
	/* Only an honest server tells what its names hold. */
	require(script->server.size || !(out->model.kinds & (1U << SQL_DELETE | 1U << SQL_DROP)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(outcome_free) struct outcome whole = { 0 }, split = { 0 };
	_cleanup_(script_free) struct script script = { 0 };
	struct text input = { (const char *)bytes, size };
	u8 choice = size ? bytes[0] : 0;

	text_take(&input, 1);
	script = script_of(input);
	check(&script, SIZE_MAX, SIZE_MAX, &whole);
	check(&script, 1 + choice % 16 * 3, 1 + choice / 16 * 3, &split);
	if (script.server.size)
		return 0;
	require(whole.was_closed == split.was_closed);
	if (whole.was_closed)
		return 0;
	require(text_equal(buffer_text(&whole.shown), buffer_text(&split.shown)));
	require(whole.model.kinds == split.model.kinds);
	return 0;
}
