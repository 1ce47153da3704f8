/* What a command printed, line by line. */
#pragma once

#include "errand.h"
#include "paint.h"

struct transcript_line {
	char *bytes;
	uint16_t size;
	bool is_continuation;
	bool is_landmark; /* a key jumps to it */
	enum style style;
};

/* A zeroed one is empty. */
struct transcript {
	struct transcript_line *lines;
	size_t count;
	size_t bytes;	   /* of memory */
	uint64_t left_out; /* lines */
};

static inline struct text transcript_text(const struct transcript_line *line)
{
	return (struct text){ line->bytes, line->size };
}

struct transcript_line *transcript_add(struct transcript *transcript, enum style style,
				       const struct piece *piece);
/* Adds a line of the dashboard's own. */
_printf_(3) void transcript_say(struct transcript *transcript, enum style style, const char *format,
				...);
/* Past the budget, a line that counts them takes the place of lines from the middle. */
void transcript_thin(struct transcript *transcript, size_t budget);
/* Moves all of `other` to the end. */
void transcript_join(struct transcript *transcript, struct transcript *other);
void transcript_free(struct transcript *transcript);
