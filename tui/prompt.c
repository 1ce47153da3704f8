#include "prompt.h"

#include <limits.h>
#include <stdarg.h>
#include <wctype.h>

#include "base/clock.h"
#include "base/error.h"
#include "sheet.h"

enum {
	NOTICE_SECONDS = 8,
	MAX_TEXT = 512,
	DELETE = 0x7f,
};

static struct {
	char text[MAX_TEXT];
	enum style style;
	uint64_t until;
} message;

static struct {
	char text[MAX_TEXT];
	void (*on_yes)(void);
} question;

static struct {
	const char *label;
	char text[MAX_TEXT];
	int (*on_enter)(const char *text);
} editor;

static __attribute__((format(printf, 2, 0))) void show(enum style style, const char *format,
						       va_list arguments)
{
	(void)vsnprintf(message.text, sizeof(message.text), format, arguments);
	message.style = style;
	message.until = deadline_in(NOTICE_SECONDS);
}

void notice(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	show(STYLE_STRONG, format, arguments);
	va_end(arguments);
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	show(STYLE_DENIAL, format, arguments);
	va_end(arguments);
}

void prompt_confirm(const char *text, void (*on_yes)(void))
{
	(void)snprintf(question.text, sizeof(question.text), "%s", text);
	question.on_yes = on_yes;
	message.until = 0; /* it would cover the last line of what is asked about */
	flushinp();	   /* pasted text must not answer */
}

void prompt_edit(const char *label, const char *text, int (*on_enter)(const char *text))
{
	(void)snprintf(editor.text, sizeof(editor.text), "%s", text);
	editor.label = label;
	editor.on_enter = on_enter;
}

static void append(wchar_t character)
{
	size_t size = strlen(editor.text), length;
	mbstate_t state = { 0 };

	if (size + MB_LEN_MAX >= sizeof(editor.text))
		return;
	length = wcrtomb(editor.text + size, character, &state);
	editor.text[size + (length <= MB_LEN_MAX ? length : 0)] = 0;
}

static void erase_character(void)
{
	size_t size = strlen(editor.text);

	while (size > 1 && (editor.text[size - 1] & 0xc0) == 0x80 && locale_is_utf8())
		size--;
	editor.text[size ? size - 1 : 0] = 0;
}

static void erase_word(void)
{
	size_t size = strlen(editor.text);

	while (size && editor.text[size - 1] == ' ')
		size--;
	while (size && editor.text[size - 1] != ' ')
		size--;
	editor.text[size] = 0;
}

static void edit(int key)
{
	bool enters = key == '\r' || key == '\n' || key == FUNCTION(ENTER);

	if (enters && editor.on_enter(editor.text) < 0)
		complain("%s", failure());
	else if (enters || key == KEY_ESCAPE)
		editor.on_enter = NULL;
	else if (key == FUNCTION(BACKSPACE) || key == DELETE || key == CONTROL('H'))
		erase_character();
	else if (key == CONTROL('W'))
		erase_word();
	else if (key == CONTROL('U'))
		*editor.text = 0;
	else if (key < FUNCTION_KEY && iswprint((wint_t)key))
		append(key);
}

bool prompt_is_asking(void)
{
	return question.on_yes || editor.on_enter;
}

bool prompt_take(int key)
{
	void (*on_yes)(void) = take_ptr(&question.on_yes);
	bool is_taken = on_yes || editor.on_enter;

	message.until = 0;
	if (on_yes && (key == 'y' || key == 'Y'))
		on_yes();
	else if (editor.on_enter)
		edit(key);
	return is_taken;
}

/* It grows upwards from `last`, since its end may hold the cure. */
static void paint_message(int last)
{
	_cleanup_(sheet_free) struct sheet sheet = { 0 };

	sheet_add(&sheet, NULL, message.style, text_of(message.text));
	for (size_t i = 0; i < sheet.count; i++) {
		struct pen pen = pen_at(last + 1 - (int)(sheet.count - i));

		if (move(pen.y, 0) == OK)
			clrtoeol();
		sheet_paint(&sheet, i, &pen);
	}
}

static void paint_editor(struct pen *pen)
{
	_cleanup_(freep) wchar_t *glyphs = glyphs_of_escaped(text_of(editor.text));

	paint(pen, STYLE_STRONG, "%s", editor.label);
	paint_glyphs(pen, STYLE_PLAIN, glyphs, CUT_START);
	move(pen->y, pen->x);
}

bool prompt_paint(void)
{
	bool has_message = clock_ns(CLOCK_MONOTONIC) < message.until;
	bool is_asking = prompt_is_asking();
	struct pen pen = pen_at(LINES - 1);

	if (has_message)
		paint_message(pen.y - is_asking);
	if (question.on_yes) {
		paint_right(&pen, STYLE_STRONG, "y/n");
		paint(&pen, STYLE_ALARM, " %s ", question.text);
	} else if (editor.on_enter) {
		paint_editor(&pen);
	}
	curs_set(editor.on_enter != NULL);
	return has_message || is_asking;
}
