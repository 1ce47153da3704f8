/* The last line of the screen, when it has something to say or to ask. */
#pragma once

#include "paint.h"

/* These stay until the next key, or for some seconds. */
_printf_(1) void notice(const char *format, ...);
_printf_(1) void complain(const char *format, ...);

/* Calls `on_yes` for a `y` that is typed after the question came up. */
void prompt_confirm(const char *text, void (*on_yes)(void));
/* `on_enter` may fail, with a cause; the user can then mend the text. */
void prompt_edit(const char *label, const char *text, int (*on_enter)(const char *text));

bool prompt_is_asking(void);
/* Returns whether the key was the prompt's. */
bool prompt_take(int key);
/* Returns whether it had anything to paint. */
bool prompt_paint(void);
