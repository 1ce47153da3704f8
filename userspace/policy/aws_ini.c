#include "policy/aws_ini.h"

#include <ctype.h>

#include "base/error.h"

#define BLANKS " \t\r\n"

static void add_entry(struct ini *ini, const char *section, char *key, const char *value)
{
	struct ini_entry entry = { xstrdup(section), xstrdup(string_trim(key)), { 0 } };

	for (char *at = entry.key; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	buffer_printf(&entry.value, "%s", value);
	array_push(ini->entries, ini->count, entry);
}

static bool add_line(struct ini *ini, char *line)
{
	char *end = *line == '[' ? strrchr(line, ']') : strpbrk(line, "=:");

	if (!end || end == line)
		return false;
	*end = 0;
	if (*line == '[')
		add_entry(ini, string_trim(line + 1), end, "");
	else if (ini->count)
		add_entry(ini, ini->entries[ini->count - 1].section, line, string_trim(end + 1));
	return ini->count;
}

int ini_parse(const char *name, struct text content, struct ini *out)
{
	_cleanup_(buffer_wipe) struct buffer copy = { 0 };
	size_t number = 1, key_depth = 0;

	if (content.size && memchr(content.bytes, 0, content.size))
		return fail(-EINVAL, "%s has a NUL byte; save it as UTF-8, not UTF-16", name);
	out->has_bom = text_starts_with(content, BOM);
	if (out->has_bom)
		text_take(&content, strlen(BOM));
	buffer_add(&copy, content);
	for (char *rest = copy.bytes; rest; number++) {
		char *end = rest + strcspn(rest, "\r\n"), *line = rest;
		size_t depth = strspn(line, " \t");

		rest = *end ? end + 1 + starts_with(end, "\r\n") : NULL;
		*end = 0;
		line = string_trim(line);
		if (!*line || *line == '#' || *line == ';')
			continue;
		if (out->count && *out->entries[out->count - 1].key && depth > key_depth) {
			buffer_printf(&out->entries[out->count - 1].value, "\n%s", line);
			continue;
		}
		key_depth = depth;
		if (!add_line(out, line))
			return fail(-EINVAL, "%s:%zu: expected [SECTION], or KEY = VALUE after one",
				    name, number);
	}
	return 0;
}

static const char *find_last(const struct ini *ini, const char *section, const char *key)
{
	for (size_t i = ini->count; i--;)
		if (!strcmp(ini->entries[i].section, section) && !strcmp(ini->entries[i].key, key))
			return ini->entries[i].value.bytes ?: "";
	return NULL;
}

const char *ini_find(const struct ini *ini, const char *section, const char *key)
{
	if (!find_last(ini, section, ""))
		return NULL;
	return find_last(ini, section, key) ?: find_last(ini, "DEFAULT", key);
}

void ini_free(struct ini *ini)
{
	for (size_t i = 0; i < ini->count; i++) {
		free(ini->entries[i].section);
		free(ini->entries[i].key);
		buffer_wipe(&ini->entries[i].value);
	}
	free(ini->entries);
	*ini = (struct ini){ 0 };
}

/* Returns what follows the word, or NULL if it does not end. */
static const char *take_word(const char *at, struct buffer *word)
{
	char quote = 0;

	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		bool escapes = *at == '\\' && at[1] && quote != '\'' &&
			       (!quote || at[1] == '"' || at[1] == '\\');

		if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
		else
			buffer_append(word, at += escapes, 1);
	}
	return quote ? NULL : at;
}

bool words_split(const char *text, struct strings *out)
{
	while (text && *(text += strspn(text, BLANKS))) {
		struct buffer word = { 0 };

		text = take_word(text, &word);
		strings_take(out, word.bytes ?: xstrdup(""));
	}
	return text;
}
