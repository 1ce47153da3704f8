/* What a client sends before it logs in: requests for encryption, and its startup packet. */
#include <stdarg.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/format.h"
#include "gateway/gate.h"
#include "gateway/postgres/login.h"
#include "gateway/postgres/packet.h"

bool login_refuse(struct connection *connection, const char *sqlstate, const char *format, ...)
{
	struct buffer *out = &connection->client.output;
	u32 code = connection->login->startup.code;
	char cause[1024], told[sizeof(cause) + 64];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	(void)snprintf(told, sizeof(told), "reins refused this connection: %s", cause);
	if (code && code < PROTOCOL(3, 0))
		buffer_printf(out, "EFATAL:  %s\n%c", told, 0);
	else
		packet_add_error("FATAL", sqlstate, told, out);
	return connection_refuse(connection, "%s", cause);
}

bool login_is_deserted(struct connection *connection)
{
	return connection->client.ending && !connection->client.input.size &&
	       connection_end(connection, ENDING_CLEAN);
}

static bool are_governed(const struct connection *connection)
{
	const struct endpoint *destination = &connection->origin.destination;
	const struct strings *hosts = &connection->login->hosts;

	return queries_are_governed(&gateway.policy,
				    &(struct sql_query){ .hosts = hosts->list,
							 .host_count = hosts->count,
							 .address = destination->address,
							 .has_address = true,
							 .port = destination->port });
}

/* The server is reached by the first name, and statements are judged under the second. */
static bool may_connect(const struct connection *connection, char **reason)
{
	return gate_may_begin_session(&connection->origin, connection->name.text, reason) &&
	       gate_may_begin_session(&connection->origin, connection->login->hosts.list[0],
				      reason);
}

bool arrival_admit(struct connection *connection)
{
	struct login *login = connection->login;
	_cleanup_(freep) char *reason = NULL;

	if (!*connection->name.text)
		connection->name = route_name(&connection->origin);
	route_add_hosts(connection, &login->hosts);
	if (!login->hosts.count)
		return !login_refuse(
			connection, SQLSTATE_DENIED,
			"no credential or `query` rule names this host and port; connect by the name that the policy gives");
	if (!may_connect(connection, &reason)) {
		packet_add_error("FATAL", SQLSTATE_DENIED, reason, &connection->client.output);
		return !connection_end(connection, ENDING_CLEAN);
	}
	if (login->startup.is_replication)
		return !login_refuse(
			connection, SQLSTATE_DENIED,
			"the gateway carries no replication, which copies data without statements; connect without `replication`");
	if (login->startup.hazard && are_governed(connection))
		return !login_refuse(connection, SQLSTATE_DENIED, "%s", login->startup.hazard);
	return true;
}

static void on_silence(struct connection *connection)
{
	login_refuse(connection, SQLSTATE_PROTOCOL,
		     "the client sent no startup packet within %s; connect again",
		     format_duration(bounds.head_time * NS_PER_MS).text);
}

static bool refuse_excess(struct connection *connection, const char *request)
{
	return login_refuse(connection, SQLSTATE_PROTOCOL,
			    "the client sent more after its %s; it must wait for the answer",
			    request);
}

/* What came before the handshake must not pass for having come within TLS. */
static bool begin_tls(struct connection *connection)
{
	if (connection->client.input.size)
		return refuse_excess(connection, "request for TLS");
	return !connection->client.output.size && greeting_begin_tls(connection);
}

static bool answer_request(struct connection *connection)
{
	static const struct phase agreeing = { begin_tls, on_silence };
	struct login *login = connection->login;
	bool is_for_tls = login->startup.code == CODE_TLS;
	bool *has_asked = is_for_tls ? &login->has_asked_tls : &login->has_asked_gss;

	startup_free(&login->startup);
	if (*has_asked || connection->is_tls)
		return login_refuse(connection, SQLSTATE_PROTOCOL,
				    "the client asked for encryption twice; it may ask once");
	if (connection->client.input.size)
		return refuse_excess(connection, "request for encryption");
	*has_asked = true;
	buffer_add(&connection->client.output, text_of(is_for_tls ? "S" : "N"));
	return !is_for_tls || connection_enter(connection, &agreeing, bounds.head_time);
}

static struct text cancel_key_of(const struct startup *startup)
{
	struct text packet = buffer_text(&startup->packet);

	text_take(&packet, 2 * sizeof(u32));
	return packet;
}

static bool read_startup(struct connection *connection)
{
	struct startup *startup = &connection->login->startup;
	struct stream *client = &connection->client;
	int result = startup_take(&client->input, startup);

	if (result == 0 && client->ending && client->input.size)
		result = fail(-EBADMSG, "the startup packet is cut short");
	if (result < 0)
		return login_refuse(
			connection, result == -EBADMSG ? SQLSTATE_PROTOCOL : SQLSTATE_UNSUPPORTED,
			"%s; this port is taken for PostgreSQL's protocol 3", failure());
	if (result == 0)
		return login_is_deserted(connection);
	if (startup->code == CODE_TLS || startup->code == CODE_GSS)
		return answer_request(connection);
	if (startup->code == CODE_CANCEL && client->input.size)
		return refuse_excess(connection, "cancel request");
	if (startup->code == CODE_CANCEL && session_cancel(cancel_key_of(startup)))
		return connection_end(connection, ENDING_CLEAN);
	return dial_begin(connection);
}

void arrival_expect(struct connection *connection)
{
	if (connection->login)
		return;
	connection->login = xcalloc(1, sizeof(*connection->login));
	connection->login->connection = connection;
}

bool arrival_begin(struct connection *connection)
{
	static const struct phase starting = { read_startup, on_silence };

	arrival_expect(connection);
	stream_start(&connection->client);
	return connection_enter(connection, &starting, bounds.head_time);
}
