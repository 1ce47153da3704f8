/*
 * Writes a state folder with every op under every verdict, in every shape and with text that is
 * meant to break a format. It prints each text as "SEQ FIELD HEX", for a test to compare with.
 *
 *   specimens STATE_DIR SEED
 */
#include "support/journal_kit.h"

#include <inttypes.h>

#include "sql/kind.h"

enum {
	VERDICTS = VERDICT(KILL) + 1,
	TEXTS = 32,
};

enum shape {
	SHAPE_BARE, /* no field but the op and the verdicts */
	SHAPE_PLAIN,
	SHAPE_UNIX,
	SHAPE_FULL, /* also fields that the op has no use for */
	SHAPES,
};

struct specimen {
	uint64_t seed;
	struct event event;
	size_t count;
	struct buffer texts[TEXTS];
	const char *names[TEXTS];
};

static struct text draw_text(struct specimen *specimen, const char *name)
{
	const struct text pieces[] = {
		TEXT("\n"),
		TEXT("\r\n"),
		TEXT("\""),
		TEXT("\\"),
		TEXT("\\x41"),
		TEXT("\\u0022"),
		TEXT("\0"),
		TEXT("\xff"),
		TEXT("\xc3"),
		TEXT("\xc0\xaf"),
		TEXT("\xed\xa0\x80"),
		TEXT("\xf4\x90\x80\x80"),
		TEXT("\xe2\x80\xa8"),
		TEXT("\xc2\x85"),
		TEXT("\x1b[2J"),
		TEXT("é"),
		TEXT("🐎"),
		TEXT("/"),
		TEXT(","),
		TEXT(" "),
		TEXT("%s%n"),
		TEXT("\",\"verdict\":\"allow"),
		TEXT("\"}\n{\"seq\":1}"),
		TEXT("\x60\x01"),
		TEXT("a-run-of-plain-text-that-fills-words"),
	};
	struct buffer *text = &specimen->texts[specimen->count];

	specimen->names[specimen->count++] = name;
	text->size = 0;
	do {
		uint64_t choice = draw(&specimen->seed);

		if (choice % 8)
			buffer_add(text, pieces[choice / 8 % ARRAY_SIZE(pieces)]);
		else
			buffer_append(text, &(uint8_t){ (uint8_t)(choice >> 8) }, 1);
	} while (draw(&specimen->seed) % 5);
	return buffer_text(text);
}

#define DRAW(field) (event->field = draw_text(specimen, #field))

static void add_actor(struct specimen *specimen)
{
	struct actor *actor = &specimen->event.actor;

	actor->run = (uint32_t)draw(&specimen->seed) | 1;
	actor->uid = draw(&specimen->seed) % 2 * 1000;
	actor->process = (struct process_id){ 1, 812, draw(&specimen->seed) };
	actor->parent = (struct process_id){ 1, 800, draw(&specimen->seed) };
	actor->agent = draw_text(specimen, "agent");
	actor->exe = draw_text(specimen, "exe");
}

static void add_program(struct specimen *specimen)
{
	struct event *event = &specimen->event;

	DRAW(argv), DRAW(cwd), DRAW(called_as), DRAW(interpreter);
	event->anonymous = draw(&specimen->seed) % 2;
}

static void add_endpoint(struct specimen *specimen)
{
	static const uint8_t addrs[][16] = { { [10] = 255, 255, 192, 0, 2, 1 },
					     { 0x20, 1, 0xd, 0xb8, [15] = 1 } };
	struct event *event = &specimen->event;

	DRAW(host);
	if (event->op == OP(DNS) && draw(&specimen->seed) % 2)
		event->addrs = (struct text){ (const char *)addrs, sizeof(addrs) };
	if (event->op == OP(DNS))
		return;
	event->protocol = (Protocol)(1 + draw(&specimen->seed) % PROTOCOL(OTHER));
	memcpy(event->address, addrs[draw(&specimen->seed) % 2], sizeof(event->address));
	event->port = (uint16_t)draw(&specimen->seed);
	event->sent = draw(&specimen->seed) >> 24;
	event->received = draw(&specimen->seed) % 2;
}

static void add_request(struct specimen *specimen)
{
	static const char *const methods[] = { "CONNECT", "DELETE", "GET",   "HEAD", "OPTIONS",
					       "POST",	  "PUT",    "TRACE", "PATCH" };
	static const char *const urls[] = { "/a?b=1?c", "/a?", "*" };
	static size_t count;
	struct event *event = &specimen->event;

	if (count++ % 2) {
		DRAW(method), DRAW(url), DRAW(aws);
	} else {
		event->method = text_of(methods[count / 2 % ARRAY_SIZE(methods)]);
		event->url = text_of(urls[draw(&specimen->seed) % ARRAY_SIZE(urls)]);
		event->aws = text_of(draw(&specimen->seed) % 2 ? "ec2:Run:Instances" : "");
	}
	DRAW(credential), DRAW(body);
	event->status = draw(&specimen->seed) % 3 * 201;
}

