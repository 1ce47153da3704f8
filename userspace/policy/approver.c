#include "policy/approver.h"

#include <limits.h>
#include <sys/stat.h>

#include "policy/lint.h"
#include "policy/quantity.h"

enum {
	MAX_COMMAND_WORDS = 64,
};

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
	       (!approver || (approver->n_command && approver->n_command <= MAX_COMMAND_WORDS &&
			      *approver->command[0] == '/' && *approver->folder == '/' &&
			      approver->timeout <= MAX_PATIENCE_SECONDS));
}

static void warn(const struct approver_reader *reader, node_t *node, const char *word,
		 const char *problem)
{
	warnings_add(reader->warnings, "%s:%zu: the approver's '%.64s' %s", reader->document->name,
		     node->start_mark.line + 1, word, problem);
}

static char *in_folder(const Approver *approver, const char *name)
{
	if (*name == '/')
		return xstrdup(name);
	return xasprintf("%s/%s", approver->folder, starts_with(name, "./") ? name + 2 : name);
}

/* The system's folders come first, so that no file beside the policy can pose as `python3`. */
static char *find_program(const Approver *approver, const char *name)
{
	char folders[] = APPROVER_PATH, *rest = folders;

	while (rest && !strchr(name, '/')) {
		_cleanup_(freep) char *path = xasprintf("%s/%s", strsep(&rest, ":"), name);

		if (access(path, X_OK) == 0)
			return take_ptr(&path);
	}
	return in_folder(approver, name);
}

static void note_program(const struct approver_reader *reader, node_t *node, const char *path)
{
	if (access(path, X_OK) < 0)
		warn(reader, node, path,
		     "is missing or not executable, so every question will pass to people");
	strings_take(reader->named, xstrdup(path));
}

/* Any word may name a file, even one that is not there yet, which the agent must not supply. */
static void note_argument(const struct approver_reader *reader, node_t *node,
			  const Approver *approver, const char *word)
{
	const char *name = *word != '-' ? word : strchr(word, '=');
	_cleanup_(freep) char *path = NULL;
	struct stat status;

	if (!strcmp(word, "-c") || !strcmp(word, "-e") || !strcmp(word, "-m"))
		warn(reader, node, word,
		     "may lead to files that the run can write; name a script instead");
	if (!name)
		return;
	path = in_folder(approver, name + (name != word));
	if (stat(path, &status) < 0 ? errno == ENOENT : S_ISREG(status.st_mode))
		strings_take(reader->named, take_ptr(&path));
	else if (access(path, F_OK) == 0 && S_ISDIR(status.st_mode))
		warn(reader, node, word,
		     "is a folder, whose files the guard does not protect; add a rule for them");
}

static int read_word(const struct approver_reader *reader, node_t *node, Approver *approver)
{
	_cleanup_(freep) char *word = NULL;
	const char *text;
	int err = document_text(reader->document, node, &text);

	if (err < 0)
		return err;
	if (strlen(text) >= PATH_MAX)
		return document_fail(reader->document, node,
				     "a word of a command has less than %d bytes", PATH_MAX);
	word = starts_with(text, "~/") ? xasprintf("%s%s", reader->home, text + 1) : xstrdup(text);
	if (approver->n_command) {
		note_argument(reader, node, approver, word);
		array_push(approver->command, approver->n_command, take_ptr(&word));
	} else {
		array_push(approver->command, approver->n_command, find_program(approver, word));
		note_program(reader, node, approver->command[0]);
	}
	return 0;
}

int approver_read(const struct approver_reader *reader, node_t *node, Approver **out)
{
	struct document *document = reader->document;
	const char *slash = strrchr(reader->file, '/');
	struct entry entries[KEY_COUNT] = { 0 };
	int err = document_mapping(document, node, &keys, entries);
	node_t *command = entries[KEY_COMMAND].value;
	struct stat file;

	if (err < 0)
		return err;
	if (!command || !document_count(command) || document_count(command) > MAX_COMMAND_WORDS)
		return document_fail(
			document, command ?: node,
			"an approver needs a 'command' of 1 to %d words, as in [./judge]",
			MAX_COMMAND_WORDS);
	if (!slash || stat(reader->file, &file) < 0 || !S_ISREG(file.st_mode))
		return document_fail(
			document, node,
			"an approver runs in its policy's folder; put this one in a file");
	*out = xcalloc(1, sizeof(**out));
	reins__internal__approver__init(*out);
	(*out)->folder = xstrndup(reader->file, (size_t)(slash - reader->file) ?: 1);
	if (entries[KEY_TIMEOUT].key)
		err = patience_read(document, entries[KEY_TIMEOUT].value, &(*out)->timeout);
	for (size_t i = 0; i < document_count(command) && !err; i++)
		err = read_word(reader, document_item(document, command, i), *out);
	return err;
}
