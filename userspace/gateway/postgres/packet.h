/* PostgreSQL's messages: a type, a length that counts itself, and a body. */
#pragma once

#include "base/buffer.h"
#include "types.h"

enum {
	PACKET_HEAD_SIZE = 5,
};

#define SQLSTATE_DENIED "42501"
#define SQLSTATE_PROTOCOL "08P01"

struct packet_head {
	char type;
	u32 size; /* of the body */
};

/* Returns 1 with the head of the input's first message, or 0 if that is not whole yet. */
int packet_peek(struct text input, struct packet_head *out);

/* These take from a body's front, and return false if it is too short. */
bool packet_take_u32(struct text *body, u32 *out);
bool packet_take_string(struct text *body, const char **out);

/* Returns what packet_end() needs. A `type` of 0 is left out, as in a startup packet. */
size_t packet_begin(char type, struct buffer *out);
void packet_add_u32(u32 number, struct buffer *out);
void packet_add_string(const char *string, struct buffer *out);
void packet_end(size_t start, struct buffer *out);
/* A whole ErrorResponse. */
void packet_add_error(const char *severity, const char *sqlstate, const char *message,
		      struct buffer *out);