static void add_query(struct specimen *specimen)
{
	static size_t count;
	struct event *event = &specimen->event;

	if (count++ % 2)
		DRAW(statement);
	else
		event->statement = text_of(sql_kind_names[count / 2 % (SQL_KIND_COUNT + 1)]);
	DRAW(tables), DRAW(sql), DRAW(database);
}

static void add_context(struct specimen *specimen)
{
	struct event *event = &specimen->event;

	DRAW(label), DRAW(by);
	event->cause = draw(&specimen->seed) >> 24;
	event->ask = draw(&specimen->seed) % 3;
}

static void fill(struct specimen *specimen, enum shape shape)
{
	struct event *event = &specimen->event;
	bool full = shape == SHAPE_FULL;
	Op op = event->op;

	add_actor(specimen);
	DRAW(rule), DRAW(because);
	event->truncated = full;
	event->masked = full;
	event->lost = draw(&specimen->seed) % 3;
	event->exit_code = draw(&specimen->seed) % 2;
	event->signal = op == OP(EXIT) && full ? 9 : 0;
	if (shape == SHAPE_UNIX)
		event->protocol = PROTOCOL(UNIX);
	else if (full || op == OP(DNS) || event_is_gateways(event) ||
		 (op >= OP(CONNECT) && op <= OP(CLOSE)))
		add_endpoint(specimen);
	if (shape != SHAPE_PLAIN || op <= OP(SYMLINK) || op == OP(EXEC) || op == OP(GUARD))
		DRAW(path);
	if (full || op == OP(EXEC))
		add_program(specimen);
	if (full || (op == OP(REQUEST) && shape == SHAPE_PLAIN))
		add_request(specimen);
	if (full || (op == OP(QUERY) && shape == SHAPE_PLAIN))
		add_query(specimen);
	if (full)
		DRAW(to), DRAW(what), DRAW(cgroup), DRAW(digest), DRAW(labels), DRAW(tool_call);
	if (full || op >= OP(LABEL))
		add_context(specimen);
}

static void append(struct journal *journal, struct specimen *specimen)
{
	uint64_t seq = journal_append(journal, &specimen->event);

	for (size_t i = 0; i < specimen->count; i++) {
		printf("%" PRIu64 " %s ", seq, specimen->names[i]);
		for (size_t at = 0; at < specimen->texts[i].size; at++)
			printf("%02x", (uint8_t)specimen->texts[i].bytes[at]);
		putchar('\n');
	}
}

static void append_op(struct journal *journal, struct specimen *specimen, Op op)
{
	for (unsigned kind = 0; kind < VERDICTS * VERDICTS * SHAPES; kind++) {
		specimen->count = 0;
		specimen->event = (struct event){
			.time = FIRST_TIME + draw(&specimen->seed) % NS_PER_SECOND,
			.op = op,
			.verdict = (Verdict)(kind / SHAPES % VERDICTS),
			.would = (Verdict)(kind / SHAPES / VERDICTS),
		};
		if (kind % SHAPES != SHAPE_BARE)
			fill(specimen, (enum shape)(kind % SHAPES));
		append(journal, specimen);
	}
}

static int write_specimens(const char *state_dir, uint64_t seed)
{
	_cleanup_(journal_closep) struct journal *journal = NULL;
	struct specimen specimen = { .seed = seed };
	struct journal_recovery recovery;
	int err = journal_open(state_dir, &journal, &recovery);

	for (unsigned op = 1; !err && op < reins__v1__op__descriptor.n_values; op++) {
		if (op != OP(CHECKPOINT))
			append_op(journal, &specimen, (Op)op);
		err = journal_flush(journal, (struct bookmark){ 0 });
		if (!err)
			err = journal_sign(journal);
	}
	for (size_t i = 0; i < TEXTS; i++)
		buffer_free(&specimen.texts[i]);
	return err;
}

int main(int argc, char **argv)
{
	int err = argc == 3 ? write_specimens(argv[1], strtoull(argv[2], NULL, 0))
			    : fail(-EINVAL, "name a state folder and a seed");

	if (err < 0)
		say("%s", failure());
	return err < 0;
}
