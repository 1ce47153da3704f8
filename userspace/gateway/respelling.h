/*
 * The ways in which a server may spell a text. Encoders differ on which bytes they escape, so each
 * byte but a letter or a digit may be percent-encoded, JSON-escaped or from base64's other
 * alphabet.
 */
#pragma once

#include "base/buffer.h"
#include "types.h"

enum {
	OPENING_SIZE = 8, /* no text that is looked for is shorter */
};

struct match {
	size_t size;   /* of the longest spelling that the input starts with, or 0 */
	bool may_grow; /* the input ends inside one */
};

struct match spelling_match(struct text text, struct text input);

/* For each pair of bytes, a bit for each offset at which the opening of some spelling has it. */
struct openings {
	u8 offsets[1 << 16];
};

void openings_add(struct openings *openings, struct text text);
/* The first place from `start` on at which one of those may begin, or else the input's size. */
size_t openings_find(const struct openings *openings, struct text input, size_t start);

/* Escapes all but letters, digits and "-._~". */
void percent_encode(struct text text, struct buffer *out);
