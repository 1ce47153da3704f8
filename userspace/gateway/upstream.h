/* The way to a connection's true destination. */
#pragma once

#include "gateway/connection.h"

/*
 * Opens connection->server if it is closed, and moves it on. Returns 1 once it has started, which
 * with TLS means that it was verified, and 0 until then. A failure names cause and cure.
 */
int upstream_connect(struct connection *connection, bool with_tls);
/*
 * After a failure to connect. A client would now try the name's next address, had the gateway not
 * accepted it. For 127.0.0.1 and ::1, this does so in its place. Returns whether to connect again.
 */
bool upstream_try_other_loopback(struct connection *connection, const char *name);
/* Leaves the cause of a server that took too long in failure(). */
void upstream_blame_time(const struct connection *connection);
/* Closes a server that waits for a request, if it is no longer fit for one. */
void upstream_drop_if_stale(struct connection *connection);
