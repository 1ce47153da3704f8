#include "policy/repository.h"

#include <ctype.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <strings.h>

#include "base/file.h"
#include "base/path.h"
#include "policy/resolve.h"
#include "policy/spelling.h"

enum {
	MAX_FILE_SIZE = 1 << 20,
	MAX_VALUES = 32, /* of one setting, and so of included files */
};

struct repository {
	const struct policy_context *context;
	const char *top; /* the folder that holds .git; empty for the root */
	char *own;	 /* this worktree's git folder */
	char *common;	 /* the one that all worktrees share */
};

static void repository_free(struct repository *repository)
{
	free(repository->own);
	free(repository->common);
}

static char *join(const char *folder, const char *path)
{
	return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", folder, path);
}

/* Paths are the agent's, which may be in a container. This gives the caller's name for one. */
static char *from_here(const struct repository *repository, const char *real)
{
	return xasprintf("%s%s", repository->context->root ?: "", real);
}

/* As realpath(), so NULL for a file that does not exist. */
static char *real_path(const struct repository *repository, const char *folder, const char *path)
{
	_cleanup_(freep) char *joined = join(folder, path), *real = NULL, *name = NULL;

	if (path_resolve_in(terrain_of(repository->context), "/", joined, NULL, NULL, &real) < 0)
		return NULL;
	name = from_here(repository, real);
	return access(name, F_OK) == 0 ? take_ptr(&real) : NULL;
}

/* Nothing for anything but a small regular file: opening a device or a FIFO could act, or hang. */
static void read_regular(const char *path, struct buffer *out)
{
	_cleanup_(closep) int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	_cleanup_(freep) char *name = xasprintf("/proc/self/fd/%d", handle);
	struct stat status;
	size_t size;

	if (handle < 0 || fstat(handle, &status) < 0 || !S_ISREG(status.st_mode) ||
	    !status.st_size || status.st_size > MAX_FILE_SIZE)
		return;
	size = (size_t)status.st_size;
	fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd >= 0 && read_all(fd, buffer_reserve(out, size), size) == 0)
		buffer_commit(out, size);
}

static struct buffer read_text(const struct repository *repository, const char *folder,
			       const char *path)
{
	_cleanup_(freep) char *real = real_path(repository, folder, path);
	_cleanup_(freep) char *name = real ? from_here(repository, real) : NULL;
	struct buffer text = { 0 };

	if (name)
		read_regular(name, &text);
	return text;
}

/* Where a file such as "gitdir: ../x" leads. NULL if nowhere. Only the last line ends are cut. */
static char *follow_pointer(const struct repository *repository, const char *folder,
			    const char *name, const char *prefix)
{
	_cleanup_(buffer_free) struct buffer text = read_text(repository, folder, name);

	if (!text.size || !starts_with(text.bytes, prefix))
		return NULL;
	while (text.size && is_one_of(text.bytes[text.size - 1], "\r\n"))
		text.bytes[--text.size] = 0;
	return real_path(repository, folder, text.bytes + strlen(prefix));
}

/* CRLF and the end of the text both read as a newline. */
static char take_byte(struct text *rest)
{
	if (text_starts_with(*rest, "\r\n"))
		text_take(rest, 1);
	return rest->size ? *text_take(rest, 1).bytes : '\n';
}

/* Takes the rest of the line, or up to one of `stops`. Returns the last byte taken. */
static char take_past(struct text *rest, const char *stops)
{
	char byte;

	do
		byte = take_byte(rest);
	while (byte != '\n' && !is_one_of(byte, stops));
	return byte;
}

/* What follows a backslash. A newline there joins two lines. */
static void take_escape(struct text *rest, struct buffer *value)
{
	char byte = take_byte(rest);

	if (byte == 'n' || byte == 't' || byte == 'b')
		buffer_append(value, byte == 'n' ? "\n" : byte == 't' ? "\t" : "\b", 1);
	else if (byte != '\n')
		buffer_append(value, &byte, 1);
}

