/* Writes one line of the screen, from left to right. All text is escaped on its way. */
#pragma once

#include <stdint.h>

#include "base/table.h"
#include "glyphs.h"
#include "terminal.h"

enum style {
	STYLE_PLAIN,
	STYLE_QUIET,
	STYLE_STRONG,
	STYLE_CHANGE,
	STYLE_REMOVAL,
	STYLE_NETWORK,
	STYLE_DENIAL,
	STYLE_WARNING,
	STYLE_GOOD,
	STYLE_CHOSEN,
	STYLE_ALARM,
	STYLE_COUNT,
};

struct pen {
	int y, x;
	int end;     /* the first column that it may not use */
	bool is_bar; /* the whole line is reversed, and has no colours */
};

void paint_set_up(void);
/* The first in a UTF-8 locale, and otherwise the second. */
const char *sign(const char *unicode, const char *ascii);

struct pen pen_at(int y);
struct pen bar_at(int y);
/* Takes these columns from the pen's right end, for another. */
struct pen pen_split(struct pen *pen, int columns);

void paint_glyphs(struct pen *pen, enum style style, const wchar_t *glyphs, enum cut cut);
void paint_text(struct pen *pen, enum style style, struct text text, enum cut cut);
_printf_(3) void paint(struct pen *pen, enum style style, const char *format, ...);
/* These take `width` columns and a gap. The second aligns to the right. */
void paint_cell(struct pen *pen, enum style style, int width, struct text text);
void paint_number(struct pen *pen, enum style style, int width, const char *number);
/* Leaves a count of 0 blank, and rounds one that is too long. */
void paint_count(struct pen *pen, enum style style, int width, uint64_t count);
/* At the pen's right end. */
void paint_right(struct pen *pen, enum style style, const char *text);
