/* A request's way from the gate to its server: credentials, the connection, and the body. */
#include <llhttp.h>

#include "base/error.h"
#include "gateway/compose.h"
#include "gateway/exchange.h"
#include "gateway/upstream.h"

static bool stand_by(struct connection *connection)
{
	(void)connection;
	return false;
}

static const struct phase fetching = { stand_by, NULL };

static void send_held(struct exchange *exchange)
{
	struct stream *server = &exchange->connection->server;

	while (exchange->held_sent < exchange->held.size && stream_has_room(server)) {
		struct text content = buffer_text(&exchange->held);

		text_skip(&content, exchange->held_sent);
		if (content.size > STREAM_WINDOW)
			content.size = STREAM_WINDOW;
		body_write(exchange->request.body.framing, content, &server->output);
		exchange->held_sent += content.size;
	}
}

static int send_body(struct exchange *exchange)
{
	struct stream *client = &exchange->connection->client;
	struct stream *server = &exchange->connection->server;
	struct body *body = &exchange->request.body;

	send_held(exchange);
	while (stream_has_room(server) && !server->is_deaf) {
		struct text content;
		int err = body_peek(body, &client->input, &content);

		if (err < 0)
			return err;
		if (body->is_done) {
			if (body->framing == FRAMING_CHUNKS)
				compose_request_end(body, &server->output);
			exchange->is_sent = true;
			break;
		}
		if (!content.size)
			return client->ending ? fail(-ECONNABORTED, "it ends within its body") : 0;
		if (!passage_may_go_on(&exchange->passage))
			return -EACCES;
		if (exchange_hold(exchange, content, false))
			exchange->held_sent = exchange->held.size;
		else
			exchange_let_go(exchange);
		body_write(body->framing, content, &server->output);
		body_take(body, &client->input, content.size);
	}
	return 0;
}

/* The server decides whether that is a half-close or a client that has left, as it would anyway. */
static void pass_on_end(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;

	if (!connection->client.ending || connection->client.input.size || exchange->has_passed_end)
		return;
	exchange->has_passed_end = true;
	stream_keep_alive(&connection->client);
	stream_finish(&connection->server, connection->client.ending);
}

static bool relay_both_ways(struct connection *connection)
{
	struct exchange *exchange = connection->exchange;
	int err = exchange->is_sent ? 0 : send_body(exchange);

	/* A client may well give up its body once it has an answer. */
	if (err == -ECONNABORTED && exchange->response.stage != RESPONSE_AWAITED)
		connection->client.input.size = 0;
	else if (err == -ECONNABORTED || err == -EACCES)
		return connection_end(connection, ENDING_BROKEN);
	else if (err < 0)
		return exchange_fail_to_read(exchange, err);
	if (exchange->is_sent || err)
		pass_on_end(exchange);
	if (exchange->response.stage != RESPONSE_AWAITED &&
	    exchange->held_sent == exchange->held.size)
		exchange_let_go(exchange);
	return response_step(exchange);
}

bool forward_resume(struct exchange *exchange)
{
	static const struct phase relaying = { relay_both_ways, NULL };

	return connection_enter(exchange->connection, &relaying, 0);
}

static bool depart(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;

	if (!exchange->has_departed)
		passage_depart(&exchange->passage, credential_use_names(exchange->use));
	exchange->has_departed = true;
	/* A reload may have unbound a credential that this server has been sent. */
	connection->is_scrubbed |= exchange->use != NULL;
	exchange->server_position = stream_position(&connection->server);
	compose_request(&exchange->request, exchange->use, connection->is_scrubbed,
			&connection->server.output);
	return forward_resume(exchange);
}

static bool connect_to_server(struct connection *connection)
{
	int result =
		upstream_connect(connection, connection->exchange->judged.host, connection->is_tls);

	if (result < 0)
		return exchange_fail(connection->exchange, HTTP_STATUS_BAD_GATEWAY);
	return result && depart(connection->exchange);
}

static void on_slow_server(struct connection *connection)
{
	upstream_blame_time(connection);
	exchange_fail(connection->exchange, HTTP_STATUS_BAD_GATEWAY);
}

static bool send_request(struct exchange *exchange)
{
	static const struct phase connecting = { connect_to_server, on_slow_server };
	struct connection *connection = exchange->connection;

	upstream_drop_if_stale(connection);
	exchange->is_server_reused = connection->server.is_started;
	if (exchange->is_server_reused)
		return depart(exchange);
	return connection_enter(connection, &connecting, bounds.handshake_time);
}

static bool send_again(struct exchange *exchange)
{
	stream_reset(&exchange->connection->server);
	response_free(exchange);
	exchange->held_sent = 0;
	exchange->is_sent = exchange->has_passed_end = false;
	return send_request(exchange);
}

static bool take_values(struct exchange *exchange, const char *error)
{
	if (exchange->was_refreshed)
		return !error && credential_use_has_changed(exchange->use)
			       ? send_again(exchange)
			       : response_accept(exchange);
	if (!error)
		return send_request(exchange);
	failure_set("%s", error);
	return exchange_fail(exchange, HTTP_STATUS_BAD_GATEWAY);
}

static void on_values(void *data, const char *error)
{
	struct exchange *exchange = data;
	struct connection *connection = exchange->connection;

	take_values(exchange, error);
	connection_wake(connection);
}

static bool fetch_values(struct exchange *exchange)
{
	int result = credential_use_prepare(exchange->use, on_values, exchange);

	if (result)
		return take_values(exchange, result < 0 ? failure() : NULL);
	return connection_enter(exchange->connection, &fetching, 0);
}

bool forward_begin(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;

	if (credential_use_begin(&connection->origin, &exchange->judged, connection->is_tls,
				 &exchange->use) < 0)
		return exchange_fail(exchange, HTTP_STATUS_FORBIDDEN);
	return exchange->use ? fetch_values(exchange) : send_request(exchange);
}

bool forward_refresh(struct exchange *exchange)
{
	/* Even if this request is lost, the next one gets a new value. */
	if (!exchange->use || exchange->was_refreshed || !credential_use_reject(exchange->use) ||
	    exchange->has_let_go)
		return response_accept(exchange);
	exchange->was_refreshed = true;
	return fetch_values(exchange);
}

static bool changes_nothing(struct text method)
{
	return is_word(method, "GET") || is_word(method, "HEAD") || is_word(method, "OPTIONS");
}

/* A server may close an idle connection just as a request sets out. */
bool forward_recover(struct exchange *exchange)
{
	const struct stream *server = &exchange->connection->server;

	if (exchange->is_server_reused && !exchange->response.has_begun && !exchange->has_let_go &&
	    (stream_ended_before(server, exchange->server_position) ||
	     (changes_nothing(exchange->request.head.method) && !exchange->has_passed_end)))
		return send_again(exchange);
	failure_set(
		"the server ended the connection with no response (%s); it may have acted on the request",
		server->fault ?: "it closed it");
	return exchange_fail(exchange, HTTP_STATUS_BAD_GATEWAY);
}