/* Takes a setting's value and the rest of its line, without quotes, escapes and comments. */
static char *take_value(struct text *rest)
{
	_cleanup_(buffer_free) struct buffer value = { 0 };
	bool quoted = false;
	size_t kept = 0;
	char byte;

	while ((byte = take_byte(rest)) != '\n' && (quoted || !is_one_of(byte, "#;"))) {
		bool is_blank = !quoted && is_one_of(byte, " \t\r");

		if (byte == '\\')
			take_escape(rest, &value);
		else if (byte == '"')
			quoted = !quoted;
		else if (!is_blank || value.size)
			buffer_append(&value, &byte, 1);
		if (!is_blank)
			kept = value.size;
	}
	if (byte != '\n')
		take_past(rest, "");
	return text_to_string((struct text){ value.bytes, kept });
}

/* The name of a subsection is in quotes, and may hold brackets. */
static void take_heading(struct text *rest)
{
	char byte;

	for (bool quoted = false; (byte = take_past(rest, quoted ? "\"\\" : "\"]")) != '\n';) {
		if (byte == ']')
			return;
		if (byte == '"')
			quoted = !quoted;
		else
			take_byte(rest);
	}
}

static bool is_word(const char *at, const char *word)
{
	size_t length = strlen(word);

	return strncasecmp(at, word, length) == 0 && !isalnum((unsigned char)at[length]) &&
	       at[length] != '-';
}

/* Appends every value that a config file gives to SECTION.KEY. git reads on past a NUL. */
static void find_values(const struct buffer *text, const char *section, const char *key,
			struct strings *out)
{
	bool inside = false;

	for (struct text rest = buffer_text(text); rest.size;) {
		_cleanup_(freep) char *value = NULL;
		bool wanted;
		char stop;

		text_take(&rest, strspn(rest.bytes, " \t\r\n" BOM));
		if (*rest.bytes == '[') {
			inside = is_word(rest.bytes + 1, section);
			take_heading(&rest);
			continue;
		}
		wanted = inside && is_word(rest.bytes, key);
		stop = take_past(&rest, "=#;");
		if (stop == '=')
			value = take_value(&rest);
		else if (stop != '\n')
			take_past(&rest, "");
		if (wanted && value && *value && out->count < MAX_VALUES)
			strings_take(out, take_ptr(&value));
	}
}

static char *setting_path(const char *value, const char *folder, const char *home)
{
	return path_beneath(value, "~") ? xasprintf("%s%s", home, value + 1) : join(folder, value);
}

/* Every core.hooksPath that could apply: an `includeIf` counts whatever its condition. */
static void find_hooks_paths(const struct repository *repository, struct strings *out)
{
	const char *home = repository->context->home;
	_cleanup_(strings_free) struct strings files = { 0 };

	strings_take(&files, xstrdup("/etc/gitconfig"));
	strings_take(&files, join(home, ".config/git/config"));
	strings_take(&files, join(home, ".gitconfig"));
	strings_take(&files, join(repository->common, "config"));
	strings_take(&files, join(repository->own, "config.worktree"));
	for (size_t i = 0; i < files.count && i < MAX_VALUES; i++) {
		_cleanup_(strings_free) struct strings included = { 0 };
		_cleanup_(buffer_free) struct buffer text =
			read_text(repository, "/", files.list[i]);

		find_values(&text, "core", "hooksPath", out);
		find_values(&text, "include", "path", &included);
		find_values(&text, "includeIf", "path", &included);
		*strrchr(files.list[i], '/') = 0;
		for (size_t j = 0; j < included.count; j++)
			strings_take(&files, setting_path(included.list[j], files.list[i], home));
	}
}

static bool follow_all_but_last(const struct link *link, void *data)
{
	(void)data;
	return !link->is_last;
}

