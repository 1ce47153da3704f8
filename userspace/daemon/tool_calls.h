/*
 * The tool calls that a run's hooks have marked: which of them caused an event, and what was
 * refused during each. The agent says where they begin and end, so no verdict depends on them.
 */
#pragma once

#include "journal/event.h"
#include "reins/internal/control.pb-c.h"

typedef Reins__Internal__Refusals Refusals;

/* Of one run. NULL is a run that has marked none. */
struct tool_calls;

void tool_call_begin(struct tool_calls **calls, const char *id, const char *subject);
/* The caller frees the message. */
int tool_call_end(struct tool_calls *calls, const char *id, Refusals **out);
/* Give it the kernel's events of the run, in order. It sets `tool_call`, which lasts until the
 * next. */
void tool_calls_see(struct tool_calls *calls, struct event *event);
/* Are several under way, so that an event's path may tell which one caused it? */
bool tool_calls_overlap(const struct tool_calls *calls);
void tool_calls_free(struct tool_calls *calls);
