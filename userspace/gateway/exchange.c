#include "gateway/exchange.h"

#include <llhttp.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/format.h"
#include "gateway/aws/refusal.h"
#include "gateway/compose.h"
#include "gateway/upstream.h"

#define HTTP2_REFUSAL \
	"reins-gateway speaks HTTP/1.1, not HTTP/2; have the client use HTTP/1.1 for this host"

void exchange_record(struct exchange *exchange, u16 status)
{
	if (!exchange->has_ended)
		passage_end(&exchange->passage, status);
	exchange->has_ended = true;
}

bool exchange_hold(struct exchange *exchange, struct text content, bool is_needed)
{
	if (exchange->has_let_go || exchange->held.size + content.size > MAX_JUDGED_BODY ||
	    !bounds_claim(content.size, is_needed))
		return false;
	buffer_add(&exchange->held, content);
	return true;
}

void exchange_let_go(struct exchange *exchange)
{
	bounds_release(exchange->held.size);
	buffer_free(&exchange->held);
	exchange->held_sent = 0;
	exchange->has_let_go = true;
	exchange->judged.body = (struct text){ 0 };
}

void exchange_invite_body(struct exchange *exchange)
{
	if (exchange->request.expects_continue)
		buffer_add(&exchange->connection->client.output,
			   text_of("HTTP/1.1 100 Continue\r\n\r\n"));
	exchange->request.expects_continue = false;
}

void exchange_free(struct exchange *exchange)
{
	if (!exchange)
		return;
	/* Until then, the gate has not heard of it. */
	if (exchange->passage.subject.request)
		exchange_record(exchange, 0);
	signing_end(exchange->signing);
	credential_use_end(exchange->use);
	exchange_let_go(exchange);
	response_free(exchange);
	request_release(&exchange->request);
	free(exchange);
}

bool exchange_finish(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;

	if (!exchange->request.keeps_alive)
		return connection_end(connection, ENDING_CLEAN);
	exchange_free(take_ptr(&connection->exchange));
	return exchange_await(connection);
}

static void write_plainly(struct text line, struct buffer *headers, struct buffer *body)
{
	buffer_printf(headers, "Content-Type: text/plain; charset=utf-8\r\n");
	buffer_add(body, line);
	buffer_append(body, "\n", !line.size || line.bytes[line.size - 1] != '\n');
}

static bool answer(struct exchange *exchange, u16 status, const char *text)
{
	struct parsed_request *request = &exchange->request;
	struct buffer *out = &exchange->connection->client.output;
	_cleanup_(buffer_free) struct buffer body = { 0 };

	request->keeps_alive &= request->body.is_done;
	compose_own_response(status, out);
	if (!aws_refusal_write(&exchange->judged, status, text, out, &body))
		write_plainly(text_of(text), out, &body);
	compose_framing(FRAMING_LENGTH, body.size, out);
	compose_persistence(request, out);
	if (!is_word(request->head.method, "HEAD"))
		buffer_add(out, buffer_text(&body));
	exchange_record(exchange, exchange->has_departed ? 0 : status);
	return exchange_finish(exchange);
}

/* Shows the gate as much of the request as was understood. */
static void present(struct exchange *exchange)
{
	const struct connection *connection = exchange->connection;
	const struct parsed_request *request = &exchange->request;

	exchange->judged = (struct http_request){
		.host = connection->is_tls ? connection->name.text : request->site.name.text,
		.address = connection->origin.destination.address,
		.has_address = true,
		.port = connection->origin.destination.port,
		.method = request->head.method,
		.target = request->head.target,
		.headers = request->head.headers,
		.header_count = request->head.header_count,
		.body_state = BODY_UNREAD,
	};
	exchange->passage.subject.request = &exchange->judged;
}

