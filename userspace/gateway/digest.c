#include "gateway/digest.h"

#include <ctype.h>

#include "base/format.h"
#include "journal/mask.h"
#include "journal/secret.h"
#include "policy/spelling.h"
#include "types.h"

#define ENDS_ADDRESS " \t\r\n,;:<>()\"'"

enum {
	MAX_EXAMINED = 4096, /* of one line; more than is ever shown */
	CUT_MARK_SIZE = sizeof(" [+999 kB, 999,999 addresses]"),
	DROPPED_LINE_SIZE = sizeof("\n[+9,999,999 fields, 9,999,999 of them for recipients]"),
	RECIPIENT_WEIGHT = 4,
	HALF = (sizeof((struct label){ 0 }.text) - sizeof("...")) / 2,
	CUT_LABEL_SIZE = 2 * HALF + 3, /* no other is as long */
};

/* A line's value, as it is to be shown. */
struct cell {
	struct buffer text;
	size_t omitted;	  /* bytes of the value that the text lacks */
	size_t addresses; /* in the value, if it names recipients */
	size_t share;
};

static bool is_blank(char byte)
{
	return (u8)byte <= ' ';
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Takes text until `out` has `limit` bytes. Each run of blanks becomes one space or line break. */
static void squeeze(struct text *text, size_t limit, struct buffer *out)
{
	char gap = 0;

	buffer_append(out, "", 0);
	while (text->size && (out->size < limit || is_blank(text->bytes[0]))) {
		char byte = text_take(text, 1).bytes[0];

		if (is_blank(byte)) {
			gap = byte == '\n' || gap == '\n' ? '\n' : ' ';
			continue;
		}
		buffer_append(out, &gap, gap && out->size);
		buffer_append(out, &byte, 1);
		gap = 0;
	}
}

/* Or a value could pass for further lines. */
static void join_lines(struct buffer *text)
{
	for (size_t i = 0; i < text->size; i++)
		if (text->bytes[i] == '\n')
			text->bytes[i] = ' ';
}

static enum rank rank_of_word(const char *word, size_t size)
{
	static const char *const words[][12] = {
		[RANK_CONTENT] = { "text", "body", "content", "html", "message" },
		[RANK_SUBJECT] = { "subject", "title", "from", "email", "address", "channel" },
		[RANK_RECIPIENT] = { "to", "cc", "bcc", "recipient", "recipients", "destination",
				     "destinations", "attendees" },
	};

	for (enum rank rank = RANK_RECIPIENT; rank > RANK_OTHER; rank--)
		for (const char *const *known = words[rank]; *known; known++)
			if (strlen(*known) == size && strncasecmp(*known, word, size) == 0)
				return rank;
	return RANK_OTHER;
}

/* By the words of a label such as "message.toRecipients.address". */
static enum rank rank_of(const char *name, enum rank best)
{
	for (const char *word = name, *end; *word; word = end) {
		enum rank rank;

		for (end = word + 1; isalpha((u8)*word) && isalpha((u8)*end); end++)
			if (isupper((u8)*end) && islower((u8)end[-1]))
				break;
		rank = rank_of_word(word, (size_t)(end - word));
		if (rank > best)
			best = rank;
	}
	return best;
}

struct label label_within(const struct label *outer, struct text inner)
{
	_cleanup_(buffer_free) struct buffer whole = { 0 };
	struct label label;

	buffer_printf(&whole, "%s%s", outer->text, *outer->text && inner.size ? "." : "");
	squeeze(&inner, SIZE_MAX, &whole);
	join_lines(&whole);
	label.rank = rank_of(whole.bytes, outer->rank);
	if (whole.size < CUT_LABEL_SIZE)
		memcpy(label.text, whole.bytes, whole.size + 1);
	else
		snprintf(label.text, sizeof(label.text), "%.*s...%.*s", HALF, whole.bytes, HALF,
			 whole.bytes + whole.size - HALF);
	return label;
}

static void count_dropped(struct digest *digest, enum rank rank)
{
	digest->dropped++;
	digest->dropped_recipients += rank == RANK_RECIPIENT;
	digest->is_partial = true;
}

/* NULL if all the lines are taken by others that matter as much. */
static struct digest_line *insert_line(struct digest *digest, const struct label *label)
{
	struct digest_line *lines = digest->lines;
	enum rank rank = label->rank;
	size_t place = digest->count;

	while (place && lines[place - 1].label.rank < rank)
		place--;
	if (place == MAX_DIGEST_LINES) {
		count_dropped(digest, rank);
		return NULL;
	}
	if (digest->count == MAX_DIGEST_LINES) {
		count_dropped(digest, lines[--digest->count].label.rank);
		buffer_free(&lines[digest->count].value);
	}
	memmove(lines + place + 1, lines + place, (digest->count++ - place) * sizeof(*lines));
	lines[place] = (struct digest_line){ .label = *label };
	return &lines[place];
}

void digest_add(struct digest *digest, const struct label *label, struct text value)
{
	struct digest_line *line = digest->lines;

	digest->is_partial |= strlen(label->text) == CUT_LABEL_SIZE;
	while (line < digest->lines + digest->count &&
	       (line->label.rank != label->rank || strcmp(line->label.text, label->text) != 0))
		line++;
	if (line == digest->lines + digest->count)
		line = insert_line(digest, label);
	else
		buffer_add(&line->value, text_of(", "));
	if (line)
		buffer_add(&line->value, value);
}

/* Returns how many there are. "=" is encoded, since "token=x@y" would be masked. */
static size_t list_addresses(struct text text, struct buffer *out, size_t *omitted)
{
	size_t count = 0;

	while (text.size) {
		struct text word = text_take_until(&text, ENDS_ADDRESS);

		if (!text_holds(word, '@')) {
			*omitted += word.size;
			continue;
		}
		buffer_add(out, text_of(count++ ? ", " : ""));
		for (size_t i = 0; i < word.size; i++)
			buffer_add(out, word.bytes[i] == '=' ? text_of("%3D")
							     : (struct text){ word.bytes + i, 1 });
	}
	return count;
}

/* Returns whether that is all of the value, with nothing masked. */
static bool fill_cell(struct cell *cell, struct text value)
{
	_cleanup_(buffer_free) struct buffer start = { 0 };
	bool is_masked;

	squeeze(&value, MAX_EXAMINED, &start);
	cell->text.size = 0;
	buffer_append(&cell->text, "", 0);
	is_masked = mask_body(buffer_text(&start), &cell->text);
	join_lines(&cell->text);
	cell->omitted = value.size;
	return !is_masked && !value.size;
}

/* A display name must not push an address out of sight, nor have it masked. */
static void fill_with_addresses(struct cell *cell, struct text value)
{
	_cleanup_(buffer_free) struct buffer addresses = { 0 };
	size_t omitted = 0;

	cell->addresses = list_addresses(value, &addresses, &omitted);
	if (!cell->addresses)
		return;
	fill_cell(cell, buffer_text(&addresses));
	cell->omitted += omitted;
}

static size_t weight_of(const struct digest_line *line)
{
	return line->label.rank == RANK_RECIPIENT ? RECIPIENT_WEIGHT : 1;
}

/* Each has room for a cut's mark. The rest goes round in turns, so the short ones are whole. */
static void share_out(const struct digest *digest, struct cell *cells, size_t room)
{
	for (size_t i = 0; i < digest->count; i++) {
		cells[i].share = CUT_MARK_SIZE;
		room -= strlen(digest->lines[i].label.text) + strlen(": \n") + CUT_MARK_SIZE;
	}
	for (size_t before = 0; room != before;) {
		before = room;
		for (size_t i = 0; i < digest->count; i++) {
			size_t turn = weight_of(&digest->lines[i]);

			if (turn > room || cells[i].share >= cells[i].text.size + CUT_MARK_SIZE)
				continue;
			cells[i].share += turn;
			room -= turn;
		}
	}
}

static bool fits(const struct cell *cell)
{
	return !cell->omitted && cell->text.size <= cell->share;
}

static void write_cut(const struct cell *cell, struct buffer *out)
{
	size_t size = cell->share - CUT_MARK_SIZE;

	if (size > cell->text.size)
		size = cell->text.size;
	while (size && continues_character(cell->text.bytes[size]))
		size--;
	buffer_append(out, cell->text.bytes, size);
	buffer_printf(out, "%s[+%s", size ? " " : "",
		      format_size(cell->text.size - size + cell->omitted).text);
	if (cell->addresses > 1)
		buffer_printf(out, ", %s addresses", format_count(cell->addresses).text);
	buffer_add(out, text_of("]"));
}

static void write_dropped(const struct digest *digest, struct buffer *out)
{
	buffer_printf(out, "\n[+%s", format_plural(digest->dropped, "field").text);
	if (digest->dropped_recipients)
		buffer_printf(out, ", %s of them for recipients",
			      format_count(digest->dropped_recipients).text);
	buffer_add(out, text_of("]"));
}

void digest_write(struct digest *digest, size_t room, struct buffer *out)
{
	struct cell cells[MAX_DIGEST_LINES] = { 0 };

	for (size_t i = 0; i < digest->count; i++) {
		const struct digest_line *line = &digest->lines[i];
		struct text value = buffer_text(&line->value);

		if (names_secret(text_of(line->label.text)) && !is_placeholder(value))
			value = text_of(MASK);
		if (!fill_cell(&cells[i], value) && line->label.rank == RANK_RECIPIENT)
			fill_with_addresses(&cells[i], value);
	}
	share_out(digest, cells, room - DROPPED_LINE_SIZE);
	for (size_t i = 0; i < digest->count; i++) {
		const struct digest_line *line = &digest->lines[i];

		if (!fits(&cells[i]) && line->label.rank == RANK_RECIPIENT)
			fill_with_addresses(&cells[i], buffer_text(&line->value));
		buffer_printf(out, "%s%s: ", i ? "\n" : "", line->label.text);
		if (fits(&cells[i]))
			buffer_add(out, buffer_text(&cells[i].text));
		else
			write_cut(&cells[i], out);
		digest->is_partial |= !fits(&cells[i]);
		buffer_free(&cells[i].text);
	}
	if (digest->dropped)
		write_dropped(digest, out);
}

void digest_free(struct digest *digest)
{
	for (size_t i = 0; i < digest->count; i++)
		buffer_free(&digest->lines[i].value);
}
