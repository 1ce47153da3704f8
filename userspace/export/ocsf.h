/* Events in the Open Cybersecurity Schema Framework. docs/events.md has the mapping. */
#pragma once

#include "base/buffer.h"
#include "journal/fields.h"

/* Appends one object, with no newline. It uses up the fields. */
void ocsf_append(struct buffer *out, struct fields *fields, const struct event *event);
