/* An open question, as people and approvers are shown it. */
#pragma once

#include "base/buffer.h"
#include "journal/cursor.h"

typedef Reins__Internal__Question Question;

enum {
	MAX_ANSWER_REASON = 1024,
};

/* Its event, which the caller frees. With no state folder, the daemon gives it. */
int question_read(const char *state_dir, uint64_t seq, struct event **out);
/* One line: `id`, the event's fields, and the details. */
void question_append_json(struct buffer *out, const Question *details, const struct event *event);
/* What a standing approval of that event covers, in words. It is not escaped. */
char *question_scope(const struct event *event);
/* The end of those words, such as " with any arguments". It may be empty. */
const char *question_latitude(const struct event *event);
