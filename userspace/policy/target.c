#include "policy/target.h"

#include <ctype.h>

#include "base/error.h"
#include "base/path.h"
#include "policy/pattern.h"
#include "policy/repository.h"
#include "policy/resolve.h"

/* One pattern that starts at the root, under each of its names. */
struct spellings {
	const struct policy_context *context;
	bool permits;
	const char *wild; /* what follows the literal part */
	struct strings *out;
	size_t first; /* its first in `out` */
};

static int refuse_variables(const char *pattern)
{
	for (const char *at = pattern; *at; at++) {
		if (*at == '\\' && at[1])
			at++;
		else if (*at == '$' &&
			 (isalpha((unsigned char)at[1]) || (at[1] && strchr("_{(", at[1]))))
			return fail(-EINVAL,
				    "variables are not expanded; write '~' for the home "
				    "folder, '.' for the workspace, or '\\$' for a dollar");
	}
	return 0;
}

/* How many dots the name is, escaped or not; 0 if it has anything else. */
static size_t count_dots(struct text name)
{
	size_t count = 0;

	for (size_t i = 0; i < name.size; i++, count++) {
		i += name.bytes[i] == '\\';
		if (i == name.size)
			break;
		if (name.bytes[i] != '.')
			return 0;
	}
	return count;
}

/* Appends "/name" for each name that is not `.` or empty. */
static int add_names(const char *rest, struct buffer *out)
{
	buffer_append(out, "", 0);
	while (*rest) {
		struct text name = { rest, strcspn(rest, "/") };

		if (count_dots(name) == 2)
			return fail(-EINVAL,
				    "'..' is not allowed; start the path at '/', '~' or '.'");
		if (count_dots(name) == 1 && name.size > 1)
			return fail(-EINVAL, "no file is named '.'; remove the backslash");
		if (name.size && !text_equal(name, text_of("."))) {
			buffer_append(out, "/", 1);
			buffer_append(out, name.bytes, name.size);
		}
		rest += name.size + (rest[name.size] == '/');
	}
	return 0;
}

static void add_spelling(struct spellings *spellings, const char *folder, const char *literal)
{
	_cleanup_(buffer_free) struct buffer pattern = { 0 };
	struct strings *out = spellings->out;

	pattern_escape(&pattern, strcmp(folder, "/") == 0 ? "" : folder);
	pattern_escape(&pattern, literal);
	buffer_append(&pattern, spellings->wild, strlen(spellings->wild));
	if (!pattern.size)
		buffer_append(&pattern, "/", 1);
	if (out->count == spellings->first ||
	    !strings_contain(out->list + spellings->first, out->count - spellings->first,
			     pattern.bytes))
		strings_take(out, take_ptr(&pattern.bytes));
}

static bool follow_link(const struct link *link, void *data)
{
	struct spellings *spellings = data;

	/* These lead to another place for each process. */
	if (path_beneath(link->path, "/proc/self") || path_beneath(link->path, "/proc/thread-self"))
		return false;
	/* The link itself can be deleted, or be the name that a program is called by. */
	if (link->is_last)
		add_spelling(spellings, link->path, "");
	return !spellings->permits || (link->status->st_uid == 0 &&
				       !path_beneath(link->path, spellings->context->workspace));
}

static int add_anchored(struct spellings *spellings, const char *folder, const char *names)
{
	_cleanup_(buffer_free) struct buffer literal = { 0 };
	_cleanup_(freep) char *resolved = NULL;

	spellings->wild = pattern_literal_part(names, &literal);
	spellings->first = spellings->out->count;
	if (strcmp(folder, "/") == 0 && path_beneath(literal.bytes, "/proc/thread-self"))
		return fail(-EINVAL, "no file is judged as /proc/thread-self; write "
				     "/proc/self/task/* instead");
	add_spelling(spellings, folder, literal.bytes);
	/* Links that form a loop lead to nothing that would need covering. */
	if (path_resolve_in(terrain_of(spellings->context), folder, literal.bytes, follow_link,
			    spellings, &resolved) == 0)
		add_spelling(spellings, resolved, "");
	return 0;
}

static bool starts_at(const char *pattern, char name)
{
	return pattern[0] == name && (!pattern[1] || pattern[1] == '/');
}

static int add_alternative(struct spellings *spellings, const char *pattern)
{
	_cleanup_(buffer_free) struct buffer names = { 0 };
	bool in_home = starts_at(pattern, '~');
	int err = add_names(pattern + in_home, &names);

	if (err < 0)
		return err;
	if (!*pattern)
		return fail(-EINVAL, "one choice among the braces leaves the pattern empty");
	if (in_home)
		return add_anchored(spellings, spellings->context->home, names.bytes);
	if (starts_at(pattern, '.'))
		return add_anchored(spellings, spellings->context->workspace, names.bytes);
	if (*pattern == '/')
		return add_anchored(spellings, "/", names.bytes);
	if (*pattern == '~')
		return fail(-EINVAL, "'~' stands only for the agent's own home; write another "
				     "user's in full, or '\\~' for a tilde");
	/* For a program, a slash is what tells a path from a file name. */
	strings_take(spellings->out,
		     xasprintf("%s%s", strchr(pattern, '/') ? "**/" : "", names.bytes + 1));
	return 0;
}

/* A name such as <git-dir> stands for paths, which go on as if they had been written. */
static int add_in_repository(struct spellings *spellings, const char *pattern)
{
	_cleanup_(strings_free) struct strings places = { 0 };
	const char *rest =
		repository_places(pattern, spellings->context, spellings->permits, &places);
	int err = rest ? 0 : add_alternative(spellings, pattern);

	for (size_t i = 0; rest && !err && i < places.count; i++) {
		_cleanup_(buffer_free) struct buffer written = { 0 };

		pattern_escape(&written, places.list[i]);
		buffer_append(&written, rest, strlen(rest));
		err = add_alternative(spellings, written.bytes);
	}
	return err;
}

static int expand(const char *written, struct spellings *spellings, bool is_socket)
{
	_cleanup_(strings_free) struct strings alternatives = { 0 };
	int err = refuse_variables(written);

	if (!err)
		err = pattern_expand(written, &alternatives);
	for (size_t i = 0; !err && i < alternatives.count; i++) {
		const char *pattern = alternatives.list[i];

		if (!is_socket || *pattern != '@')
			err = add_in_repository(spellings, pattern);
		else if (pattern[1])
			strings_take(spellings->out, xstrdup(pattern));
		else
			err = fail(-EINVAL, "'@' needs a name; for every abstract socket, write "
					    "'@*'");
	}
	return err;
}

int target_expand(const char *written, const struct policy_context *context, bool permits,
		  struct strings *out)
{
	return expand(written,
		      &(struct spellings){ .context = context, .permits = permits, .out = out },
		      false);
}

int target_expand_socket(const char *written, const struct policy_context *context, bool permits,
			 struct strings *out)
{
	return expand(written,
		      &(struct spellings){ .context = context, .permits = permits, .out = out },
		      true);
}
