/* What a client or a server may cost the gateway. docs/gateway.md states the main ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	MAX_HEAD_SIZE = 64 << 10, /* of a TLS hello and of trailers too */
	MAX_HEADERS = 256,
	MAX_CHUNK_LINE = 4096,
	MAX_COLLECTED_BODY = 256 << 10,
	MAX_STATEMENT_SIZE = 16 << 20, /* of a Query or Parse message */
	MAX_SESSION_NAMES = 16384,     /* prepared statements and portals */
	MAX_SESSION_BACKLOG = 4096,    /* messages that the server has not answered; more wait */
	/* A stream stops reading, and is given no more to write, once it holds so much. */
	STREAM_WINDOW = MAX_HEAD_SIZE,
};

/* Only tests change these. Times are in milliseconds. */
struct bounds {
	unsigned handshake_time; /* a client's, or connecting to a server and its handshake */
	unsigned head_time;	 /* and for a connection's first byte */
	unsigned body_time;	 /* of one that must be judged */
	unsigned idle_time;
	unsigned linger_time; /* for a client to stop sending, after its last response */
	unsigned connections;
	unsigned held_bytes; /* of all bodies and statements in memory */
};

extern struct bounds bounds;

/* Counts a body's bytes against `held_bytes`. What is not needed may fill only half of that. */
bool bounds_claim(size_t size, bool is_needed);
void bounds_release(size_t size);
