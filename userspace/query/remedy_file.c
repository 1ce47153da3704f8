/* The rules that name files: by `path`, `program` or `socket`. */
#include <ctype.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/path.h"
#include "base/string_list.h"
#include "policy/pattern.h"
#include "policy/rule.h"
#include "query/remedy_draft.h"

/* What the thing at a path may be. A plain pattern would cover all beneath a folder. */
enum {
	KIND_FILE = 1 << 0,
	KIND_FOLDER = 1 << 1,
	KIND_LINK = 1 << 2, /* the action does not follow a symlink */
};

static bool check_spelling(struct remedy *remedy, struct text name)
{
	if (text_is_utf8(name) && !(name.size && memchr(name.bytes, 0, name.size)))
		return true;
	obstruct(remedy, NO_EXACT_RULE "a name is not UTF-8 text, as a policy must be.");
	return false;
}

/* Brackets rather than backslashes, which YAML and the screen each have their own use for. */
static void append_literal(struct remedy *remedy, struct buffer *pattern, struct text name)
{
	buffer_append(pattern, "", 0);
	if (!check_spelling(remedy, name))
		return;
	for (size_t i = 0; i < name.size; i++) {
		char byte = name.bytes[i];

		if (strchr("*?[{$", byte))
			buffer_printf(pattern, "[%c]", byte);
		else
			buffer_printf(pattern, "%s%c", byte == '\\' ? "\\" : "", byte);
	}
	if (pattern->size + strlen("[]/*") > MAX_PATTERN)
		obstruct(remedy, NO_EXACT_RULE "a name is longer than a pattern may be.");
}

static bool is_resolved(const char *path)
{
	_cleanup_(freep) char *closed = xasprintf("%s/", path);

	return strcmp(path, "/") == 0 ||
	       (*path == '/' && !strstr(closed, "//") && !strstr(closed, "/./") &&
		!strstr(closed, "/../") && !path_beneath(path, "/proc/thread-self"));
}

static const char *rest_beneath(const char *path, const char *folder)
{
	return folder && *folder == '/' && folder[1] ? path_beneath(path, folder) : NULL;
}

/* An `allow` also covers the target of a symlink that root owns outside the workspace. */
static bool would_be_followed(const struct remedy *remedy, const char *path)
{
	struct stat status;

	if (rest_beneath(path, remedy->workspace))
		return false;
	return remedy->event->actor.uid == 0 ||
	       (lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && status.st_uid == 0);
}

/* No symlink is resolved from a wildcard on, and brackets around one character are one. */
static void bracket_last_letter(struct remedy *remedy, struct buffer *pattern)
{
	_cleanup_(freep) char *plain = text_to_string(buffer_text(pattern));

	for (size_t i = pattern->size; i-- > 0;) {
		if (!isascii(plain[i]) || !isalnum((unsigned char)plain[i]))
			continue;
		pattern->size = i;
		buffer_printf(pattern, "[%c]%s", plain[i], plain + i + 1);
		return;
	}
	obstruct(remedy, NO_EXACT_RULE "it would also cover what a symlink of this name leads to.");
}

static char *path_pattern(struct remedy *remedy, struct text name, bool may_be_link)
{
	_cleanup_(freep) char *path = text_to_string(name);
	const char *in_workspace = rest_beneath(path, remedy->workspace);
	const char *in_home = rest_beneath(path, remedy->home);
	struct buffer pattern = { 0 };
	const char *rest = path;

	if (check_spelling(remedy, name) && !is_resolved(path))
		obstruct(remedy, NO_EXACT_RULE "the event does not tell where the file is.");
	if (in_workspace && (!in_home || in_workspace >= in_home)) {
		buffer_printf(&pattern, ".");
		rest = in_workspace;
	} else if (in_home) {
		buffer_printf(&pattern, "~");
		rest = in_home;
	}
	append_literal(remedy, &pattern, text_of(rest));
	if (may_be_link && would_be_followed(remedy, path))
		bracket_last_letter(remedy, &pattern);
	return pattern.bytes;
}

/* A folder's pattern is kept from what is beneath it by `except`. */
static void put_path(struct remedy *remedy, const char *key, struct text path, unsigned kinds)
{
	_cleanup_(freep) char *pattern = path_pattern(remedy, path, kinds & KIND_LINK);
	_cleanup_(freep) char *beneath = xasprintf("%s/*", strcmp(pattern, "/") ? pattern : "");

	rule_writer_put(&remedy->writer, key, pattern);
	if (kinds & KIND_FOLDER)
		rule_writer_put(&remedy->writer, "except", beneath);
}

static void put_file(struct remedy *remedy, struct text path, unsigned kinds)
{
	put_path(remedy, "path", path, kinds);
	if (!(kinds & KIND_FOLDER))
		rule_writer_put(&remedy->writer, "type", "file");
	else if (!(kinds & KIND_FILE))
		rule_writer_put(&remedy->writer, "type", "dir");
}

static void allow_file(struct remedy *remedy, const char *operation, unsigned kinds)
{
	allow(remedy, operation);
	put_file(remedy, remedy->event->path, kinds);
}

