#include "journal/standing.h"

#include "base/message.h"
#include "journal/mask.h"
#include "limits.h"

enum {
	MAX_KEPT_TEXT = 512, /* the catalog of all runs is often in memory, the journal never */
};

static void remove_element(void *array, size_t *count, size_t index, size_t size)
{
	char *element = (char *)array + index * size;

	memmove(element, element + size, (--*count - index) * size);
}

static size_t find_label(const RunInfo *run, struct text name)
{
	size_t i = 0;

	while (i < run->n_labels && !text_equal(text_of(run->labels[i]->label), name))
		i++;
	return i;
}

static void drop_label(RunInfo *run, size_t index)
{
	if (index == run->n_labels)
		return;
	message_free(run->labels[index]);
	remove_element((void *)run->labels, &run->n_labels, index, sizeof(RunLabel *));
}

static ProtobufCBinaryData kept_part(struct text text, RunLabel *label)
{
	label->truncated |= text.size > MAX_KEPT_TEXT;
	return (ProtobufCBinaryData){ text.size > MAX_KEPT_TEXT ? MAX_KEPT_TEXT : text.size,
				      (uint8_t *)text.bytes };
}

static void add_label(RunInfo *run, const struct event *event)
{
	_cleanup_(freep) char *name = text_to_string(event->label);
	_cleanup_(freep) char *op = text_to_string(event->what);
	_cleanup_(buffer_free) struct buffer url = { 0 };
	RunLabel label = REINS__INTERNAL__RUN_LABEL__INIT;

	if (find_label(run, event->label) < run->n_labels || run->n_labels >= MAX_LABELS)
		return;
	label.label = name;
	label.op = op;
	label.seq = event->cause ?: event->seq;
	label.time = event->time;
	label.pid = event->actor.process.pid;
	label.truncated = event->truncated;
	label.exe = kept_part(event->actor.exe, &label);
	label.path = kept_part(event->path, &label);
	label.host = kept_part(event->host, &label);
	label.method = kept_part(event->method, &label);
	mask_url(event->url, &url);
	label.url = kept_part(buffer_text(&url), &label);
	label.aws = kept_part(event->aws, &label);
	label.statement = kept_part(event->statement, &label);
	label.tables = kept_part(event->tables, &label);
	label.sql = kept_part(event->sql, &label);
	label.database = kept_part(event->database, &label);
	label.rule = kept_part(event->rule, &label);
	label.protocol = event->protocol;
	label.address = (ProtobufCBinaryData){ sizeof(event->address), (uint8_t *)event->address };
	label.port = event->port;
	/* Not array_push(), since protobuf-c may have made the array. */
	run->labels = (RunLabel **)xreallocarray((void *)run->labels, run->n_labels + 1,
						 sizeof(RunLabel *));
	run->labels[run->n_labels++] = message_copy(&label);
}

static struct text text_in(ProtobufCBinaryData data)
{
	return (struct text){ (const char *)data.data, data.len };
}

struct event label_event(const RunLabel *label)
{
	struct event event = {
		.time = label->time,
		.actor = { .process.pid = label->pid, .exe = text_in(label->exe) },
		.op = REINS__V1__OP__OP_LABEL,
		.truncated = label->truncated,
		.rule = text_in(label->rule),
		.path = text_in(label->path),
		.port = (uint16_t)label->port,
		.protocol = (Protocol)label->protocol,
		.host = text_in(label->host),
		.what = text_of(label->op),
		.label = text_of(label->label),
		.cause = label->seq,
		.method = text_in(label->method),
		.url = text_in(label->url),
		.aws = text_in(label->aws),
		.statement = text_in(label->statement),
		.tables = text_in(label->tables),
		.sql = text_in(label->sql),
		.database = text_in(label->database),
	};

	if (label->address.len == sizeof(event.address))
		memcpy(event.address, label->address.data, sizeof(event.address));
	return event;
}

static size_t find_question(const RunInfo *run, uint64_t question)
{
	size_t i = 0;

	while (i < run->n_questions && run->questions[i] != question)
		i++;
	return i;
}

bool run_waits_for(const RunInfo *run, uint64_t question)
{
	return find_question(run, question) < run->n_questions;
}

static void drop_question(RunInfo *run, size_t index)
{
	if (index < run->n_questions)
		remove_element(run->questions, &run->n_questions, index, sizeof(*run->questions));
}

static void add_question(RunInfo *run, uint64_t question)
{
	/* The kernel holds no more calls, so the oldest has lost its answer. */
	if (run->n_questions >= MAX_HOLDS)
		drop_question(run, 0);
	run->questions =
		xreallocarray(run->questions, run->n_questions + 1, sizeof(*run->questions));
	run->questions[run->n_questions++] = question;
}

void standing_take(RunInfo *run, const struct event *event)
{
	switch (event->op) {
	case REINS__V1__OP__OP_LABEL:
		add_label(run, event);
		break;
	case REINS__V1__OP__OP_RELEASE:
		drop_label(run, find_label(run, event->label));
		break;
	case REINS__V1__OP__OP_ANSWER:
		drop_question(run, find_question(run, event->ask));
		break;
	case REINS__V1__OP__OP_END:
		run->n_questions = 0;
		break;
	default:
		if (event_is_question(event))
			add_question(run, event->seq);
	}
}
