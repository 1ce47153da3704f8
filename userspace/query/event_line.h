/* An event as a line of `reins log`. */
#pragma once

#include "journal/catalog.h"
#include "journal/event.h"

struct line_style {
	const RunInfo *run; /* if NULL, each line names its run */
	size_t width;	    /* to cut to; 0 cuts nothing */
};

/* Prints one escaped line, in columns that are the same for all events. */
void print_event_line(const struct event *event, const struct line_style *style, FILE *out);
