#include "base/table.h"

#include <stdarg.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "base/escape.h"

#define ELLIPSIS "..."

enum {
	GAP = 2,
	ELLIPSIS_WIDTH = sizeof(ELLIPSIS) - 1,
	NARROWEST_CUT = 12,
};

/* With REINS_COLUMNS, the dashboard tells its children the width of the page that they fill. */
size_t screen_width(FILE *out)
{
	unsigned long given = strtoul(getenv("REINS_COLUMNS") ?: "", NULL, 10);
	struct winsize size;

	if (ioctl(fileno(out), TIOCGWINSZ, &size) < 0 || !size.ws_col)
		return given && given <= 0xffff ? given : SCREEN_WIDTH;
	return size.ws_col;
}

size_t screen_height(FILE *out)
{
	struct winsize size;

	if (ioctl(fileno(out), TIOCGWINSZ, &size) < 0 || !size.ws_row)
		return SCREEN_HEIGHT;
	return size.ws_row;
}

/* Steps over one character, and returns its width: 1 if the locale does not know it. */
static size_t step(const char **text)
{
	const char *start = (*text)++;
	mbstate_t state = { 0 };
	wchar_t character;
	size_t length;

	while ((**text & 0xc0) == 0x80)
		(*text)++;
	length = (size_t)(*text - start);
	if (length == 1 || mbrtowc(&character, start, length, &state) != length)
		return 1;
	return wcwidth(character) < 0 ? 1 : (size_t)wcwidth(character);
}

size_t display_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += step(&text);
	return width;
}

/* The end of the longest start of `text` that fits in *width, which becomes what it takes. */
static const char *fitting_end(const char *text, size_t *width)
{
	size_t taken = 0;

	for (const char *next = text; *next; text = next) {
		size_t more = step(&next);

		if (taken + more > *width)
			break;
		taken += more;
	}
	*width = taken;
	return text;
}

size_t print_cut(FILE *out, const char *text, size_t width, enum cut cut)
{
	size_t taken = display_width(text);
	size_t room = width > ELLIPSIS_WIDTH ? width - ELLIPSIS_WIDTH : 0;

	if (taken <= width || cut == CUT_NOTHING) {
		(void)fputs(text, out);
		return taken;
	}
	if (cut == CUT_END) {
		(void)fprintf(out, "%.*s" ELLIPSIS, (int)(fitting_end(text, &room) - text), text);
		return room + ELLIPSIS_WIDTH;
	}
	while (taken > room)
		taken -= step(&text);
	(void)fprintf(out, ELLIPSIS "%s", text);
	return taken + ELLIPSIS_WIDTH;
}

void print_wrapped(FILE *out, struct text text, size_t indent, size_t width)
{
	_cleanup_(freep) char *escaped = escape(text);

	for (const char *line = escaped; *line; line += strspn(line, " ")) {
		size_t room = width > indent + NARROWEST_CUT ? width - indent : NARROWEST_CUT;
		const char *end = fitting_end(line, &room);
		const char *space = memrchr(line, ' ', (size_t)(end - line) + 1);

		if (*end && space)
			end = space;
		(void)fprintf(out, "%*s%.*s\n", (int)indent, "", (int)(end - line), line);
		line = end;
	}
}

void table_add(struct table *table, struct text cell)
{
	array_push(table->cells, table->cell_count, escape(cell));
}

void table_addf(struct table *table, const char *format, ...)
{
	_cleanup_(freep) char *cell = NULL;
	va_list arguments;
	size_t size;

	va_start(arguments, format);
	size = (size_t)vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	cell = xcalloc(size + 1, 1);
	va_start(arguments, format);
	(void)vsnprintf(cell, size + 1, format, arguments);
	va_end(arguments);
	table_add(table, (struct text){ cell, size });
}

/* Row 0 is the heading. */
static const char *cell_at(const struct table *table, size_t row, size_t column)
{
	const char *title = table->columns[column].title;
	size_t index;

	if (!row)
		return title ? title : "";
	index = (row - 1) * table->column_count + column;
	return index < table->cell_count ? table->cells[index] : "";
}

static size_t row_count(const struct table *table)
{
	return 1 + (table->cell_count + table->column_count - 1) / table->column_count;
}

/* Takes one column of the screen from the widest that can spare it. */
static bool narrow(const struct table *table, size_t *widths)
{
	size_t *widest = NULL;

	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].cut && widths[i] > (widest ? *widest : NARROWEST_CUT))
			widest = &widths[i];
	if (widest)
		(*widest)--;
	return widest != NULL;
}

static void measure(const struct table *table, size_t *widths)
{
	size_t total = table->indent;

	for (size_t column = 0; column < table->column_count; column++) {
		for (size_t row = 0; row < row_count(table); row++) {
			size_t width = display_width(cell_at(table, row, column));

			if (width > widths[column])
				widths[column] = width;
		}
		total += widths[column] + (column && widths[column] ? GAP : 0);
	}
	while (table->width && total > table->width && narrow(table, widths))
		total--;
}

/* Spaces are owed until a cell follows them, so that no line ends in one. */
static void print_row(const struct table *table, size_t row, const size_t *widths, FILE *out)
{
	size_t owed = table->indent;

	for (size_t column = 0; column < table->column_count; column++) {
		const char *cell = cell_at(table, row, column);
		size_t width = widths[column], taken = display_width(cell);

		if (table->columns[column].right && taken < width) {
			owed += width - taken;
			width = taken;
		}
		if (*cell) {
			(void)fprintf(out, "%*s", (int)owed, "");
			taken = print_cut(out, cell, width, table->columns[column].cut);
			owed = 0;
		}
		owed += widths[column] ? width - taken + GAP : 0;
	}
	(void)fputc('\n', out);
}

void table_print(const struct table *table, FILE *out)
{
	_cleanup_(freep) size_t *widths = xcalloc(table->column_count, sizeof(*widths));

	measure(table, widths);
	for (size_t row = table->columns[0].title ? 0 : 1; row < row_count(table); row++)
		print_row(table, row, widths, out);
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->cell_count; i++)
		free(table->cells[i]);
	free((void *)table->cells);
	table->cells = NULL;
	table->cell_count = 0;
}
