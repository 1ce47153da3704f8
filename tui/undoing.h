/*
 * Undoes a run with `reins undo`. A page first shows its dry run, and only a `y` that is typed
 * after the page's end came up starts it. It then goes on to its end, whatever is on show.
 */
#pragma once

#include "attempt.h"

void undoing_offer(const struct scope *scope, enum deed deed);
/* Call it when the view has advanced. */
void undoing_ask_if_due(void);
enum progress undoing_advance(void);
bool undoing_is_under_way(uint32_t run);

/* What to say of an undo whose page was left before its result came, or NULL. */
const char *undoing_news(void);
/* Brings that page back, or returns false if there is none. */
bool undoing_show_unseen(void);
/* Once the terminal is closed: waits for such an undo, and prints its result. */
void undoing_finish(void);
