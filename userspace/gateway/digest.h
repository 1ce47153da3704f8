/*
 * Named values, laid out as lines in a small space. Whoever chose them may want the recipient to go
 * unseen, so recipients come first, each line has its share, and each cut is shown.
 */
#pragma once

#include "base/buffer.h"

enum {
	MAX_DIGEST_LINES = 20,
};

enum rank {
	RANK_OTHER,
	RANK_CONTENT,
	RANK_SUBJECT,
	RANK_RECIPIENT,
};

struct label {
	char text[48];
	enum rank rank; /* the highest of its words, even of those that were cut */
};

/* "outer.inner", on one line, and without its middle if it is long. Either may be empty. */
struct label label_within(const struct label *outer, struct text inner);

struct digest_line {
	struct label label;
	struct buffer value; /* all of that label, with commas between */
};

/* It starts zeroed. */
struct digest {
	struct digest_line lines[MAX_DIGEST_LINES]; /* by falling rank */
	size_t count;
	size_t dropped, dropped_recipients;
	bool is_partial; /* something was left out */
};

void digest_add(struct digest *digest, const struct label *label, struct text value);
/* Appends at most `room` bytes, of which there are 1,800 or more. Secrets are masked. */
void digest_write(struct digest *digest, size_t room, struct buffer *out);
/* Also fits _cleanup_. */
void digest_free(struct digest *digest);
