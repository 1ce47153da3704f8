#include "learn/names.h"

#include <ctype.h>

#include "base/escape.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
	SHORTEST_RANDOM = 6, /* as mkstemp() makes */
	SHORTEST_HEX = 8,
	SHORTEST_COUNTER = 4, /* digits at the end of a word */
	LONGEST_COUNTED = 12, /* a longer run of question marks is hard to read */
	TELLING_PREFIX = 3,   /* letters */
	TELLING_LENGTH = 32,  /* as of a UUID. Ordinary names are shorter */
	SHORTEST_TOKEN = 16,
};

/* The part of a name from its first varying word to its last. */
struct variation {
	size_t start, end;
	unsigned numbers, others;
};

/* `reins check` takes these for slips of the clipboard. */
static bool looks_pasted(struct text character)
{
	static const char *const slips[] = { "\u201c", "\u2018", "\u00a0", "\u200b" };

	for (size_t i = 0; i < ARRAY_SIZE(slips); i++)
		if (text_equal(character, text_of(slips[i])))
			return true;
	return false;
}

static struct text take_character(struct text *rest)
{
	size_t size = 1;

	while (!isascii(rest->bytes[0]) && size < rest->size && (rest->bytes[size] & 0xc0) == 0x80)
		size++;
	return text_take(rest, size);
}

bool name_spell(struct text name, struct buffer *out)
{
	bool is_exact = true, after_star = false;

	buffer_append(out, "", 0);
	while (name.size) {
		struct text character = take_character(&name);
		char byte = character.bytes[0];
		bool has_spelling = byte && text_is_utf8(character) && !looks_pasted(character);

		if (!has_spelling)
			buffer_append(out, "*", !after_star);
		else if (strchr("\\*?[]{},$", byte))
			buffer_printf(out, "\\%c", byte);
		/* `reins check` also takes a space near the end for a slip. */
		else if (isascii(byte) && isspace(byte) && name.size <= 1)
			buffer_printf(out, "[%c]", byte);
		else
			buffer_add(out, character);
		after_star = !has_spelling;
		is_exact &= has_spelling;
	}
	return is_exact;
}

static size_t count_of(struct text text, const char *set)
{
	size_t count = 0;

	for (size_t i = 0; i < text.size; i++)
		count += text.bytes[i] && strchr(set, text.bytes[i]);
	return count;
}

bool name_is_number(struct text name)
{
	return name.size && count_of(name, DIGITS) == name.size;
}

static size_t final_digits(struct text word)
{
	size_t count = 0;

	while (count < word.size && isdigit((unsigned char)word.bytes[word.size - 1 - count]))
		count++;
	return count;
}

static bool looks_random(struct text word)
{
	size_t digits = count_of(word, DIGITS), capitals = count_of(word, UPPER);

	if (word.size < SHORTEST_RANDOM || digits == word.size)
		return false;
	if (word.size >= SHORTEST_HEX && count_of(word, DIGITS "abcdef") == word.size)
		return true;
	return digits > final_digits(word) ||
	       (capitals < word.size && capitals > (size_t)(isupper(word.bytes[0]) != 0));
}

static void vary(struct variation *variation, size_t start, size_t end, bool is_number)
{
	if (!variation->end)
		variation->start = start;
	variation->end = end;
	variation->numbers += is_number;
	variation->others += !is_number;
}

/* Some programs put their random letters right after a word, and those may look like any other. */
static struct variation find_template(const char *name)
{
	static const struct {
		const char *prefix;
		size_t size;
	} templates[] = { { "sed", 6 }, { "cc", 6 },   { "tmp", 6 },
			  { "tmp", 8 }, { ".tmp", 6 }, { "tmp.", 10 } };

	for (size_t i = 0; i < ARRAY_SIZE(templates); i++) {
		size_t start = strlen(templates[i].prefix), end = start + templates[i].size;

		if (starts_with(name, templates[i].prefix) &&
		    start + strspn(name + start, DIGITS LOWER UPPER "_") == end)
			return (struct variation){ start, end, .others = 1 };
	}
	return (struct variation){ 0 };
}

static struct variation find_variation(struct text text)
{
	_cleanup_(freep) char *name = text_to_string(text);
	struct variation found = find_template(name);

	for (size_t at = found.end; at < text.size && name[at]; at++) {
		struct text word = { name + at, strspn(name + at, DIGITS LOWER UPPER) };
		size_t digits = final_digits(word), end = at + word.size;

		if (looks_random(word))
			vary(&found, at, end, false);
		else if (digits >= SHORTEST_COUNTER || (digits > 1 && digits == word.size))
			vary(&found, end - digits, end, true);
		at = end;
	}
	return found;
}

bool name_is_id(struct text name)
{
	if (count_of(name, DIGITS) < 2)
		return name_is_number(name);
	return name_is_number(name) ||
	       (name.size >= SHORTEST_HEX && count_of(name, DIGITS "abcdefABCDEF-") == name.size) ||
	       (name.size >= SHORTEST_TOKEN && count_of(name, DIGITS LOWER UPPER "_") == name.size);
}

bool name_generalise(struct text name, bool is_crowded, struct buffer *out)
{
	struct variation found = find_variation(name);
	struct text prefix = { name.bytes, found.start };
	struct text suffix = { name.bytes + found.end, name.size - found.end };
	size_t size = found.end - found.start;
	bool has_prefix = count_of(prefix, LOWER UPPER) >= TELLING_PREFIX;
	bool is_telling = has_prefix || (found.others && size >= TELLING_LENGTH) ||
			  (suffix.size && memmem(suffix.bytes, suffix.size, "tmp", strlen("tmp")));
	_cleanup_(buffer_free) struct buffer pattern = { 0 };

	if (!size || (is_crowded && !is_telling) || !name_spell(prefix, &pattern))
		return false;
	/* No `?` follows a `*`, since that multiplies the automaton's states. */
	if (!found.others)
		buffer_printf(&pattern, "[0-9]*");
	else if (has_prefix && is_crowded && found.numbers)
		buffer_printf(&pattern, "*[0-9]*");
	else if (has_prefix && !is_crowded && (found.numbers || size > LONGEST_COUNTED))
		buffer_printf(&pattern, "*");
	else
		while (size--)
			buffer_printf(&pattern, "?");
	if (!name_spell(suffix, &pattern))
		return false;
	buffer_add(out, buffer_text(&pattern));
	return true;
}

bool name_generalise_copy(struct text name, struct text saved, struct buffer *out)
{
	size_t start = text_starts_with(name, ".") && !text_starts_with(saved, ".");
	struct text rest = name, stem = text_take(&rest, start + saved.size + 1);
	_cleanup_(buffer_free) struct buffer pattern = { 0 };

	/* A short word, as in `.tmp` and `.lock`, is the same each time. */
	if ((rest.size < SHORTEST_RANDOM && !count_of(rest, DIGITS)) ||
	    memcmp(stem.bytes + start, saved.bytes, saved.size) != 0 ||
	    stem.bytes[stem.size - 1] != '.' || !name_spell(stem, &pattern))
		return false;
	buffer_printf(out, "%s*", pattern.bytes);
	return true;
}