bool exchange_fail(struct exchange *exchange, u16 status)
{
	struct connection *connection = exchange->connection;
	_cleanup_(freep) char *cause = xstrdup(failure()), *text = NULL;

	if (!exchange->has_departed) {
		if (!exchange->passage.subject.request)
			present(exchange);
		if (!connection->server.is_started)
			stream_close(&connection->server);
		passage_refuse(&exchange->passage, status, cause);
		return answer(exchange, status, exchange->passage.reason);
	}
	if (exchange->response.stage >= RESPONSE_STREAMED)
		return connection_end(connection, ENDING_BROKEN);
	stream_reset(&connection->server);
	text = xasprintf("reins: %s", cause);
	return answer(exchange, status, text);
}

bool exchange_fail_to_read(struct exchange *exchange, int err)
{
	_cleanup_(freep) char *cause = xasprintf("the request cannot be read: %s", failure());

	if (exchange->has_departed)
		gate_refuse_connection(&exchange->connection->origin, exchange->judged.host, cause);
	failure_set("%s", cause);
	if (err == -ENOBUFS)
		return exchange_fail(exchange, HTTP_STATUS_SERVICE_UNAVAILABLE);
	return exchange_fail(exchange, err == -E2BIG ? HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE
						     : HTTP_STATUS_BAD_REQUEST);
}

/* Holds what has come of the body. Fails with -ENOBUFS if there is no room for that. */
static int gather(struct exchange *exchange, bool is_needed)
{
	struct text *input = &exchange->connection->client.input, content;
	struct http_request *judged = &exchange->judged;
	struct body *body = &exchange->request.body;
	int err;

	while ((err = body_peek(body, input, &content)) == 0 && content.size) {
		size_t room = MAX_JUDGED_BODY - exchange->held.size;

		if (!room) {
			judged->body_state = BODY_CUT;
			break;
		}
		content.size = content.size < room ? content.size : room;
		if (!exchange_hold(exchange, content, is_needed)) {
			err = -ENOBUFS;
			break;
		}
		body_take(body, input, content.size);
	}
	if (body->is_done)
		judged->body_state = BODY_WHOLE;
	if (judged->body_state != BODY_UNREAD)
		judged->body = buffer_text(&exchange->held);
	return err;
}

static bool obey(struct exchange *exchange, enum ruling ruling);

static bool read_body(struct connection *connection)
{
	struct exchange *exchange = connection->exchange;
	int err = gather(exchange, true);

	if (err == -ENOBUFS) {
		failure_set(
			"the bodies that wait to be judged fill the gateway's %s for them; send fewer at once",
			format_size(bounds.held_bytes).text);
		return exchange_fail(exchange, HTTP_STATUS_SERVICE_UNAVAILABLE);
	}
	if (err < 0)
		return exchange_fail_to_read(exchange, err);
	if (exchange->judged.body_state != BODY_UNREAD)
		return obey(exchange, passage_judge(&exchange->passage));
	return connection->client.ending &&
	       exchange_fail_to_read(exchange, fail(-EBADMSG, "it ends within its body"));
}

static void on_slow_body(struct connection *connection)
{
	failure_set("the rules must read this body, and it took more than %s to come",
		    format_duration(bounds.body_time * NS_PER_MS).text);
	exchange_fail(connection->exchange, HTTP_STATUS_REQUEST_TIMEOUT);
}

/* TCP does not tell a client that has gone from one that has only ended its own side. */
static bool watch_client(struct connection *connection)
{
	return connection->client.is_leaving && passage_is_asking(&connection->exchange->passage) &&
	       connection_end(connection, ENDING_BROKEN);
}

static bool obey(struct exchange *exchange, enum ruling ruling)
{
	static const struct phase reading = { read_body, on_slow_body };
	static const struct phase waiting = { watch_client, NULL };
	struct connection *connection = exchange->connection;

	switch (ruling) {
	case RULING_GO:
		return forward_begin(exchange);
	case RULING_NEEDS_BODY:
		exchange_invite_body(exchange);
		return connection_enter(connection, &reading, bounds.body_time);
	case RULING_WAIT:
		return connection_enter(connection, &waiting, 0);
	default:
		return answer(exchange, exchange->passage.status, exchange->passage.reason);
	}
}

static void on_ruling(struct passage *passage, enum ruling ruling)
{
	struct exchange *exchange =
		(struct exchange *)((char *)passage - offsetof(struct exchange, passage));
	struct connection *connection = exchange->connection;

	obey(exchange, ruling);
	connection_wake(connection);
}

