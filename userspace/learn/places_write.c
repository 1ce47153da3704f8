/* From the tree of places to rules. */
#include <ctype.h>

#include "learn/place.h"

enum {
	BRACES_WIDTH = 76,
};

/* One rule, and the places that go into it. */
struct writer {
	const struct places *places;
	struct draft *draft;
	const char *head, *key;
	enum section section;
	uint8_t right;
	uint8_t better; /* a right whose rule grants this one too */
	bool is_alone;
};

/* A folder whose entries are still to be written. */
struct pending {
	uint32_t number;
	char *path;
	unsigned depth;
};

/* An `allow` covers what a symlink of root's leads to, unless a wildcard stands in its name. */
static char *spell_place(const struct places *places, uint32_t number)
{
	_cleanup_(freep) char *name = text_to_string(place_name(places, number));

	if (!place_numbered(places, number)->is_link)
		return take_ptr(&name);
	for (const char *at = name; *at; at++) {
		const char *character = at + (*at == '\\');

		if (strchr("*?[", *at))
			return take_ptr(&name);
		if (isascii(*character) && !strchr("\\]!^", *character))
			return xasprintf("%.*s[%c]%s", (int)(at - name), name, *character,
					 character + 1);
		at = character;
	}
	return NULL;
}

static bool is_wanted(const struct writer *writer, const struct place *place)
{
	if (!writer->is_alone)
		return place->whole & writer->right && !(place->whole & writer->better);
	return place->alone & writer->right && !(place->whole & writer->right) &&
	       !(place->alone & writer->better);
}

/* Rules with `except` are kept apart by depth, so that none leaves out another's path. */
static void add_path(const struct writer *writer, const char *path, const struct pending *at)
{
	_cleanup_(freep) char *head = xasprintf("#%.1s%u\n%s", path, at->depth, writer->head);

	draft_add(writer->draft, writer->section, writer->is_alone ? head : writer->head,
		  writer->key, *path ? path : "/");
}

/* As "folder/{a,b}", in as many values as it takes. */
static void add_entries(const struct writer *writer, const struct pending *at,
			struct strings *names)
{
	strings_sort(names);
	for (size_t first = 0, end; first < names->count; first = end) {
		_cleanup_(buffer_free) struct buffer list = { 0 };
		_cleanup_(freep) char *path = NULL;

		buffer_printf(&list, "%s", names->list[first]);
		for (end = first + 1; end < names->count; end++) {
			if (strlen(at->path) + list.size + strlen(names->list[end]) > BRACES_WIDTH)
				break;
			buffer_printf(&list, ",%s", names->list[end]);
		}
		path = end - first > 1 ? xasprintf("%s/{%s}", at->path, list.bytes)
				       : xasprintf("%s/%s", at->path, list.bytes);
		add_path(writer, path, at);
	}
}

static void find_stems(const struct writer *writer, const struct place *folder, struct strings *out)
{
	for (uint32_t number = folder->child; number;) {
		const struct place *place = place_numbered(writer->places, number);
		struct text name = place_name(writer->places, number);

		if (place->is_copy && place->whole & writer->right)
			strings_take(out, text_to_string(text_take(&name, name.size - 1)));
		number = place->sibling;
	}
}

/* Does the pattern for the copies of some file cover this one? */
static bool has_stem(const struct strings *stems, const char *name)
{
	for (size_t i = 0; i < stems->count; i++)
		if (starts_with(name, stems->list[i]) &&
		    strcmp(name + strlen(stems->list[i]), "*") != 0)
			return true;
	return false;
}

static void write_folder(const struct writer *writer, const struct pending *at,
			 struct pending **queue, size_t *count)
{
	const struct place *folder = place_numbered(writer->places, at->number), *place;
	_cleanup_(strings_free) struct strings names = { 0 }, stems = { 0 };

	find_stems(writer, folder, &stems);
	for (uint32_t number = folder->child; number; number = place->sibling) {
		_cleanup_(freep) char *name = spell_place(writer->places, number);

		place = place_numbered(writer->places, number);
		if (!name || has_stem(&stems, name))
			continue;
		if (place->child && !(place->whole & writer->right))
			array_push(*queue, *count,
				   (struct pending){ number, xasprintf("%s/%s", at->path, name),
						     at->depth + 1 });
		if (is_wanted(writer, place))
			strings_take(&names, take_ptr(&name));
	}
	add_entries(writer, at, &names);
}

static void write_rule(const struct writer *writer)
{
	_cleanup_(freep) struct pending *queue = NULL;
	size_t count = 0;

	for (uint32_t number = 1; number <= writer->places->count; number++) {
		const struct place *root = place_numbered(writer->places, number);
		_cleanup_(freep) char *name = NULL;

		if (root->parent)
			continue;
		name = spell_place(writer->places, number);
		if (is_wanted(writer, root))
			add_path(writer, name, &(struct pending){ 0 });
		if (!(root->whole & writer->right))
			array_push(queue, count, (struct pending){ number, take_ptr(&name), 1 });
	}
	for (size_t next = 0; next < count; next++) {
		struct pending at = queue[next];

		write_folder(writer, &at, &queue, &count);
		free(at.path);
	}
}

void places_write(const struct places *places, struct draft *draft)
{
	const struct writer writers[] = {
		{ places, draft, "allow: read", "path", SECTION_LISTINGS, MAY_READ, MAY_WRITE,
		  true },
		{ places, draft, "allow: [read, write]", "path", SECTION_FOLDERS, MAY_WRITE, 0,
		  true },
		{ places, draft, "allow: read", "path", SECTION_READS, MAY_READ, MAY_WRITE, false },
		{ places, draft, "allow: [read, write]", "path", SECTION_WRITES, MAY_WRITE, 0,
		  false },
		{ places, draft, "allow: exec", "program", SECTION_PROGRAMS, MAY_EXEC, 0, false },
		{ places, draft, "allow: connect", "socket", SECTION_SOCKETS, MAY_CONNECT, 0,
		  false },
		{ places, draft, "allow: listen", "socket", SECTION_SERVERS, MAY_LISTEN, 0, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		write_rule(&writers[i]);
}
