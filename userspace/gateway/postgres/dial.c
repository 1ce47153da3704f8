/* The way to the server, up to the startup packet or the cancel request. */
#include <sys/param.h>

#include "base/error.h"
#include "gateway/postgres/login.h"
#include "gateway/postgres/packet.h"
#include "gateway/upstream.h"

static bool is_cancel(const struct connection *connection)
{
	return connection->login->startup.code == CODE_CANCEL;
}

static void on_slow_server(struct connection *connection)
{
	upstream_blame_time(connection);
	login_refuse(connection, SQLSTATE_NOT_NOW, "%s", failure());
}

/* The client takes the end of the connection to mean that its request has been dealt with. */
static bool await_end(struct connection *connection)
{
	connection->client.input.size = connection->server.input.size = 0;
	return connection->server.ending && connection_end(connection, ENDING_CLEAN);
}

static bool send_packet(struct connection *connection)
{
	static const struct phase cancelling = { await_end, on_slow_server };

	buffer_add(&connection->server.output, buffer_text(&connection->login->startup.packet));
	if (is_cancel(connection))
		return connection_enter(connection, &cancelling, bounds.handshake_time);
	return login_begin(connection);
}

static bool shake_hands(struct connection *connection)
{
	int result = upstream_connect(connection, connection->name.text, true);

	if (result < 0)
		return login_refuse(connection, SQLSTATE_NO_CONNECTION, "%s", failure());
	return result && send_packet(connection);
}

static enum scrutiny scrutiny_for(enum protection protection)
{
	if (protection == PROTECT_VERIFY_FULL)
		return SCRUTINY_FULL;
	return protection == PROTECT_VERIFY_CA ? SCRUTINY_CA : SCRUTINY_NONE;
}

/* Anyone on the way may have written this, so none of it is kept or shown. */
static bool read_consent(struct connection *connection)
{
	static const struct phase shaking = { shake_hands, on_slow_server };
	enum protection protection = connection->login->protection;
	struct stream *server = &connection->server;
	struct text answer = text_take(&server->input, server->input.size);

	if (!answer.size && !server->ending)
		return false;
	if (text_equal(answer, text_of("S"))) {
		if (upstream_begin_tls(connection, scrutiny_for(protection)) < 0)
			return login_refuse(connection, SQLSTATE_NO_CONNECTION, "%s", failure());
		return connection_enter(connection, &shaking, bounds.handshake_time);
	}
	if (!text_equal(answer, text_of("N")))
		return login_refuse(
			connection, SQLSTATE_NOT_NOW,
			"the server did not answer a request for TLS with yes or no alone; check that PostgreSQL listens there");
	if (protection == PROTECT_PREFER)
		return send_packet(connection);
	return login_refuse(
		connection, SQLSTATE_NO_CONNECTION,
		"the server has no TLS; turn `ssl` on there, or say `sslmode: disable` in the credential or, if there is none, in the client");
}

/* A detour may change the address, so what depends on that is settled only now. */
static bool reach(struct connection *connection)
{
	static const struct phase asking = { read_consent, on_slow_server };
	struct buffer *out = &connection->server.output;
	struct login *login = connection->login;
	int result = upstream_connect(connection, connection->name.text, false);
	size_t start;

	if (result < 0)
		return login_refuse(connection, SQLSTATE_NOT_NOW, "%s", failure());
	if (result == 0)
		return false;
	if (!arrival_admit(connection))
		return true;
	login->protection = route_protection(connection);
	/* libpq sends most of these in the clear, whatever its sslmode, and so with no name. */
	if (is_cancel(connection) && !connection->is_tls)
		login->protection = MIN(login->protection, PROTECT_PREFER);
	if (login->protection == PROTECT_DISABLE)
		return send_packet(connection);
	start = packet_begin(0, out);
	packet_add_u32(CODE_TLS, out);
	packet_end(start, out);
	return connection_enter(connection, &asking, bounds.handshake_time);
}

bool dial_begin(struct connection *connection)
{
	static const struct phase reaching = { reach, on_slow_server };

	return !arrival_admit(connection) ||
	       connection_enter(connection, &reaching, bounds.handshake_time);
}