/* The server chooses its site by Host, so that must be what the connection was taken for. */
static int check_site(const struct connection *connection, const struct site *site)
{
	const struct origin *origin = &connection->origin;
	const char *name = site->name.text;
	struct address address = site->address;

	address_resolve_unspecified(&address);
	if (site->port >= 0 && site->port != origin->destination.port)
		return fail(-EINVAL,
			    "the Host header names port %d, but the connection is to port %u",
			    site->port, origin->destination.port);
	if (connection->is_tls && strcmp(name, connection->name.text) != 0)
		return fail(-EINVAL, "the Host header (%s) differs from the TLS server name (%s)",
			    *name ? name : address_format(&address).text,
			    *connection->name.text ? connection->name.text : "none");
	if (!*name && !address_equal(&address, &origin->destination.address))
		return fail(-EINVAL, "the Host header names %s, but the connection is to %s",
			    address_format(&address).text,
			    address_format(&origin->destination.address).text);
	if (!connection->is_tls && !(*name && gate_is_known_name(origin, name)) &&
	    !gate_takes(origin, ""))
		return fail(
			-EINVAL,
			"the Host header (%s) is no known name of %s, where the gateway takes a name; connect by name",
			*name ? name : "an address",
			address_format(&origin->destination.address).text);
	return 0;
}

static bool examine(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;
	u16 status = request_interpret(&exchange->request, connection->is_tls);
	int err;

	if (status)
		return exchange_fail(exchange, status);
	if (check_site(connection, &exchange->request.site) < 0)
		return exchange_fail(exchange, HTTP_STATUS_MISDIRECTED_REQUEST);
	present(exchange);
	/* Most bodies come with their head, and then need no second judging. */
	err = gather(exchange, false);
	if (err < 0 && err != -ENOBUFS)
		return exchange_fail_to_read(exchange, err);
	return obey(exchange, passage_judge(&exchange->passage));
}

static bool read_head(struct connection *connection)
{
	struct exchange *exchange = connection->exchange;
	struct stream *client = &connection->client;
	int result;

	if (text_starts_with(client->input, "PRI * HTTP/2.0\r\n")) {
		compose_goaway(HTTP2_REFUSAL, &client->output);
		return connection_refuse(connection, HTTP2_REFUSAL);
	}
	result = head_read(&exchange->request.head, HEAD_REQUEST, &client->input);
	if (result)
		return result < 0 ? exchange_fail_to_read(exchange, result) : examine(exchange);
	if (!client->input.size) {
		/* It was only an empty line. */
		exchange_free(take_ptr(&connection->exchange));
		return exchange_await(connection);
	}
	return client->ending &&
	       exchange_fail_to_read(exchange, fail(-EBADMSG, "it ends within its head"));
}

static void on_slow_head(struct connection *connection)
{
	failure_set("the request's head took more than %s to come",
		    format_duration(bounds.head_time * NS_PER_MS).text);
	exchange_fail(connection->exchange, HTTP_STATUS_REQUEST_TIMEOUT);
}

static bool await_request(struct connection *connection)
{
	static const struct phase reading = { read_head, on_slow_head };
	struct stream *client = &connection->client;

	upstream_drop_if_stale(connection);
	if (!client->input.size) {
		stream_rest(client);
		stream_rest(&connection->server);
		return client->ending && connection_end(connection, ENDING_CLEAN);
	}
	if (!stream_has_room(client))
		return false;
	connection->exchange = xcalloc(1, sizeof(*connection->exchange));
	connection->exchange->connection = connection;
	connection->exchange->passage.origin = &connection->origin;
	connection->exchange->passage.resume = on_ruling;
	return connection_enter(connection, &reading, bounds.head_time);
}

static void on_idle(struct connection *connection)
{
	connection_end(connection, ENDING_CLEAN);
}

bool exchange_await(struct connection *connection)
{
	static const struct phase idle = { await_request, on_idle };

	return connection_enter(connection, &idle, bounds.idle_time);
}
