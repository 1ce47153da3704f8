/*
 * The input is a repository's config, or after "gitdir: " the .git file that leads to one. Each
 * folder in which git would look for hooks, as the plain code here reads it, is among <git-hooks>.
 * No pointer opens a repository that does not point back.
 */
#include "base/path.h"
#include "policy/repository.h"
#include "policy/resolve.h"
#include "support/fuzz_root.h"
#include "support/fuzz_text.h"

enum {
	MAX_SETTINGS = 24, /* reins reads only so many values */
};

struct reading {
	struct text rest;
	struct buffer section;
	struct strings hooks, included;
};

static void reading_free(struct reading *reading)
{
	buffer_free(&reading->section);
	strings_free(&reading->hooks);
	strings_free(&reading->included);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const char *const files[] = { "a/.git/HEAD",  "a/.git/objects", "a/.git/config",
					     "b/.git",	     "store/HEAD",     "store/objects",
					     "st\nore/HEAD", "st\nore/objects" };

	(void)argc, (void)argv;
	root_setup();
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		kit_write(files[i], "");
	kit_write("a/.git/more", "[core]\nhooksPath = /more\n");
	return 0;
}

/* The end reads as that of a line. */
static char next(struct reading *reading)
{
	if (text_starts_with(reading->rest, "\r\n"))
		text_take(&reading->rest, 1);
	return reading->rest.size ? *text_take(&reading->rest, 1).bytes : '\n';
}

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r';
}

static bool is_of_name(char byte)
{
	return isalnum((unsigned char)byte) || byte == '-';
}

/* A subsection is left out, but for a blank. */
static bool read_section(struct reading *reading)
{
	char byte;

	reading->section.size = 0;
	buffer_append(&reading->section, "", 0);
	while (is_of_name(byte = next(reading)) || byte == '.')
		buffer_append(&reading->section, &byte, 1);
	if (!is_blank(byte))
		return byte == ']';
	buffer_append(&reading->section, " ", 1);
	while (is_blank(byte))
		byte = next(reading);
	if (byte != '"')
		return false;
	while ((byte = next(reading)) != '"')
		if ((byte == '\\' ? next(reading) : byte) == '\n')
			return false;
	return next(reading) == ']';
}

static void skip_line(struct reading *reading)
{
	while (next(reading) != '\n')
		;
}

/* A tab outside quotes stays, though git 2.39 makes a space of it. */
static bool read_value(struct reading *reading, struct buffer *value)
{
	static const char escapes[] = "ntb\\\"\n", meanings[] = "\n\t\b\\\"";
	bool quoted = false;
	size_t kept = 0;

	for (char byte; (byte = next(reading)) != '\n';) {
		if (!quoted && (byte == '#' || byte == ';')) {
			skip_line(reading);
			break;
		}
		if (!quoted && is_blank(byte)) {
			buffer_append(value, &byte, value->size > 0);
			continue;
		}
		if (byte == '"') {
			quoted = !quoted;
		} else if (byte != '\\') {
			buffer_append(value, &byte, 1);
		} else {
			const char *escape = memchr(escapes, next(reading), sizeof(escapes));

			if (!escape || !*escape)
				return false;
			buffer_append(value, meanings + (escape - escapes), *escape != '\n');
		}
		kept = value->size;
	}
	value->size = kept;
	return !quoted;
}

static bool read_setting(struct reading *reading, char byte)
{
	_cleanup_(buffer_free) struct buffer name = { 0 }, value = { 0 };

	buffer_printf(&name, "%s:", reading->section.bytes ?: "");
	for (; is_of_name(byte); byte = next(reading))
		buffer_append(&name, &byte, 1);
	while (byte == ' ' || byte == '\t')
		byte = next(reading);
	if (byte != '=' || !read_value(reading, &value))
		return byte == '\n';
	if (!strcasecmp(name.bytes, "core:hooksPath"))
		strings_take(&reading->hooks, text_to_string(buffer_text(&value)));
	else if (!strcasecmp(name.bytes, "include:path") ||
		 !strcasecmp(name.bytes, "includeIf :path"))
		strings_take(&reading->included, text_to_string(buffer_text(&value)));
	return true;
}

/* False if git would refuse it. */
static bool read_config(struct reading *reading)
{
	text_take(&reading->rest, bom_size(reading->rest));
	while (reading->rest.size) {
		char byte = next(reading);

		if (byte == '#' || byte == ';')
			skip_line(reading);
		else if (byte == '[' ? !read_section(reading)
				     : byte != '\n' && !is_blank(byte) &&
					       !(isalpha((unsigned char)byte) &&
						 read_setting(reading, byte)))
			return false;
	}
	return true;
}

static char *resolved(const char *folder, const char *path)
{
	char *out = NULL;

	require(path_resolve(*path == '/' ? "/" : folder, path, NULL, NULL, &out) == 0);
	return out;
}

static void find(const char *pattern, const char *workspace, bool permits, struct strings *out)
{
	require(repository_places(pattern, &(struct policy_context){ .home = "/home", workspace },
				  permits, out));
	for (size_t i = 0; i < out->count; i++)
		require(*out->list[i] == '/');
}

/* The workspace and plain files are left out, since to guard them would stop all work. */
static void require_guarded(const struct strings *places, const char *value)
{
	_cleanup_(freep) char *whole =
		path_beneath(value, "~") ? xasprintf("/home%s", value + 1) : xstrdup(value);
	_cleanup_(freep) char *path = resolved("/a", whole);
	struct stat status;

	require(strings_contain(places->list, places->count, path) || path_beneath("/a", path) ||
		(stat(path, &status) == 0 && !S_ISDIR(status.st_mode)) || !*value ||
		strlen(path) >= PATH_MAX);
}

static void try_config(struct text input)
{
	_cleanup_(reading_free) struct reading reading = { .rest = input };
	_cleanup_(strings_free) struct strings places = { 0 };
	size_t settings = 0;

	root_write("/a/.git/config", input);
	find("<git-hooks>", "/a", false, &places);
	require_guarded(&places, ".git/hooks");
	for (size_t i = 0; i < input.size; i++)
		settings += input.bytes[i] == '=';
	if (settings > MAX_SETTINGS || !read_config(&reading))
		return;
	for (size_t i = 0; i < reading.hooks.count; i++)
		require_guarded(&places, reading.hooks.list[i]);
	if (strings_contain(reading.included.list, reading.included.count, "more"))
		require_guarded(&places, "/more");
}

static void try_pointer(struct text input)
{
	_cleanup_(strings_free) struct strings refused = { 0 }, opened = { 0 };
	_cleanup_(freep) char *written = NULL, *path = NULL;

	root_write("/b/.git", input);
	find("<git-dir>", "/b", true, &opened);
	require(opened.count == 1 && !strcmp(opened.list[0], NOWHERE));
	find("<git-dir>", "/b", false, &refused);
	while (input.bytes[input.size - 1] == '\n' || input.bytes[input.size - 1] == '\r')
		input.size--;
	written = text_to_string(input);
	path = resolved("/b", written + strlen("gitdir: "));
	if (!strcmp(path, "/store") || !strcmp(path, "/st\nore"))
		require(!strcmp(refused.list[0], path));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	bool is_pointer = text_starts_with((struct text){ (const char *)bytes, size }, "gitdir: ");

	return root_try(is_pointer ? try_pointer : try_config, bytes, size);
}
