#include "gateway/postgres/postgres.h"

#include "gateway/gate.h"

/* No statement is judged yet, so none passes. */
bool session_begin(struct connection *connection, struct database database)
{
	gate_refuse_session(&connection->origin, database.hosts.list[0],
			    "this build carries no statements");
	strings_free(&database.hosts);
	free(database.name);
	free(database.credential);
	return connection_end(connection, ENDING_CLEAN);
}
