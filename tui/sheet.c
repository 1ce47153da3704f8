#include "sheet.h"

enum {
	LABEL_WIDTH = 11,
};

/* It breaks at a space, unless that would leave the line half empty. */
static int line_length(const wchar_t *glyphs, int width)
{
	int fitting = glyphs_fitting(glyphs, width);

	for (int length = fitting; glyphs[fitting] && length > fitting / 2; length--)
		if (glyphs[length] == ' ')
			return length;
	return fitting;
}

/* A space cannot be seen at the end of a line, so it starts the next. */
static int exact_length(const wchar_t *glyphs, int width)
{
	int fitting = glyphs_fitting(glyphs, width);

	return fitting - (fitting > 1 && glyphs[fitting] && glyphs[fitting - 1] == ' ');
}

static void add_paragraph(struct sheet *sheet, const char *label, enum style style,
			  const wchar_t *glyphs, bool is_exact)
{
	struct pen whole = pen_at(0);
	int width = whole.end - whole.x - (label ? LABEL_WIDTH + 1 : 0);

	do {
		size_t length = (size_t)(is_exact ? exact_length
						  : line_length)(glyphs, width > 2 ? width : 2);
		wchar_t *line = wmemcpy(xcalloc(length + 1, sizeof(*line)), glyphs, length);

		array_push(
			sheet->lines, sheet->count,
			(struct sheet_line){ label ? xstrdup(label) : NULL, style, false, line });
		glyphs += length + (!is_exact && glyphs[length] == ' ');
		label = label ? "" : NULL;
	} while (*glyphs);
}

void sheet_add(struct sheet *sheet, const char *label, enum style style, struct text text)
{
	_cleanup_(freep) wchar_t *glyphs = glyphs_of(text);

	add_paragraph(sheet, label, style, glyphs, false);
}

void sheet_add_exact(struct sheet *sheet, const char *label, enum style style, struct text text)
{
	_cleanup_(freep) wchar_t *glyphs = glyphs_of(text);

	add_paragraph(sheet, label, style, glyphs, true);
}

void sheet_add_line(struct sheet *sheet, const char *label, enum style style, struct text text)
{
	array_push(sheet->lines, sheet->count,
		   (struct sheet_line){ xstrdup(label), style, false, glyphs_of(text) });
}

void sheet_add_escaped(struct sheet *sheet, const char *label, struct text text)
{
	_cleanup_(freep) wchar_t *glyphs = glyphs_of_escaped(text);

	add_paragraph(sheet, label, STYLE_PLAIN, glyphs, false);
}

void sheet_add_printed(struct sheet *sheet, enum style style, struct text text, bool is_exact)
{
	_cleanup_(freep) wchar_t *glyphs = glyphs_of_escaped(text);

	add_paragraph(sheet, NULL, style, glyphs, is_exact);
}

void sheet_add_code(struct sheet *sheet, struct text code)
{
	size_t first = sheet->count;

	for (size_t start = 0, end; start < code.size; start = end + 1) {
		const char *newline = memchr(code.bytes + start, '\n', code.size - start);

		end = newline ? (size_t)(newline - code.bytes) : code.size;
		sheet_add_escaped(sheet, NULL, (struct text){ code.bytes + start, end - start });
	}
	while (first < sheet->count)
		sheet->lines[first++].is_code = true;
}

void sheet_add_gap(struct sheet *sheet)
{
	add_paragraph(sheet, NULL, STYLE_PLAIN, L"", false);
}

void sheet_paint(const struct sheet *sheet, size_t index, struct pen *pen)
{
	const struct sheet_line *line = &sheet->lines[index];

	if (line->is_code)
		pen->x = 0;
	if (line->label)
		paint_cell(pen, STYLE_QUIET, LABEL_WIDTH, text_of(line->label));
	paint_glyphs(pen, line->is_code ? STYLE_GOOD : line->style, line->glyphs, CUT_END);
}

void sheet_free(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->count; i++) {
		free(sheet->lines[i].label);
		free(sheet->lines[i].glyphs);
	}
	free(sheet->lines);
	*sheet = (struct sheet){ 0 };
}
