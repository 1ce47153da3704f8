#include "transcript.h"

#include <stdarg.h>

#include "base/format.h"

enum {
	KEPT_FIRST = 50,					 /* lines that are never left out */
	LINE_OVERHEAD = 2 * sizeof(struct transcript_line) + 24, /* with spare room and malloc's */
};

static void push(struct transcript *transcript, struct transcript_line line)
{
	array_push(transcript->lines, transcript->count, line);
	transcript->bytes += LINE_OVERHEAD + line.size;
}

struct transcript_line *transcript_add(struct transcript *transcript, enum style style,
				       const struct piece *piece)
{
	struct text text = piece->text;

	push(transcript, (struct transcript_line){
				 .bytes = memcpy(xcalloc(text.size + 1, 1), text.bytes, text.size),
				 .size = (uint16_t)text.size,
				 .is_continuation = piece->is_continuation,
				 .style = style });
	return &transcript->lines[transcript->count - 1];
}

void transcript_say(struct transcript *transcript, enum style style, const char *format, ...)
{
	char text[LONGEST_PIECE];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	transcript_add(transcript, style, &(struct piece){ .text = text_of(text) });
}

void transcript_thin(struct transcript *transcript, size_t budget)
{
	struct transcript thinned = { .left_out = transcript->left_out };
	size_t next = 0;

	if (transcript->bytes <= budget || transcript->count <= KEPT_FIRST + 1)
		return;
	while (next < KEPT_FIRST)
		push(&thinned, transcript->lines[next++]);
	for (; next < transcript->count && transcript->bytes > budget / 2; next++) {
		transcript->bytes -= LINE_OVERHEAD + transcript->lines[next].size;
		free(transcript->lines[next].bytes);
	}
	/* The line that counted the earlier ones is among them. */
	thinned.left_out += next - KEPT_FIRST - (transcript->left_out > 0);
	transcript_say(&thinned, STYLE_WARNING, "The dashboard has no room for %s here.",
		       format_plural(thinned.left_out, "line").text);
	while (next < transcript->count)
		push(&thinned, transcript->lines[next++]);
	free(transcript->lines);
	*transcript = thinned;
}

void transcript_join(struct transcript *transcript, struct transcript *other)
{
	for (size_t i = 0; i < other->count; i++)
		push(transcript, other->lines[i]);
	other->count = 0;
	transcript_free(other);
}

void transcript_free(struct transcript *transcript)
{
	for (size_t i = 0; i < transcript->count; i++)
		free(transcript->lines[i].bytes);
	free(transcript->lines);
	*transcript = (struct transcript){ 0 };
}
