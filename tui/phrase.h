/* How every view words and colours an event. */
#pragma once

#include "base/buffer.h"
#include "roster.h"
#include "sheet.h"

enum {
	TIME_WIDTH = 8,
	PID_WIDTH = 7,
	OP_WIDTH = 8,
};

enum style event_style(const struct event *event);
/* "denied: exec git push -f" */
void phrase_action(struct buffer *out, const struct event *event, const RunInfo *run);
void paint_time(struct pen *pen, uint64_t time);
void paint_pid(struct pen *pen, uint32_t pid);
void paint_target(struct pen *pen, enum style style, const struct event *event);
void explain_rule(struct sheet *sheet, const struct event *event);
/* The rule and its reason, who acted, and the rule that would allow it. */
void explain_denial(struct sheet *sheet, const struct event *event, const char *chain);
void explain_run(struct sheet *sheet, const struct run *run);
