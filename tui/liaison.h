/* Keeps the roster in touch with the daemon and the catalog, without ever waiting for them. */
#pragma once

#include "roster.h"

typedef Reins__Internal__Request__Kind RequestKind;

#define ONLY_READS "With --state-dir the dashboard only reads; start it without to steer runs."

enum progress liaison_advance(void);
/* Has the roster been told of the runs? Until then, nobody knows where the journal ends. */
bool liaison_has_told_runs(void);
/* The state folder of a daemon that writes another journal than the one on show, or else NULL. */
const char *liaison_other_state_dir(void);
/* What is wrong with the daemon, or NULL. */
const char *liaison_problem(void);
/* Has the daemon do something. The outcome becomes a notice: these words, or the refusal. */
_printf_(2) void liaison_order(Request request, const char *success, ...);
void liaison_close(void);
