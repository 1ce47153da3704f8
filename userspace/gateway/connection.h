/* A client's connection, with the one to its server, as it moves from phase to phase. */
#pragma once

#include "gateway/stream.h"
#include "policy/host_pattern.h"

#define ALPN_POSTGRES "\x0apostgresql"

struct connection;

struct phase {
	/* Does what can be done now. Returns whether to be called again at once. */
	bool (*step)(struct connection *connection);
	/* If the phase was given a time. */
	void (*expire)(struct connection *connection);
};

struct connection {
	struct origin origin;
	struct host_name name; /* from the TLS hello, or the one that a database is reached by */
	bool is_tls, is_scrubbed;
	struct stream client, server;
	u64 server_trust; /* roots_generation() when the server was verified */

	/* What phases keep. */
	struct buffer hello;
	bool has_hello;
	struct exchange *exchange;
	struct login *login;
	struct session *session;
	struct detour *detour;
	struct scrubber *scrubber; /* of what the server sends */

	/* Private. */
	const struct phase *phase; /* NULL once it has ended */
	struct event *timer;
};

/* Takes the socket over. */
void connection_open(int fd, const struct origin *origin);
size_t connection_count(void);
/* Takes a connection, and moves it on. It may free it, so phases never call it. */
void connection_wake(void *data);

/* These return true, for a step to return. With 0 milliseconds, the phase may last for ever. */
bool connection_enter(struct connection *connection, const struct phase *phase,
		      unsigned milliseconds);
/* The client gets what is written, and then this ending. The server is left at once. */
bool connection_end(struct connection *connection, enum ending ending);
/* Records a refusal, and ends it. */
_printf_(2) bool connection_refuse(struct connection *connection, const char *format, ...);

/* The first phase of each of its parts. */
bool greeting_begin(struct connection *connection);
bool greeting_begin_tls(struct connection *connection);
bool tunnel_begin(struct connection *connection);
bool exchange_await(struct connection *connection);
/* Passes bytes both ways, until both sides have ended. */
bool splice_begin(struct connection *connection);

/* Refuses a client whose hello has had no answer yet, with a TLS alert. */
bool greeting_refuse(struct connection *connection, u8 alert, const char *cause);
/* After a reload, other roots may be trusted. */
void tunnel_forget(void);
/* Takes NULL too. */
void exchange_free(struct exchange *exchange);
