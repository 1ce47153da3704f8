/* A request's way from the gate to its server: credentials, the connection, and the body. */
#include <llhttp.h>

#include "base/error.h"
#include "gateway/compose.h"
#include "gateway/exchange.h"
#include "gateway/upstream.h"
#include "policy/spelling.h"

static bool stand_by(struct connection *connection)
{
	(void)connection;
	return false;
}

static const struct phase fetching = { stand_by, NULL };

/* NULL unless the body is signed chunk by chunk. */
static struct chunks *chunks_of(const struct exchange *exchange)
{
	return exchange->signing && exchange->signing->chunks.signer ? &exchange->signing->chunks
								     : NULL;
}

static void write_content(struct exchange *exchange, struct text content)
{
	body_write(exchange->request.body.framing, content, &exchange->connection->server.output);
}

/* Returns how much of the content it has taken. */
static ssize_t send_content(struct exchange *exchange, struct text content)
{
	struct text rest = { 0 };
	int err = 0;

	if (chunks_of(exchange)) {
		rest = content;
		err = chunks_feed(chunks_of(exchange), &rest);
	} else {
		write_content(exchange, content);
	}
	return err < 0 ? err : (ssize_t)(content.size - rest.size);
}

/* These return more than 0 if they have moved something. */
static ssize_t send_signed(struct exchange *exchange)
{
	struct text ready = { 0 };

	if (chunks_of(exchange))
		ready = chunks_take(chunks_of(exchange), STREAM_WINDOW);
	write_content(exchange, ready);
	return (ssize_t)ready.size;
}

static ssize_t send_held(struct exchange *exchange)
{
	struct text rest = text_after(buffer_text(&exchange->held), exchange->held_sent);
	ssize_t taken = send_content(exchange, text_take(&rest, STREAM_WINDOW));

	if (taken > 0)
		exchange->held_sent += (size_t)taken;
	return taken;
}

static int send_end(struct exchange *exchange)
{
	if (chunks_of(exchange) && chunks_finish(chunks_of(exchange)) < 0)
		return -EBADMSG;
	if (exchange->request.body.framing == FRAMING_CHUNKS)
		compose_request_end(&exchange->request.body, &exchange->connection->server.output);
	exchange->is_sent = true;
	return 0;
}

static ssize_t send_fresh(struct exchange *exchange)
{
	struct stream *client = &exchange->connection->client;
	struct body *body = &exchange->request.body;
	struct text content;
	ssize_t taken = body_peek(body, &client->input, &content);

	if (taken < 0)
		return taken;
	if (body->is_done)
		return send_end(exchange);
	if (!content.size)
		return client->ending ? fail(-ECONNABORTED, "it ends within its body") : 0;
	if (!passage_may_go_on(&exchange->passage))
		return -EACCES;
	taken = send_content(exchange, content);
	if (taken < 0)
		return taken;
	content.size = (size_t)taken;
	if (exchange_hold(exchange, content, false))
		exchange->held_sent = exchange->held.size;
	else
		exchange_let_go(exchange);
	body_take(body, &client->input, content.size);
	return taken;
}

static int send_body(struct exchange *exchange)
{
	const struct stream *server = &exchange->connection->server;
	ssize_t moved = 1;

	while (moved > 0 && stream_has_room(server) && !server->is_deaf)
		moved = send_signed(exchange) ?: send_held(exchange) ?: send_fresh(exchange);
	return moved < 0 ? (int)moved : 0;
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

static void send_head(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;
	_cleanup_(buffer_wipe) struct buffer head = { 0 };
	struct buffer *out = &connection->server.output;

	compose_request(&exchange->request, exchange->use, connection->is_scrubbed,
			exchange->signing ? &head : out);
	if (exchange->signing)
		signing_write_head(exchange->signing, buffer_text(&head),
				   credential_use_key(exchange->use), out);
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
	send_head(exchange);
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

bool forward_prepare(struct exchange *exchange)
{
	int result = credential_use_prepare(exchange->use, on_values, exchange);

	if (result)
		return take_values(exchange, result < 0 ? failure() : NULL);
	return connection_enter(exchange->connection, &fetching, 0);
}

bool forward_begin(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;
	u16 status = 0;

	if (credential_use_begin(&connection->origin, &exchange->judged, connection->is_tls,
				 &exchange->use) < 0)
		return exchange_fail(exchange, HTTP_STATUS_FORBIDDEN);
	if (credential_use_may_sign(exchange->use))
		status = signing_begin(&exchange->judged, &exchange->signing);
	if (status)
		return exchange_fail(exchange, status);
	if (!exchange->signing)
		return exchange->use ? forward_prepare(exchange) : send_request(exchange);
	if (credential_use_add_key(exchange->use, &connection->origin, exchange->judged.host,
				   connection->is_tls) < 0)
		return exchange_fail(exchange, HTTP_STATUS_FORBIDDEN);
	return payload_begin(exchange);
}

bool forward_refresh(struct exchange *exchange)
{
	/* Even if this request is lost, the next one gets a new value. */
	if (!exchange->use || exchange->was_refreshed || !credential_use_reject(exchange->use) ||
	    exchange->has_let_go)
		return response_accept(exchange);
	exchange->was_refreshed = true;
	return forward_prepare(exchange);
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
