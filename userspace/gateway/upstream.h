/* The way to a connection's true destination. */
#pragma once

#include "gateway/connection.h"

/* What a server's certificate must show. */
enum scrutiny {
	SCRUTINY_NONE,
	SCRUTINY_CA, /* that a credential's `ca` signed it, for whatever name */
	SCRUTINY_FULL,
};

/*
 * Opens connection->server if it is closed, and moves it on. Returns 1 once it has started, which
 * with TLS means that it was verified, and 0 until then. A failure names cause and cure. The
 * destination may become another address of `name`.
 */
int upstream_connect(struct connection *connection, const char *name, bool with_tls);
/* Has a server that was started without TLS go on with it, in the next upstream_connect(). */
int upstream_begin_tls(struct connection *connection, enum scrutiny scrutiny);
/* Leaves the cause of a server that took too long in failure(). */
void upstream_blame_time(struct connection *connection);
/* Closes a server that waits for a request, if it is no longer fit for one. */
void upstream_drop_if_stale(struct connection *connection);
