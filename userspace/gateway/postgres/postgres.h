/* A connection that speaks PostgreSQL: first its login, then its session. */
#pragma once

#include "base/string_list.h"
#include "gateway/connection.h"

/* Whom a session is with. */
struct database {
	struct strings hosts; /* as in struct sql_query */
	char *name;
	char *credential; /* the `env` of the one that logged in, or NULL */
};

/* Marks it as speaking PostgreSQL: it has a `login` from then on, until its session. */
void arrival_expect(struct connection *connection);
/* Likewise, and reads its startup packet: at its first byte, and after a TLS handshake. */
bool arrival_begin(struct connection *connection);

/*
 * Takes `database` over. Both streams have started, and the client has been sent AuthenticationOk.
 * The server's input goes on after that message, and the client's after its last of the login.
 */
bool session_begin(struct connection *connection, struct database database);

/*
 * If the session with this BackendKeyData waits for an approval, its statement is cancelled. Then
 * it returns true, and the server must not get the request.
 */
bool session_cancel(struct text key);

/* These take NULL too. */
void login_free(struct login *login);
void session_free(struct session *session);
