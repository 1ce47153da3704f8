/* The terminal: taken over, read, and always given back. */
#pragma once

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS 1
#include <curses.h>

#include "base/on_demand.h"
#include "base/text.h"

/* The variables of curses; its functions are in curses.c. */
#define COLORS ON_DEMAND(ncursesw, COLORS)
#define COLS ON_DEMAND(ncursesw, COLS)
#define LINES ON_DEMAND(ncursesw, LINES)
#define curscr ON_DEMAND(ncursesw, curscr)
#define stdscr ON_DEMAND(ncursesw, stdscr)

enum {
	KEY_ESCAPE = 27,
	FUNCTION_KEY = 1 << 24, /* added to curses' KEY_ codes, which are characters too */
};

#define FUNCTION(name) (FUNCTION_KEY + KEY_##name)
#define CONTROL(letter) ((letter) & 0x1f)

int terminal_open(void);
/* From then on, Ctrl-C ends the process at once. */
void terminal_close(void);
/* If a signal asked for the end, the process dies of it. */
void terminal_pass_signal_on(void);
/* Has a signal, or the terminal's going away, asked for the end? */
bool terminal_is_over(void);
/* Returns a character or a FUNCTION(), or 0 if none comes in time. */
int terminal_key(int milliseconds);
/* Asks the terminal to put this in the clipboard. It does not tell whether it did. */
void terminal_copy(struct text text);
