/* Labelled paragraphs, broken into lines that fit the screen. */
#pragma once

#include "paint.h"

struct sheet_line {
	char *label; /* NULL for a line that starts at the margin */
	enum style style;
	bool is_code;
	wchar_t *glyphs;
};

/* A zeroed one is empty. */
struct sheet {
	struct sheet_line *lines;
	size_t count;
};

void sheet_add(struct sheet *sheet, const char *label, enum style style, struct text text);
/* It keeps every space, so that a break cannot make two words look like one, or one like two. */
void sheet_add_exact(struct sheet *sheet, const char *label, enum style style, struct text text);
/* It is cut, not broken. */
void sheet_add_line(struct sheet *sheet, const char *label, enum style style, struct text text);
void sheet_add_escaped(struct sheet *sheet, const char *label, struct text text);
/* A line of a command's output, whose backslashes stay as they are. */
void sheet_add_printed(struct sheet *sheet, enum style style, struct text text, bool is_exact);
/* Lines of ASCII. They start in the screen's first column, so that a copy keeps its indentation. */
void sheet_add_code(struct sheet *sheet, struct text code);
void sheet_add_gap(struct sheet *sheet);
void sheet_paint(const struct sheet *sheet, size_t index, struct pen *pen);
/* Also fits _cleanup_. */
void sheet_free(struct sheet *sheet);
