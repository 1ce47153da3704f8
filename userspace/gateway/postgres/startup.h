/* The packet that opens a connection, read as the server reads it. */
#pragma once

#include "base/buffer.h"
#include "types.h"

#define PROTOCOL(major, minor) ((u32)(major) << 16 | (minor))

enum {
	MAX_STARTUP_SIZE = 10000, /* after its length; the server's own limit */
	MAX_CANCEL_KEY = 256,
	MAX_IDENTIFIER = 63,

	LATEST_PROTOCOL = PROTOCOL(3, 2),
	CODE_CANCEL = PROTOCOL(1234, 5678),
	CODE_TLS = PROTOCOL(1234, 5679),
	CODE_GSS = PROTOCOL(1234, 5680),
};

struct startup {
	u32 code; /* one of the above, or the protocol that the client asks for */
	char user[MAX_IDENTIFIER + 1], database[MAX_IDENTIFIER + 1];
	const char *hazard; /* why its statements could not be judged, with the cure; or NULL */
	bool is_replication;

	struct buffer packet;	  /* for the server, without what the gateway cannot follow */
	struct buffer extensions; /* the names of those left out, each with its NUL */
	u32 extension_count;
};

/* Returns 1 once it has taken a whole packet, and 0 until then. A failure may leave `code` set. */
int startup_take(struct text *input, struct startup *out);
/* Appends a NegotiateProtocolVersion, unless the client gets all that it asked for. */
void startup_add_terms(const struct startup *startup, u32 servers_protocol, struct buffer *out);
/* Leaves it zeroed. */
void startup_free(struct startup *startup);
