#include "policy/command.h"

#include <limits.h>
#include <sys/stat.h>

#include "policy/lint.h"

enum {
	MAX_COMMAND_WORDS = 64,
};

struct draft {
	const struct command_reader *reader;
	const struct command_role *role;
	struct command_line *line;
	node_t *node; /* of the word in hand */
};

bool command_is_sound(char *const *words, size_t count, const char *folder)
{
	return count && count <= MAX_COMMAND_WORDS && *words[0] == '/' && *folder == '/';
}

static void warn(const struct draft *draft, const char *word, const char *problem)
{
	warnings_add(draft->reader->warnings, "%s:%zu: the %s's '%.64s' %s",
		     draft->reader->document->name, draft->node->start_mark.line + 1,
		     draft->role->noun, word, problem);
}

static char *in_folder(const char *folder, const char *name)
{
	if (*name == '/')
		return xstrdup(name);
	return xasprintf("%s/%s", folder, starts_with(name, "./") ? name + 2 : name);
}

/* The system's folders come first, so that no file beside the policy can pose as `python3`. */
char *command_find_program(const char *folder, const char *name)
{
	char folders[] = COMMAND_PATH, *rest = folders;

	while (rest && !strchr(name, '/')) {
		_cleanup_(freep) char *path = xasprintf("%s/%s", strsep(&rest, ":"), name);

		if (access(path, X_OK) == 0)
			return take_ptr(&path);
	}
	return in_folder(folder, name);
}

static void note_program(const struct draft *draft, const char *path)
{
	_cleanup_(freep) char *problem =
		xasprintf("is missing or not executable, so %s", draft->role->if_missing);

	if (access(path, X_OK) < 0)
		warn(draft, path, problem);
	strings_take(draft->reader->named, xstrdup(path));
}

/* Any word may name a file, even one that is not there yet, which the agent must not supply. */
static void note_argument(const struct draft *draft, const char *word)
{
	const char *name = *word != '-' ? word : strchr(word, '=');
	_cleanup_(freep) char *path = NULL;
	struct stat status;

	if (!strcmp(word, "-c") || !strcmp(word, "-e") || !strcmp(word, "-m"))
		warn(draft, word,
		     "may lead to files that the run can write; name a script instead");
	if (!name)
		return;
	path = in_folder(draft->line->folder, name + (name != word));
	if (stat(path, &status) < 0 ? errno == ENOENT : S_ISREG(status.st_mode))
		strings_take(draft->reader->named, take_ptr(&path));
	else if (access(path, F_OK) == 0 && S_ISDIR(status.st_mode))
		warn(draft, word,
		     "is a folder, whose files the guard does not protect; add a rule for them");
}

static int read_word(const struct draft *draft)
{
	const struct command_reader *reader = draft->reader;
	struct strings *words = &draft->line->words;
	_cleanup_(freep) char *word = NULL;
	const char *text;
	int err = document_text(reader->document, draft->node, &text);

	if (err < 0)
		return err;
	if (strlen(text) >= PATH_MAX)
		return document_fail(reader->document, draft->node,
				     "a word of a command has less than %d bytes", PATH_MAX);
	word = starts_with(text, "~/") ? xasprintf("%s%s", reader->home, text + 1) : xstrdup(text);
	if (words->count) {
		note_argument(draft, word);
		strings_take(words, take_ptr(&word));
	} else {
		strings_take(words, command_find_program(draft->line->folder, word));
		note_program(draft, words->list[0]);
	}
	return 0;
}

int command_read(const struct command_reader *reader, const struct command_role *role,
		 node_t *owner, node_t *node, struct command_line *out)
{
	const struct document *document = reader->document;
	const char *slash = strrchr(reader->file, '/');
	struct stat file;
	int err = 0;

	if (!node || !document_count(node) || document_count(node) > MAX_COMMAND_WORDS)
		return document_fail(document, node ?: owner,
				     "%s needs a 'command' of 1 to %d words, as in %s",
				     role->with_article, MAX_COMMAND_WORDS, role->example);
	if (!slash || stat(reader->file, &file) < 0 || !S_ISREG(file.st_mode))
		return document_fail(document, owner,
				     "%s runs in its policy's folder; put this one in a file",
				     role->with_article);
	out->folder = xstrndup(reader->file, (size_t)(slash - reader->file) ?: 1);
	for (size_t i = 0; i < document_count(node) && !err; i++)
		err = read_word(
			&(struct draft){ reader, role, out, document_item(document, node, i) });
	return err;
}
