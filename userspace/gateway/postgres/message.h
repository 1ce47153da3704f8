/* The form of what a client sends in a session. */
#pragma once

#include "gateway/postgres/packet.h"

/* It points into the bytes that it was read from. Names that it has not are empty. */
struct client_message {
	struct packet_head head;
	char space;	    /* of Close and Describe: 'S' or 'P' */
	const char *name;   /* of a prepared statement or portal */
	const char *source; /* the prepared statement of a Bind */
	struct text sql;
	u32 number; /* an Execute's limit on rows, or a FunctionCall's function */
};

/*
 * Reads the input's first message, or as much as is judged of one that streams. Returns 1, or 0 if
 * more must come. Then *needed is how much, if that is more than a stream holds, or else 0.
 */
int client_message_read(struct text input, struct client_message *out, size_t *needed);