/* The old name needs each right that the new one has; see bpf/move.c. */
static void allow_second_name(struct remedy *remedy, unsigned kinds)
{
	static const char *const rights[] = { "read", "write" };

	rule_writer_begin(&remedy->writer);
	rule_writer_put_list(&remedy->writer, "allow", rights, ARRAY_SIZE(rights));
	put_file(remedy, remedy->event->path, kinds);
	allow(remedy, "write");
	put_file(remedy, remedy->event->to, kinds);
	remedy->caveat = "A file may gain no right by a new name, so the old one gets read too; "
			 "if a rule refuses to run it or connect to it, allow that as well.";
}

static void add_argument(struct remedy *remedy, struct strings *patterns, struct text argument)
{
	_cleanup_(buffer_free) struct buffer pattern = { 0 };

	append_literal(remedy, &pattern, argument);
	if (!argument.size)
		obstruct(remedy, NO_EXACT_RULE "no pattern matches only an empty argument.");
	if (strings_contain(patterns->list, patterns->count, pattern.bytes))
		return;
	if (patterns->count == MAX_RULE_WORDS)
		obstruct(remedy, NO_EXACT_RULE "it has more arguments than a rule can list.");
	else
		strings_take(patterns, take_ptr(&pattern.bytes));
}

/* `script` is the name that an interpreter gets, or NULL. */
static void put_arguments(struct remedy *remedy, const struct text *script)
{
	_cleanup_(strings_free) struct strings patterns = { 0 };
	struct text rest = remedy->event->argv, argument;

	if (script)
		add_argument(remedy, &patterns, *script);
	(void)argv_next(&rest, &argument); /* the program's own name */
	while (argv_next(&rest, &argument))
		add_argument(remedy, &patterns, argument);
	if (patterns.count)
		rule_writer_put_list(&remedy->writer, "args", (const char *const *)patterns.list,
				     patterns.count);
}

static void allow_command(struct remedy *remedy)
{
	const struct event *event = remedy->event;

	if (event->anonymous)
		obstruct(remedy, "The program has no name in any folder, so no allow rule matches "
				 "it. Have the agent run it from a file.");
	if (event->masked)
		obstruct(remedy, NO_EXACT_RULE "a secret in the arguments was masked, and a "
					       "wildcard in its place would match anything.");
	allow(remedy, "exec");
	put_path(remedy, "program", event->path, KIND_FILE);
	put_arguments(remedy, NULL);
	remedy->caveat = "It also allows the command with further arguments.";
	if (!event->interpreter.size)
		return;
	/* It may be as the script spells it, and a script can name a folder. */
	allow(remedy, "exec");
	put_path(remedy, "program", event->interpreter, KIND_FILE | KIND_FOLDER);
	put_arguments(remedy, &event->called_as);
}

static void put_abstract_socket(struct remedy *remedy)
{
	_cleanup_(buffer_free) struct buffer pattern = { 0 };

	append_literal(remedy, &pattern, remedy->event->path);
	if (pattern.size == strlen("@"))
		obstruct(remedy, NO_EXACT_RULE "the socket's name is empty.");
	rule_writer_put(&remedy->writer, "socket", pattern.bytes);
}

void put_socket(struct remedy *remedy)
{
	const struct event *event = remedy->event;
	/* What is to be bound does not exist yet, and might become a folder. */
	unsigned kinds = KIND_FILE | (event->op == OP(LISTEN) ? KIND_FOLDER : 0);

	if (text_starts_with(event->path, "@"))
		put_abstract_socket(remedy);
	else
		put_path(remedy, "socket", event->path, kinds);
}

void allow_file_action(struct remedy *remedy)
{
	switch (remedy->event->op) {
	case OP(READ):
		allow_file(remedy, "read", KIND_FILE | KIND_FOLDER);
		break;
	case OP(WRITE):
	case OP(CREATE):
		allow_file(remedy, "write", KIND_FILE);
		remedy->caveat = "If the file is opened for reading too, allow [read, write].";
		break;
	case OP(TRUNCATE):
		allow_file(remedy, "write", KIND_FILE);
		break;
	case OP(MKDIR):
		allow_file(remedy, "write", KIND_FOLDER);
		break;
	case OP(SYMLINK):
		allow_file(remedy, "write", KIND_FILE | KIND_LINK);
		break;
	case OP(SETATTR):
		allow_file(remedy, "write", KIND_FILE | KIND_FOLDER | KIND_LINK);
		break;
	case OP(DELETE):
		allow_file(remedy, "delete", KIND_FILE | KIND_FOLDER | KIND_LINK);
		break;
	case OP(RENAME):
		allow_second_name(remedy, KIND_FILE | KIND_FOLDER | KIND_LINK);
		break;
	case OP(LINK):
		allow_second_name(remedy, KIND_FILE | KIND_LINK);
		break;
	case OP(EXEC):
		allow_command(remedy);
		break;
	default:
		obstruct(remedy, "This version of reins knows no rule for the operation.");
	}
}
