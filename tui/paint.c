#include "paint.h"

#include <stdarg.h>

#include "base/format.h"

enum {
	DEFAULT_COLOUR = -1,
	MAX_PAINTED = 512,
};

/*
 * The background stays the terminal's own, so each of the 256 is one that can be read on both black
 * and white. Of the eight, yellow and blue cannot.
 */
static const struct look {
	short of_256, of_8;
	attr_t attributes;
} looks[STYLE_COUNT] = {
	[STYLE_PLAIN] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_NORMAL },
	[STYLE_QUIET] = { 243, DEFAULT_COLOUR, A_NORMAL },
	[STYLE_STRONG] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_BOLD },
	[STYLE_CHANGE] = { 28, COLOR_GREEN, A_NORMAL },
	[STYLE_REMOVAL] = { 196, COLOR_RED, A_NORMAL },
	[STYLE_NETWORK] = { 32, COLOR_CYAN, A_NORMAL },
	[STYLE_DENIAL] = { 196, COLOR_RED, A_BOLD },
	[STYLE_WARNING] = { 166, COLOR_MAGENTA, A_BOLD },
	[STYLE_GOOD] = { 28, COLOR_GREEN, A_BOLD },
	[STYLE_CHOSEN] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_REVERSE | A_BOLD },
	[STYLE_ALARM] = { 196, COLOR_RED, A_REVERSE | A_BOLD },
};

static attr_t attributes[STYLE_COUNT];

void paint_set_up(void)
{
	bool in_colour = !*(getenv("NO_COLOR") ?: "") && has_colors() && start_color() == OK &&
			 use_default_colors() == OK;

	for (int style = 0; style < STYLE_COUNT; style++) {
		const struct look *look = &looks[style];
		/* With direct colour, the numbers are no palette. */
		short colour = COLORS == 256 ? look->of_256 : look->of_8;

		attributes[style] = look->attributes;
		if (in_colour && colour != DEFAULT_COLOUR &&
		    init_pair((short)style, colour, DEFAULT_COLOUR) == OK)
			attributes[style] |= COLOR_PAIR(style);
	}
}

const char *sign(const char *unicode, const char *ascii)
{
	return locale_is_utf8() ? unicode : ascii;
}

struct pen pen_at(int y)
{
	return (struct pen){ .y = y, .x = 1, .end = COLS - 1 };
}

struct pen bar_at(int y)
{
	struct pen pen = pen_at(y);

	attrset(A_NORMAL);
	mvhline(y, 0, ' ' | A_REVERSE, COLS);
	pen.is_bar = true;
	return pen;
}

struct pen pen_split(struct pen *pen, int columns)
{
	struct pen right = *pen;

	right.x = pen->end - columns > pen->x ? pen->end - columns : pen->x;
	pen->end = right.x - 1;
	return right;
}

static void put(struct pen *pen, const wchar_t *glyphs)
{
	int count = glyphs_fitting(glyphs, pen->end - pen->x);

	if (count)
		mvaddnwstr(pen->y, pen->x, glyphs, count);
	pen->x += wcswidth(glyphs, (size_t)count);
}

void paint_glyphs(struct pen *pen, enum style style, const wchar_t *glyphs, enum cut cut)
{
	const wchar_t *ellipsis = locale_is_utf8() ? L"\u2026" : L"..";
	int excess = glyphs_width(glyphs) - (pen->end - pen->x), spared = glyphs_width(ellipsis);

	attrset(pen->is_bar ? A_REVERSE | (attributes[style] & A_BOLD) : attributes[style]);
	if (excess <= 0) {
		put(pen, glyphs);
	} else if (cut == CUT_START) {
		for (excess += spared; excess > 0 && *glyphs; glyphs++)
			excess -= wcwidth(*glyphs);
		put(pen, ellipsis);
		put(pen, glyphs);
	} else {
		pen->end -= spared;
		put(pen, glyphs);
		pen->end += spared;
		put(pen, ellipsis);
	}
}

void paint_text(struct pen *pen, enum style style, struct text text, enum cut cut)
{
	_cleanup_(freep) wchar_t *glyphs = glyphs_of(text);

	paint_glyphs(pen, style, glyphs, cut);
}

void paint(struct pen *pen, enum style style, const char *format, ...)
{
	char text[MAX_PAINTED];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	paint_text(pen, style, text_of(text), CUT_END);
}

void paint_cell(struct pen *pen, enum style style, int width, struct text text)
{
	struct pen cell = *pen;

	if (cell.x + width < cell.end)
		cell.end = cell.x + width;
	paint_text(&cell, style, text, CUT_END);
	pen->x += width + 1;
}

void paint_number(struct pen *pen, enum style style, int width, const char *number)
{
	int length = (int)strlen(number), margin = length < width ? width - length : 0;

	pen->x += margin;
	paint_cell(pen, style, width - margin, text_of(number));
}

void paint_count(struct pen *pen, enum style style, int width, uint64_t count)
{
	struct formatted number = format_count(count);

	for (const char *unit = "kMGTPE"; (int)strlen(number.text) > width && *unit; unit++) {
		count = (count + 500) / 1000;
		(void)snprintf(number.text, sizeof(number.text), "%llu%c",
			       (unsigned long long)count, *unit);
	}
	paint_number(pen, style, width, count ? number.text : "");
}

void paint_right(struct pen *pen, enum style style, const char *text)
{
	_cleanup_(freep) wchar_t *glyphs = glyphs_of(text_of(text));
	struct pen right;

	if (!*text)
		return;
	right = pen_split(pen, glyphs_width(glyphs));
	paint_glyphs(&right, style, glyphs, CUT_END);
}
