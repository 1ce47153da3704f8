#include "replay/exported.h"

#include <inttypes.h>

#include "base/error.h"
#include "replay/record.h"

#define CURE "write it with `reins export --format json` or `--format protobuf`"

enum {
	MAX_RECORD = 4 << 20,
	READ_SIZE = 64 << 10,
	MAX_PREFIX = 4,	  /* bytes of a length, in either framing */
	SEQ_TAG = 1 << 3, /* with which each message starts */
};

enum form {
	FORM_UNKNOWN,
	FORM_JSON,
	FORM_VARINT,
	FORM_BE32,
};

struct exported {
	FILE *file;
	const char *name;
	enum form form;
	struct buffer bytes;
	size_t taken;
	uint64_t number; /* of the line or the message */
	struct record_reader reader;
};

struct exported *exported_open(FILE *file, const char *name)
{
	struct exported *exported = xcalloc(1, sizeof(*exported));

	exported->file = file;
	exported->name = name;
	return exported;
}

void exported_close(struct exported *exported)
{
	buffer_free(&exported->bytes);
	record_reader_free(&exported->reader);
	free(exported);
}

/* All that is read and not yet taken: at least `size` bytes, unless the file ends first. */
static struct text peek(struct exported *exported, size_t size)
{
	struct buffer *bytes = &exported->bytes;

	if (bytes->size - exported->taken < size) {
		size += READ_SIZE;
		if (exported->taken)
			memmove(bytes->bytes, bytes->bytes + exported->taken,
				bytes->size -= exported->taken);
		exported->taken = 0;
		buffer_commit(bytes, fread(buffer_reserve(bytes, size), 1, size, exported->file));
	}
	return (struct text){ bytes->bytes + exported->taken, bytes->size - exported->taken };
}

/* Returns the size of the prefix, or 0 if there is no whole one. */
static size_t read_length(struct text text, enum form form, size_t *length)
{
	*length = 0;
	for (size_t i = 0; i < MAX_PREFIX && i < text.size; i++) {
		uint8_t byte = (uint8_t)text.bytes[i];

		if (form == FORM_BE32)
			*length = *length << 8 | byte;
		else
			*length |= (size_t)(byte & 0x7f) << 7 * i;
		if (form == FORM_BE32 ? i + 1 == MAX_PREFIX : byte < 0x80)
			return i + 1;
	}
	return 0;
}

static bool starts_as(struct text start, enum form form)
{
	size_t length, prefix = read_length(start, form, &length);

	return prefix && length && length <= MAX_RECORD && prefix < start.size &&
	       start.bytes[prefix] == SEQ_TAG;
}

static int find_form(struct exported *exported)
{
	struct text start = peek(exported, READ_SIZE);

	if (text_starts_with(start, "\xff\xfe") || text_starts_with(start, "\xfe\xff"))
		return fail(-EBADMSG, "%s is in UTF-16; convert it to UTF-8", exported->name);
	if (text_starts_with(start, "\x1f\x8b"))
		return fail(-EBADMSG, "%s is compressed; pipe it through zcat, with --from -",
			    exported->name);
	if (starts_as(start, FORM_BE32))
		exported->form = FORM_BE32;
	else
		exported->form = starts_as(start, FORM_VARINT) ? FORM_VARINT : FORM_JSON;
	return 0;
}

static int refuse(const struct exported *exported, const char *cause)
{
	return fail(-EBADMSG, "%s: %s %" PRIu64 " %s", exported->name,
		    exported->form == FORM_JSON ? "line" : "message", exported->number, cause);
}

static int refuse_as_foreign(const struct exported *exported)
{
	_cleanup_(freep) char *cause = xasprintf("is no event of reins: %s; " CURE, failure());

	return refuse(exported, cause);
}

static int refuse_as_cut(const struct exported *exported)
{
	return refuse(exported, "is cut off; export or copy the file again");
}

static int next_message(struct exported *exported)
{
	struct text text = peek(exported, MAX_PREFIX);
	size_t length, prefix = read_length(text, exported->form, &length);

	if (!text.size)
		return 0;
	exported->number++;
	if (length > MAX_RECORD || (!prefix && text.size >= MAX_PREFIX))
		return refuse(exported, "is too long for an event; the file is damaged");
	text = peek(exported, prefix + length);
	if (!prefix || text.size < prefix + length)
		return refuse_as_cut(exported);
	exported->taken += prefix + length;
	if (record_read_protobuf(&exported->reader, (struct text){ text.bytes + prefix, length }) <
	    0)
		return refuse_as_foreign(exported);
	return 1;
}

/* With its end, if it has one. */
static struct text take_line(struct exported *exported)
{
	struct text text = peek(exported, 1);
	const char *end;

	for (size_t seen = 0; !(end = memchr(text.bytes + seen, '\n', text.size - seen));) {
		seen = text.size;
		text = peek(exported, seen + 1);
		if (text.size == seen || seen > MAX_RECORD)
			break;
	}
	text.size = end ? (size_t)(end - text.bytes) + 1 : text.size;
	exported->taken += text.size;
	return text;
}

static int next_line(struct exported *exported)
{
	for (struct text line; (line = take_line(exported)).size;) {
		exported->number++;
		/* Each of several joined files may have one. */
		text_take(&line, bom_size(line));
		while (line.size && *line.bytes && strchr(" \t\r\n", *line.bytes))
			text_take(&line, 1);
		if (!line.size)
			continue;
		if (record_read_json(&exported->reader, line) == 0)
			return 1;
		if (*line.bytes == '{' && line.size <= MAX_RECORD && !exported->reader.is_parsed &&
		    line.bytes[line.size - 1] != '\n')
			return refuse_as_cut(exported);
		return refuse_as_foreign(exported);
	}
	return 0;
}

int exported_next(struct exported *exported, const struct event **event)
{
	int got = exported->form ? 0 : find_form(exported);

	if (!got)
		got = exported->form == FORM_JSON ? next_line(exported) : next_message(exported);
	if (ferror(exported->file))
		return fail_errno("cannot read %s", exported->name);
	*event = &exported->reader.event;
	return got;
}
