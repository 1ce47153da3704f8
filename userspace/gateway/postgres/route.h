/* Which server a connection is for: its names, its credentials, and how it must be reached. */
#pragma once

#include "base/string_list.h"
#include "gateway/connection.h"
#include "gateway/sources.h"

/* As libpq's sslmode, from the weakest. */
enum protection {
	PROTECT_DISABLE,
	PROTECT_PREFER,
	PROTECT_REQUIRE,
	PROTECT_VERIFY_CA,
	PROTECT_VERIFY_FULL,
};

/* As host_taken_for(), under every name that the destination is known by. */
unsigned route_taken_for(const struct origin *origin);
/* Adds those of its names that are taken for PostgreSQL, as in struct sql_query. */
void route_add_hosts(const struct connection *connection, struct strings *hosts);
/* The name to reach it by, for a client that gave none. It is empty for the address. */
struct host_name route_name(const struct origin *origin);

/* These go by connection->name. */
enum protection route_protection(const struct connection *connection);
/* The credential with that `env`. Fails unless its password may go there. */
int route_find_source(const struct connection *connection, const char *env, struct source **out);
