#include "gateway/respelling.h"

#include <ctype.h>
#include <sys/param.h>

#include "policy/spelling.h"

enum {
	MAX_SPELLINGS = 7,
	MAX_GROWTH = 6, /* of a byte, as in "\u002f" */
	PAIRS = OPENING_SIZE - 1,
};

/* The bytes that begin an escape. One encoder escapes each of them always, or never. */
enum escape {
	ESCAPE_PERCENT = 1,
	ESCAPE_BACKSLASH = 2,
};

/* Of one byte, or of the bytes of one character. */
struct spelling {
	u8 covers, size;
	char bytes[sizeof("\\ud83d\\ude00")];
};

struct spellings {
	struct spelling list[MAX_SPELLINGS]; /* the first is the byte itself */
	size_t count;
};

static unsigned escape_of(char byte)
{
	return byte == '%' ? ESCAPE_PERCENT : byte == '\\' ? ESCAPE_BACKSLASH : 0;
}

static struct spelling *add(struct spellings *spellings, u8 covers, const char *start)
{
	struct spelling *spelling = &spellings->list[spellings->count++];

	spelling->covers = covers;
	spelling->size = (u8)(stpcpy(spelling->bytes, start) - spelling->bytes);
	return spelling;
}

static void put_hex(struct spelling *spelling, u32 number, int count, const char *digits)
{
	while (count--)
		spelling->bytes[spelling->size++] = digits[number >> 4 * count & 15];
}

/* Returns the size of the UTF-8 character that the text starts with, or 0. */
static u8 read_character(struct text text, u32 *out)
{
	u8 lead = (u8)text.bytes[0];
	u8 size = lead < 0x80 ? 1 : lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;

	if (size > text.size)
		return 0;
	*out = size == 1 ? lead : lead & 0x7fU >> size;
	for (u8 i = 1; i < size; i++) {
		if ((text.bytes[i] & 0xc0) != 0x80)
			return 0;
		*out = *out << 6 | (text.bytes[i] & 0x3f);
	}
	return size;
}

static void add_hex_escapes(struct spellings *spellings, struct text text, const char *digits)
{
	struct spelling *escape;
	u32 code = 0;
	u8 size = read_character(text, &code);

	put_hex(add(spellings, 1, "%"), (u8)text.bytes[0], 2, digits);
	if (!size)
		return;
	escape = add(spellings, size, "\\u");
	if (code > 0xffff) {
		put_hex(escape, 0xd800 + ((code - 0x10000) >> 10), 4, digits);
		escape->bytes[escape->size++] = '\\';
		escape->bytes[escape->size++] = 'u';
		code = 0xdc00 + (code & 0x3ff);
	}
	put_hex(escape, code, 4, digits);
}

/* Of the start of the text. */
static struct spellings spellings_of(struct text text)
{
	static const struct {
		char byte;
		const char *spelling;
	} others[] = {
		{ '"', "\\\"" }, { '\\', "\\\\" }, { '/', "\\/" }, { '\t', "\\t" },
		{ ' ', "+" },	 { '+', "-" },	   { '/', "_" },
	};
	struct spellings spellings = { .list = { { 1, 1, { text.bytes[0] } } }, .count = 1 };

	if (isalnum((u8)text.bytes[0]))
		return spellings;
	add_hex_escapes(&spellings, text, "0123456789ABCDEF");
	add_hex_escapes(&spellings, text, "0123456789abcdef");
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (others[i].byte == text.bytes[0])
			add(&spellings, 1, others[i].spelling);
	return spellings;
}

/* Takes one spelling that is not the byte itself off the input, and what it covers off the text. */
static bool take_escaped(struct text *text, struct text *input, bool *is_cut)
{
	struct spellings spellings = spellings_of(*text);

	for (size_t i = 1; i < spellings.count; i++) {
		const struct spelling *spelling = &spellings.list[i];

		if (input->size < spelling->size) {
			*is_cut |= memcmp(input->bytes, spelling->bytes, input->size) == 0;
		} else if (memcmp(input->bytes, spelling->bytes, spelling->size) == 0) {
			text_take(text, spelling->covers);
			text_take(input, spelling->size);
			return true;
		}
	}
	return false;
}

