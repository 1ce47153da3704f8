/* What the phases before a session share: arrival.c, then dial.c, then login.c. */
#pragma once

#include "gateway/postgres/postgres.h"
#include "gateway/postgres/proof.h"
#include "gateway/postgres/route.h"
#include "gateway/postgres/startup.h"

#define SQLSTATE_NO_CONNECTION "08001"
#define SQLSTATE_UNSUPPORTED "0A000"
#define SQLSTATE_BAD_PASSWORD "28P01"
/* With any other, pg_isready takes the server to be up. */
#define SQLSTATE_NOT_NOW "57P03"

struct login {
	struct connection *connection;
	bool has_asked_tls, has_asked_gss;
	struct startup startup;
	struct strings hosts;

	/* Of the present attempt. */
	enum protection protection;
	struct proof proof;

	bool has_told_terms;
	struct buffer given;	 /* the client's password; it has bytes once that has come */
	struct claim claim;	 /* it has a source if that is a placeholder */
	struct event *settling;	 /* wakes the connection for the claim */
	struct value *rejected;	 /* by the first attempt */
	struct buffer rejection; /* the body of the server's latest error */
};

/* Tells the client, records it, and ends the connection, which frees the login. */
_printf_(3) bool login_refuse(struct connection *connection, const char *sqlstate,
			      const char *format, ...);
/* Ends the connection if the client has left, with nothing more to be read. */
bool login_is_deserted(struct connection *connection);

/* Names the server, and applies the policy. With false, it has refused the client. */
bool arrival_admit(struct connection *connection);
/* Reaches the server, and sends it the startup packet. */
bool dial_begin(struct connection *connection);
/* Answers the server, once it has that packet. */
bool login_begin(struct connection *connection);