/* Protecting a place such as /dev/null or `.` would stop all work. */
static void add_hooks_folder(const struct repository *repository, const char *value,
			     struct strings *out)
{
	const struct policy_context *context = repository->context;
	_cleanup_(freep) char *path = setting_path(value, repository->top, context->home);
	_cleanup_(freep) char *real = real_path(repository, "/", path), *named = NULL;
	_cleanup_(freep) char *name = real ? from_here(repository, real) : NULL;
	struct stat status;

	if (real && (path_beneath(context->workspace, real) || stat(name, &status) < 0 ||
		     !S_ISDIR(status.st_mode)))
		return;
	if (path_resolve_in(terrain_of(context), "/", path, follow_all_but_last, NULL, &named) ==
		    0 &&
	    strlen(named) < PATH_MAX)
		strings_take(out, take_ptr(&named));
}

static void add_hooks(const struct repository *repository, struct strings *out)
{
	_cleanup_(strings_free) struct strings values = { 0 };

	strings_take(&values, join(repository->common, "hooks"));
	find_hooks_paths(repository, &values);
	for (size_t i = 0; i < values.count; i++)
		add_hooks_folder(repository, values.list[i], out);
}

static bool open_repository(struct repository *repository)
{
	_cleanup_(freep) char *head = NULL, *objects = NULL;

	repository->own = follow_pointer(repository, repository->top, ".git", "gitdir: ")
				  ?: real_path(repository, repository->top, ".git");
	if (!repository->own)
		return false;
	repository->common = follow_pointer(repository, repository->own, "commondir", "")
				     ?: xstrdup(repository->own);
	head = real_path(repository, repository->common, "HEAD");
	objects = real_path(repository, repository->common, "objects");
	return head && objects;
}

static bool same_path(const char *one, const char *other)
{
	return one && other && strcmp(one, other) == 0;
}

/*
 * An agent can point .git at any repository, for its next run to write there. It cannot make that
 * repository point back, as git does for a linked worktree and for a submodule.
 */
static bool points_back(const struct repository *repository)
{
	_cleanup_(freep) char *dot_git = xasprintf("%s/.git", repository->top);
	_cleanup_(buffer_free) struct buffer text = { 0 };
	_cleanup_(freep) char *back = NULL;
	_cleanup_(strings_free) struct strings worktrees = { 0 };
	const char *within = path_beneath(repository->own, repository->common);

	if (!within)
		return false;
	if (*within) {
		back = follow_pointer(repository, repository->own, "gitdir", "");
		return starts_with(within, "/worktrees/") && same_path(back, dot_git);
	}
	if (same_path(repository->own, dot_git))
		return true;
	text = read_text(repository, repository->own, "config");
	find_values(&text, "core", "worktree", &worktrees);
	back = worktrees.count ? real_path(repository, repository->own, worktrees.list[0]) : NULL;
	return same_path(back, repository->top);
}

/* A refusal covers the repositories further up too, so that a planted one cannot hide them. */
static void find_places(bool hooks, const struct policy_context *context, bool permits,
			struct strings *out)
{
	_cleanup_(freep) char *top = xstrdup(context->workspace);

	for (char *end = top + strlen(top); end; end = strrchr(top, '/')) {
		_cleanup_(repository_free) struct repository repository = { context, top, NULL,
									    NULL };

		*end = 0;
		if (!open_repository(&repository))
			continue;
		if (permits && !points_back(&repository))
			return;
		if (!hooks)
			strings_take(out, take_ptr(&repository.common));
		else if (permits) /* an agent can set core.hooksPath */
			strings_take(out, join(repository.common, "hooks"));
		else
			add_hooks(&repository, out);
		if (permits)
			return;
	}
}

const char *repository_places(const char *pattern, const struct policy_context *context,
			      bool permits, struct strings *out)
{
	const char *after_hooks = path_beneath(pattern, "<git-hooks>");
	const char *rest = after_hooks ?: path_beneath(pattern, "<git-dir>");

	if (!rest)
		return NULL;
	find_places(after_hooks != NULL, context, permits, out);
	if (!out->count)
		strings_take(out, xstrdup(NOWHERE));
	return rest;
}