/* With the choice of `escaped`, no backtracking is needed. `met` gains those for which it counts.
 */
static void match_one_way(struct text text, struct text input, unsigned escaped, unsigned *met,
			  struct match *match)
{
	size_t size = input.size;

	while (text.size) {
		unsigned escape = escape_of(text.bytes[0]);

		if (!input.size) {
			match->may_grow = true;
			return;
		}
		*met |= escape;
		if (input.bytes[0] == text.bytes[0] && !(escape & escaped)) {
			text_take(&text, 1);
			text_take(&input, 1);
		} else if (isalnum((u8)input.bytes[0]) || escape & ~escaped ||
			   !take_escaped(&text, &input, &match->may_grow)) {
			return;
		}
	}
	if (size - input.size > match->size)
		match->size = size - input.size;
}

struct match spelling_match(struct text text, struct text input)
{
	struct match match = { 0 };
	unsigned met = 0;

	for (unsigned escaped = 0; escaped <= (ESCAPE_PERCENT | ESCAPE_BACKSLASH); escaped++)
		if (!(escaped & ~met))
			match_one_way(text, input, escaped, &met, &match);
	return match;
}

static u16 pair_at(const char *bytes)
{
	u16 pair;

	memcpy(&pair, bytes, sizeof(pair));
	return pair;
}

/* The first `size` bytes of `opening` spell what came before the text. */
static void add_endings(struct openings *openings, struct text text, char *opening, size_t size)
{
	struct spellings spellings;

	if (size >= OPENING_SIZE || !text.size) {
		for (size_t i = 0; i < PAIRS; i++)
			openings->offsets[pair_at(opening + i)] |= 1 << i;
		return;
	}
	spellings = spellings_of(text);
	for (size_t i = 0; i < spellings.count; i++) {
		const struct spelling *spelling = &spellings.list[i];
		struct text rest = text;

		memcpy(opening + size, spelling->bytes, spelling->size);
		text_take(&rest, spelling->covers);
		add_endings(openings, rest, opening, size + spelling->size);
	}
}

void openings_add(struct openings *openings, struct text text)
{
	char opening[OPENING_SIZE + sizeof(struct spelling)] = "";

	add_endings(openings, text, opening, 0);
	explicit_bzero(opening, sizeof(opening));
	for (size_t i = 0; i < text.size; i++)
		openings->is_within[(u8)text.bytes[i]] = true;
	openings->longest = MAX(openings->longest, text.size * MAX_GROWTH);
}

bool openings_admit(const struct openings *openings, struct text input)
{
	for (size_t i = 0; i < PAIRS && i + 1 < input.size; i++)
		if (!(openings->offsets[pair_at(input.bytes + i)] & 1 << i))
			return false;
	return true;
}

/* An opening has PAIRS pairs in a row, so one look at every such pair of the input finds it. */
size_t openings_find(const struct openings *openings, struct text input, size_t start)
{
	for (; start + OPENING_SIZE <= input.size; start += PAIRS) {
		unsigned offsets = openings->offsets[pair_at(input.bytes + start + PAIRS - 1)];

		while (__builtin_expect(offsets != 0, false)) {
			unsigned offset = 31 - (unsigned)__builtin_clz(offsets);

			if (openings_admit(openings, text_after(input, start + PAIRS - 1 - offset)))
				return start + PAIRS - 1 - offset;
			offsets ^= 1U << offset;
		}
	}
	while (start < input.size && !openings_admit(openings, text_after(input, start)))
		start++;
	return start;
}

size_t openings_last_word(const struct openings *openings, struct text input)
{
	size_t size = 0;

	for (; size < MIN(input.size, openings->longest); size++) {
		u8 byte = (u8)input.bytes[input.size - 1 - size];

		if (!isalnum(byte) && !is_one_of((char)byte, "%\\+-_/=") &&
		    !openings->is_within[byte])
			break;
	}
	return size;
}

void percent_encode(struct text text, struct buffer *out)
{
	for (size_t i = 0; i < text.size; i++) {
		u8 byte = (u8)text.bytes[i];

		if (isalnum(byte) || (byte && strchr("-._~", byte)))
			buffer_append(out, &byte, 1);
		else
			buffer_printf(out, "%%%02X", byte);
	}
}
