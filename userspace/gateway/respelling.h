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

/* What the spellings of some texts have in common. It starts zeroed. */
struct openings {
	u8 offsets[1 << 16]; /* for each pair of bytes, a bit for each offset at which one has it */
	bool is_within[256]; /* the texts' own bytes */
	size_t longest;
};

void openings_add(struct openings *openings, struct text text);
/* Could one of those start so? */
bool openings_admit(const struct openings *openings, struct text input);
/* The first place from `start` on at which one may begin, or else the input's size. */
size_t openings_find(const struct openings *openings, struct text input, size_t start);
/* How many bytes at the input's end could lie within one, by their kind and number alone. */
size_t openings_last_word(const struct openings *openings, struct text input);

/* Escapes all but letters, digits and "-._~". */
void percent_encode(struct text text, struct buffer *out);
