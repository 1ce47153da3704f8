#include "daemon/repeats.h"

#include "daemon/tool_calls.h"
#include "journal/dictionary.h"

enum {
	PLACES = 256,
	AFTER_TIME = offsetof(struct record, actor),
};

static struct original places[PLACES];
static uint64_t era = 1;

static struct text take_path(struct text *fields)
{
	struct field_header first;

	if (fields->size < sizeof(first))
		return (struct text){ 0 };
	memcpy(&first, fields->bytes, sizeof(first));
	if (first.field != FIELD_PATH || first.size > fields->size - sizeof(first))
		return (struct text){ 0 };
	text_take(fields, sizeof(first));
	return text_take(fields, first.size);
}

bool repeat_find(struct text record, struct sighting *out)
{
	const struct record *head = (const struct record *)record.bytes;
	const struct original *known;
	uint64_t hash;

	out->head = head;
	out->rest = (struct text){ (const char *)(head + 1), record.size - sizeof(*head) };
	out->path = take_path(&out->rest);
	hash = head->actor.pid * 37 + head->rule * 5 + head->op;
	if (out->rest.size)
		hash = text_hash(hash, out->rest);
	known = out->place = &places[hash % PLACES];
	return known->era == era &&
	       memcmp(&known->head->actor, &head->actor, sizeof(*head) - AFTER_TIME) == 0 &&
	       text_equal(known->rest, out->rest);
}

/* Does the daemon do nothing about such a record but store and count it, whatever its path? */
static bool is_routine(const struct ring_record *record, const struct run *run)
{
	const struct record *head = record->head;
	const struct text *fields = record->fields;
	bool is_on_network = head->op >= OP_CONNECT && head->op <= OP_CLOSE;

	return (head->op <= OP_SYMLINK || is_on_network) && !(head->verdict | head->would) &&
	       !(fields[FIELD_SOCKET].size | fields[FIELD_ADDRESSES].size |
		 fields[FIELD_GAIN].size | fields[FIELD_HOLD].size | fields[FIELD_QUESTION].size) &&
	       !(run->archive && op_changes_file((Op)head->op)) &&
	       !tool_calls_overlap(run->tool_calls);
}

void repeat_expect(const struct sighting *sighting, const struct ring_record *record,
		   struct run *run, struct event_form form)
{
	/* It may give the process another program's name, or another tool call. */
	if (record->head->op == OP_EXEC)
		repeats_forget();
	else if (run && is_routine(record, run) &&
		 record->fields[FIELD_PATH].bytes == sighting->path.bytes)
		*sighting->place =
			(struct original){ record->head, sighting->rest, era, run, form };
}

void repeats_forget(void)
{
	era++;
}
