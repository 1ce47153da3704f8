#include "undo/patch.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/path.h"
#include "undo/libgit2.h"

static void git_patch_freep(git_patch **patch)
{
	libgit2.patch_free(*patch);
}

/* One section of a patch. A side that is NULL is no file. */
struct section {
	const struct side *old, *new;
	char *old_name, *new_name;
	bool has_contents, is_too_large, with_binary;
};

char *path_relative(const char *path, const char *base)
{
	_cleanup_(freep) char *above = xstrdup(base);
	_cleanup_(buffer_free) struct buffer ups = { 0 };
	const char *rest;

	while (!(rest = path_beneath(path, above))) {
		char *slash = strrchr(above, '/');

		if (!slash)
			return xstrdup(path);
		slash[slash == above] = 0;
		buffer_printf(&ups, "../");
	}
	return xasprintf("%s%s", ups.size ? ups.bytes : "", *rest ? rest + 1 : ".");
}

static bool needs_quotes(unsigned char byte)
{
	return byte < ' ' || byte > '~' || byte == '"' || byte == '\\';
}

static void add_name(struct buffer *out, const char *prefix, const char *name, const char *suffix)
{
	static const char special[] = "\a\b\t\n\v\f\r\"\\", letters[] = "abtnvfr\"\\";
	const char *quote = "";

	for (const char *at = name; *at; at++)
		if (needs_quotes((unsigned char)*at))
			quote = "\"";
	buffer_printf(out, "%s%s", quote, prefix);
	for (const char *at = name; *at; at++) {
		const char *known = strchr(special, *at);

		if (known)
			buffer_printf(out, "\\%c", letters[known - special]);
		else if (needs_quotes((unsigned char)*at))
			buffer_printf(out, "\\%03o", (unsigned char)*at);
		else
			buffer_append(out, at, 1);
	}
	buffer_printf(out, "%s%s", quote, suffix);
}

static void add_label(struct buffer *out, const struct side *side, const char *prefix,
		      const char *name, const char *suffix)
{
	add_name(out, side ? prefix : "", side ? name : "/dev/null", suffix);
}

static unsigned git_mode(const struct side *side)
{
	if (side->entry.kind == ENTRY_SYMLINK)
		return GIT_FILEMODE_LINK;
	return side->entry.mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
}

static struct text content_of(const struct side *side)
{
	return side && side->content.size ? buffer_text(&side->content) : text_of("");
}

static bool is_binary(struct text text)
{
	return memchr(text.bytes, 0, text.size);
}

static void add_header(struct buffer *out, const struct section *section)
{
	const struct side *old = section->old, *new = section->new;

	buffer_printf(out, "diff --git ");
	add_name(out, "a/", section->old_name, " ");
	add_name(out, "b/", section->new_name, "\n");
	if (!old || !new) {
		buffer_printf(out, "%s file mode %o\n", old ? "deleted" : "new",
			      git_mode(old ?: new));
		return;
	}
	/* All of the bits, though git applies only the one for running the file. */
	if (old->entry.mode != new->entry.mode)
		buffer_printf(out, "old mode %o\nnew mode %o\n", S_IFREG | old->entry.mode,
			      S_IFREG | new->entry.mode);
	if (old->path != new->path) {
		buffer_printf(out, "rename from ");
		add_name(out, "", section->old_name, "\nrename to ");
		add_name(out, "", section->new_name, "\n");
	}
}

static int add_object_name(struct buffer *out, const char *prefix, const struct side *side)
{
	struct text content = content_of(side);
	git_oid id = { 0 };

	if (side && libgit2.odb_hash(&id, content.bytes, content.size, GIT_OBJECT_BLOB) < 0)
		return libgit2_failure("compare");
	buffer_printf(out, "%s%s", prefix, libgit2.oid_tostr_s(&id));
	return 0;
}

static int add_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
		    const git_diff_line *line, void *data)
{
	struct patch *patch = data;

	(void)delta;
	(void)hunk;
	if (line->origin == GIT_DIFF_LINE_FILE_HDR)
		return 0;
	patch->added += line->origin == GIT_DIFF_LINE_ADDITION;
	patch->removed += line->origin == GIT_DIFF_LINE_DELETION;
	if (strchr(" +-", line->origin))
		buffer_append(&patch->text, &line->origin, 1);
	buffer_append(&patch->text, line->content, line->content_len);
	return 0;
}

/* In memory and with no repository, so no configuration or attribute has a say. */
static int add_hunks(struct patch *patch, struct text old, struct text new, bool binary)
{
	const git_diff_options options = {
		.version = GIT_DIFF_OPTIONS_VERSION,
		.flags =
			binary ? GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY : GIT_DIFF_FORCE_TEXT,
		.context_lines = 3,
	};
	_cleanup_(git_patch_freep) git_patch *found = NULL;

	if (libgit2.patch_from_buffers(&found, old.bytes, old.size, NULL, new.bytes, new.size, NULL,
				       &options) < 0 ||
	    libgit2.patch_print(found, add_line, patch) < 0)
		return libgit2_failure("compare");
	return 0;
}

static int add_section(struct patch *patch, const struct section *section)
{
	struct text old = content_of(section->old), new = content_of(section->new);
	bool binary = section->is_too_large || is_binary(old) || is_binary(new);
	struct buffer *out = &patch->text;

	add_header(out, section);
	if (!section->is_too_large && (!section->has_contents || text_equal(old, new)))
		return 0;
	patch->is_binary |= binary;
	if (binary && (section->is_too_large || !section->with_binary)) {
		buffer_printf(out, "Binary files ");
		add_label(out, section->old, "a/", section->old_name, " and ");
		add_label(out, section->new, "b/", section->new_name, " differ\n");
		return 0;
	}
	/* git applies a binary patch only with the names of both contents. */
	if (binary && (add_object_name(out, "index ", section->old) < 0 ||
		       add_object_name(out, "..", section->new) < 0))
		return -EIO;
	buffer_printf(out, binary ? "\n" : "--- ");
	if (!binary) {
		add_label(out, section->old, "a/", section->old_name,
			  section->old && strchr(section->old_name, ' ') ? "\t\n+++ " : "\n+++ ");
		add_label(out, section->new, "b/", section->new_name,
			  section->new && strchr(section->new_name, ' ') ? "\t\n" : "\n");
	}
	return add_hunks(patch, old, new, binary);
}

int patch_make(const struct edit *edit, const char *base, bool with_binary, struct patch *out)
{
	_cleanup_(freep) char *old_name = path_relative(edit->old.path, base);
	_cleanup_(freep) char *new_name = path_relative(edit->new.path, base);
	struct section section = {
		.old = side_has_content(&edit->old) ? &edit->old : NULL,
		.new = side_has_content(&edit->new) ? &edit->new : NULL,
		.old_name = old_name,
		.new_name = new_name,
		.has_contents = edit->has_contents,
		.is_too_large = edit->is_too_large,
		.with_binary = with_binary,
	};
	struct section removal = section;

	*out = (struct patch){ 0 };
	if ((!section.old && !section.new) || edit->old.entry.kind == ENTRY_LEFT_OUT ||
	    edit->new.entry.kind == ENTRY_LEFT_OUT)
		return 0;
	if (libgit2_load() < 0)
		return -ELIBACC;
	if (!section.old || !section.new || edit->old.entry.kind == edit->new.entry.kind)
		return add_section(out, &section);
	removal.new = section.old = NULL;
	return add_section(out, &removal) ?: add_section(out, &section);
}

void patch_free(struct patch *patch)
{
	buffer_free(&patch->text);
}
