/* Curses, which only the dashboard loads. */
#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS 1
#include <curses.h>
#include <term.h>

#include "cli/forward.h"

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
FORWARD(ncursesw, int, COLOR_PAIR, 1, int)
FORWARD(ncursesw, int, attrset, 1, int)
FORWARD(ncursesw, int, clearok, 2, WINDOW *, bool)
FORWARD(ncursesw, int, clrtoeol, 0)
FORWARD(ncursesw, void, delscreen, 1, SCREEN *)
FORWARD(ncursesw, int, endwin, 0)
FORWARD(ncursesw, int, erase, 0)
FORWARD(ncursesw, int, get_wch, 1, wint_t *)
FORWARD(ncursesw, bool, has_colors, 0)
FORWARD(ncursesw, int, init_pair, 3, short, short, short)
FORWARD(ncursesw, bool, isendwin, 0)
FORWARD(ncursesw, int, move, 2, int, int)
FORWARD(ncursesw, int, mvaddnwstr, 4, int, int, const wchar_t *, int)
FORWARD(ncursesw, int, mvhline, 4, int, int, chtype, int)
FORWARD(ncursesw, SCREEN *, newterm, 3, const char *, FILE *, FILE *)
FORWARD(ncursesw, int, noecho, 0)
FORWARD(ncursesw, int, nonl, 0)
FORWARD(ncursesw, int, refresh, 0)
FORWARD(ncursesw, int, set_escdelay, 1, int)
FORWARD(ncursesw, int, start_color, 0)
FORWARD(ncursesw, int, use_default_colors, 0)
FORWARD(ncursesw, int, cbreak, 0)
FORWARD(ncursesw, int, curs_set, 1, int)
FORWARD(ncursesw, int, del_curterm, 1, TERMINAL *)
FORWARD(ncursesw, int, flushinp, 0)
FORWARD(ncursesw, int, keypad, 2, WINDOW *, bool)
FORWARD(ncursesw, int, nodelay, 2, WINDOW *, bool)
FORWARD(ncursesw, int, setupterm, 3, const char *, int, int *)
FORWARD(ncursesw, char *, tigetstr, 1, const char *)
FORWARD(ncursesw, int, typeahead, 1, int)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
