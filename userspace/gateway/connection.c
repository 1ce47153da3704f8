#include "gateway/connection.h"

#include <stdarg.h>

#include "gateway/detour.h"
#include "gateway/gate.h"
#include "gateway/postgres/postgres.h"
#include "gateway/scrub.h"

static size_t count;

size_t connection_count(void)
{
	return count;
}

bool connection_enter(struct connection *connection, const struct phase *phase,
		      unsigned milliseconds)
{
	struct timeval time = { milliseconds / 1000, milliseconds % 1000 * 1000 };

	connection->phase = phase;
	if (milliseconds)
		evtimer_add(connection->timer, &time);
	else
		evtimer_del(connection->timer);
	return true;
}

static void drop(struct connection *connection)
{
	connection->phase = NULL;
}

/* To close with bytes unread would be a reset, and the client might lose its response to that. */
static bool linger(struct connection *connection)
{
	connection->client.input.size = 0;
	if (connection->client.ending)
		drop(connection);
	return false;
}

static bool finish(struct connection *connection)
{
	static const struct phase lingering = { linger, drop };

	connection->client.input.size = 0;
	if (!connection->client.is_finished)
		return false;
	stream_strip(&connection->client);
	return connection_enter(connection, &lingering, bounds.linger_time);
}

static bool break_off(struct connection *connection)
{
	connection->client.input.size = 0;
	if (!connection->client.output.size) {
		stream_reset(&connection->client);
		drop(connection);
	}
	return false;
}

bool connection_end(struct connection *connection, enum ending ending)
{
	static const struct phase finishing = { finish, NULL }, breaking = { break_off, NULL };

	exchange_free(take_ptr(&connection->exchange));
	login_free(take_ptr(&connection->login));
	session_free(take_ptr(&connection->session));
	stream_start(&connection->client);
	if (ending == ENDING_BROKEN) {
		stream_reset(&connection->server);
		return connection_enter(connection, &breaking, 0);
	}
	stream_close(&connection->server);
	stream_finish(&connection->client, ending);
	return connection_enter(connection, &finishing, 0);
}

bool connection_refuse(struct connection *connection, const char *format, ...)
{
	char cause[1024];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	if (connection->login)
		gate_refuse_session(&connection->origin, connection->name.text, cause);
	else
		gate_refuse_connection(&connection->origin, connection->name.text, cause);
	return connection_end(connection, ENDING_CLEAN);
}

static void connection_free(struct connection *connection)
{
	exchange_free(connection->exchange);
	login_free(connection->login);
	session_free(connection->session);
	detour_free(connection->detour);
	scrubber_free(connection->scrubber);
	buffer_free(&connection->hello);
	stream_close(&connection->client);
	/* A server that is still there has lost its client, and must not take that for an end. */
	stream_reset(&connection->server);
	event_free(connection->timer);
	free(connection);
	count--;
}

/* All steps come before any write, so that a head and its body leave together. */
static bool move_on(struct connection *connection)
{
	bool has_written;

	while (connection->phase && connection->phase->step(connection))
		continue;
	if (!connection->phase)
		return false;
	has_written = stream_flush(&connection->server);
	return stream_flush(&connection->client) || has_written;
}

void connection_wake(void *data)
{
	struct connection *connection = data;
	const struct stream *client = &connection->client;

	while (move_on(connection))
		continue;
	if (!connection->phase || client->is_deaf || client->ending == ENDING_BROKEN) {
		connection_free(connection);
		return;
	}
	stream_watch(&connection->client);
	stream_watch(&connection->server);
}

static void on_timeout(evutil_socket_t fd, short what, void *data)
{
	struct connection *connection = data;

	(void)fd;
	(void)what;
	connection->phase->expire(connection);
	connection_wake(connection);
}

void connection_open(int fd, const struct origin *origin)
{
	struct connection *connection = xcalloc(1, sizeof(*connection));

	count++;
	connection->origin = *origin;
	connection->timer = xchecked(evtimer_new(gateway.loop, on_timeout, connection));
	stream_open(&connection->client, fd, connection_wake, connection);
	greeting_begin(connection);
	connection_wake(connection);
}
