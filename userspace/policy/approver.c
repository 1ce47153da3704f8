#include "policy/approver.h"

#include "policy/quantity.h"

enum key {
	KEY_COMMAND,
	KEY_TIMEOUT,
	KEY_COUNT,
};

static const char *const key_words[] = { "command", "timeout" };
static const struct vocabulary keys = { "key", key_words, KEY_COUNT, KEY_COUNT };

int patience_read(const struct document *document, node_t *node, uint32_t *out)
{
	uint64_t seconds;
	int err = quantity_read(document, node, &measure_time, &seconds);

	if (err < 0)
		return err;
	if (seconds > MAX_PATIENCE_SECONDS)
		return document_fail(document, node, "a question can wait 7d at most");
	*out = (uint32_t)seconds;
	return 0;
}

bool asking_is_sound(const Layer *layer)
{
	const Approver *approver = layer->approver;

	return layer->ask_timeout <= MAX_PATIENCE_SECONDS &&
	       (!approver ||
		(command_is_sound(approver->command, approver->n_command, approver->folder) &&
		 approver->timeout <= MAX_PATIENCE_SECONDS));
}

int approver_read(const struct command_reader *reader, node_t *node, Approver **out)
{
	static const struct command_role role = { "approver", "an approver", "[./judge]",
						  "every question will pass to people" };
	struct entry entries[KEY_COUNT] = { 0 };
	struct command_line line = { 0 };
	int err = document_mapping(reader->document, node, &keys, entries);

	if (err < 0)
		return err;
	err = command_read(reader, &role, node, entries[KEY_COMMAND].value, &line);
	*out = xcalloc(1, sizeof(**out));
	reins__internal__approver__init(*out);
	(*out)->command = line.words.list;
	(*out)->n_command = line.words.count;
	(*out)->folder = line.folder;
	if (!err && entries[KEY_TIMEOUT].key)
		err = patience_read(reader->document, entries[KEY_TIMEOUT].value, &(*out)->timeout);
	return err;
}
