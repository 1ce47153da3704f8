/* The way to a connection's true destination. */
#pragma once

#include "gateway/connection.h"

/*
 * Opens connection->server if it is closed, and moves it on. Returns 1 once it has started, which
 * with TLS means that it was verified, and 0 until then. A failure names cause and cure. The
 * destination may become another address of `name`.
 */
int upstream_connect(struct connection *connection, const char *name, bool with_tls);
/* Leaves the cause of a server that took too long in failure(). */
void upstream_blame_time(struct connection *connection);
/* Closes a server that waits for a request, if it is no longer fit for one. */
void upstream_drop_if_stale(struct connection *connection);
